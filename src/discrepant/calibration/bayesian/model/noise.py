"""The covariance of the summaries' noise: a full block for each part, and a few common factors.

The emulator's error and internal variability are correlated across a map, and the runs are too few
to estimate all of that. So the estimate is tried on runs that it has not seen, and inflated until
their errors move the fitted parameters no further than it expects.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh

from discrepant.core.arrays import Floats, Integers

MOST_FACTORS = 16

_LEAST_FACTOR = 0.1  # in variance, over that of a summary
_SHARED = 0.97  # of a factor's variance; the rest stays in the blocks, and keeps them invertible
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class FactorNoise:
    """The covariance is the blocks on the diagonal, plus the outer product of the loadings."""

    blocks: Floats
    loadings: Floats
    """Parts by summaries by factors."""

    @classmethod
    def fitted(cls, errors: Floats, independent: Floats) -> Self:
        """By probabilistic principal components, keeping each part's own covariance as it is.

        `errors` is parts by summaries by draws, and `independent` adds a block for each part.
        """
        parts, width, count = errors.shape
        blocks = errors @ errors.mT / count + independent
        roots = np.linalg.cholesky(blocks)
        white = np.linalg.solve(roots, errors).reshape(-1, count) / np.sqrt(count)
        factors = max(1, min(MOST_FACTORS, count // 3, len(white) - 1))
        variances, directions = leading_directions(white.T, factors)
        others = (np.sum(white**2) - variances.sum()) / max(len(white) - factors, 1)
        excess = (variances - others) * (parts > 1)
        kept = max(1, int(np.sum(excess > _LEAST_FACTOR)))
        loadings = (directions * np.sqrt(_SHARED * np.maximum(excess, 0)))[:, :kept]
        loadings = roots @ loadings.reshape(parts, width, kept)
        return cls(blocks - loadings @ loadings.mT, loadings)

    def solve(self, columns: Floats) -> Floats:
        """The inverse covariance times an array of parts by summaries by columns."""
        own, common = (np.linalg.solve(self.blocks, each) for each in (columns, self.loadings))
        precision = _inner(self.loadings, common) + np.eye(common.shape[2])
        return own - common @ np.linalg.solve(precision, _inner(self.loadings, own))

    def scaled(self, factor: float) -> FactorNoise:
        return FactorNoise(factor * self.blocks, np.sqrt(factor) * self.loadings)


def inflation(
    errors: Floats, independent: Floats, signal: Floats, groups: Integers, parameters: int
) -> float:
    """The ratio, 1 or more, of held-out to expected error in what the data can constrain.

    That is a sandwich estimate, by cross-validation, for a linear model in the signal's leading
    directions. `signal` is parts by summaries by runs, and `errors` repeats those runs. Those in
    one of the `groups` are held out together.
    """
    runs = signal.shape[2]
    rows = signal.reshape(-1, runs)
    slopes = signal @ leading_directions(rows, min(parameters, runs))[1] / np.sqrt(runs)
    folds = np.resize(groups % _FOLDS, errors.shape[2])
    found = expected = 0.0
    for fold in range(_FOLDS):
        held = errors[..., folds == fold]
        weights = FactorNoise.fitted(errors[..., folds != fold], independent).solve(slopes)
        information, pulls = _inner(slopes, weights), _inner(weights, held)
        actual = pulls @ pulls.T / held.shape[2] + _inner(weights, independent @ weights)
        covariance = np.linalg.pinv(information + np.eye(len(information)), hermitian=True)
        found += np.sum(covariance * actual)
        expected += np.sum(covariance * information)
    return found / expected if found > expected > 0 else 1.0


def leading_directions(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest squared singular values, and their right vectors as columns; then zeros."""
    narrow = rows.shape[1] <= len(rows)
    products = rows.T @ rows if narrow else rows @ rows.T
    last = len(products) - 1
    squares, vectors = eigh(products, subset_by_index=(max(0, last + 1 - count), last))
    squares, vectors = np.maximum(squares[::-1], 0), vectors[:, ::-1]
    if not narrow:
        vectors = (
            rows.T @ vectors / np.sqrt(np.where(squares > 1e-12 * squares[0], squares, np.inf))
        )
    lacking = count - len(squares)
    return np.pad(squares, (0, lacking)), np.pad(vectors, ((0, 0), (0, lacking)))


def _inner(first: Floats, second: Floats) -> Floats:
    return np.tensordot(first, second, ((0, 1), (0, 1)))
