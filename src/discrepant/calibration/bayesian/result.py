"""What `calibrate` found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
import xarray as xr

from discrepant.calibration.emulation.api import Emulator
from discrepant.core.errors import listing
from discrepant.core.result import Result
from discrepant.core.text import digits_to_part, number, percent, span
from discrepant.ensemble.result import CheckResult

FLAWED = 0.5
"""An output counts as flawed when that is at least this probable."""
WORSE = 0.9
"""An output gets worse when that is at least this probable."""
OPEN = 0.85
"""A parameter is left open when it keeps at least this share of its prior interval,
and does not press on a bound."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CalibrateResult(Result):
    """The setting to run, how sure it is, and what it predicts. Intervals hold 95%."""

    parameters: pd.DataFrame
    """A row a parameter. `mean`, `lower` and `upper` are the posterior's (NaN for a category).
    `best` is the setting to run, and `default` the one it is compared with. `scale`, `low` and
    `high` describe the range. `kept` is the interval's share of the prior's, and `presses` is
    "low", "high" or "" according to the bound that the posterior crowds against. `mcse` is the
    Monte Carlo error of the mean, `ess` the effective sample size and `rhat` the split R-hat."""
    outputs: pd.DataFrame
    """A row an output: a column of a table, or a variable in a season and region.
    `error_default` and `error_best` are the root-mean-square differences of a run from the
    observations, weighted by area. Each has an `_sd`, from the emulator's error and internal
    variability, and `chance_worse` is the chance that the second is the larger. `error_members` is
    that of a typical member.
    `probability_flawed` is that of the output's likeliest part. The discrepancy is reality minus
    the model: `discrepancy` is its mean over the output, and `discrepancy_rms` its size."""
    parts: pd.DataFrame
    """A row for each part of an `output` that is judged by itself, such as a band of a map: its
    `cells`, its `probability_flawed`, and the median `size` of its discrepancy over the members'
    spread."""
    fields: dict[str, xr.Dataset]
    """For each variable, or a whole table, on the cells compared: `observed`, the emulated `best`
    run, the `discrepancy` and the `probability_flawed`."""
    error_ratio: tuple[float, float, float] | None
    """The overall error at the best setting over that at the default, and its interval. Each
    output counts in units of a typical member's error. None without a default."""
    spread_left: float
    """How much the emulated outputs vary over the posterior, as a share of how much they do over
    the prior. It is small when combinations of parameters are fixed, even if each is left open."""
    predictions: pd.DataFrame
    """A row a predicted output: `mean`, `lower` and `upper`; the same before the observations, as
    `prior_mean` and so on; and its value at the `best` setting. `narrowed_by` is the part that it
    would pay most to observe better, if any, and `narrowing` the share of the width to gain."""
    narrowing: pd.DataFrame
    """The share by which a further observation, free of error, would narrow each prediction (a
    column). The rows are the parts, and then the predicted outputs themselves."""
    sensitivity: pd.DataFrame
    """Outputs by parameters: total Sobol indices under the prior, predicted outputs included."""
    next_wave: pd.DataFrame
    """The runs to make next: the best setting, and then draws that lie far from each other."""
    design: pd.DataFrame
    """The members' settings."""
    posterior: xr.DataTree
    """The draws by chain, laid out for ArviZ: `parameter`, `category` for parameters that are text,
    and `prediction`."""
    converged: bool
    """Whether each parameter has 400 effective draws, an R-hat of at most 1.02, and a mean that
    has stopped drifting."""
    emulator: Emulator
    """Of the compared outputs, on the cells compared, and of the predicted ones."""
    check: CheckResult
    """The result of `check` on the same input."""

    @property
    def best(self) -> pd.DataFrame:
        """The setting to run, as a table of one row."""
        return pd.DataFrame({name: [value] for name, value in self.parameters["best"].items()})

    @property
    def samples(self) -> pd.DataFrame:
        """The draws as a table: a column a parameter, and then a column a predicted output."""
        draws = self.posterior["posterior"].to_dataset()
        columns = {
            name: values.ravel()
            for kind, variable in draws.items()
            for name, values in zip(
                draws.indexes[f"{kind}_name"], variable.to_numpy().transpose(2, 0, 1), strict=True
            )
        }
        return pd.DataFrame(columns)[[*self.parameters.index, *self.predictions.index]]

    @property
    def flawed(self) -> tuple[str, ...]:
        """The outputs that are more probably flawed than not, the likeliest first."""
        return _at_least(self.outputs["probability_flawed"], FLAWED)

    @property
    def flawed_parts(self) -> tuple[str, ...]:
        """The same for the parts."""
        return _at_least(self.parts["probability_flawed"], FLAWED)

    @property
    def worse(self) -> tuple[str, ...]:
        """The outputs that are 90% sure to be worse at the best setting than at the default."""
        return _at_least(self.outputs["chance_worse"], WORSE)

    @property
    def left_open(self) -> tuple[str, ...]:
        """The parameters that the observations hardly narrow."""
        table = self.parameters
        return tuple(table.index[(table["kept"] >= OPEN) & (table["presses"] == "")])

    @property
    def learnt_little(self) -> bool:
        """Whether the observations narrow neither a parameter nor the outputs."""
        return len(self.left_open) == len(self.parameters) and self.spread_left >= OPEN

    @property
    def verdict(self) -> str:
        parts = self._setting(), self._gain(), self._predicted(), self._flaws(), self._limits()
        return " ".join([*self.check.about_mistakes(), *(*part for part in parts)])

    def _setting(self) -> Iterator[str]:
        if not self.converged:
            yield "The sampler has not converged, so do not rely on these numbers."
        if self.learnt_little:
            yield "The observations say little about the parameters."
        ranked = self.parameters.sort_values("kept", kind="stable")
        values = [f"{name} = {value_text(row, 'best')}" for name, row in ranked.iterrows()]
        yield f"The best setting has {listing(values, most=4)}."

    def _gain(self) -> Iterator[str]:
        if self.error_ratio is None:
            return
        ratio, lower, upper = self.error_ratio
        ends = number(lower, 2), number(upper, 2)
        interval = " (a ratio of {} to {})".format(*ends) if ends[0] != ends[1] else ""
        if upper < 1:
            yield f"Its error is {percent(1 - ratio)} below the default's{interval}."
        elif lower > 1:
            yield f"Its error is {percent(ratio - 1)} above the default's{interval}."
        else:
            yield f"Its error cannot be told from the default's{interval}."
        yield (
            f"It is worse for {listing(self.worse)}."
            if self.worse
            else "No output is clearly worse."
        )

    def _predicted(self) -> Iterator[str]:
        for name, row in self.predictions.head(3).iterrows():
            after, before = (span(row[f"{p}lower"], row[f"{p}upper"]) for p in ("", "prior_"))
            yield (
                f"The prediction of {name} is {value_text(row, 'mean')} ({after}), against "
                f"{before} before the observations."
            )

    def _flaws(self) -> Iterator[str]:
        if self.settings["structural"] == "keep":
            doubt = ", though check finds one" * (self.check.p_value <= self.check.level)
            yield f"The model was taken to have no flaw{doubt}."
        elif len(parts := self.flawed_parts) == len(self.parts) > 1:
            yield "The model has a discrepancy everywhere, which no setting removes."
        elif parts:
            names = parts if len(parts) <= 4 else self.flawed
            yield f"A discrepancy that no setting removes is probable in {listing(names)}."
        else:
            yield "No flaw shows, though one that a parameter imitates would not."

    def _limits(self) -> Iterator[str]:
        pressed = self.parameters["presses"]
        if ends := [f"the {end} end of {name}" for name, end in pressed.items() if end]:
            yield f"The posterior presses on {listing(ends)}."
        if len(self.left_open) == len(self.parameters) and not self.learnt_little:
            yield "The observations fix only combinations of the parameters: each alone is open."
        elif self.left_open:
            yield f"The observations leave {listing(self.left_open)} open."

    def summary(self) -> dict[str, Any]:
        ratio = self.error_ratio and dict(
            zip(("ratio", "lower", "upper"), self.error_ratio, strict=True)
        )
        return {
            "converged": self.converged,
            "best": self.best.to_dict("records")[0],
            "parameters": self.parameters[
                ["mean", "mcse", "lower", "upper", "best", "default"]
            ].to_dict("index"),
            "presses": {name: end for name, end in self.parameters["presses"].items() if end},
            "left_open": list(self.left_open),
            "spread_left": self.spread_left,
            "error_ratio": ratio,
            "worse": list(self.worse),
            "flawed": list(self.flawed),
            "flawed_parts": list(self.flawed_parts),
            "outputs": self.outputs.to_dict("index"),
            "predictions": self.predictions.to_dict("index"),
            "sensitivity": self.sensitivity.to_dict("index"),
            "verdict": self.verdict,
            "notes": list(self.notes),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "parameters": self.parameters,
            "best_setting": self.best,
            "outputs": self.outputs,
            "parts": self.parts,
            "sensitivity": self.sensitivity,
            "next_wave": self.next_wave,
            "draws": self.samples,
        }
        if len(self.predictions):
            tables |= {"predictions": self.predictions, "narrowing": self.narrowing}
        return tables


def value_text(row: pd.Series, column: str) -> str:
    """A value in a row that has an interval, to the digits that tell the interval's ends apart."""
    value = row[column]
    if isinstance(value, str) or (row.get("scale") in ("levels", "category") and pd.notna(value)):
        return f"{value:.6g}" if isinstance(value, float) else str(value)
    return number(value, digits_to_part(row["lower"], row["upper"]))


def _at_least(probabilities: pd.Series, least: float) -> tuple[str, ...]:
    ranked = probabilities.sort_values(ascending=False, kind="stable")
    return tuple(ranked.index[ranked >= least])
