"""The rows of a pool as points, kept output by output so that outputs can be left out.

An output with more cells than the pool has rows is kept as the rows' inner products, whose size
does not depend on the number of cells.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.ensemble.published.algorithms import mean_distances

RIDGE = 0.01
"""The joint test's ridge, as a share of the mean non-zero eigenvalue."""


@dataclass(frozen=True, eq=False)
class Geometry:
    columns: Floats
    """Rows by the cells of the small outputs."""
    owner: Integers
    """The output of each column."""
    grams: dict[int, Floats]
    """Rows by rows, for each large output."""

    @classmethod
    def of(cls, pool: Floats, output: Integers, large: Booleans) -> Self:
        """From rows by cells. `output` never decreases, and `large` says which outputs are."""
        small = ~large[output]
        grams: dict[int, Floats] = {}
        for each in np.unique(output[~small]):
            part = pool[:, slice(*np.searchsorted(output, [each, each + 1]))]
            grams[int(each)] = part @ part.T
        return cls(pool if small.all() else pool[:, small], output[small], grams)

    @classmethod
    def joined(cls, parts: Iterable[Geometry]) -> Self:
        """All the parts' cells side by side."""
        columns, owners = [], []
        grams: dict[int, Floats] = {}
        for part in parts:
            columns.append(part.columns)
            owners.append(part.owner)
            for output, gram in part.grams.items():
                grams[output] = grams[output] + gram if output in grams else gram
        return cls(np.hstack(columns), np.concatenate(owners), grams)

    def only(self, outputs: Booleans) -> Geometry:
        kept = outputs[self.owner]
        grams = {output: gram for output, gram in self.grams.items() if outputs[output]}
        return Geometry(self.columns[:, kept], self.owner[kept], grams)

    def field_statistics(self, weights: Floats) -> Floats:
        """Each row's mean distance to the others."""
        held = {"columns": self.columns} if self._is_narrow else {"gram": self._gram}
        return mean_distances(weights, **held) / (1 - weights)

    def joint_statistics(self) -> Floats:
        """How badly the other rows account for each row: the root of its ridge leverage's odds."""
        root, ridge = self._inverse_root
        if self._is_narrow:
            leverage = self._narrow_leverage(root)
        else:
            leverage = np.maximum(1 - ridge * np.einsum("ij,ij->i", root, root), 0)
        return np.sqrt(leverage / (1 - leverage))

    def contrast(self) -> Floats:
        """The mix of rows that is the observation minus its ridge prediction from the members."""
        root, _ = self._inverse_root
        if self._is_narrow:
            mix = -self.columns @ (root @ (self.columns[0] @ root))
            mix[0] += 1
        else:
            mix = root @ root[0]
        return mix / mix[0]

    def squares(self, mix: Floats, outputs: int) -> Floats:
        """The sum of squares of a mix of rows, over each output's cells."""
        mix = mix.astype(np.float32)
        sums = np.bincount(self.owner, np.square(mix @ self.columns), outputs).astype(float)
        for output, gram in self.grams.items():
            sums[output] = mix @ gram @ mix
        return sums

    def _narrow_leverage(self, root: Floats) -> Floats:
        if not root.size:
            return np.zeros(len(self.columns))
        upper, rows = np.asarray(root, float), np.array(self.columns.T, float, order="F")
        white = blas.dtrmm(1.0, upper, rows, trans_a=1, overwrite_b=1)
        return np.einsum("ij,ij->j", white, white)

    @property
    def _is_narrow(self) -> bool:
        return not self.grams and self.columns.shape[1] < len(self.columns)

    @cached_property
    def _gram(self) -> Floats:
        parts = [*self.grams.values()]
        if self.columns.size:
            parts.append(self.columns @ self.columns.T)
        return sum(parts[1:], parts[0])

    @cached_property
    def _inverse_root(self) -> tuple[Floats, float]:
        """R, where R R' inverts the smaller product matrix plus its ridge; and that ridge."""
        if self._is_narrow:
            columns = self.columns.astype(float)
            products = columns.T @ columns
            rank = int(np.count_nonzero(products.diagonal()))
        else:
            products = self._gram.astype(float)
            varying = np.count_nonzero(self.columns.any(axis=0))
            rank = len(products) - 1 if self.grams else min(len(products) - 1, int(varying))
        ridge = float(RIDGE * products.trace() / max(rank, 1)) or 1.0
        if not products.size:
            return products, ridge
        products.flat[:: len(products) + 1] += ridge
        factor = cholesky(products.T, overwrite_a=True, check_finite=False)
        return lapack.dtrtri(factor, overwrite_c=True)[0], ridge
