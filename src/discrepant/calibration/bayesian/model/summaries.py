"""Each part's cells, reduced to a few summaries whose noise the runs can estimate.

The summaries are the members' leading principal components, once each cell has been divided by its
noise. So they hold nearly all that the part says about the parameters. What they leave out, the
remainder, says only whether the part is flawed.
"""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import logsumexp
from scipy.stats import t

from discrepant.calibration.bayesian.data.parts import Parts
from discrepant.calibration.bayesian.model.noise import leading_directions
from discrepant.calibration.bayesian.model.posterior import SIZES
from discrepant.core.arrays import Floats, Integers
from discrepant.ensemble.errors.models import ErrorModel
from discrepant.gp.emulator_field import FieldEmulator
from discrepant.gp.emulator_validation import Validation

SUMMARIES = 4
"""At most, in each part."""

_FLOOR = 0.01  # no cell's noise variance is below this share of its part's mean
_RIDGE = 1e-3
_ROUNDING = 1e-7
_ERROR_DRAWS = 2_000
_ERROR_VALUES = 20_000_000
_REMAINDER_SHARES = np.array([0.003, 0.03, 0.3, 1])  # of a discrepancy; they are equally likely
_REMAINDER_FREEDOM = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class EmulatedCells:
    """The observations and their emulator, on the same cells."""

    emulator: FieldEmulator
    observed: Floats
    error: ErrorModel
    correlated: bool
    """Whether the observation errors of different cells are."""
    parts: Parts


@dataclass(frozen=True, kw_only=True, eq=False)
class Summaries:
    """Of one part, or of all along a first axis. A part with too few is padded with zeros."""

    observed: Floats
    """Less the emulator's constant."""
    response: Floats
    """Summaries by the emulator's scores."""
    errors: Floats
    """Summaries by runs: the leave-one-out errors. Where the observation errors are correlated,
    the runs are repeated, each time with another draw of those added."""
    independent: Floats
    """The covariance of the noise that `errors` lacks."""
    irreducible: Floats
    """The covariance of the noise, were the observations free of error."""
    signal: Floats
    """Summaries by runs: what the emulator predicts of each, less their mean."""
    flaw: Floats
    """The variances of a discrepancy as large as the members' spread."""
    remainder: Floats
    """The log likelihood of each size."""


