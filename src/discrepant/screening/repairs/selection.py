"""Which of the search's finds are worth offering, judged on rows that the search did not see."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.screening.repairs.fitting import (
    Regression,
    TermFit,
    fit_unchanged,
    refit,
    standard_errors,
)
from discrepant.screening.repairs.leftover import LeftoverTests
from discrepant.screening.repairs.problem import RepairProblem
from discrepant.screening.repairs.search import MOST_OFFERS, TermSearch
from discrepant.screening.repairs.shapes import library

FOLDS = 5
SEARCH_ROWS = 1_000
MOST_SUSPECTS = 6
_LEAST_GAIN, _SECOND_TERM_GAIN = 1.0, 2.0  # in standard errors, on held-out rows
_ENOUGH = 0.75  # of the discrepancy's square, which is to halve its size
_ENOUGH_IF_FLEXIBLE = 0.99  # a wave or a peak can imitate a part of almost anything


class Offer(NamedTuple):
    fit: TermFit
    standard_errors: Floats
    error: float
    error_before: float
    left: set[int]
    """The inputs along which a discrepancy remains."""


def select_offers(problem: RepairProblem, rng: np.random.Generator) -> list[Offer]:
    """The best find and its close rivals, and then the best for the inputs that it leaves."""
    rows = np.sort(rng.permutation(len(problem.observed))[:SEARCH_ROWS])
    distinct, block = np.unique(problem.blocks[rows], return_inverse=True)
    folds = 1 + rng.permutation(len(distinct))[block] % FOLDS
    firsts, rivals, among = [], [], frozenset(problem.suspects[:MOST_SUSPECTS])
    if len(distinct) < 2 or (judge := _Judge.of(problem, rows, folds, 0.0)) is None:
        return []
    # Rows with little noise deserve little more weight where no term comes near the noise.
    if misfit := judge.misfit(among):
        judge = _Judge.of(problem, rows, folds, misfit) or judge
    for _ in range(MOST_OFFERS):
        offers, rest = judge.offers(among)
        firsts += offers[:1]
        rivals += offers[1:]
        if not rest or rest == among:
            break
        among = rest
    return sorted([*firsts, *rivals][:MOST_OFFERS], key=lambda offer: offer.error)


class _Judge:
    def __init__(
        self,
        problem: RepairProblem,
        rows: Integers,
        data: Regression,
        unchanged: TermFit,
        misfit: float,
    ) -> None:
        """`data` holds the `rows` that are searched."""
        suspects, every = problem.suspects[:MOST_SUSPECTS], np.arange(len(problem.observed))
        shapes = library(problem.regressors, suspects)
        self._data, self._unchanged, self._suspects = data, unchanged, set(suspects)
        is_sample = len(rows) < len(every)
        self._whole = problem.regression(every, 0 * every, misfit) if is_sample else data
        self._variances, self._trust = problem.variances[rows], problem.trust[rows]
        self._search = TermSearch(data, unchanged, shapes, problem.allowed, problem.breadth)
        self._leftover = LeftoverTests(problem.regressors, suspects)
        self._before = np.choose(data.folds, unchanged.residuals)

    @classmethod
    def of(
        cls, problem: RepairProblem, rows: Integers, folds: Integers, misfit: float
    ) -> _Judge | None:
        unchanged = fit_unchanged(data := problem.regression(rows, folds, misfit))
        return None if unchanged is None else cls(problem, rows, data, unchanged, misfit)

    def misfit(self, among: frozenset[int]) -> float:
        """The variance that the best find leaves beyond the noise, if that is as much again."""
        squares = [*self._search.best(0, among, most_terms=2), self._unchanged][0].residuals[0] ** 2
        if np.average(squares / self._variances, weights=self._trust) < 2:
            return 0.0
        return max(float(np.average(squares - self._variances, weights=self._trust)), 0.0)

    def offers(self, among: frozenset[int]) -> tuple[list[Offer], frozenset[int]]:
        """Those along some inputs, best first, and the inputs that are worth another search."""
        finds = self._search.best(0, among, most_terms=2 if among == self._suspects else 1)
        if not finds or (first := self._on_every_row(finds[0])) is None:
            return [], frozenset()
        left = self._leftover.sizes(self._whole, first)
        rest = among - (first.inputs & set(left))
        # What fails on the rows that it was fitted to is spared the cost of the folds.
        if not self._does_the_job(first, left, self._unchanged.residuals[0], finds[0].residuals[0]):
            return [], rest
        held_out = self._held_out(among, most_terms=1)
        longer = self._held_out(among, most_terms=2) if len(finds[0].terms) > 1 else held_out
        if self._gain(held_out[0], longer[0]) > _SECOND_TERM_GAIN:
            held_out = longer
        else:
            finds = self._search.best(0, among, most_terms=1)
        offers = list(self._confirmed(finds, held_out))
        return offers, (among - offers[0].fit.inputs) & offers[0].left if offers else rest

    def _confirmed(self, finds: list[TermFit], held_out: Floats) -> Iterator[Offer]:
        error, before = 0.0, self._before
        for found, after in zip(finds, held_out, strict=False):
            # A runner-up that did better in the folds was lucky, and is not credited with it.
            error = max(error, _size(after))
            gains = error < _size(before) and self._gain(before, after) > _LEAST_GAIN
            if not gains or (fit := self._on_every_row(found)) is None:
                continue
            left = self._leftover.sizes(self._whole, fit)
            if self._does_the_job(fit, left, before, after):
                yield Offer(fit, standard_errors(self._whole, fit), error, _size(before), set(left))

    def _does_the_job(
        self, fit: TermFit, left: dict[int, float], before: Floats, after: Floats
    ) -> bool:
        """Whether it removes enough of the whole discrepancy, or of that along its own inputs."""
        is_flexible = any(term.shape.constants for term in fit.terms)
        enough = _ENOUGH_IF_FLEXIBLE if is_flexible else _ENOUGH
        was, now, noise = np.array([before**2, after**2, self._variances]) @ self._trust
        gained = float(np.mean(self._data.weights * (before**2 - after**2)))
        own = max((left.get(j, 0.0) for j in fit.inputs or left), default=0.0)
        own /= len(self._whole.weights)
        return was - now >= enough * (was - noise) or gained >= enough * (gained + own)

    def _held_out(self, among: frozenset[int], most_terms: int) -> Floats:
        """(place, row): residuals under what a search without the row's fold put in that place."""
        residuals = np.empty((MOST_OFFERS, len(self._before)))
        for fold in range(1, len(self._data.training)):
            finds = self._search.best(fold, among, most_terms) or [self._unchanged]
            rows = self._data.folds == fold
            for place in range(MOST_OFFERS):
                residuals[place, rows] = finds[min(place, len(finds) - 1)].residuals[fold, rows]
        return residuals

    def _gain(self, before: Floats, after: Floats) -> float:
        """The fall in the weighted squares, in units of its standard error among the blocks."""
        block = np.unique(self._data.blocks, return_inverse=True)[1]
        gains = np.bincount(block, self._data.weights * (before**2 - after**2))
        return float(gains.sum() / (gains.std() * np.sqrt(len(gains)) + 1e-300))

    def _on_every_row(self, fit: TermFit) -> TermFit | None:
        return fit if self._whole is self._data else refit(self._whole, fit)


def _size(residuals: Floats) -> float:
    return float(np.sqrt(np.mean(residuals**2)))
