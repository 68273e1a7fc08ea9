"""Inference within a number of calls of the model.

With calls to spare it runs on the model itself. Otherwise it runs on a surrogate, the model is
called at the posterior's draws to check it, and those calls improve it until it passes.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.core.text import number
from discrepant.screening.inference.search import RIVAL_MARGIN
from discrepant.screening.inference.solution import Solution
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.model.unknowns import States
from discrepant.screening.posing.pose import Posed
from discrepant.screening.simulator.calls import Calls, OutOfCalls
from discrepant.screening.simulator.surrogate import Surrogate, polynomial_terms

NEGLIGIBLE, UNUSABLE = 0.2, 1.0
"""Sizes of the surrogate's error: the length of its vector over all rows, in units of the noise.
No estimate moves by more than about so many of its standard deviations."""
_REAL_CALLS = 1_500  # for up to 4 parameters: what inference on the model itself may take
_ROUNDS, _CHECKS = 5, 18
_WILD = 100.0  # spreads of the observations: an output so far off counts as a failure


class Inference(Protocol):
    def __call__(self, problems: Sequence[ScreeningProblem], *, brief: bool) -> list[Solution]:
        """Each output's solution. With `brief`, the chains stop early, converged or not."""


class _Check(NamedTuple):
    scores: Floats
    errors: Sequence[Floats]
    """For each output, (draw, row)."""
    size: float
    """The root mean square at the posterior's draws."""
    at_modes: float
    """The largest at its modes, improbable ones included."""

    @property
    def passes(self) -> bool:
        return self.size <= NEGLIGIBLE and self.at_modes <= 2 * UNUSABLE


def within_calls(
    infer: Inference, posed: Sequence[Posed], notes: Notes, rng: np.random.Generator
) -> list[Solution]:
    problems = [each.problem for each in posed]
    calls, count = problems[0].simulator.calls, posed[0].optima.scores.shape[1]
    if calls is None or calls.is_lavish or not count:
        return infer(problems, brief=False)
    allowance, kept = _REAL_CALLS * max(1, count / 4), 2 * (count + 1)  # for the summaries
    is_limited = calls.limit < math.inf
    with calls.at_most(calls.left - kept):
        # No surrogate is as exact as a fit to rounding, which takes few calls.
        if calls.left > 2 * allowance or all(each.fits_exactly for each in posed):
            with suppress(OutOfCalls), calls.at_most(min(allowance, calls.left * 0.7)):
                return infer(problems, brief=False)
        with calls.at_most(math.inf if is_limited else allowance * 2 / 3):
            design = _Design(posed, calls, rng)
            solutions, check = design.refined(infer)
            is_done = check.passes and all(s.sample.diagnosis.shortfall <= 1 for s in solutions)
            if not is_done and (is_limited or check.size <= UNUSABLE):
                solutions = infer(design.problems(check.errors), brief=False)
                check = design.checked(solutions)
    if check.size > UNUSABLE and not is_limited:
        notes.add(
            "No surrogate of the model was accurate enough, so every step called the model itself. "
            "To limit that, give max_calls."
        )
        return infer(problems, brief=False)
    said = (
        "The posterior was explored on a surrogate of the model. Against real calls at its draws, "
        f"the surrogate's error on all rows together is {number(check.size, 2)} of the noise on one"
    )
    if check.size > UNUSABLE:
        notes.add(f"{said}. That could hide a flaw or feign one: raise max_calls.")
        return [_unconverged(solution) for solution in solutions]
    notes.add(f"{said}, which is {'negligible' if check.size <= NEGLIGIBLE else 'allowed for'}.")
    return solutions


def _unconverged(solution: Solution) -> Solution:
    diagnosis = solution.sample.diagnosis._replace(of_inputs=math.inf)
    return solution._replace(sample=solution.sample._replace(diagnosis=diagnosis))


