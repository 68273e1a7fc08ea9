"""The screenings of several days or groups, side by side."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.errors import counted, listing
from discrepant.core.result import Result
from discrepant.screening.results.result import ScreenResult
from discrepant.screening.results.verdict import ScreenOutcome
from discrepant.screening.summary.explanations import inputs_in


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
    def outcomes(self) -> pd.Series:
        """Each group's outcome."""
        outcomes = {name: str(result.outcome) for name, result in self.results.items()}
        return pd.Series(outcomes, name="outcome").rename_axis("group")

    @property
    def outcome(self) -> ScreenOutcome:
        """The first outcome that, with those that outrank it, takes in half of the groups."""
        shares = self.outcomes.value_counts(normalize=True).reindex([*ScreenOutcome], fill_value=0)
        return ScreenOutcome(str((shares.cumsum() >= 0.5).idxmax()))

    @property
    def converged(self) -> bool:
        return all(result.converged for result in self.results.values())

    @property
    def calls(self) -> int | None:
        """How many times the groups' screenings called the model, if it is a Python function."""
        return sum(result.calls or 0 for result in self.results.values()) or None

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
        for outcome in ScreenOutcome.UNEXPLAINED, ScreenOutcome.BIASED:
            if count := int((self.outcomes == outcome).sum()):
                sentences.append(f"The outcome is {outcome} in {counted(count, 'group')}.")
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
            "outcome": str(self.outcome),
            "inclusion": self.inclusion.median().to_dict(),
            "any_discrepancy": float(np.median([result.any_discrepancy for result in results])),
            "parameters": parameters.groupby(level=0, sort=False).median().to_dict("index"),
            "rows_used": sum(result.rows_used for result in results),
            "calls": self.calls,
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