class Reduction:
    """Summarises with the noise to be expected at the `pilot` inputs or, if None, the runs'."""

    def __init__(
        self, evidence: EmulatedCells, pilot: Floats | None, rng: np.random.Generator
    ) -> None:
        self._evidence, self._rng = evidence, rng
        emulator, self._record = evidence.emulator, evidence.emulator.validation
        runs, cells = self._record.simulated.shape
        self._departures = self._emulator_variance = None
        if pilot is None:
            self._typical = self._record.simulated.mean(axis=0, dtype=float)
        else:
            scores, variances = emulator.scores(pilot)
            self._departures = np.resize(scores - scores.mean(axis=0), (runs, scores.shape[1]))
            moments = (each.mean(axis=0, keepdims=True) for each in (scores, variances))
            (self._typical,), (self._emulator_variance,) = emulator.predictor.expansion(np.s_[:])(
                *moments
            )
        self._variance = (
            np.zeros(cells) + evidence.error.variance(self._typical[np.newaxis]).ravel()
        )
        self._drawn = None
        if evidence.correlated:
            count = runs * max(1, min(_ERROR_DRAWS, _ERROR_VALUES // cells) // runs)
            truth = np.tile(self._typical, (count, 1))
            self._drawn = evidence.error.sample(truth, rng) - self._typical
        self.noise = np.empty(cells)
        """Each cell's variance: the observation's, the emulator's and internal variability."""
        width = min(SUMMARIES, max(map(len, evidence.parts.cells)))
        found = [self._summarise(part, width) for part in evidence.parts.cells]
        self.summaries = Summaries(
            **{
                f.name: np.array([getattr(each, f.name) for each in found])
                for f in fields(Summaries)
            }
        )

    def _summarise(self, cells: Integers, width: int) -> Summaries:
        observed = self._evidence.observed[cells]
        misses = emulator_errors(self._record, cells, self._emulator_variance)
        stated = np.mean(misses**2, axis=0) + self._variance[cells]
        magnitude = np.abs([self._typical[cells], observed]).max() or 1
        noise = np.maximum(stated, max(_FLOOR * stated.mean(), (_ROUNDING * magnitude) ** 2))
        sd, self.noise[cells] = np.sqrt(noise), noise
        members = self._record.simulated[:, cells].astype(float)
        squares, directions = leading_directions((members - members.mean(axis=0)) / sd, width)
        basis, in_use = directions / sd[:, np.newaxis], directions.any(axis=0)
        spreads = in_use + squares / len(members)

        unsampled = noise - stated + _RIDGE * noise
        errors = misses @ basis
        irreducible = errors.T @ errors / len(errors) + _RIDGE * np.eye(width)
        if self._drawn is None:
            unsampled += self._variance[cells]
        else:
            errors = np.resize(errors, (len(self._drawn), width)) + self._drawn[:, cells] @ basis
        loadings, centre = self._evidence.emulator.predictor.linear_map(cells)
        remainder: Floats = np.zeros(len(SIZES))
        if self._departures is not None and len(cells) > in_use.sum():
            if_sound = misses + self._observation_errors(cells) + self._departures @ loadings
            rows = np.vstack([observed - self._typical[cells], if_sound]) / sd
            left = np.sum((rows - rows @ directions @ directions.T) ** 2, axis=1)
            left += _RIDGE * len(cells)
            remainder = _remainder_likelihood(left[0], left[1:], max(spreads.sum(), 1))
        signal = self._record.predicted[:, cells] @ basis
        return Summaries(
            observed=(observed - centre) @ basis,
            response=(loadings @ basis).T,
            errors=errors.T,
            independent=(basis.T * unsampled) @ basis + np.diag(~in_use),
            irreducible=irreducible,
            signal=(signal - signal.mean(axis=0)).T,
            # Half is shaped as the members' own departures are, and half is spread evenly.
            flaw=in_use * (spreads + spreads.sum() / in_use.sum().clip(1)) / 2,
            remainder=remainder,
        )

    def _observation_errors(self, cells: Integers) -> Floats:
        runs = len(self._record.simulated)
        if self._drawn is not None:
            return self._drawn[:runs, cells]
        return np.sqrt(self._variance[cells]) * self._rng.standard_normal((runs, len(cells)))


def emulator_errors(record: Validation, cells: Integers, variance: Floats | None) -> Floats:
    """The leave-one-out errors in these cells, scaled to where the emulator has this variance."""
    errors = record.simulated[:, cells].astype(float) - record.predicted[:, cells]
    if variance is None:
        return errors
    sd = record.sd[:, cells]
    return errors * np.sqrt(variance[cells]) / np.where(sd > 0, sd, np.inf)


def _remainder_likelihood(observed: float, if_sound: Floats, spread: float) -> Floats:
    """The logarithm of the remainder's sum of squares is Student's t.

    In a sound part it has the centre and the scale that the members show. A discrepancy adds an
    unknown share of its own sum of squares. A sum below the centre counts as the centre.
    """
    centre, scale = np.exp(np.log(if_sound).mean()), max(np.log(if_sound).std(), 0.01)
    added = SIZES[:, np.newaxis] ** 2 * spread * _REMAINDER_SHARES
    scales = np.hypot(scale * centre, added) / (centre + added)
    logs = t.logpdf(
        np.log(max(observed, centre)), _REMAINDER_FREEDOM, np.log(centre + added), scales
    )
    return logsumexp(logs, axis=1)