class _Design:
    """The settings at which the model has been called for the surrogate."""

    def __init__(self, posed: Sequence[Posed], calls: Calls, rng: np.random.Generator) -> None:
        self._real, self._calls, self._rng = [each.problem for each in posed], calls, rng
        optima, self._limits = posed[0].optima, self._real[0].simulator.parameters.limits
        count = len(self._limits)
        self._batch = max(24, 6 * polynomial_terms(count, 2))
        self._checks = max(2, int(np.clip(calls.left // 12, 4, _CHECKS)) // len(posed))
        """Draws for each output, and a third as many modes."""
        self._centres = optima.scores[: max(1, int(calls.left // (12 * (count + 1))))]
        self._scores = np.empty((0, count))
        self._outputs = [np.empty((0, len(each.observed))) for each in self._real]
        each = min(self._batch, int(0.4 * calls.left / len(self._centres)))
        self._add(np.concatenate([self._about(centre, each) for centre in self._centres]))

    def refined(self, infer: Inference) -> tuple[list[Solution], _Check]:
        """Enough calls are left afterwards for one more check."""
        for rounds_left in reversed(range(_ROUNDS)):
            solutions = infer(self.problems(), brief=True)
            check = self.checked(solutions)
            self._add(check.scores)
            spare = self._calls.left - 2 * len(solutions) * (self._checks + self._checks // 3)
            if check.passes or spare < 0:
                break
            if rounds_left:
                share = spare if spare < 4 * _CHECKS else spare // 2
                self._add(self._like(solutions, int(min(share, self._batch))))
        return solutions, check

    def problems(self, errors: Sequence[Floats] | None = None) -> list[ScreeningProblem]:
        """With the surrogate for the model. The `errors`' covariance joins that of the noise."""
        problems = []
        for index, (real, outputs) in enumerate(zip(self._real, self._outputs, strict=True)):
            if np.count_nonzero(~np.isnan(outputs[:, 0])) < len(self._limits) + 2:
                raise InputError(
                    "The model fails at too many of the settings near its best fit for a surrogate "
                    "to be built. Raise max_calls, or narrow the parameters' bounds."
                )
            surrogate = Surrogate.of(real.simulator, self._centres, self._scores, outputs)
            if errors is None:
                problems.append(replace(real, simulator=surrogate))
            else:
                surrogate = replace(surrogate, errors=errors[index])
                problems.append(replace(real, simulator=surrogate, emulated_at={}))
        return problems

    def _add(self, scores: Floats) -> None:
        self._scores = np.r_[self._scores, scores]
        for index, real in enumerate(self._real):
            outputs = real.simulator(scores)
            far = _WILD * (np.ptp(real.observed) + np.abs(real.observed).max() + real.scale)
            outputs[np.abs(outputs - real.observed).max(axis=1) > far] = np.nan
            self._outputs[index] = np.r_[self._outputs[index], outputs]

    def _about(self, centre: Floats, count: int) -> Floats:
        """From a few standard errors of least squares out to where a flaw could have moved it."""
        rows = max(len(each.observed) for each in self._real)
        slopes = np.hstack(
            [
                real.simulator.slopes(centre[None], real.simulator(centre[None]))[0] / real.scale
                for real in self._real
            ]
        )
        reaches = np.geomspace(1.5, max(3.0, np.sqrt(rows / len(centre))), count - 1)
        sizes, axes = np.linalg.eigh(slopes @ slopes.T)
        sds = (sizes.clip(min=0) / reaches[:, None] ** 2 + 2) ** -0.5
        steps = (sds * self._rng.standard_normal(sds.shape)) @ axes.T
        return np.r_[centre[None], self._inside(centre + steps)]

    def _like(self, solutions: list[Solution], count: int) -> Floats:
        """Draws, each moved by part of the gap between two others, so as to cover the tails."""
        draws = np.concatenate(
            [each.sample.draws.scores.reshape(-1, len(self._limits)) for each in solutions]
        )
        here, first, second = self._rng.choice(draws, (3, count))
        own = [
            np.linalg.norm(x[:, None] - self._centres, axis=2).argmin(1) for x in (first, second)
        ]
        return self._inside(here + 0.7 * (first - second) * np.equal(*own)[:, None])

    def _inside(self, scores: Floats) -> Floats:
        limits = self._limits * (1 - 1e-9)
        return (2 * scores.clip(-limits, limits) - scores).clip(-limits, limits)

    def checked(self, solutions: list[Solution]) -> _Check:
        """Each output's draws are judged under its own noise and discrepancy."""
        draws = [self._some(each, self._checks) for each in solutions]
        modes = [_far_modes(each, self._checks // 3) for each in solutions]
        scores, errors, squares, worst = [], [], 0.0, 0.0
        for real, solution, own, far in zip(self._real, solutions, draws, modes, strict=True):
            states, posterior = States.joined(own, far), solution.landscape.posterior
            gaps = real.simulator(states.scores) - states.predicted
            works = ~np.isnan(gaps[:, 0])
            white = posterior.factors(states).whiten(np.nan_to_num(gaps)[:, None] / real.scale)
            # A setting that fails unforeseen should have had no likelihood: as bad as can be borne.
            lengths = np.where(works, np.linalg.norm(white[:, 0], axis=1), 1.0)
            squares += np.mean(lengths[: len(own.on)] ** 2)
            worst = max(worst, lengths[len(own.on) :].max(initial=0))
            scores.append(states.scores)
            errors.append(np.nan_to_num(gaps[: len(own.on)]))
        return _Check(np.concatenate(scores), errors, math.sqrt(squares), worst)

    def _some(self, solution: Solution, count: int) -> States:
        states = solution.sample.states
        distinct = np.unique(states.scores, axis=0, return_index=True)[1]
        return states.at(self._rng.permutation(distinct)[:count])


def _far_modes(solution: Solution, count: int) -> States:
    """Of the modes that could be reported, those farthest from the best."""
    best = solution.landscape.modes[0]
    modes = [
        m for m in solution.landscape.modes if m.log_evidence > best.log_evidence - RIVAL_MARGIN
    ]
    states = States.joined(*(mode.state for mode in modes))
    gaps = np.linalg.norm((states.scores - best.state.scores) @ best.parameter_root.T, axis=1)
    return states.at(np.argsort(-gaps, kind="stable")[:count])
