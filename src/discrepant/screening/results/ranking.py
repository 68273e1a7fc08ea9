"""Rival models of the same observations, ranked by how well they predict rows left out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, listing
from discrepant.core.result import Result
from discrepant.core.text import number
from discrepant.screening.data.censoring import CensoringLimits
from discrepant.screening.inference.least_squares import misfit_to
from discrepant.screening.repairs.search import design_effect
from discrepant.screening.results.result import ScreenResult
from discrepant.screening.results.verdict import ScreenOutcome
from discrepant.screening.summary.blocks import noise_blocks, noise_variances
from discrepant.screening.summary.fit import Fit

_STANDARD_ERRORS = 2.0
_SMALL_DIFFERENCE = 4.0  # below it, the standard error is itself unreliable
_MOST_NAMED = 4


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Ranking(Result):
    """Which of several models predicts the observations best."""

    observed: str
    ranking: pd.DataFrame
    """A row a model, best first. Its leave-one-out log `score` and root-mean-square `error`; the
    score's `difference` from the first's, and the `standard_error` of that; whether it is `level`
    with the first, so that the data cannot tell them apart; and its screening's `outcome`."""
    gaps: pd.DataFrame
    """A row for each model but the first. Where a new measurement would best tell it from the
    first: the `gap` between their predictions there, and the size of the `noise`."""
    where: pd.DataFrame
    """For the same rows, the inputs at that place. It is one of the settings in the data."""

    @property
    def best(self) -> str:
        return str(self.ranking.index[0])

    @property
    def verdict(self) -> str:
        return " ".join(self._sentences())

    def place(self, rival: str) -> str:
        """Where to measure, in words."""
        values = self.where.loc[rival].iloc[:_MOST_NAMED].items()
        return listing(f"{n} = {number(v) if isinstance(v, float) else v}" for n, v in values)

    def summary(self) -> dict[str, Any]:
        where = self.where.map(lambda v: v.isoformat() if isinstance(v, pd.Timestamp) else v)
        return {
            "verdict": self.verdict,
            "best": self.best,
            "ranking": self.ranking.to_dict("index"),
            "gaps": self.gaps.to_dict("index"),
            "where": where.to_dict("index"),
            "notes": list(self.notes),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"ranking": self.ranking, "gaps": self.gaps, "where": self.where}

    def _sentences(self) -> Iterator[str]:
        table, first = self.ranking, self.ranking.iloc[0]
        level, behind = table.index[table["level"]], table.index[~table["level"]]
        if len(level) > 1:
            yield f"The data cannot tell {listing(level)} apart."
        else:
            yield f"The best model of {self.observed} is {self.best}."
        if len(behind):
            errors = listing(f"{number(table['error'][name])} for {name}" for name in behind)
            yield (
                f"The {'other falls' if len(behind) == 1 else 'others fall'} clearly behind: the "
                f"error is {number(first['error'])} for {self.best}, against {errors}."
            )
        for rival in level[1:3]:
            gap, noise = self.gaps.loc[rival]
            if abs(gap) < 1e-3 * noise:
                yield f"Within the range of the data, {rival} predicts the same as {self.best}."
            else:
                yield (
                    f"To tell {rival} from {self.best}, measure at {self.place(rival)}, where they "
                    f"differ by {number(abs(gap), 2)} beside noise of {number(noise, 2)}."
                )
        if first["outcome"] == ScreenOutcome.NOT_CONVERGED:
            yield f"The screening of {self.best} has not converged, so it may yet be flawed."
        elif first["outcome"] != ScreenOutcome.NO_DISCREPANCY:
            yield f"Being first does not make {self.best} right: its outcome is {first['outcome']}."


class _Rows(NamedTuple):
    """A screening's rows, in an order that the screenings share."""

    observed: Floats
    errors: Floats
    """Leave-one-out."""
    fitted: Floats
    variances: Floats
    trust: Floats
    blocks: Integers
    values: pd.DataFrame


