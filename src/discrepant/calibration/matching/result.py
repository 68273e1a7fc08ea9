"""What `constrain` found."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from discrepant.calibration.matching.verdict import ConstrainOutcome, Status
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.result import Result
from discrepant.core.text import percent
from discrepant.ensemble.result import CheckResult

NARROWED = 0.9
"""A parameter counts as narrowed when it keeps less than this share of its range."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ConstrainResult(Result):
    """The parameter settings that the observations do not rule out."""

    plausible_fraction: float
    """The share of parameter space that is plausible. Zero if no such setting was found."""
    plausible_if_kept: float | None = None
    """The share that would remain, at the same cut, were every output matched as it is. None if
    nothing was set aside, tolerated or doubted for structural error."""
    cut: float
    """A setting is plausible if no output in use has an implausibility above this."""
    least_implausibility: float
    """The implausibility of the least implausible setting that was found."""
    parameters: pd.DataFrame
    """A row a parameter. `scale` is "linear", "log", "levels" (a few numbers) or "category".
    `low` and `high` bound what was explored, and `lower` and `upper` what is plausible (NaN if
    nothing is, and for a category). `kept` is the plausible share of the range or of the levels.
    `best` is the setting that fits best, and `presses` is "low", "high" or "" according to the
    bound that the best settings crowd against."""
    samples: pd.DataFrame
    """Plausible settings, spread evenly over the region: a column a parameter, for pair plots.
    It has no rows if the region is empty."""
    next_wave: pd.DataFrame
    """Plausible settings far from each other, to run next, or none if no output is used. They can
    be appended to the design: their labels continue its own, and `from_prior` is false."""
    design: pd.DataFrame
    """The members' settings."""
    outputs: pd.DataFrame
    """A row an output: a column of a table, or a variable in a season and region.
    `status` is "used", "used with caution", "partly used", "tolerated", "structural error",
    "suspect", "not predictable" or "incomplete" (too many members lack it).
    `cells` and `cells_used` count its cells, and `weight` is the mean factor on the implausibility
    of those in use. `plausible_alone` is the share of parameter space that it would leave by
    itself, and `overlap` the share of that which the other outputs in use leave too.
    `tolerance` is the extra standard deviation that it was given. `skill` (the share of
    variance predicted), `error` (root mean square) and `coverage` (of 95% intervals) are the
    emulator's, by leave-one-out."""
    influence: pd.DataFrame
    """Outputs in use by parameters: how far that output alone moves that parameter's distribution,
    from 0 (not at all) to 1."""
    validation: pd.DataFrame
    """Leave-one-out predictions, in long form: `output`, `simulated`, `predicted` and `sd`.
    A large output is represented by a sample of its cells."""
    conflicts: tuple[str, ...]
    """The outputs that cannot be matched together with the rest, worst first."""
    check: CheckResult
    """The result of `check` on the same input."""
    judge: Callable[[Any], pd.Series] | None = field(default=None, metadata={"saved": False})
    """What `implausibility` calls. It holds the emulator, which is not saved."""

    def implausibility(self, settings: Any) -> pd.Series:
        """The implausibility of each row of a table of settings. Compare it with `cut`."""
        if self.judge is None:
            raise InputError("A saved result does not hold its emulator. Run constrain again.")
        return self.judge(settings)

    @property
    def outputs_used(self) -> tuple[str, ...]:
        """The outputs that take part in the match, wholly or in part."""
        return tuple(self.outputs.index[self.outputs["cells_used"] > 0])

    @property
    def outputs_flawed(self) -> tuple[str, ...]:
        """The outputs with structural error that were tolerated, or set aside in whole or part."""
        flawed = Status.FLAWED, Status.PARTLY_USED, Status.TOLERATED
        return tuple(self.outputs.index[self.outputs["status"].isin(flawed)])

    @property
    def outcome(self) -> ConstrainOutcome:
        """One of "constrained", "constrained, with structural error", "little ruled out",
        "no plausible setting" and "nothing to match"."""
        if not self.outputs_used:
            return ConstrainOutcome.NOTHING_TO_MATCH
        if self.samples.empty:
            return ConstrainOutcome.EMPTY
        if self.conflicts or self.outputs_flawed:
            return ConstrainOutcome.FLAWED
        narrowed = self.plausible_fraction < NARROWED
        return ConstrainOutcome.CONSTRAINED if narrowed else ConstrainOutcome.LITTLE

    @property
    def verdict(self) -> str:
        sentences = (
            *self._finding(),
            *self._left_out(),
            *self._debt(),
            *self._doubt(),
            *self._bounds(),
        )
        return " ".join([*self.check.about_mistakes(), *sentences])

    def _finding(self) -> list[str]:
        if self.outcome is ConstrainOutcome.NOTHING_TO_MATCH:
            sentences = ["No output can be used, so nothing constrains the parameters."]
            if (self.outputs["status"] == Status.FLAWED).any():
                sentences.append(
                    "To match on what is sound, divide the fields into regions, or have the "
                    "structural error tolerated."
                )
            return sentences
        used = counted(len(self.outputs_used), "output")
        if self.outcome is ConstrainOutcome.EMPTY:
            return [
                f"No setting of the parameters is plausible on the {used} in use.",
                f"The nearest has an implausibility of {self.least_implausibility:,.1f}, against "
                f"a cut of {self.cut:.1f}.",
            ]
        share = percent(self.plausible_fraction)
        narrowed = self.parameters[self.parameters["kept"] < NARROWED].sort_values("kept").index
        return [
            f"{share} of parameter space remains plausible on {used}.",
            f"The plausible range is narrower for {listing(narrowed)}."
            if len(narrowed)
            else "Taken one at a time, every parameter keeps nearly all of its range.",
        ]

    def _left_out(self) -> list[str]:
        sentences, statuses = [], self.outputs["status"]
        if self.conflicts:
            words = "In conflict with the other outputs"
            if (statuses[list(self.conflicts)] == Status.FLAWED).all():
                words, statuses = f"{words}, and set aside", statuses.drop(list(self.conflicts))
            sentences.append(f"{words}: {listing(self.conflicts)}.")
        for status, words in {
            Status.FLAWED: "Set aside for structural error",
            Status.SUSPECT: "Set aside as a precaution, being at the edge of the ensemble",
            Status.PARTLY_USED: "Used only away from the structural error",
            Status.TOLERATED: "Given extra tolerance for structural error",
            Status.CAUTIOUS: "Not found to be flawed, but used with caution",
            Status.UNPREDICTABLE: "Not predictable from the parameters, and so not used",
            Status.INCOMPLETE: "Missing from too many members, and so not used",
        }.items():
            if len(names := statuses.index[statuses == status]):
                sentences.append(f"{words}: {listing(names)}.")
        return sentences

    def _debt(self) -> list[str]:
        """How much the answer owes to the treatment of structural error."""
        if self.plausible_if_kept is None or self.samples.empty:
            return []
        left = percent(self.plausible_if_kept) if self.plausible_if_kept else "next to none"
        return [f"With every output matched as it is, {left} of parameter space would remain."]

    def _doubt(self) -> list[str]:
        if not self.check.turns_on_correlation:
            return []
        return [
            "If the observation errors are independent, the model has structural error that may "
            "shift this region. State their correlation to settle it."
        ]

    def _bounds(self) -> list[str]:
        pressed = self.parameters["presses"]
        ends = [f"the {end} end of {name}" for name, end in pressed.items() if end]
        return [f"The best settings press on {listing(ends)}."] if ends else []

    def summary(self) -> dict[str, Any]:
        ranges = self.parameters[["lower", "upper"]].astype(float)
        return {
            "plausible_fraction": self.plausible_fraction,
            "plausible_if_kept": self.plausible_if_kept,
            "cut": self.cut,
            "parameters": ranges.to_dict("index"),
            "outputs_used": list(self.outputs_used),
            "outputs_set_aside": self.outputs.loc[
                self.outputs["cells_used"] == 0, "status"
            ].to_dict(),
            "conflicts": list(self.conflicts),
            "presses": {name: end for name, end in self.parameters["presses"].items() if end},
            "outcome": str(self.outcome),
            "verdict": self.verdict,
            "notes": list(self.notes),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "parameters": self.parameters,
            "outputs": self.outputs,
            "influence": self.influence,
            "next_wave": self.next_wave,
            "plausible_settings": self.samples,
        }
