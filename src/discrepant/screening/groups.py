"""One screening for each day or group."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, counted, listing, refuse_above
from discrepant.core.executor import run_tasks
from discrepant.core.notes import Notes
from discrepant.core.result import Result
from discrepant.io.quantities import Quantity, is_missing
from discrepant.screening.analysis import analyse
from discrepant.screening.explanations import inputs_in
from discrepant.screening.request import Options, Request, described
from discrepant.screening.result import ScreenResult

MAX_GROUPS = 2_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GroupedScreenResult(Result):
    """The screenings of several groups of rows, side by side."""

    by: str
    threshold: float
    results: dict[str, ScreenResult]
    failed: dict[str, str]
    """Why each remaining group could not be screened."""

    @property
    def inclusion(self) -> pd.DataFrame:
        """A row a group and a column an input; NaN where the input was set aside."""
        return self._by_group(lambda result: result.inclusion)

    @property
    def at_least_one(self) -> pd.DataFrame:
        """A column for each set of inputs that stand in for each other in many groups."""
        seen = pd.concat([result.groups.index.to_series() for result in self.results.values()])
        counts = seen.value_counts()
        common = counts.index[counts >= len(self.results) / 4][:4]

        def probabilities(result: ScreenResult) -> pd.Series:
            names = list(result.inputs.index)
            return pd.Series(
                {g: result.at_least_one(*inputs_in(g, names)) for g in common}, dtype=float
            )

        return self._by_group(probabilities)

    @property
    def converged(self) -> bool:
        return all(result.converged for result in self.results.values())

    @property
    def verdict(self) -> str:
        total, flags = len(self.results), (self.inclusion > self.threshold).sum()
        flags = flags[flags > 0].sort_values(ascending=False, kind="stable")
        usual, rare = flags[flags > total / 2], flags[flags <= total / 2]
        if len(usual):
            tally = listing(f"{name} ({count} of {total})" for name, count in usual.items())
            sentences = [f"In most groups by {self.by}, the model mishandles {tally}."]
        else:
            share = "most" if len(rare) else "any"
            sentences = [f"No input is flagged in {share} of the {total} groups by {self.by}."]
        if len(rare):
            counts = listing(f"{name} ({count})" for name, count in rare.items())
            sentences.append(
                f"Flagged in fewer groups, which chance can explain if rare: {counts}."
            )
        for group, probabilities in self.at_least_one.items():
            if (count := (probabilities > self.threshold).sum()) > total / 2 and not any(
                inputs_in(str(group), list(usual.index))
            ):
                sentences.append(f"At least one of {group} is mishandled in {count} groups.")
        if unsettled := [name for name, result in self.results.items() if not result.converged]:
            sentences.append(f"Not converged: {listing(unsettled)}.")
        if self.failed:
            sentences.append(f"Could not be screened: {listing(self.failed)}.")
        return " ".join(sentences)

    def summary(self) -> dict[str, Any]:
        """The keys of a single screening hold medians over the groups."""
        results = self.results.values()
        parameters = pd.concat(
            [result.parameters[["mean", "lower", "upper"]] for result in results]
        )
        return {
            "verdict": self.verdict,
            "inclusion": self.inclusion.median().to_dict(),
            "any_discrepancy": float(np.median([result.any_discrepancy for result in results])),
            "parameters": parameters.groupby(level=0, sort=False).median().to_dict("index"),
            "rows_used": sum(result.rows_used for result in results),
            "converged": self.converged,
            "groups": {name: result.summary() for name, result in self.results.items()},
            "failed": self.failed,
            "notes": list(self.notes),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "inclusion": pd.concat([self.inclusion, self.at_least_one], axis=1),
            "effects": self._by_group(lambda result: result.inputs["effect"]),
            "parameters": self._by_group(lambda result: result.parameters["mean"]),
        }

    def _by_group(self, row: Callable[[ScreenResult], pd.Series]) -> pd.DataFrame:
        rows = [row(result) for result in self.results.values()]
        return pd.DataFrame(rows, pd.Index(list(self.results), name="group"))


def screen_groups(
    frame: pd.DataFrame,
    request: Request,
    options: Options,
    *,
    notes: Notes,
    rng: np.random.Generator,
    workers: int | None,
    report: Callable[[float], None],
) -> GroupedScreenResult:
    by = request.by
    assert by is not None
    parts = _split(frame, by, notes)
    results, failed = {}, {}
    tasks = zip(parts.values(), rng.spawn(len(parts)), strict=True)
    outcomes = run_tasks(partial(_screen_group, request, options), tasks, workers=workers)
    for done, (name, outcome) in enumerate(zip(parts, outcomes, strict=True), start=1):
        if isinstance(outcome, str):
            failed[name] = outcome
            notes.add(f"Group {name} could not be screened. {outcome}")
        else:
            results[name] = outcome
        report(done / len(parts))
    if not results:
        name, cause = next(iter(failed.items()))
        raise InputError(f"No group by {by.name} could be screened. In group {name}: {cause}")
    notes.add(*_pooled_notes(results))
    return GroupedScreenResult(
        notes=tuple(notes),
        seed=options.seed,
        settings=described(request, options),
        by=by.name,
        threshold=options.threshold,
        results=results,
        failed=failed,
    )


def _screen_group(
    request: Request, options: Options, task: tuple[pd.DataFrame, np.random.Generator]
) -> ScreenResult | str:
    try:
        return analyse(task[0], request, options, notes=Notes(), rng=task[1], workers=1)
    except InputError as error:
        return str(error)


def _split(frame: pd.DataFrame, by: Quantity, notes: Notes) -> dict[str, pd.DataFrame]:
    keys = by.values(frame)
    missing = is_missing(keys)
    if missing.any():
        notes.add(f"Left out {counted(int(missing.sum()), 'row')} with no value of {by.name}.")
    if missing.all():
        raise InputError(f"{by.name!r} has no usable value on any row.")
    frame, keys = frame[~missing], keys[~missing]
    if keys.dtype.kind == "M":
        if (keys != keys.astype("datetime64[D]")).any():
            notes.add(f"Grouped {by.name} by calendar day.")
        keys = keys.astype("datetime64[D]")
    levels, group = np.unique(
        keys if keys.dtype.kind == "f" else keys.astype(str), return_inverse=True
    )
    refuse_above(MAX_GROUPS, len(levels), f"groups by {by.name}")
    names = [f"{level:.15g}" if keys.dtype.kind == "f" else str(level) for level in levels]
    return {names[int(str(index))]: part for index, part in frame.groupby(group)}


def _pooled_notes(results: dict[str, ScreenResult]) -> list[str]:
    """The groups' own notes: those that several share, and a count of the rest."""
    where: dict[str, list[str]] = {}
    for name, result in results.items():
        for note in result.notes:
            where.setdefault(note, []).append(name)
    commonest = sorted(where, key=lambda note: -len(where[note]))
    pooled = [
        note if len(where[note]) == len(results) else f"In {listing(where[note], 3)}: {note}"
        for note in commonest[:12]
    ]
    if rest := len(commonest) - len(pooled):
        pooled.append(f"The groups' own results hold {counted(rest, 'more note')}.")
    return pooled
