"""The screenings of several outputs that share their parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from discrepant.core.errors import listing
from discrepant.core.result import Result
from discrepant.screening.repairs.repair import Repair
from discrepant.screening.results.result import ScreenResult
from discrepant.screening.results.verdict import ScreenOutcome, on_output, on_parameters


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class JointScreenResult(Result):
    """Which inputs each output mishandles, and the parameters that they share."""

    results: dict[str, ScreenResult]
    """Each output's own result, in the light of all the outputs."""
    failed: dict[str, str]
    """Why each remaining output could not be screened."""
    lead: str
    """The output likeliest to be flawed, whose draws give `parameters` and `modes`."""
    conflict: bool
    """Whether any one output may be right, but no setting of the parameters suits them all."""

    @property
    def inclusion(self) -> pd.DataFrame:
        """A row an output and a column an input; NaN where the input was set aside."""
        return self._by_output(lambda result: result.inclusion)

    @property
    def flagged(self) -> dict[str, list[str]]:
        """For each output, the inputs above the threshold, largest effect first."""
        return {name: result.flagged for name, result in self.results.items()}

    @property
    def repairs(self) -> dict[str, tuple[Repair, ...]]:
        """For each output, mended models of that output alone, best first."""
        return {name: result.repairs for name, result in self.results.items()}

    @property
    def parameters(self) -> pd.DataFrame:
        """As for one output, but `projected` is the true value and `best_fit` the likeliest."""
        return self.results[self.lead].parameters

    @property
    def modes(self) -> pd.DataFrame:
        """A row a distinct setting that fits: its `probability`, and each parameter's mean."""
        return self.results[self.lead].modes

    @property
    def calls(self) -> int | None:
        """How many times the model was called, if it is a Python function."""
        return self.results[self.lead].calls

    @property
    def outcomes(self) -> pd.Series:
        """Each output's outcome."""
        outcomes = {name: str(result.outcome) for name, result in self.results.items()}
        return pd.Series(outcomes, name="outcome").rename_axis("output")

    @property
    def outcome(self) -> ScreenOutcome:
        """The gravest of the outputs' outcomes. A conflict is at least "unexplained"."""
        found = {*self.outcomes, *[ScreenOutcome.UNEXPLAINED] * self.conflict}
        return next(outcome for outcome in ScreenOutcome if outcome in found)

    @property
    def converged(self) -> bool:
        return all(result.converged for result in self.results.values())

    @property
    def verdict(self) -> str:
        ranks, sentences = list(ScreenOutcome), []
        by_gravity = sorted(self.results.values(), key=lambda result: ranks.index(result.outcome))
        clear = [each for each in by_gravity if each.outcome == ScreenOutcome.NO_DISCREPANCY]
        if self.conflict:
            sentences.append(
                f"No setting of the parameters suits {listing(self.results)} at once, and the data "
                "cannot tell for sure which is at fault."
            )
        for result in by_gravity:
            if result.fits_exactly or result.outcome != ScreenOutcome.NO_DISCREPANCY:
                words = on_output(result)
                sentences.append(f"For {result.observed}, {words[0].lower()}{words[1:]}")
        if names := [each.observed for each in clear if not (each.fits_exactly or self.conflict)]:
            sentences.append(f"No discrepancy was found in {listing(names)}.")
        sentences += on_parameters(self.results[self.lead])
        if self.failed:
            sentences.append(f"Could not be screened: {listing(self.failed)}.")
        return " ".join(sentences)

    def predict(self, new: Any, *, model: Callable[..., Any] | None = None) -> pd.DataFrame:
        """As for one output, with the output as the first level of the columns."""
        each = {name: result.predict(new, model=model) for name, result in self.results.items()}
        return pd.concat(each, axis=1, names=["output", None])

    def summary(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "outcome": str(self.outcome),
            "inclusion": {name: each.inclusion.to_dict() for name, each in self.results.items()},
            "conflict": self.conflict,
            "parameters": self.parameters.to_dict("index"),
            "modes": self.modes.to_dict("records"),
            "calls": self.calls,
            "converged": self.converged,
            "outputs": {name: result.summary() for name, result in self.results.items()},
            "failed": self.failed,
            "notes": list(self.notes),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        own = {name: result.tables() for name, result in self.results.items()}
        tables = {"inclusion": self.inclusion, "parameters": self.parameters}
        for stem in "inputs", "repairs", "assumptions", "accuracy", "curves", "rows":
            if parts := {name: each[stem] for name, each in own.items() if stem in each}:
                tables[stem] = pd.concat(parts, names=["output"])
        return {stem: table for stem, table in tables.items() if len(table)}

    def _by_output(self, row: Callable[[ScreenResult], pd.Series]) -> pd.DataFrame:
        rows = [row(result) for result in self.results.values()]
        return pd.DataFrame(rows, pd.Index(list(self.results), name="output"))
