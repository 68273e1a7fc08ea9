"""Whether a mended model's residuals still follow an input: lack-of-fit tests on cosine bases."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.special import fdtrc

from discrepant.core.arrays import Floats
from discrepant.screening.repairs.fitting import Regression, TermFit
from discrepant.screening.repairs.scan import orthonormal, without
from discrepant.screening.repairs.search import design_effect
from discrepant.screening.repairs.shapes import MOST_CATEGORIES, MOST_PAIRED, Regressor

LEVEL = 0.02
"""The chance that some input is named when nothing is left."""
_DEGREES = 2, 6, 16


class LeftoverTests:
    def __init__(self, regressors: Sequence[Regressor], suspects: Sequence[int]) -> None:
        self._bases = [_basis(each) for each in regressors]
        self._is_smooth = [not each.categories for each in regressors]
        self._first = suspects[0]
        self._pairs = list(combinations(suspects[:MOST_PAIRED], 2))

    def sizes(self, data: Regression, fit: TermFit) -> dict[int, float]:
        """The weighted sum of squares that is left along each input, where it is beyond chance."""
        root = np.sqrt(data.weights)
        fitted = orthonormal(fit.point.slopes[fit.free] * root)
        residual = without(fit.residuals[0] * root, fitted)
        # A bias would show along every input, so it is tested first and then set aside.
        bias = orthonormal(np.ones((1, len(root))), fitted)
        tests: list[tuple[tuple[int, ...], float, float]]
        tests = [((self._first,), *_f_test(data, residual, bias, len(fitted)))]
        fitted, residual = np.vstack([fitted, bias]), without(residual, bias)
        for inputs, columns in self._trials():
            basis = orthonormal(columns, fitted)
            tests.append((inputs, *_f_test(data, residual, basis, len(fitted))))
        sizes: dict[int, float] = {}
        for inputs, p, size in tests:
            if p < LEVEL / len(tests):
                sizes |= {j: max(size, sizes.get(j, 0.0)) for j in inputs}
        return sizes

    def _trials(self) -> Iterator[tuple[tuple[int, ...], Floats]]:
        for j, basis in enumerate(self._bases):
            sizes = [min(degree, len(basis)) for degree in _DEGREES]
            for size in dict.fromkeys(sizes if self._is_smooth[j] else [len(basis)]):
                yield (j,), basis[:size]
        for i, j in self._pairs:
            first, second = (self._bases[k][: 2 if self._is_smooth[k] else 8] for k in (i, j))
            yield (i, j), (first[:, None] * second).reshape(-1, first.shape[1])


def _f_test(data: Regression, residual: Floats, basis: Floats, fitted: int) -> tuple[float, float]:
    """The p-value of the residual's part in an orthonormal basis, and its squares beyond chance."""
    spare = len(residual) - fitted - len(basis)
    if not 0 < len(basis) <= spare:
        return 1.0, 0.0
    along = basis @ residual
    rest = residual - along @ basis
    freedom = max(spare / design_effect(rest, data.blocks), 1)
    found, by_chance = (
        float(along @ along),
        len(basis) * float(rest @ rest + data.rounding) / freedom,
    )
    return float(fdtrc(len(basis), freedom, found / by_chance)), found - by_chance


def _basis(regressor: Regressor) -> Floats:
    """(function, row): ever finer functions, each with mean zero."""
    _, level, counts = np.unique(regressor.values, return_inverse=True, return_counts=True)
    if regressor.categories:
        functions = 1.0 * (level == np.arange(1, min(len(counts), MOST_CATEGORIES))[:, None])
    else:
        ranks = (counts.cumsum() - counts / 2) / len(level)
        functions = np.cos(
            np.pi * np.arange(1, min(len(counts), _DEGREES[-1] + 1))[:, None] * ranks
        )[:, level]
    return functions - functions.mean(axis=1, keepdims=True)
