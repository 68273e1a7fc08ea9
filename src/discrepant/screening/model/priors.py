"""The priors: on which parts of the model are on, on their sizes, and on the rows' grades."""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy.special import betaln, log_expit, softmax

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.model.unknowns import (
    INFLATIONS,
    OFFSET,
    OUTLIERS,
    SERIAL,
    SERIAL_RANGE,
    SERIAL_VARIANCE,
    SHARED,
    SHARED_VARIANCE,
    SIGNAL_VARIANCE,
    UNEVEN,
    WHITE_VARIANCE,
    Layout,
)

NOISE_FLOOR = 1e-8
"""A variance that every row has, so that data without noise have a likelihood."""
LOG_RATE = 0.7, 2.2
"""The mean and standard deviation: from a gentle trend to a peak on a fiftieth of the range."""
ENVELOPE_SDS = 2.5, 3.0
"""Of the line and the parabola that the log of an uneven discrepancy's size follows."""
# Each of these has the beta prime distribution: x / (1 + x) ~ Beta(a, b).
SIGNAL_SHAPES = 2.0, 0.5  # the discrepancy's variance over all the noise's
CORRELATED_SHAPES = 1.0, 1.0  # the shared or the serial variance over the white
OUTLIER_SHARE = 1.0, 49.0
"""Where there are outliers, their share of the rows has this beta distribution."""
GRADE_CHANCES = softmax(-0.2 * np.arange(1, len(INFLATIONS)))
"""Of an outlier's grade, from 1 up."""
FLAW_ODDS, VARYING_ODDS = 2 / 3, 0.25
OFFSET_CHANCE, OFFSET_CHANCE_WITH_OUTLIERS = 0.15, 0.5  # lopsided outliers shift the other rows
UNEVEN_CHANCE = SHARED_CHANCE = SERIAL_CHANCE = 0.3
OUTLIERS_CHANCE = 0.05


class InclusionPrior:
    """The prior probability of each set of active inputs.

    An input with a chance is active independently with that probability. Among those with NaN, a
    size k above 0 has probability proportional to `first` decay^k, against 1 for none, shared
    equally among the sets of that size. Equal sets would let many short-range inputs imitate noise.
    """

    def __init__(self, chances: Floats, decay: float = 0.5, first: float = 1.0) -> None:
        self.chances, self.decay, self.first = chances, decay, first
        self._by_size = np.isnan(chances)
        stated = np.where(self._by_size, 0.5, chances)
        self._log_odds = np.log(stated / (1 - stated))
        count = int(self._by_size.sum())
        sizes = np.r_[1.0, first * decay ** np.arange(1, count + 1)]
        sets = np.array([math.log(math.comb(count, size)) for size in range(count + 1)])
        self._log_by_size = np.log(sizes / sizes.sum()) - sets
        self._log_by_size += np.log1p(-stated[~self._by_size]).sum()

    def log_probability(self, active: Booleans) -> Floats:
        return self._log_by_size[(active & self._by_size).sum(axis=-1)] + active @ self._log_odds


def default_inclusion(
    chances: Floats, odds: float = FLAW_ODDS, *, replicated: bool = False
) -> InclusionPrior:
    """However many they are, these are the odds that any is active.

    With replicates the evidence rests on few settings, whose errors several inputs can imitate.
    """
    count, decay = int(np.isnan(chances).sum()) or 1, 0.25 if replicated else 0.5
    return InclusionPrior(chances, decay, first=odds / np.sum(decay ** np.arange(1, count + 1)))


class Prior(ABC):
    """A prior on the switches and the coordinates."""

    free: Booleans
    """The switches that may change. The others stay as in `simplest`."""
    simplest: Booleans

    def __init__(self, problem: ScreeningProblem, inclusion: InclusionPrior) -> None:
        self.layout, self.inclusion = Layout(problem), inclusion
        self.free, self.simplest = np.zeros((2, self.layout.switches), dtype=bool)

    def live(self, on: Booleans) -> Booleans:
        return self.layout.live(on)

    @abstractmethod
    def log_density(self, on: Booleans, positions: Floats) -> Floats:
        """The log density of the switches and their live coordinates, up to one constant."""


