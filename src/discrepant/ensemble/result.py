"""What `check` finds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.errors import listing
from discrepant.core.result import Result
from discrepant.ensemble.cells import as_one_dataset, as_one_table
from discrepant.ensemble.data.mistakes.wording import about_mistakes, as_option, mistake_table
from discrepant.ensemble.verdict import (
    CheckOutcome,
    about_blindness,
    across_products,
    what_could_be_seen,
    where_missed,
)

VERDICTS: tuple[str, ...] = ("consistent", "suspect", "inconsistent", "not tested")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CheckResult(Result):
    """Whether an ensemble reaches the observations, and where it does not."""

    p_value: float
    """The headline: the cell, field and joint tests as one test."""
    cell_p_value: float
    """Is any one cell out of reach? The least adjusted p-value."""
    field_p_value: float
    """Are the observations as a whole further from the members than those are from each other?"""
    joint_p_value: float
    """Do the observations break the relations between cells that every member keeps?"""
    p_value_if_independent: float | None
    """Where the headline passes with the errors' correlation not stated: what it would be for
    independent errors."""
    level: float
    least_p_value: float
    """The least p-value that this many members can give. Above `level` nothing can be rejected."""
    members: int
    """How many members were used."""
    distinct_settings: int | None = None
    """Where members share settings, the number of their groups, which is what the tests count."""
    blind: tuple[str, ...] = ()
    """The outputs whose error is so large that even an observation of zero would pass."""
    error: str | None
    """The observation error in words, or None where it was taken as zero."""
    conflicts: tuple[str, ...]
    """The dropped outputs, worst first: those out of reach alone, and then those that must go
    before the joint test passes."""
    conflict_pair: tuple[str, ...]
    """The worst conflict and the output that it clashes with most, or nothing."""
    fields: dict[str, xr.Dataset]
    """The findings by cell, for each variable. A table is one entry, on the dimension `output`.

    A grid's dimensions are `lat` and `lon`, whatever the files call them. Means add `season` and
    `region`; bands have the coordinate `lat` along `region`. `attrs["units"]` gives the units.

    - `observed`, `error` (its standard deviation), `members_used`
    - `mean`, `spread`, `lowest`, `highest`: of the members, without observation error
    - `miss` (ensemble mean minus observed), `z` (miss over spread and error together), `outside`
    - `p_value`, `p_adjusted`, and `verdict`, which is one of `VERDICTS`
    - `p_published`: Algorithm 2. `p_absolute`: Algorithm 3 with T_ABS, up to 500 cells
    - `emd`; with observation error, `kl` and `bhattacharyya`
    - `members`, with the dimension `member` first, up to 500 cells
    - `depends_on_product`, with several observation products on the same cells
    """
    outputs: pd.DataFrame
    """A row an output: a table's column, or a variable in a season and region.

    Columns: `decision` (keep, drop or uninformative), `reason`, `p_adjusted`, `cells`,
    `cells_inconsistent`, `observed` and `mean` (area means), `spread` and `error` (root mean
    squares), `detectable_miss` (how far one cell must be off to be called inconsistent),
    `extra_error` (the further standard deviation that makes a dropped output
    plausible), `units`, `variable`, `season` and `region`.
    """
    output_members: pd.DataFrame
    """Each member's area mean, with a column for each of the (at most 500 worst) outputs."""
    samples: xr.Dataset
    """The distributions in every cell, or in the 24 worst, for histograms.

    On (`member`, `cell`): `members`, `members_with_error` and `observed_with_error`. On `cell`,
    whose labels are in words: `observed`, `p_adjusted` and `units`. On `member`: `weight`.
    """
    diagnostic: xr.Dataset
    """Algorithm 3 for each `variable`: `observed`, `p_value`, and `null` along `draw`.

    `attrs["statistic"]` names the statistic.
    """
    mistakes: pd.DataFrame = field(default_factory=mistake_table)
    """Ordinary mistakes in the files that would explain most of a variable's miss. None is applied.

    Columns: `variable`; `kind` (sign, factor, kelvin, fahrenheit, offset, flip, shift or labels);
    the `finding` in words; the `correction` to pass in `corrections`; the share of the miss
    `explained`; and `likely`, which is false where a uniform bias would look the same.
    """
    p_value_if_corrected: float | None = None
    """What the headline would be with those corrections."""
    products: dict[str, CheckResult] = field(default_factory=dict)
    """With several observation products, the result for each. The rest is about the first."""

    @property
    def cells(self) -> xr.Dataset:
        """`fields` as one Dataset. Several variables lie along `variable`, or else `cell`."""
        return as_one_dataset(self.fields)

    @property
    def cells_tested(self) -> int:
        return int(self.outputs["cells"].sum())

    @property
    def cells_inconsistent(self) -> int:
        return int(self.outputs["cells_inconsistent"].sum())

    @property
    def cells_outside_range(self) -> int:
        """How many cells have an observation beyond every member."""
        return sum(int(each["outside"].sum()) for each in self.fields.values())

    @property
    def too_few_members(self) -> bool:
        """Whether no miss, however large, could be told from chance at this level."""
        return self.least_p_value > self.level

    @property
    def rejected(self) -> bool:
        """Whether the headline test finds that the ensemble does not reach the observations."""
        return self.p_value <= self.level

    @property
    def borderline(self) -> bool:
        """Whether the headline passes, though one test objects or independent errors would."""
        return not self.rejected and (self._one_test_objects or self.turns_on_correlation)

    @property
    def turns_on_correlation(self) -> bool:
        """Whether the headline passes only because the errors might be correlated."""
        return (self.p_value_if_independent or 1) <= self.level

    @property
    def outcome(self) -> CheckOutcome:
        """One of "no sign", "borderline", "out of reach", "outputs conflict", "likely mistake",
        "too few members" and "depends on the product"."""
        if len({product.rejected for product in self.products.values()}) > 1:
            return CheckOutcome.DEPENDS
        return self._own_outcome

    @property
    def verdict(self) -> str:
        sentences = [self._headline(), *self._evidence()]
        if self.products and not self.too_few_members:
            outcomes = {name: product.outcome for name, product in self.products.items()}
            sentences[:0] = (
                across_products(outcomes),
                f"What follows is for {next(iter(outcomes))}.",
            )
        if self.rejected:
            either = "Either" if self.mistakes.empty else "If the files are right, either"
            sentences.append(
                f"{either} the model is structurally wrong or its parameter ranges are too narrow."
            )
        elif not self.too_few_members:
            sentences += about_blindness(self.blind, self.error) or what_could_be_seen(self.outputs)
        if self.turns_on_correlation:
            sentences.append(
                "If the observation errors are independent, the ensemble does not reach the "
                f"observations (p = {self.p_value_if_independent:.2g}), so state how they are "
                "correlated."
            )
        if self.error is None:
            sentences.append("The observation error was taken as zero.")
        return " ".join([*self.about_mistakes(), *sentences])

    def about_mistakes(self) -> list[str]:
        """The sentences that lead the verdict if a mistake in the files would explain it."""
        told, p = about_mistakes(self.mistakes), self.p_value_if_corrected
        if p is not None and not self.too_few_members:
            then = "still miss" if p <= self.level else "not be rejected"
            told.append(f"The ensemble would then {then} (p = {p:.2g}).")
        return told

    def summary(self) -> dict[str, Any]:
        numbers = {
            "outcome": str(self.outcome),
            "verdict": self.verdict,
            "members": self.members,
            "distinct_settings": self.distinct_settings,
            "blind": list(self.blind),
            "cells_tested": self.cells_tested,
            "cells_inconsistent": self.cells_inconsistent,
            "cells_outside_range": self.cells_outside_range,
            "p_value": self.p_value,
            "cell_p_value": self.cell_p_value,
            "field_p_value": self.field_p_value,
            "joint_p_value": self.joint_p_value,
            "p_value_if_independent": self.p_value_if_independent,
            "mistakes": [
                row | {"option": as_option([row["correction"]])}
                for row in self.mistakes.to_dict("records")
            ],
            "p_value_if_corrected": self.p_value_if_corrected,
            "conflicts": list(self.conflicts),
            "decisions": self.outputs["decision"].to_dict(),
            "notes": list(self.notes),
        }
        products = {name: result.summary() for name, result in self.products.items()}
        return numbers | ({"products": products} if products else {})

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"outputs": self.outputs, "cells": as_one_table(self.fields)}
        if len(self.mistakes):
            tables["mistakes"] = self.mistakes
        if self.products:
            decisions = pd.DataFrame(
                {name: result.outputs["decision"] for name, result in self.products.items()}
            )
            tables["products"] = decisions.assign(depends_on_product=decisions.nunique(axis=1) > 1)
        return tables

    @property
    def _one_test_objects(self) -> bool:
        return min(self.cell_p_value, self.field_p_value, self.joint_p_value) <= self.level

    @property
    def _own_outcome(self) -> CheckOutcome:
        """That of the first product."""
        if self.too_few_members:
            return CheckOutcome.TOO_FEW
        if self.rejected and self.mistakes["likely"].any():
            return CheckOutcome.MISTAKE
        if self.rejected:
            clash = self.conflict_pair and not self.cells_inconsistent
            return CheckOutcome.CONFLICT if clash else CheckOutcome.OUT_OF_REACH
        return CheckOutcome.BORDERLINE if self.borderline else CheckOutcome.NO_SIGN

    def _headline(self) -> str:
        p = f"p = {self.p_value:.2g}"
        match self._own_outcome:
            case CheckOutcome.TOO_FEW:
                count = f"{self.distinct_settings or self.members}" + " distinct settings" * bool(
                    self.distinct_settings
                )
                return (
                    f"Too few members to tell: with {count} the least possible p-value is "
                    f"{self.least_p_value:.2g}, so nothing can be rejected at level "
                    f"{self.level:g}. That takes {np.ceil(1 / self.level - 1 - 1e-9):.0f} of equal "
                    "weight."
                )
            case CheckOutcome.BORDERLINE:
                doubt = (
                    "one test objects, but not all three as one"
                    if self._one_test_objects
                    else "correlated errors could explain the misses"
                )
                return f"The evidence is borderline: {doubt} ({p})."
            case CheckOutcome.NO_SIGN:
                return (
                    "No sign of structural error: the observations look like one more member "
                    f"({p})."
                )
        subject = "The ensemble" if self.mistakes.empty else "As the files stand, the ensemble"
        return f"{subject} does not reach the observations ({p})."

    def _evidence(self) -> list[str]:
        if self.cells_inconsistent:
            return [where_missed(self.outputs)]
        if self.conflicts and len(self.outputs) > 1:
            names = listing(self.conflicts, most=4)
            fault = f"the members do not match {names} together with the rest"
        elif self.joint_p_value <= self.level:
            fault = "their pattern is"
        elif self.field_p_value <= self.level:
            fault = "the misses add up"
        else:
            return []
        unit = "output" if self.cells_tested == len(self.outputs) else "cell"
        return [f"No {unit} is out of reach alone, but {fault}."]
