"""What `screen` measured, from which its verdict follows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.errors import unknown_name
from discrepant.core.names import texts
from discrepant.core.result import Result
from discrepant.screening.inference.activity import Activity
from discrepant.screening.model.priors import InclusionPrior
from discrepant.screening.repairs.repair import Repair
from discrepant.screening.simulator.models import Model


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evidence(Result):
    method: str
    observed: str
    """The name of the output."""
    threshold: float
    """The inclusion probability above which an input is flagged."""
    inputs: pd.DataFrame
    """A row an input. `inclusion` and its Monte Carlo `error`; `effect`, the root mean square of
    all that the input does to the discrepancy; `main_effect`, that of its curve alone; and
    `share`, effect squared over the discrepancy's variance (an interaction counts for both of its
    inputs). `pips` adds the talk's `ratio_estimate` of inclusion. `rdvs` adds `median_rho`, and
    its inclusion is a decision, 0 or 1."""
    any_discrepancy: float
    """The probability that the discrepancy depends on at least one input."""
    assumptions: pd.DataFrame
    """A row a part of the statistical model: whether it is `allowed`, and the `reason`; the
    `probability` that it is there; and its `share` of the residual's mean square."""
    unexplained: dict[str, str]
    """What the model misses and no input explains, in words. The keys are "serial" and "shared",
    and "least" and "greatest" for readings piled at that value."""
    groups: pd.DataFrame
    """Inputs that stand in for each other, a row a group named "a or b": the probability that
    `at_least_one` is active, and the `reason` for grouping them."""
    models: pd.DataFrame
    """The most probable sets of active inputs, named "a + b" or "none": `probability`,
    `bayes_factor` against the first, and each calibrated parameter's mean under that set."""
    rivals: pd.DataFrame
    """A row for each flagged input whose blame other parameters can move: the input blamed
    `instead`, the posterior `odds` of that against the best explanation, and those parameters."""
    parameters: pd.DataFrame
    """A row a calibrated parameter. `mean`, `lower` and `upper` are for its true value, in the
    likeliest of the `modes`. `projected`, `projected_lower` and `projected_upper` are for the value
    to run the model with. Also the least-squares `best_fit`, and whether it is `identified`."""
    modes: pd.DataFrame
    """A row a distinct setting that fits: its `probability`, and each parameter's mean there."""
    sums: pd.DataFrame
    """A parameter that only shifts the output cannot be told from a discrepancy's mean. Here is
    their sum, in a row named like "offset + a": `mean`, `lower`, `upper`."""
    offset: pd.Series
    """`mean`, `lower` and `upper` of the discrepancy averaged over the rows: the model's bias."""
    noise: pd.Series
    """`mean`, `lower` and `upper` of the noise's standard deviation."""
    curves: dict[str, pd.DataFrame]
    """For each input, the discrepancy along it with the others averaged out, centred on zero:
    `value` (numbers, date-times or categories), `effect`, `lower`, `upper`."""
    interactions: pd.DataFrame
    """The strongest pairs, named "a x b": `first`, `second`, `effect` and `share`."""
    surfaces: dict[str, pd.DataFrame]
    """For each of those pairs, the discrepancy on a grid, in long form: the values of the `first`
    and `second` inputs, and their joint `effect`."""
    values: pd.DataFrame
    """The inputs, on the rows used."""
    partial_residuals: pd.DataFrame
    """For each row and input, the input's curve there plus what the fit leaves unexplained."""
    rows: pd.DataFrame
    """For each row used: `observed`; the leave-one-out predictions of the `model` and of the
    `corrected` model; and `weight`, which is near 1 for most rows and near 0 for an outlier."""
    accuracy: pd.DataFrame
    """For the `model` and the `corrected` model, the leave-one-out root-mean-square `error` and
    the `coverage` of their intervals."""
    reference: pd.Series | None
    """For `rdvs`, the median rho of each fictitious input."""
    posterior: xr.DataTree
    """The draws, for ArviZ. The group `posterior` holds `rho` (chain, draw, input), `parameter`
    (chain, draw, parameter_name; if any is calibrated), `noise_scale` and `noise_share`; the group
    `sample_stats` holds `lp`. For `pips` they are the full model's, with every input active."""
    converged: bool
    """Whether the chains met the stopping rule, for the inputs and for the parameters."""
    unsettled_parameters: tuple[str, ...] = ()
    """Where they met it for the inputs alone: the parameters that they still disagree on."""
    fits_exactly: bool
    """Whether the model matches the observations to rounding, apart from any offset."""
    repairs: tuple[Repair, ...] = ()
    """Up to three mended models, best first. There are none where no short term does the job."""
    repairs_sought: bool = False
    """Whether a term was looked for, as it is for a flagged input or a bias."""
    calls: int | None = None
    """How many times the model was called, if it is a Python function."""
    state: dict[str, Any]
    """What `predict` and `bayes_factor` compute from. Its layout is not public."""
    simulator: Model | None = field(default=None, metadata={"saved": False})

    @property
    def inclusion(self) -> pd.Series:
        """For each input, the probability that the discrepancy depends on it."""
        return self.inputs["inclusion"]

    @property
    def inclusion_error(self) -> pd.Series:
        """The Monte Carlo standard error of each inclusion probability."""
        return self.inputs["error"]

    @property
    def flagged(self) -> list[str]:
        """The inputs above the threshold, largest effect first."""
        above = self.inputs[self.inclusion > self.threshold]
        return list(above.sort_values("effect", ascending=False, kind="stable").index)

    @property
    def inputs_converged(self) -> bool:
        """Whether the inclusion probabilities have converged, even if some parameter has not."""
        return self.converged or bool(self.unsettled_parameters)

    @property
    def rows_used(self) -> int:
        return len(self.rows)

    def at_least_one(self, *inputs: str) -> float:
        """The probability that the discrepancy depends on one or more of these inputs."""
        return self._activity().at_least_one(self._mask(inputs))

    def bayes_factor(self, inputs: Iterable[str], against: Iterable[str] = ()) -> float:
        """The evidence that exactly `inputs` are active rather than exactly `against`.

        It is 0 or infinite where the chains never visited one of the two sets.
        """
        sets = np.array([self._mask(inputs), self._mask(against)])
        prior = InclusionPrior(**self.state["prior"])
        return float(self._activity().bayes_factors(sets, prior, against=1)[0])

    def _activity(self) -> Activity:
        return Activity.of_chances(self.state["active"])

    def _mask(self, inputs: Iterable[str]) -> Any:
        names = texts(inputs)
        for name in names:
            if name not in self.inputs.index:
                raise unknown_name(name, self.inputs.index, kind="input", place="this result")
        return self.inputs.index.isin(names)