class DefaultPrior(Prior):
    """Free of units: but for a vague prior on the white noise, only ratios of variances matter."""

    def __init__(
        self,
        problem: ScreeningProblem,
        inclusion: InclusionPrior,
        *,
        outliers: bool,
        noise_spread: float = 10.0,
    ) -> None:
        """`noise_spread` is the standard deviation of the log variance of independent noise."""
        super().__init__(problem, inclusion)
        self.free[:UNEVEN], self.free[UNEVEN] = True, self.layout.shaped.any()
        self.free[OFFSET], self.free[OUTLIERS] = problem.offset_size > 0, outliers
        self.free[SHARED] = problem.settings is not None
        self.free[SERIAL] = problem.times is not None
        sources = len(set(problem.feature_sources))
        self._sizes = default_inclusion(np.full(sources, np.nan), VARYING_ODDS)
        self._log_known = math.log(problem.typical_known + NOISE_FLOOR)
        self._noise_spread, self._slope_sds = (
            noise_spread,
            np.r_[np.tile(ENVELOPE_SDS, len(problem.kinds)), problem.slope_sds],
        )
        log_span = 0.0 if problem.times is None else math.log(np.ptp(problem.times))
        self.log_range = log_span / 2 - 0.5, 0.5 + log_span / 5
        """The mean and standard deviation: from under a step to most of the record."""

    def log_density(self, on: Booleans, positions: Floats) -> Floats:
        layout, live = self.layout, self.live(on)
        white = np.logaddexp(positions[:, WHITE_VARIANCE], self._log_known)
        correlated = slice(SHARED_VARIANCE, SERIAL_RANGE)
        ratios = positions[:, correlated] - white[:, None]
        noise = white + np.log1p((np.exp(ratios.clip(max=99)) * live[:, correlated]).sum(axis=1))

        terms = np.empty_like(positions)
        terms[:, layout.inputs] = _log_normal(positions[:, layout.inputs], *LOG_RATE)
        terms[:, layout.linear] = _log_normal(positions[:, layout.linear], 0, self._slope_sds)
        terms[:, WHITE_VARIANCE] = _log_normal(white, 0, self._noise_spread)
        terms[:, WHITE_VARIANCE] += positions[:, WHITE_VARIANCE] - white
        terms[:, SIGNAL_VARIANCE] = _log_beta_odds(
            positions[:, SIGNAL_VARIANCE] - noise, *SIGNAL_SHAPES
        )
        terms[:, [SHARED_VARIANCE, SERIAL_VARIANCE]] = _log_beta_odds(ratios, *CORRELATED_SHAPES)
        terms[:, SERIAL_RANGE] = _log_normal(positions[:, SERIAL_RANGE], *self.log_range)
        return (terms * live).sum(axis=1) + self._log_switches(on)

    def _log_switches(self, on: Booleans) -> Floats:
        chances, flawed = np.empty((len(on), -UNEVEN)), self.layout.has_discrepancy(on)
        chances[:] = UNEVEN_CHANCE, OFFSET_CHANCE, SHARED_CHANCE, SERIAL_CHANCE, OUTLIERS_CHANCE
        chances[on[:, OUTLIERS], OFFSET] = OFFSET_CHANCE_WITH_OUTLIERS
        # The switch stands for an offset alone. A discrepancy always brings one with it.
        chances[flawed, OFFSET] = chances[~flawed, UNEVEN] = 1e-300
        chances = np.where(on[:, UNEVEN:], chances, 1 - chances)
        return (
            np.log(chances) @ self.free[UNEVEN:]
            + self.inclusion.log_probability(on[:, self.layout.inputs])
            + self._sizes.log_probability(on[:, self.layout.sizes])
        )


def log_grade_probability(outliers: Booleans, grades: Integers) -> Floats:
    """The log probability of the rows' grades, given whether there may be outliers."""
    count, (rare, usual) = np.count_nonzero(grades, axis=-1), OUTLIER_SHARE
    which = betaln(rare + count, usual + grades.shape[-1] - count) - betaln(rare, usual)
    how_far = np.log(np.r_[1.0, GRADE_CHANCES])[grades].sum(axis=-1)
    return np.where(outliers, which + how_far, np.where(count, -np.inf, 0.0))


def _log_beta_odds(values: Floats, a: float, b: float) -> Floats:
    """The log density of log(p / (1 - p)), where p ~ Beta(a, b)."""
    return (a + b) * log_expit(values) - b * values - betaln(a, b)


def _log_normal(values: Floats, mean: float, sd: float | Floats) -> Floats:
    return -0.5 * ((values - mean) / sd) ** 2 - np.log(sd * math.sqrt(2 * math.pi))
