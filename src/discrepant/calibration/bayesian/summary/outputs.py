"""Each output's error at the default and at the best setting, and its discrepancy."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.calibration.bayesian.inference.fitting import Statement
from discrepant.calibration.bayesian.inference.sampler import ParticleDraws
from discrepant.calibration.bayesian.model.posterior import SIZES
from discrepant.calibration.bayesian.model.summaries import EmulatedCells, emulator_errors
from discrepant.calibration.bayesian.summary.parameters import INTERVAL
from discrepant.calibration.emulation.training import Training
from discrepant.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Scorer:
    """Area-weighted means over each output's cells. Those with no weight do not count."""

    evidence: EmulatedCells
    weights: Floats
    outputs: int

    def mean(self, values: Floats) -> Floats:
        """Of one value a cell."""
        return self._over_parts([values[cells] for cells in self.evidence.parts.cells])

    def error(self, values: Floats) -> Floats:
        """The root-mean-square error of a run."""
        return np.sqrt(self.mean(np.nan_to_num(values - self.evidence.observed) ** 2))

    def emulated_errors(self, inputs: Floats) -> Floats:
        """Draws by outputs: what a run at one setting might score, given the emulator's record."""
        evidence = self.evidence
        (mean,), (variance,) = evidence.emulator.predict(inputs)
        miss, record = mean - evidence.observed, evidence.emulator.validation
        squares = (
            (miss[cells] + emulator_errors(record, cells, variance)) ** 2
            for cells in evidence.parts.cells
        )
        return np.sqrt(self._over_parts(squares))

    def members_error(self) -> Floats:
        """The root mean square over the members too."""
        evidence, runs = self.evidence, self.evidence.emulator.validation.simulated
        squares = (
            (runs[:, cells] - evidence.observed[cells]) ** 2 for cells in evidence.parts.cells
        )
        return np.sqrt(self._over_parts(squares).mean(axis=0))

    def _over_parts(self, by_part: Iterable[Floats]) -> Floats:
        parts = self.evidence.parts
        weights = [self.weights[cells] for cells in parts.cells]
        sums = np.array([each @ weight for each, weight in zip(by_part, weights, strict=True)])
        totals = np.zeros((self.outputs, *sums.shape[1:]))
        np.add.at(totals, parts.output, sums)
        areas = np.bincount(parts.output, [each.sum() for each in weights], self.outputs)
        return totals.T / np.where(areas > 0, areas, np.nan)


def compare_errors(
    scorer: Scorer, best: Floats, default: Floats | None
) -> tuple[dict[str, Floats], tuple[float, float, float] | None]:
    """The columns of the outputs, and the ratio of the overall errors with its interval.

    Both are draws by outputs, though a run that was really made is one draw. The overall error is
    the root mean square over outputs, each in units of a typical member's error.
    """
    typical = scorer.members_error()
    columns = {
        "error_members": typical,
        "error_default": np.full_like(typical, np.nan),
        "error_default_sd": np.full_like(typical, np.nan),
        "error_best": best.mean(axis=0),
        "error_best_sd": best.std(axis=0),
        "chance_worse": np.full_like(typical, np.nan),
    }
    if default is None:
        return columns, None
    default = np.roll(default, 1, axis=0)  # the emulator's errors at two settings are not the same
    worse = np.where(np.isnan(best[0]), np.nan, np.mean(best > default * (1 + 1e-9), axis=0))
    used = typical > 0
    now, then = (np.linalg.norm(each[:, used] / typical[used], axis=1) for each in (default, best))
    ratio = None
    if now.all():
        lower, upper = np.quantile(then / now, INTERVAL)
        ratio = float(np.median(then / now)), float(lower), float(upper)
    before = {"error_default": default.mean(axis=0), "error_default_sd": default.std(axis=0)}
    return columns | before | {"chance_worse": worse}, ratio


def discrepancies(statement: Statement, draws: ParticleDraws, scores: Floats) -> dict[str, Floats]:
    """In each cell: the `probability` of a flaw, and the discrepancy's `mean` and mean `square`.

    If a part is flawed, its discrepancy is its residual at the parameters that then apply, times
    the share of that which is more than noise. `scores` are the emulator's, at the draws.
    """
    evidence = statement.evidence
    probability, mean, square = np.empty((3, len(evidence.observed)))
    for cells, chances in zip(evidence.parts.cells, draws.chance_flawed.T, strict=True):
        loadings, centre = evidence.emulator.predictor.linear_map(cells)
        if_flawed = np.average(scores, axis=0, weights=chances + 1e-12) @ loadings + centre
        residual = evidence.observed[cells] - if_flawed
        share = 1 - 1 / max(1, np.mean(residual**2 / statement.noise[cells]))
        probability[cells] = chances.mean()
        mean[cells] = chances.mean() * share * residual
        square[cells] = mean[cells] * residual
    return {"probability": probability, "mean": mean, "square": square}


def spread_left(statement: Statement, scores: Floats, prior_scores: Floats) -> float:
    """The summaries' standard deviation over the posterior, as a share of that over the prior."""
    response = statement.summaries.response
    after, before = (
        np.sum(response @ np.atleast_2d(np.cov(each.T)) * response, axis=(1, 2))
        for each in (scores, prior_scores)
    )
    varies = before > 0
    return float(min(np.sqrt(np.mean(after[varies] / before[varies])), 1)) if varies.any() else 1.0


def part_table(statement: Statement, draws: ParticleDraws, outputs: pd.Index) -> pd.DataFrame:
    parts = statement.evidence.parts
    columns = {
        "output": outputs[parts.output],
        "cells": list(map(len, parts.cells)),
        "probability_flawed": draws.chance_flawed.mean(axis=0).round(6),
        "size": np.quantile(SIZES[draws.sizes], 0.5, axis=0, method="inverted_cdf"),
    }
    return pd.DataFrame(columns, parts.names)


def field_datasets(training: Training, by_cell: dict[str, Floats]) -> dict[str, xr.Dataset]:
    """Values in the emulator's cells, in the shape of each variable."""
    problem = training.problem
    whole = np.full((len(by_cell), len(problem.observed)), np.nan)
    whole[:, training.cells] = list(by_cell.values())
    fields = {}
    for block, values in zip(problem.blocks, problem.by_block(whole), strict=True):
        units = {"units": block.units if block.least is None else ""}
        variables = {
            name: (block.layout.dims, field, {} if name == "probability_flawed" else units)
            for name, field in zip(by_cell, block.spread_out(values), strict=True)
        }
        fields[block.name] = xr.Dataset(variables, block.layout.coords, units)
    return fields
