"""The mode of the posterior for one set of switches, and Laplace's approximation about it.

Newton steps on the average information move the coordinates, and Gauss-Newton steps the parameters.
"""

import math
from dataclasses import dataclass

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.gp.likelihood import Factors, Score
from discrepant.screening.inference.linearisation import LinearFit, Tangent
from discrepant.screening.inference.rows import grade_chances
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.priors import OUTLIER_SHARE
from discrepant.screening.model.unknowns import INFLATIONS, OUTLIERS, SERIAL_RANGE, States

_STEPS, _PARAMETER_STEPS, _REGRADINGS = 40, 12, 5
_SETTLED = 0.03  # the log density that another step would gain
_LONGEST_STEP, _LEAST_CURVATURE = 2.5, 0.1
_NUDGE = 1e-3


@dataclass(frozen=True, kw_only=True)
class Mode:
    state: States
    """A batch of one."""
    tangent: Tangent
    covariance: Floats
    """Of the live coordinates."""
    parameter_root: Floats
    """Of the parameters' precision."""
    grade_chances: Floats | None
    """(row, grade), if the rows were graded here."""
    errors: Floats
    """Each row's error given the others."""
    error_variances: Floats
    log_evidence: float
    settled: bool

    @property
    def on(self) -> Booleans:
        return self.state.on[0]


def find_mode(
    posterior: Posterior, state: States, tangent: Tangent, *, regrade: bool, wanted: float = -np.inf
) -> Mode | None:
    """Climb from a state, and give up early on a mode that will not reach the evidence `wanted`."""
    live = np.flatnonzero(posterior.prior.live(state.on)[0])
    regradings = _REGRADINGS if regrade and state.on[0, OUTLIERS] else 0
    factors, chances = posterior.factors(state), None
    if not np.isfinite(factors.log_determinants[0]):
        return None
    for step in range(_STEPS):
        state, tangent, linear = _refitted(posterior, state, factors, tangent)
        score = posterior.score(state, factors, linear.restricted_vectors())
        log_prior, gradient, curvature = _with_prior(posterior, state, live, score)
        covariance = np.linalg.inv(curvature)
        direction = covariance @ gradient
        gain = float(gradient @ direction) / 2
        log_evidence = (
            posterior.log_density(state, factors)[0]
            + (len(live) * math.log(2 * math.pi) - np.linalg.slogdet(curvature)[1]) / 2
            - linear.log_root[0]
        )
        if regrade and state.on[0, OUTLIERS]:
            chances = _grade_chances(posterior, state, score)
            held = np.take_along_axis(chances, state.grades.T, axis=1) + 1e-300
            if regradings and gain < 2 and np.log(chances.max(axis=1) / held.T).sum() > 0.5:
                regraded = state._replace(grades=chances.argmax(axis=1)[None].astype(np.int8))
                state, factors, regradings = regraded, posterior.factors(regraded), regradings - 1
                continue
            log_evidence -= np.log(chances.max(axis=1)).sum()  # for all the other gradings
        if gain < _SETTLED or (step and log_evidence + 4 * gain < wanted) or step == _STEPS - 1:
            break
        height = linear.log_marginal[0] + log_prior
        if (moved := _stepped(posterior, state, tangent, live, direction, height)) is None:
            break
        state, factors = moved
    return Mode(
        state=state,
        tangent=tangent,
        covariance=covariance,
        parameter_root=linear.root[0],
        grade_chances=chances,
        errors=score.errors,
        error_variances=score.error_variances,
        log_evidence=float(log_evidence),
        settled=gain + linear.gain[0] < 1,
    )


def _with_prior(
    posterior: Posterior, state: States, live: Integers, score: Score
) -> tuple[float, Floats, Floats]:
    """The log prior, and the log posterior's gradient and curvature."""
    nudges = np.zeros((len(live), state.positions.shape[1]))
    nudges[np.arange(len(live)), live] = _NUDGE
    nudged = np.concatenate([state.positions, state.positions + nudges, state.positions - nudges])
    densities = posterior.prior.log_density(state.on.repeat(len(nudged), axis=0), nudged)
    here, (above, below) = densities[0], densities[1:].reshape(2, -1)
    bend = np.maximum((2 * here - above - below) / _NUDGE**2, _LEAST_CURVATURE)
    # The covariance is about linear in a rate or a variance, and so curved in its logarithm.
    logarithmic = np.ones(state.positions.shape[1], dtype=bool)
    logarithmic[posterior.layout.linear] = logarithmic[SERIAL_RANGE] = False
    bend += np.maximum(-score.gradient, 0) * logarithmic[live]
    bend += 1e-10 * score.information.diagonal()
    return here, score.gradient + (above - below) / (2 * _NUDGE), score.information + np.diag(bend)


def _stepped(
    posterior: Posterior,
    state: States,
    tangent: Tangent,
    live: Integers,
    direction: Floats,
    height: float,
) -> tuple[States, Factors] | None:
    """A step that climbs above `height`, if a few shortenings find one."""
    length = min(1.0, _LONGEST_STEP / np.abs(direction).max())
    for _ in range(5):
        moved = state._replace(positions=state.positions.copy())
        moved.positions[0, live] += length * direction
        factors = posterior.factors(moved)
        marginal = LinearFit(posterior, moved, factors, tangent).log_marginal
        if (marginal + posterior.prior.log_density(moved.on, moved.positions))[0] > height:
            return moved, factors
        length /= 3
    return None


def _refitted(
    posterior: Posterior, state: States, factors: Factors, tangent: Tangent
) -> tuple[States, Tangent, LinearFit]:
    """The parameters at their mode for this covariance."""
    parameters = posterior.parameters

    def height(at: States) -> float:
        return (
            posterior.offset_fit(at, factors).log_likelihood[0]
            + parameters.barrier(at.scores)[0][0]
            + posterior.log_others(at.scores)[0]
        )

    linear = LinearFit(posterior, state, factors, tangent)
    for _ in range(_PARAMETER_STEPS):
        if not linear.gain[0] > _SETTLED:
            break
        step, here = linear.mean - state.scores, height(state)
        room = parameters.limits - np.sign(step) * state.scores
        step /= max(1.0, (np.abs(step) / (0.9 * room)).max())
        for length in 1.0, 0.3, 0.1, 0.02:
            scores = state.scores + length * step
            moved = state._replace(scores=scores, predicted=posterior.simulator(scores))
            if height(moved) > here:
                break
        else:
            break
        state, tangent = moved, Tangent.of(posterior, moved)
        linear = LinearFit(posterior, state, factors, tangent)
    return state, tangent, linear


def _grade_chances(posterior: Posterior, state: States, score: Score) -> Floats:
    """Each row's grade given the other rows, at the share of outliers that they imply."""
    grades = state.grades[0]
    white = posterior.white_variances(posterior.values(state.on, state.positions), state.grades)[0]
    other = np.maximum(score.error_variances - white, 0)
    count = float(np.count_nonzero(grades))
    for _ in range(3):
        share = (count + OUTLIER_SHARE[0]) / (len(grades) + sum(OUTLIER_SHARE))
        chances = grade_chances(score.errors, white / INFLATIONS[grades] ** 2, other, share)
        count = float(chances[:, 1:].sum())
    return chances
