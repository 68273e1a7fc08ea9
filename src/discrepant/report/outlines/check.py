"""What to say about a result of `check`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from discrepant.core.errors import counted, listing
from discrepant.core.text import digits_to_part, number, p_value, percent, span
from discrepant.ensemble.data.mistakes.wording import as_option
from discrepant.ensemble.result import CheckResult
from discrepant.ensemble.verdict import CheckOutcome
from discrepant.report.outline import (
    Fact,
    Outline,
    Step,
    Table,
    Tone,
    aside,
    figures,
    shares_of,
    words,
)

_STANDINGS: dict[CheckOutcome, tuple[Tone, str]] = {
    CheckOutcome.TOO_FEW: ("unsure", "Too few members"),
    CheckOutcome.DEPENDS: ("unsure", "Depends on the observations"),
    CheckOutcome.MISTAKE: ("unsure", "Check the files"),
    CheckOutcome.OUT_OF_REACH: ("found", "Out of reach"),
    CheckOutcome.CONFLICT: ("found", "Outputs conflict"),
    CheckOutcome.BORDERLINE: ("unsure", "Borderline"),
    CheckOutcome.NO_SIGN: ("clear", "No error found"),
}


def outline(result: CheckResult) -> Outline:
    tone, status = _STANDINGS[result.outcome]
    names = result.outputs["variable"].unique()
    return Outline(
        subject=f"check of {listing(names, most=3)}",
        tone=tone,
        status=status,
        verdict=result.verdict,
        names=[*result.outputs.index, *result.products],
        facts=_facts(result),
        steps=list(_steps(result)),
        tables=[output_table(result)],
    )


def ranked_outputs(result: CheckResult) -> pd.DataFrame:
    """The outputs, worst first."""
    outputs = result.outputs
    conflict = pd.Index(result.conflicts[::-1]).get_indexer(outputs.index)
    size = (outputs["mean"] - outputs["observed"]).abs() / np.hypot(outputs.spread, outputs.error)
    cells, kept = outputs["cells_inconsistent"], outputs["decision"] != "drop"
    return outputs.iloc[
        np.lexsort(np.array([-size, outputs["p_adjusted"], -conflict, -cells, kept]))
    ]


def ranked_cells(result: CheckResult) -> list[str]:
    """The labels of the cells whose distributions were kept, worst first."""
    samples = result.samples
    pool = samples["members_with_error"]
    size = abs(samples["observed"] - pool.mean("member")) / pool.std("member")
    order = np.lexsort([-size.to_numpy(), samples["p_adjusted"].to_numpy()])
    return [str(name) for name in samples["cell"].to_numpy()[order]]


def output_table(result: CheckResult) -> Table:
    outputs = ranked_outputs(result)
    columns = [words("output", outputs.index)]
    if not result.too_few_members:
        columns.append(words("decision", outputs["decision"]))
    if has_fields(result) and not result.too_few_members:
        columns.append(shares_of("cells missed", outputs["cells_inconsistent"], outputs["cells"]))
    columns += [
        figures("adjusted p", outputs["p_adjusted"], p_value),
        figures("observed", zip(outputs["observed"], outputs["spread"], strict=True), _amount),
        figures("mean", zip(outputs["mean"], outputs["spread"], strict=True), _amount),
        aside(figures("spread", outputs["spread"], number)),
        figures("extra error", outputs["extra_error"].where(outputs["decision"] == "drop"), number),
        words("units", outputs["units"].fillna("")),
    ]
    if not result.rejected:
        columns.insert(-1, aside(figures("detectable miss", outputs["detectable_miss"], number)))
    return Table(
        title="Outputs",
        caption="The mean and spread are the ensemble's"
        + (", and values are averages over each output's cells. " if has_fields(result) else ". ")
        + "The extra error is the further standard deviation that would make a dropped output "
        "plausible.",
        columns=columns,
        marked=list(outputs["decision"] == "drop"),
    )


def has_fields(result: CheckResult) -> bool:
    return bool(result.outputs["cells"].max() > 1)


def _amount(value_and_spread: tuple[float, float]) -> str:
    """A value, to the digits that its spread calls for."""
    value, spread = value_and_spread
    return number(value, min(digits_to_part(value, value + spread), 7))


def _facts(result: CheckResult) -> list[Fact]:
    cells, of_all = "cells" if has_fields(result) else "outputs", f"of {result.cells_tested:,}"
    runs = Fact(f"{result.members:,}", "runs in the ensemble")
    if result.too_few_members:
        usual = percent(2 / ((result.distinct_settings or result.members) + 1))
        beyond = f"{cells} beyond every run; by chance, about {usual}"
        return [runs, Fact(f"{result.cells_outside_range:,} {of_all}", beyond)]
    alone = "" if has_fields(result) else ", taken singly"
    dropped = (result.outputs["decision"] == "drop").sum()
    at_floor = result.p_value <= result.least_p_value * (1 + 1e-9)
    chance = percent(result.p_value) + (" or less" if at_floor else "")
    return [
        Fact(f"{result.cells_inconsistent:,} {of_all}", f"{cells} out of reach{alone}"),
        Fact(f"{dropped:,} of {len(result.outputs):,}", "outputs unfit to tune to"),
        Fact(chance, "chance that a right model would miss by this much"),
        runs,
    ]


def _steps(result: CheckResult) -> Iterator[Step]:
    outcome = result.outcome
    yield from mistake_steps(result)
    if outcome is CheckOutcome.MISTAKE:
        return  # any other advice would be about the mistake
    if result.too_few_members:
        yield Step(
            "Run more settings." if result.distinct_settings else "Run more members.",
            f"With {result.distinct_settings or result.members} no miss can be told from chance, "
            "however large it looks.",
        )
        return
    if result.blind and not result.rejected:
        yield Step(
            "Check the error that was given.",
            "A plain number is in the observations' units. 10% is a share of each member's value, "
            "so it grows with a model that is too high; 10%obs is a share of what was observed.",
        )
    if result.error is None and outcome is not CheckOutcome.NO_SIGN:
        yield Step(
            "Give the observations their error.",
            "They were taken as exact, which overstates every miss. The option --error takes a "
            "standard deviation, a percentage, or a field of errors.",
        )
    if outcome is CheckOutcome.DEPENDS:
        yield Step(
            "Settle the observations first.",
            "The products disagree about the model, so at least one has more error than was given.",
        )
    if result.rejected:
        yield from _after_rejection(result)
    elif result.turns_on_correlation:
        yield from correlation_steps(result)
    elif outcome is CheckOutcome.BORDERLINE:
        yield Step("Run more members.", "A larger ensemble would settle a case this close.")
    if not (result.rejected or has_fields(result)):
        yield from _near_misses(result)
    yield from _towards_calibration(result)


def mistake_steps(result: CheckResult) -> Iterator[Step]:
    if len(result.mistakes):
        yield Step(
            "Check the files first.",
            "Compare them with their source. Nothing was corrected here. If the mistake is real, "
            "mend the file, or run again with:",
            code=as_option(result.mistakes["correction"]),
        )


def correlation_steps(result: CheckResult) -> Iterator[Step]:
    if result.turns_on_correlation:
        yield Step(
            "Say how the observation errors are correlated.",
            "The verdict turns on it. The option --error-correlation takes independent, shared, or "
            "a length such as 500km.",
        )


def _near_misses(result: CheckResult) -> Iterator[Step]:
    outputs = ranked_outputs(result).query("decision != 'drop'")
    members = result.output_members.reindex(columns=outputs.index)
    beyond = (outputs["observed"] < members.min()) | (outputs["observed"] > members.max())
    if beyond.any() and 2 * len(outputs) < result.members:  # else chance alone puts some there
        yield Step(
            f"Keep an eye on {listing(outputs.index[beyond], most=3)}.",
            "No member reaches the observation there, though "
            f"{'its error or ' * bool(result.error)}chance could explain that.",
        )


def _after_rejection(result: CheckResult) -> Iterator[Step]:
    if result.cells_inconsistent:
        yield _worst_cell(result)
    elif len(result.conflict_pair) == 2:
        yield Step(
            "Look for what ties {} to {}.".format(*result.conflict_pair),
            "The members that match one miss the other, so tuning for either spoils its partner.",
        )
    yield Step(
        "Rule out the simple causes.",
        "Different units, years or masks, or a parameter range drawn too narrow, look just like "
        "structural error. If none applies, no tuning will help: the model itself must change.",
    )


def _worst_cell(result: CheckResult) -> Step:
    name = ranked_cells(result)[0]
    cell = result.samples.isel(cell=list(map(str, result.samples["cell"].values)).index(name))
    members, observed = cell["members"], float(cell["observed"])
    side = "high" if members.mean() > observed else "low"
    amount = f"{number(observed)} {cell['units'].item() or ''}".strip()
    low, high = float(members.min()), float(members.max())
    as_far = int((members <= observed if side == "high" else members >= observed).sum())
    return Step(
        f"Start with the clearest miss: {name}.",
        f"The model is too {side} there. The observation is {amount}, and "
        + (
            f"only {as_far:,} of {result.members:,} members get that far."
            if as_far
            else f"the members run from {span(low, high)}."
            if low < high
            else f"every member gives {number(low)}."
        ),
    )


def _towards_calibration(result: CheckResult) -> Iterator[Step]:
    decisions = ranked_outputs(result)["decision"]
    dropped, kept, idle = (
        decisions.index[decisions == name] for name in ("drop", "keep", "uninformative")
    )
    if len(dropped):
        yield Step(
            f"Do not tune to {listing(dropped, most=3)} as {_they_stand(len(dropped))}.",
            "Parameters would be bent to hide the error. The constrain command allows for it.",
        )
    elif len(kept) and not result.rejected:
        yield Step(
            "Go on to calibrate.",
            f"The constrain command can narrow the parameters on {counted(len(kept), 'output')}.",
        )
    if len(idle):
        yield Step(
            f"Expect little from {listing(idle, most=3)}.",
            "The members differ there by less than the observations can tell apart.",
        )
    if not result.rejected:
        yield Step(
            "Do not read this as proof.",
            "A wide ensemble or a large observation error can hide a flaw, and only these "
            "outputs were tested.",
        )


def _they_stand(count: int) -> str:
    return "it stands" if count == 1 else "they stand"
