"""What to say about a result of `screen`."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from discrepant.core.errors import counted, listing
from discrepant.report.outline import Fact, Outline, Step, Table, Tone, figures, words
from discrepant.report.text import digits_to_part, number, percent, probability, span
from discrepant.screening.result import ScreenResult

CONFIRM = Step(
    "Confirm the repair.",
    "Screen the changed model on the same rows; discrepant.compare(before, after) shows what went.",
)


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
        tables=[input_table(result), group_table(result), parameter_table(result)],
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
        else figures("inclusion", inputs["inclusion"], probability)
    )
    return Table(
        title="Inputs",
        caption=f"The effect is a root mean square, in the units of {result.observed}. An "
        "interaction counts for both of its inputs, so shares can add up to more than 100%.",
        columns=[
            words("input", inputs.index),
            evidence,
            figures("effect", inputs["effect"].where(inputs["inclusion"] >= 0.05), number),
            figures("share of discrepancy", inputs["share"].where(flagged), percent),
            words("", ["flagged" if each else "" for each in flagged]),
        ],
        marked=list(flagged),
    )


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
    rows = [row for _, row in result.parameters.iterrows()]
    return Table(
        title="Parameters",
        caption="The best fit is by least squares, as if the model had no discrepancy.",
        columns=[
            words("parameter", result.parameters.index),
            figures("mean", rows, lambda row: estimate(row, "mean")),
            figures("95% interval", rows, lambda row: span(row["lower"], row["upper"])),
            figures("best fit", rows, lambda row: estimate(row, "best_fit")),
            words("", ["" if row["identified"] else "not identified" for row in rows]),
        ],
    )


def estimate(row: pd.Series, name: str) -> str:
    """A value, to the digits that its interval calls for."""
    return number(row[name], digits_to_part(row["lower"], row["upper"]))


def _standing(result: ScreenResult) -> tuple[Tone, str]:
    if not result.converged:
        return "unsure", "Not converged"
    if result.flagged or result.any_discrepancy > result.threshold:
        return "found", "Discrepancy found"
    if _is_biased(result):
        return "found", "Constant bias"
    return "clear", "No discrepancy found"


def _is_biased(result: ScreenResult) -> bool:
    return result.offset["lower"] > 0 or result.offset["upper"] < 0


def _facts(result: ScreenResult) -> list[Fact]:
    error = result.accuracy["error"]
    facts = [Fact(f"{len(result.flagged)} of {len(result.inputs)}", "inputs flagged")]
    facts.append(Fact(number(error["model"]), f"the model's typical error in {result.observed}"))
    if result.flagged:
        facts.append(Fact(number(error["corrected"]), "the same, once corrected"))
    else:
        facts.append(Fact(number(result.noise["mean"]), "size of the noise"))
    return [*facts, Fact(f"{result.rows_used:,}", "rows")]


def _steps(result: ScreenResult) -> Iterator[Step]:
    if not result.converged:
        yield Step(
            "Do not rely on these numbers yet.",
            "The sampler's chains had not settled. Run it again with fewer inputs, narrower "
            "parameter ranges or another seed, and trust only what stays the same.",
        )
    yield from (_repair(result, name) for name in result.flagged[:2])
    groups = result.groups[result.groups["at_least_one"] > result.threshold]
    if len(groups):
        yield Step(
            f"Look at {groups.index[0]} together.",
            "These data can hardly tell them apart. Measurements that vary one alone would.",
        )
    if _is_biased(result) and not result.flagged:
        yield Step(
            "Look for a constant term.",
            f"The observations lie {number(abs(result.offset['mean']))} "
            f"{'above' if result.offset['mean'] > 0 else 'below'} the model on average. A "
            "missing constant or a sensor's zero error would do that.",
        )
    if len(loose := result.parameters.index[~result.parameters["identified"].astype(bool)]):
        yield Step(
            f"Fix {listing(loose, most=4)} from other knowledge.",
            "These data cannot tell its value from a discrepancy.",
        )
    if result.flagged:
        yield Step(
            "Ask what else could be behind it.",
            "A flagged input may be standing in for a cause that was not measured.",
        )
        yield CONFIRM
    elif result.converged and result.any_discrepancy <= result.threshold:
        yield Step(
            "Use the model within the range of these data.",
            f"Nothing was found in {counted(result.rows_used, 'row')}. A flaw smaller than the "
            "noise, or along an input that was not offered, would not show.",
        )


def _repair(result: ScreenResult, name: str) -> Step:
    row = result.inputs.loc[name]
    pairs = result.interactions
    pairs = pairs[(pairs["first"] == name) | (pairs["second"] == name)]
    action = f"Revisit how the model treats {name}."
    if len(pairs) and row["main_effect"] < 0.5 * row["effect"]:
        partner = next(other for other in pairs.iloc[0][["first", "second"]] if other != name)
        return Step(action, f"It acts mostly together with {partner}: see their surface.")
    curve = result.curves[name].reset_index(drop=True)
    low, high = curve.loc[curve["effect"].idxmin()], curve.loc[curve["effect"].idxmax()]
    return Step(
        action,
        f"Against the model, {result.observed} is {number(high['effect'] - low['effect'])} lower "
        f"where {name} is {_value(low['value'])} than where it is {_value(high['value'])}. "
        "Its effect curve shows the shape of the missing term.",
    )


def _value(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M}"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
