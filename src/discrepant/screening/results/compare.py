"""The function `compare`, and two screenings side by side, to confirm a repair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, listing
from discrepant.core.result import Result
from discrepant.core.text import number
from discrepant.screening.results.ranking import rank
from discrepant.screening.results.result import ScreenResult

CLEARED, REDUCED, REMAINS = "cleared", "reduced", "remains"
WORSE, NEW, FINE = "worse", "new", "fine"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Result):
    """What a change to the model did to its discrepancy."""

    observed: str
    inputs: pd.DataFrame
    """A row an input: its `inclusion_` and `effect_`, `before` and `after`, and the `change`.
    That is cleared, reduced (by half or more), remains, worse (by half or more), new or fine."""
    accuracy: pd.DataFrame
    """The model's own leave-one-out `error` and `coverage`, `before` and `after`."""
    ranking: pd.DataFrame
    """As in a `Ranking`. It is empty if release 0.1.0 saved the comparison."""
    converged: bool

    @property
    def repaired(self) -> bool:
        """Whether some flaw shrank, none grew, and the model's error fell.

        A flaw that shows only now, and is smaller than what was mended, does not count against it.
        """
        table, change = self.inputs, self.inputs["change"]
        mended = table.loc[change.isin([CLEARED, REDUCED]), "effect_before"].max()
        grown = table.loc[change.isin([WORSE, NEW]), "effect_after"]
        before, after = self.accuracy["error"]
        return bool(self.converged and after < before and mended > 0 and (grown < mended / 2).all())

    @property
    def verdict(self) -> str:
        before, after = self.accuracy["error"]
        left = self.inputs["change"].isin([REMAINS, WORSE, NEW]).any()
        if not self.converged:
            headline = "A screening has not converged, so the comparison is unreliable."
        elif self.repaired:
            headline = f"The change is a {'partial ' if left else ''}repair."
        else:
            headline = "The change is not a repair."
        sentences = [
            headline,
            f"The error in {self.observed} went from {number(before)} to {number(after)}.",
        ]
        wording = {
            CLEARED: "No longer flagged",
            REDUCED: "Still flagged, but at most half as large",
            REMAINS: "Still flagged",
            WORSE: "Worse",
            NEW: "Newly flagged",
        }
        for change, words in wording.items():
            if names := listing(self.inputs.index[self.inputs["change"] == change]):
                sentences.append(f"{words}: {names}.")
        return " ".join(sentences)

    def summary(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "repaired": self.repaired,
            "inputs": self.inputs.to_dict("index"),
            "accuracy": self.accuracy.to_dict("index"),
            "ranking": self.ranking.to_dict("index"),
            "notes": list(self.notes),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"inputs": self.inputs, "accuracy": self.accuracy}


def compare(
    before: ScreenResult | Mapping[str, ScreenResult] | Sequence[ScreenResult],
    after: ScreenResult | None = None,
    *others: ScreenResult,
) -> Any:
    """Compare screenings of the same observations.

    Args:
        before: Rival models' screenings, by name or in a list. Or the one before a change.
        after: The screening after that change.
        others: More screenings. With them, all are rivals, named by their models.

    Returns:
        A `Comparison` of before and after, or else a `Ranking`.
    """
    names: list[str] = []
    given: list[Any]
    if after is None and isinstance(before, Mapping):
        names, given = list(map(str, before)), list(before.values())
    elif after is None and isinstance(before, Sequence):
        given = list(before)
    else:
        given = [before, after, *others]
    if len(given) < 2 or not all(isinstance(each, ScreenResult) for each in given):
        raise InputError("compare takes two results of screen or more, made without groups.")
    if after is not None and not others:
        return _before_and_after(*given)
    names = names or [each.settings.get("model", "") for each in given]
    if len(set(names)) < len(names):
        names = [f"{place}: {name}" for place, name in enumerate(names, start=1)]
    return rank(dict(zip(names, given, strict=True)))


def _before_and_after(before: ScreenResult, after: ScreenResult) -> Comparison:
    both = {"before": before, "after": after}
    ranking = rank(both).ranking
    shared = before.inputs.index.intersection(after.inputs.index, sort=False)
    lone = before.inputs.index.symmetric_difference(after.inputs.index)
    if shared.empty:
        raise InputError("The two results have no input in common.")
    table = pd.DataFrame(
        {
            f"{column}_{when}": result.inputs.loc[shared, column]
            for column in ("inclusion", "effect")
            for when, result in both.items()
        }
    )
    was, now = shared.isin(before.flagged), shared.isin(after.flagged)
    ratio = table["effect_after"] / table["effect_before"]
    table["change"] = np.select(
        [~was & ~now, ~was, ~now, ratio <= 0.5, ratio >= 1.5],
        [FINE, NEW, CLEARED, REDUCED, WORSE],
        REMAINS,
    )
    accuracy = pd.DataFrame({when: result.accuracy.loc["model"] for when, result in both.items()})
    return Comparison(
        notes=(f"Screened only once, and left out: {listing(lone)}.",) if len(lone) else (),
        seed=after.seed,
        settings={when: result.settings.get("model", "") for when, result in both.items()},
        observed=after.observed,
        inputs=table,
        accuracy=accuracy.T.rename_axis("model"),
        ranking=ranking,
        converged=before.converged and after.converged,
    )
