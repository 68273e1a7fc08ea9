"""A mended model, as the user gets it."""

import shlex
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from discrepant.core.notes import Notes
from discrepant.io.quantities import names_in
from discrepant.io.ranges import Range
from discrepant.io.tables import TableSource, read_table
from discrepant.screening.simulator.binding import bind, model_columns
from discrepant.screening.simulator.models import Model, as_model
from discrepant.screening.simulator.parameters import Parameters
from discrepant.screening.simulator.recipes import rebuilt

type Specification = float | tuple[float, float] | tuple[float, float, str] | Range


@dataclass(frozen=True, kw_only=True, eq=False)
class Repair:
    """A model with a short term added. Pass `model` and `parameters` back to `screen`."""

    term: str
    """The change in words, with its fitted numbers."""
    error: float
    """The root-mean-square error on rows that were held out of both the search and the fit."""
    error_before: float
    """The same for the model as it was."""
    inputs: tuple[str, ...]
    """Those that the term uses."""
    left: tuple[str, ...]
    """The inputs along which some discrepancy is left."""
    parameters: dict[str, Specification]
    """The model's parameters as they were given, and bounds for the term's constants."""
    values: dict[str, float]
    """The best value of each."""
    changes: tuple[str, ...]
    """The term as `screen` takes it under `repair`, to be applied to the original model."""
    residuals: pd.Series = field(repr=False)
    """Observed minus mended model, on the rows used."""
    recipe: dict[str, Any] = field(repr=False)
    kept: Model | None = field(default=None, repr=False, metadata={"saved": False})

    @property
    def model(self) -> str | Model:
        """A formula if the model was a formula or a column, and otherwise an object."""
        advice = "Give screen the function as model, and this repair's changes as repair."
        return self.recipe.get("formula") or self.kept or rebuilt(self.recipe, advice)

    @property
    def options(self) -> str:
        """The same for the command, quoted for a POSIX shell.

        They replace `--model` or `--predicted`, and follow a function or `--runs`. Either way they
        replace `--parameter`. A distribution is given by its ends.
        """
        formula = self.recipe.get("formula")
        words = (
            ["--model", formula] if formula else [*("--repair", c) for c in self.recipe["changes"]]
        )
        words += [*("--parameter", f"{n}={_typed(v)}") for n, v in self.parameters.items()]
        return shlex.join(words)

    def predict(self, new: TableSource) -> pd.Series:
        """The mended model at its best values, on a table or a path."""
        model = as_model(self.model)
        frame = read_table(new, notes=Notes(), expected=names_in(model.names))
        parameters = Parameters(self.values)
        simulator = bind(model, parameters, model_columns(model, parameters, frame), frame)
        return pd.Series(simulator.at(self.values), frame.index, name="mended")

    def summary(self) -> dict[str, Any]:
        """As plain Python values."""
        return {
            "term": self.term,
            "model": self.recipe.get("formula"),
            "changes": list(self.changes),
            "parameters": {name: _plain(given) for name, given in self.parameters.items()},
            "values": self.values,
            "error": self.error,
            "error_before": self.error_before,
            "inputs": list(self.inputs),
            "left": list(self.left),
            "options": self.options,
        }


def specification(given: float | Range) -> Specification:
    """In the plainest form that says all of it."""
    if not isinstance(given, Range) or given.quantiles:
        return given
    return (given.low, given.high, "log") if given.log else (given.low, given.high)


def _plain(given: Specification) -> float | list[float | str]:
    if isinstance(given, Range):
        return [given.low, given.high, *["log"] * given.log]
    return list(given) if isinstance(given, tuple) else given


def _typed(given: Specification) -> str:
    plain = _plain(given)
    return ":".join(
        str(part).removesuffix(".0") for part in (plain if isinstance(plain, list) else [plain])
    )
