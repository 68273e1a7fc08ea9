"""Total Sobol indices of the emulated outputs under the prior, by Jansen's (1999) estimator.

An output of many cells gets the mean of their indices, weighted by area and by variance
(Gamboa and others 2014). That needs only the covariances of the emulator's scores.
"""

import numpy as np
from scipy.stats import qmc

from discrepant.calibration.parameters.space import Space
from discrepant.core.arrays import Floats, Integers
from discrepant.gp.emulator_field import FieldPredictor

_POINTS = 2**9


class SobolIndices:
    def __init__(self, predictor: FieldPredictor, space: Space, rng: np.random.Generator) -> None:
        count = len(space.axes)
        points = qmc.Sobol(2 * count, rng=rng).random(_POINTS)
        first, second = map(space.inputs_at, np.hsplit(points, 2))
        scores = predictor.score_means(first)
        both = np.vstack([scores, predictor.score_means(second)])
        self._predictor = predictor
        self._total = _mean_products(both - both.mean(axis=0))
        changed = (np.where(np.arange(count) == j, second, first) for j in range(count))
        self._by_parameter = np.array(
            [_mean_products(predictor.score_means(each) - scores) / 2 for each in changed]
        )

    def of(self, cells: Integers, weights: Floats) -> Floats:
        """Each parameter's index for the output of these cells; NaN if it does not vary."""
        loadings, _ = self._predictor.linear_map(cells)
        products = (loadings * weights) @ loadings.T
        total = np.sum(products * self._total)
        return np.minimum(np.tensordot(self._by_parameter, products) / (total or np.nan), 1)


def _mean_products(rows: Floats) -> Floats:
    return rows.T @ rows / len(rows)
