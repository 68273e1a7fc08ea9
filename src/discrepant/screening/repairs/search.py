"""Forward selection of one or two terms by an extended BIC (Chen and Chen 2008).

Each fold makes its own search, and sees only scores from its own rows. The folds share the work:
a candidate that several of them ask for is fitted once.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import takewhile

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.screening.repairs.fitting import Regression, TermFit, fit_with, refit
from discrepant.screening.repairs.scan import Carrier, ShapeValues, carriers, scan
from discrepant.screening.repairs.shapes import TermShape
from discrepant.screening.repairs.terms import Term

MOST_OFFERS = 3
RIVAL = 6.0
"""A score within this of the best is one that the data do not rule out: odds of 1 to 20."""
_SECOND_TERM = 10.0  # about what the best of some hundreds of useless terms gains by chance
_SAME_BASIN = 0.8
_PROMISING = 0.7  # of the most that any one coefficient gains

type Allowed = Callable[[int, TermShape], bool]
"""Whether a parameter can follow a shape."""


class TermSearch:
    def __init__(
        self,
        data: Regression,
        unchanged: TermFit,
        shapes: Sequence[TermShape],
        allowed: Allowed,
        breadth: int,
    ) -> None:
        """`breadth` is how many of the most promising carriers have their terms fitted in full."""
        self._data, self._unchanged, self._breadth = data, unchanged, breadth
        self._columns = ShapeValues(shapes, data)
        self._shapes = self._columns.shapes
        self._inputs = {*shape.inputs for shape in shapes}
        self._allowed = np.array(
            [[allowed(j, shape) for j in range(len(data.start))] for shape in self._shapes], bool
        )
        self._sizes = np.array([len(s.parts) + len(s.constants) for s in self._shapes])
        self._costs = np.array([shape.cost for shape in self._shapes])
        self._flexible = np.array([bool(shape.constants) for shape in self._shapes])
        self._fits: dict[tuple[TermFit, Term], dict[int, TermFit | None]] = {}
        self.best, self._scan = cache(self._best), cache(self._scan_of)
        self._last_alone = cache(partial(refit, data, first=1))

    def _best(self, fold: int, inputs: frozenset[int], most_terms: int) -> list[TermFit]:
        """The best fit along these inputs and its close rivals, if they beat the model as it is."""
        training = self._data.training[fold]
        usable = [inputs >= (set(shape.inputs) or self._inputs) for shape in self._shapes]
        # A constant mends no input in particular, so a search along only some of them has none.
        level = 0 if inputs >= self._inputs else np.inf
        costs = np.where(usable, self._costs, np.inf)[:, None, None] + [0, level]
        rows = float(training.sum())
        fits = list(self._children(self._unchanged, fold, rows, costs, np.inf))
        if not fits:
            return []
        first = min(fits, key=lambda fit: self._score(fit, fold, rows))
        misfit = first.residuals[fold] * np.sqrt(self._data.weights) * training
        rows /= design_effect(misfit, self._data.blocks)
        score = cache(partial(self._score, fold=fold, rows=rows))

        def extend(parent: TermFit | None) -> None:
            if parent is not None:
                fits.extend(self._children(parent, fold, rows, costs, min(map(score, fits))))

        if most_terms > 1:
            # A flexible term may stand in for two plain ones, so the best plain one goes on too.
            plain = (fit for fit in fits if not fit.terms[0].shape.constants)
            for parent in dict.fromkeys(
                [min(fits, key=score), min(plain, key=score, default=None)]
            ):
                extend(parent)
            if len((best := min(fits, key=score)).terms) > 1:  # the first again, given the second
                extend(self._last_alone(best))

        fits.sort(key=score)
        bar = min(score(self._unchanged), score(fits[0]) + RIVAL)
        kept: list[TermFit] = []
        for fit in takewhile(lambda fit: len(kept) < MOST_OFFERS and score(fit) < bar, fits):
            if not any(self._same(fit, other, fold) for other in kept):
                kept.append(fit)
        return kept

    def _score(self, fit: TermFit, fold: int, rows: float) -> float:
        size = sum(len(term.constants) for term in fit.terms)
        cost = sum(term.cost for term in fit.terms) + _SECOND_TERM * (len(fit.terms) > 1)
        return float(self._bic(fit.squares[fold], size, rows) + cost)

    def _bic(self, squares: Floats, size: Integers | int, rows: float) -> Floats:
        """With the small-sample correction of Hurvich and Tsai (1989)."""
        fitted = size + self._unchanged.free.sum()
        small_sample = 2 * fitted * (fitted + 1) / np.maximum(rows - fitted - 1, 0.1)
        return rows * np.log(squares + self._data.rounding) + size * np.log(rows) + small_sample

    def _children(
        self, parent: TermFit, fold: int, rows: float, costs: Floats, bar: float
    ) -> Iterator[TermFit]:
        """The parent with each of its most promising terms, if their scans get below the `bar`."""
        among, scanned = self._scan(parent)
        first, least = self._columns.first, parent.squares[0]
        squares = np.minimum.reduceat(scanned[fold], first[:-1])
        scores = self._first_order_scores(parent, among, squares, rows) + costs
        gains = np.where(scores < np.inf, parent.squares[fold] - squares, 0)
        scores[(scores >= bar) | (gains < _PROMISING * gains[self._sizes == 1].max())] = np.inf
        for s, c, level in self._shortlist(scores, gains):
            shape, carrier = self._shapes[s], among[c]
            start = int(scanned[fold, first[s] : first[s + 1], c, level].argmin())
            # Other links would add little to a shape that is free already.
            for link in carrier.links[: None if self._sizes[s] == 1 and shape.inputs else 1]:
                term = Term(shape, link, carrier.parameter, bool(level))
                if (fit := self._fit(parent, term, first[s], start, least)) is not None:
                    least = min(least, fit.squares[0])
                    yield fit

    def _scan_of(self, parent: TermFit) -> tuple[list[Carrier], Floats]:
        among = carriers(parent, np.flatnonzero(self._allowed.any(axis=0)).tolist())
        return among, scan(self._data, parent, self._columns, among)

    def _first_order_scores(
        self, parent: TermFit, among: list[Carrier], squares: Floats, rows: float
    ) -> Floats:
        """(shape, carrier, levelled or not), and infinite for what is not allowed."""
        sizes = self._sizes[:, None, None] + [0, 1] + sum(len(t.constants) for t in parent.terms)
        scores = self._bic(squares, sizes, rows) + sum(t.cost + _SECOND_TERM for t in parent.terms)
        for index, carrier in enumerate(among):
            scores[:, index] += carrier.links[0].cost
            if carrier.links[0].levelled is None:
                scores[:, index, 1] = np.inf
            if carrier.parameter is not None:
                scores[~self._allowed[:, carrier.parameter], index] = np.inf
        return scores

    def _shortlist(self, scores: Floats, gains: Floats) -> Iterator[tuple[int, int, int]]:
        """First order misjudges a large flaw, so each carrier has places of its own: for its best
        two plain shapes, its best flexible one and its best of the simplest."""
        levelled, scores = scores.argmin(axis=-1), scores.min(axis=-1)
        for c in np.argsort(scores.min(axis=0), kind="stable")[: self._breadth]:
            order = np.argsort(scores[:, c], kind="stable")[: np.isfinite(scores[:, c]).sum()]
            # Shapes that differ only by what the parameters absorb are one candidate.
            shares = gains[order, c, levelled[order, c]] / (gains.max() + 1e-300)
            order = order[np.sort(np.unique(shares.round(7), return_index=True)[1])]
            flexible, simplest = self._flexible[order], self._costs[order] <= 0
            for s in dict.fromkeys(
                [*order[~flexible][:2], *order[flexible][:1], *order[simplest][:1]]
            ):
                yield from ((s, c, level) for level in range(levelled[s, c] + 1))

    def _fit(
        self, parent: TermFit, term: Term, offset: int, start: int, least: float
    ) -> TermFit | None:
        """`least` is the sum of squares to beat. Starts that are much alike share one fit."""
        known, columns = self._fits.setdefault((parent, term), {}), self._columns.stacked[offset:]
        for other, fit in known.items():
            if other == start or np.corrcoef(columns[other], columns[start])[0, 1] > _SAME_BASIN:
                return fit
        hopeless = 1.2 * least * np.exp(4 * RIVAL / len(self._data.observed))
        known[start] = fit_with(self._data, parent, term, term.shape.starts()[start], hopeless)
        return known[start]

    def _same(self, fit: TermFit, other: TermFit, fold: int) -> bool:
        """Whether two fits are one model in two spellings."""
        gap = (fit.residuals[fold] - other.residuals[fold]) ** 2 * self._data.training[fold]
        return gap @ self._data.weights < 0.5 * (fit.squares[fold] + self._data.rounding) / len(gap)


def design_effect(residuals: Floats, blocks: Integers) -> float:
    """How many rows are worth one independent row (Kish 1965)."""
    sums = np.bincount(blocks, residuals)
    return max(float(sums @ sums / (residuals @ residuals + 1e-300)), 1.0)
