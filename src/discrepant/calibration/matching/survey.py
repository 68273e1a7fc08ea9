"""An even sample of parameter space, from which plausible regions are found."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.stats import qmc

from discrepant.calibration.matching.implausibility import Matcher
from discrepant.calibration.matching.search import POPULATION, Region, find_region
from discrepant.calibration.parameters.space import Space
from discrepant.core.arrays import Floats

_FEWEST_POINTS, _MOST_POINTS = 2**11, 2**15
_WORK = 2e8  # in evaluations of one cell at one point
_FEWEST_SCOUTS = 500
_STARTS = 6
_STEP = 1e-4


@dataclass(frozen=True)
class Survey:
    space: Space
    points: Floats
    """In the unit cube."""
    scouts: int
    """How many points close in on a region."""
    rng: np.random.Generator

    @classmethod
    def of(cls, space: Space, matcher: Matcher, outputs: int, rng: np.random.Generator) -> Self:
        """As many points as are cheap to evaluate, and to keep for each of the outputs."""
        runs, cells = matcher.emulator.validation.simulated.shape
        cost = (
            cells + 10 * outputs + (matcher.emulator.components or cells) * runs * (1 + runs / 200)
        )
        power = int(np.log2(np.clip(_WORK / cost, _FEWEST_POINTS, _MOST_POINTS)))
        points = qmc.Sobol(len(space.axes), rng=rng).random_base2(power)
        return cls(space, points, int(np.clip(_WORK / cost / 8, _FEWEST_SCOUTS, POPULATION)), rng)

    def region(self, matcher: Matcher, scores: Floats, cut: float) -> Region:
        """Where the implausibility is at most the cut, given its `scores` at these points."""

        def score(points: Floats) -> Floats:
            return matcher.implausibility(self.space.inputs_at(points))

        return find_region(score, self.points, scores.astype(float), cut, self.rng, self.scouts)

    def best_fit(self, matcher: Matcher, within: Floats) -> Floats:
        """The emulator's inputs at the least misfit, when no cell need be nearer than `within`."""

        def misfit(points: Floats) -> Floats:
            return matcher.misfit(self.space.inputs_at(points), within)

        def with_slopes(point: Floats) -> tuple[float, Floats]:
            steps = np.where(point < 0.5, _STEP, -_STEP)
            values = misfit(np.vstack([point, point + np.diag(steps)]))
            return float(values[0]), (values[1:] - values[0]) / steps

        candidates = self.points[:_FEWEST_POINTS]
        bounds = [(0, 1)] * len(self.space.axes)
        fits = (
            minimize(with_slopes, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-4)
            for start in candidates[np.argsort(misfit(candidates))[:_STARTS]]
        )
        return self.space.inputs_at(min(fits, key=lambda fit: fit.fun).x[np.newaxis])[0]
