"""What `screen` found."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError
from discrepant.screening.results.evidence import Evidence
from discrepant.screening.results.verdict import ScreenOutcome, in_words, outcome_of
from discrepant.screening.summary.prediction import predict

_REPAIR_COLUMNS = ["term", "error", "error_before", "model"]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ScreenResult(Evidence):
    """Which inputs the discrepancy depends on, by how much and in what shape.

    Sizes are in the output's units, and intervals hold 95%.
    """

    @property
    def outcome(self) -> ScreenOutcome:
        """The decision: "flawed", "unexplained", "biased", "no discrepancy" or "not converged"."""
        return outcome_of(self)

    @property
    def verdict(self) -> str:
        return in_words(self)

    def rdvs_flags(self, percentiles: Iterable[float] = (5, 10, 15)) -> pd.DataFrame:
        """Whether each input's median rho lies strictly below each reference percentile."""
        if self.reference is None:
            raise InputError('Only a result of method="rdvs" has a reference distribution.')
        medians = self.inputs["median_rho"]
        return pd.DataFrame({q: medians < np.percentile(self.reference, q) for q in percentiles})

    def predict(self, new: Any, *, model: Callable[..., Any] | None = None) -> pd.DataFrame:
        """Predict new observations, with the model alone and corrected by the discrepancy.

        `new` is a table or a path. A result loaded from disk needs its Python `model` again.
        The columns are `model` and `corrected`, each with `_lower` and `_upper`, and
        `extrapolated`, which marks rows away from the data. There the intervals widen.
        """
        return predict(self.state, self.simulator, new, model, self.observed)

    def summary(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "outcome": str(self.outcome),
            "inclusion": self.inclusion.to_dict(),
            "inclusion_error": self.inclusion_error.to_dict(),
            "effect": self.inputs["effect"].to_dict(),
            "any_discrepancy": self.any_discrepancy,
            "at_least_one": self.groups["at_least_one"].to_dict(),
            "rivals": self.rivals.to_dict("index"),
            "unexplained": self.unexplained,
            "assumptions": self.assumptions.to_dict("index"),
            "offset": self.offset.to_dict(),
            "noise": self.noise.to_dict(),
            "parameters": self.parameters.to_dict("index"),
            "modes": self.modes.to_dict("records"),
            "sums": self.sums.to_dict("index"),
            "repairs": [repair.summary() for repair in self.repairs],
            "rows_used": self.rows_used,
            "calls": self.calls,
            "converged": self.converged,
            "notes": list(self.notes),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        curves = pd.concat(self.curves, names=["input", None]).droplevel(1)
        tables = {
            "inputs": self.inputs,
            "parameters": self.parameters,
            "repairs": pd.DataFrame(
                [repair.summary() for repair in self.repairs], columns=_REPAIR_COLUMNS
            ).set_index("term"),
            "assumptions": self.assumptions,
            "modes": self.modes if len(self.modes) > 1 else self.modes[:0],
            "sums": self.sums,
            "rivals": self.rivals,
            "groups": self.groups,
            "models": self.models,
            "interactions": self.interactions,
            "accuracy": self.accuracy,
            "curves": curves,
            "rows": self.rows,
        }
        return {name: table for name, table in tables.items() if len(table)}