def rank(results: Mapping[str, ScreenResult]) -> Ranking:
    screenings = list(results.values())
    shared = [
        name
        for name in screenings[0].inputs.index
        if all(name in each.values for each in screenings)
    ]
    rows = [_rows(each, shared) for each in screenings]
    if not all(np.array_equal(rows[0].observed, each.observed) for each in rows):
        counts = listing(dict.fromkeys(f"{len(each.observed):,}" for each in rows))
        raise InputError(
            "The results are for different observations, so they cannot be compared. "
            f"They have {counts} rows."
        )
    errors = np.array([each.errors for each in rows])
    # Every model is weighed alike: a row is an outlier only if it is one under them all.
    variances = np.exp(np.mean([np.log(each.variances) for each in rows], axis=0))
    weights = np.max([each.trust for each in rows], axis=0) / variances
    scores = log_scores(errors, weights, floor=1e-12 * np.abs(rows[0].observed).max())
    order = np.argsort(-scores.sum(axis=1), kind="stable")
    first = rows[order[0]]
    differences, standard_errors = paired_differences(scores[order], first.blocks)
    small = _SMALL_DIFFERENCE * design_effect(first.errors * np.sqrt(weights), first.blocks)
    names = pd.Index(list(results), name="model")[order]
    ranking = pd.DataFrame(
        {
            "score": scores.sum(axis=1)[order],
            "difference": differences,
            "standard_error": standard_errors,
            "level": -differences <= np.maximum(_STANDARD_ERRORS * standard_errors, small),
            "error": np.sqrt(np.mean(errors[order] ** 2, axis=1)),
            "outcome": [str(screenings[index].outcome) for index in order],
        },
        names,
    )

    # Hunter and Reiner's (1965) design: where two predictions differ most, in units of the noise.
    gaps = np.array([rows[index].fitted - first.fitted for index in order[1:]])
    at = np.argmax(gaps**2 / first.variances, axis=1)
    used = {*(*each.state["columns"], *each.flagged) for each in screenings}
    told = [name for name in first.values if name in used] or list(first.values)
    return Ranking(
        notes=(),
        seed=screenings[0].seed,
        settings={name: each.settings.get("model", "") for name, each in results.items()},
        observed=screenings[0].observed,
        ranking=ranking,
        gaps=pd.DataFrame(
            {"gap": gaps[np.arange(len(at)), at], "noise": np.sqrt(first.variances[at])}, names[1:]
        ),
        where=first.values[told].iloc[at].set_axis(names[1:]),
    )


def log_scores(errors: Floats, weights: Floats, floor: float) -> Floats:
    """(model, row): normal log densities. Each model's error has its own size, `floor` or more."""
    squares = (errors**2 + floor**2 + 1e-300) * weights
    scales = squares.mean(axis=1, keepdims=True)
    return -0.5 * (squares / scales + np.log(2 * np.pi * scales / weights))


def paired_differences(scores: Floats, blocks: Integers) -> tuple[Floats, Floats]:
    """Each model's total score less the first's, with its cluster-robust standard error."""
    differences, block = scores - scores[0], np.unique(blocks, return_inverse=True)[1]
    sums = np.array([np.bincount(block, each - each.mean()) for each in differences])
    count = sums.shape[1]
    return differences.sum(axis=1), np.sqrt(np.vecdot(sums, sums) * count / max(count - 1, 1))


def _rows(result: ScreenResult, shared: list[str]) -> _Rows:
    state, fit = result.state, Fit(**result.state["fit"])
    keys = [result.values[name].to_numpy() for name in shared]
    keys = [key.astype(str) if key.dtype.kind == "O" else key for key in keys]
    order = np.lexsort([*keys, result.rows["observed"].to_numpy()])
    table, in_state = result.rows.iloc[order], np.argsort(state["compared"])[order]
    observed = table["observed"].to_numpy()
    # Only stated limits count: a pile that screen found may be what one of the models explains.
    limits = CensoringLimits(*map(float, result.settings.get("censored", "-inf:inf").split(":")))
    return _Rows(
        observed=observed,
        errors=misfit_to(observed.clip(*limits), limits.marks(observed))(table["model"].to_numpy()),
        fitted=state["predicted"][in_state],
        variances=noise_variances(fit, state["uncertainties"])[in_state],
        trust=table["weight"].to_numpy(),
        blocks=noise_blocks(fit)[in_state],
        values=result.values.iloc[order],
    )
