"""What to say about a result of `screen`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from discrepant.core.errors import counted, listing
from discrepant.core.text import digits_to_part, number, percent, probability, span
from discrepant.report.outline import Fact, Outline, Step, Table, Tone, figures, words
from discrepant.report.outlines.repairs import repair_table, try_it
from discrepant.screening.results.result import ScreenResult
from discrepant.screening.results.verdict import (
    DOUBT,
    PILES,
    SURE,
    ScreenOutcome,
    unresolved_groups,
)

CONFIRM = Step(
    "Confirm the repair.",
    "Screen the changed model on the same rows. discrepant.compare sets the two side by side.",
)
_MOST_REPAIRS = 2
STANDINGS: dict[ScreenOutcome, tuple[Tone, str]] = {
    ScreenOutcome.NOT_CONVERGED: ("unsure", "Not converged"),
    ScreenOutcome.FLAWED: ("found", "Discrepancy found"),
    ScreenOutcome.UNEXPLAINED: ("found", "Unexplained structure"),
    ScreenOutcome.BIASED: ("found", "Constant bias"),
    ScreenOutcome.NO_DISCREPANCY: ("clear", "No discrepancy found"),
}


def outline(result: ScreenResult) -> Outline:
    tone, status = _standing(result)
    return Outline(
        subject=f"screen of {result.observed}",
        tone=tone,
        status=status,
        verdict=result.verdict,
        names=[result.observed, *result.inputs.index, *result.parameters.index],
        facts=_facts(result),
        steps=list(_steps(result)),
        tables=[
            input_table(result),
            group_table(result),
            parameter_table(result),
            mode_table(result),
            repair_table(result),
        ],
    )


def ranked_inputs(result: ScreenResult) -> pd.DataFrame:
    """The flagged inputs by size of effect, then the others by probability."""
    others = result.inputs.drop(result.flagged).sort_values("inclusion", ascending=False)
    return result.inputs.loc[[*result.flagged, *others.index]]


def input_table(result: ScreenResult) -> Table:
    inputs = ranked_inputs(result)
    flagged = inputs.index.isin(result.flagged)
    evidence = (
        figures("median rho", inputs["median_rho"], lambda rho: f"{rho:.4f}")
        if result.method == "rdvs"
        else figures("probability", inputs["inclusion"], probability)
    )
    return Table(
        title="Inputs",
        caption=f"The effect is a root mean square, in the units of {result.observed}. The share "
        "is of the whole discrepancy; an interaction counts for both of its inputs, so shares can "
        "add up to more than 100%.",
        columns=[
            words("input", inputs.index),
            evidence,
            figures("effect", inputs["effect"].where(inputs["inclusion"] >= 0.2), number),
            figures("share", inputs["share"].where(flagged), percent),
            words("", [_mark(result, name) for name in inputs.index]),
        ],
        marked=list(flagged),
    )


def _mark(result: ScreenResult, name: str) -> str:
    if name in result.flagged:
        return "flagged"
    return "rival" if name in set(result.rivals["instead"]) else ""


def group_table(result: ScreenResult) -> Table:
    groups = result.groups
    return Table(
        title="Inputs that stand in for each other",
        caption="",
        columns=[
            words("group", groups.index),
            figures("at least one", groups["at_least_one"], probability),
            words("grouped because", groups["reason"]),
        ],
        marked=list(groups["at_least_one"] > result.threshold),
    )


def parameter_table(result: ScreenResult) -> Table:
    parameters = pd.concat([result.parameters, result.sums.assign(identified=True)])
    rows = [row for _, row in parameters.iterrows()]
    return Table(
        title="Parameters",
        caption="The mean is of the true value. Run the model with the projected value, which "
        "brings it closest to reality. The best fit is by least squares.",
        columns=[
            words("parameter", parameters.index),
            figures("mean", rows, lambda row: estimate(row, "mean")),
            figures("95% interval", rows, lambda row: span(row["lower"], row["upper"])),
            figures("projected", rows, lambda row: estimate(row, "projected")),
            figures("best fit", rows, lambda row: estimate(row, "best_fit")),
            words("", ["" if row["identified"] else "not identified" for row in rows]),
        ],
    )


def mode_table(result: ScreenResult) -> Table:
    modes = result.modes if len(result.modes) > 1 else result.modes[:0]
    return Table(
        title="Distinct settings that fit",
        caption="",
        columns=[
            words("setting", map(str, modes.index)),
            figures("probability", modes["probability"], probability),
            *(figures(name, modes[name], number) for name in modes.columns[1:7]),
        ],
    )


def estimate(row: pd.Series, name: str) -> str:
    """A value, to the digits that its interval calls for."""
    return number(row[name], digits_to_part(row["lower"], row["upper"]))


def _standing(result: ScreenResult) -> tuple[Tone, str]:
    outcome = result.outcome
    if outcome == ScreenOutcome.NO_DISCREPANCY and result.fits_exactly:
        return "unsure", "Exact fit"
    doubtful = result.method == "exact" and result.any_discrepancy > DOUBT
    if outcome == ScreenOutcome.NO_DISCREPANCY and doubtful:
        return "unsure", "No discrepancy found"
    if outcome == ScreenOutcome.FLAWED and result.any_discrepancy < SURE:
        return "unsure", "Possible discrepancy"
    return STANDINGS[outcome]


def _facts(result: ScreenResult) -> list[Fact]:
    error = result.accuracy["error"].to_dict()
    if result.repairs:  # measured as the repair's own is, and as the verdict gives it
        error["model"] = result.repairs[0].error_before
    facts = [
        Fact(f"{len(result.flagged)} of {len(result.inputs)}", "inputs flagged"),
        Fact(number(error["model"], 2), f"typical error in {result.observed}"),
    ]
    if result.repairs:
        facts.append(Fact(number(result.repairs[0].error, 2), "with the repair"))
    elif result.flagged:
        facts.append(Fact(number(error["corrected"], 2), "with the discrepancy corrected"))
    else:
        facts.append(Fact(number(result.noise["mean"], 2), "noise in the measurements"))
    return [*facts, Fact(f"{result.rows_used:,}", "rows"), *call_facts(result.calls)]


def call_facts(calls: int | None) -> list[Fact]:
    return [Fact(f"{calls:,}", "calls of the model")] if calls and calls > 1 else []


def _steps(result: ScreenResult) -> Iterator[Step]:
    if result.fits_exactly:
        yield Step(
            f"Check where {result.observed} came from.",
            "Measurements have noise and these have none, so they may be the model's own output.",
        )
        return
    if not result.inputs_converged:
        yield Step(
            "Do not rely on these numbers yet.",
            "The sampler's chains had not settled. Run it again with a larger --max-draws, fewer "
            "inputs or narrower parameter ranges.",
        )
    groups = unresolved_groups(result)
    alone = [name for name in result.flagged if not any(name in group for group in groups)]
    if result.repairs:
        yield try_it(result)
        alone = [name for name in alone if name in result.repairs[0].left]
    yield from (_repair(result, name) for name in alone[:_MOST_REPAIRS])
    if rest := alone[_MOST_REPAIRS:]:
        yield Step(f"Then turn to {listing(rest, most=5)}.", "The effect there is smaller.")
    for group in groups[:2]:
        yield Step(
            f"Look at {listing(group, most=5)} together.",
            "These data can hardly tell them apart. Measurements that vary one alone would.",
        )
    yield from _on_unexplained(result)
    if result.outcome == ScreenOutcome.FLAWED and not (result.flagged or groups):
        yield Step(
            "Gather more rows.",
            f"There is a hint of a flaw, most of all along {result.inclusion.idxmax()}, but too "
            "little to act on.",
        )
    if result.outcome == ScreenOutcome.BIASED:
        yield Step(
            "Look for a constant term.",
            f"The observations lie {number(abs(result.offset['mean']))} "
            f"{'above' if result.offset['mean'] > 0 else 'below'} the model on average. A "
            "missing constant or a sensor's zero error would do that.",
        )
    if len(loose := result.parameters.index[~result.parameters["identified"].astype(bool)]):
        yield Step(
            f"Set {listing(loose, most=4)} from other knowledge.",
            "These data cannot tell a change there from a flaw in the model.",
        )
    if result.flagged or groups:
        yield Step(
            "Ask what else could be behind it.",
            "A flagged input may be standing in for a cause that was not measured.",
        )
        yield CONFIRM
    elif result.outcome == ScreenOutcome.NO_DISCREPANCY:
        yield Step(
            "Use the model within the range of these data.",
            f"Nothing was found in {counted(result.rows_used, 'row')}. A flaw smaller than the "
            "noise, or along an input that was not offered, would not show.",
        )


def _on_unexplained(result: ScreenResult) -> Iterator[Step]:
    if "serial" in result.unexplained:
        yield Step(
            "Find what drifts.",
            "Offer it as an input. If it is the instrument, say so with --noise white,serial.",
        )
    if "shared" in result.unexplained:
        yield Step(
            "Find what differs between the settings.",
            "It may be a flaw too irregular for so few to show. If each was only set up a little "
            "wrong, say so with --noise white,shared.",
        )
    if result.unexplained.keys() & set(PILES):
        yield Step(
            "Say whose limit it is.",
            "For the instrument's, give --censored LOW:HIGH. For the system's, put min or max in "
            "the model. To take the readings as they are, give --censored=:",
        )


def _repair(result: ScreenResult, name: str) -> Step:
    row = result.inputs.loc[name]
    pairs = result.interactions
    pairs = pairs[(pairs["first"] == name) | (pairs["second"] == name)]
    action = (
        f"Revisit how the model treats {name}."
        if row["inclusion"] >= SURE
        else f"Seek more evidence on {name} before you change the model."
    )
    if len(pairs) and row["main_effect"] < 0.5 * row["effect"]:
        partner = next(other for other in pairs.iloc[0][["first", "second"]] if other != name)
        return Step(action, f"It acts mostly together with {partner}: see their surface.")
    return Step(action, f"The gap, observed minus model, {_swing(result.curves[name], name)}.")


def _swing(curve: pd.DataFrame, name: str) -> str:
    """An effect curve in words, from one of its extremes to the other."""
    ends = curve.iloc[np.sort([curve["effect"].argmin(), curve["effect"].argmax()])]
    change, (start, end) = ends["effect"].diff().iloc[1], ends["value"]
    if isinstance(start, pd.Timestamp):
        way = f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M}"
    else:
        way = span(start, end) if isinstance(start, float) else f"{start} to {end}"
    verb = "rises" if change > 0 else "falls"
    return f"{verb} by {number(abs(change))} as {name} goes from {way}"
