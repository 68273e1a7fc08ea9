"""What to say about a result of `constrain`."""

from collections.abc import Iterator

import pandas as pd

from discrepant.calibration.matching.result import NARROWED, ConstrainResult
from discrepant.calibration.matching.verdict import ConstrainOutcome, Status
from discrepant.core.errors import counted, listing
from discrepant.core.text import MISSING, digits_to_part, number, percent, span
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
from discrepant.report.outlines.check import correlation_steps, mistake_steps

_TONES: dict[ConstrainOutcome, Tone] = {
    ConstrainOutcome.NOTHING_TO_MATCH: "unsure",
    ConstrainOutcome.EMPTY: "found",
    ConstrainOutcome.FLAWED: "found",
    ConstrainOutcome.CONSTRAINED: "clear",
    ConstrainOutcome.LITTLE: "clear",
}


def outline(result: ConstrainResult) -> Outline:
    narrowed = (result.parameters["kept"] < NARROWED).sum() if len(result.samples) else 0
    return Outline(
        subject=f"constraint of {counted(len(result.parameters), 'parameter')}",
        tone=_TONES[result.outcome],
        status=result.outcome.capitalize(),
        verdict=result.verdict,
        names=[*result.parameters.index, *result.outputs.index],
        facts=[
            Fact(percent(result.plausible_fraction), "of parameter space is plausible"),
            Fact(f"{narrowed} of {len(result.parameters)}", "parameters narrowed"),
            Fact(f"{len(result.outputs_used):,} of {len(result.outputs):,}", "outputs used"),
            Fact(f"{len(result.design):,}", "runs in the ensemble"),
        ],
        steps=list(_steps(result)),
        tables=[parameter_table(result), output_table(result)],
    )


def ranked_parameters(result: ConstrainResult) -> pd.DataFrame:
    """The parameters, most constrained first."""
    moved = (
        result.influence.reindex(result.outputs_used)
        .max()
        .reindex(result.parameters.index)
        .fillna(0)
    )
    return result.parameters.loc[(result.parameters["kept"].fillna(1) - moved).sort_values().index]


def parameter_table(result: ConstrainResult) -> Table:
    parameters = ranked_parameters(result)
    rows = [row for _, row in parameters.iterrows()]
    return Table(
        title="Parameters",
        caption="",
        columns=[
            words("parameter", parameters.index),
            aside(
                figures("explored", rows, lambda row: _extent(row, result.design, "low", "high"))
            ),
            figures("plausible", rows, lambda row: _extent(row, result.samples, "lower", "upper")),
            figures("kept", parameters["kept"], percent),
            figures("best", rows, _best),
            aside(words("", [end and f"presses on the {end} end" for end in parameters.presses])),
        ],
    )


def output_table(result: ConstrainResult) -> Table:
    outputs = result.outputs.sort_values("plausible_alone", kind="stable")
    troubled = {*result.outputs_flawed, *result.conflicts}
    outputs = outputs.iloc[(~outputs.index.isin(troubled)).argsort(kind="stable")]
    columns = [words("output", outputs.index), words("status", outputs["status"])]
    if outputs["cells"].max() > 1:
        columns.append(aside(shares_of("cells used", outputs["cells_used"], outputs["cells"])))
    columns += [
        figures("plausible alone", outputs["plausible_alone"], percent),
        aside(figures("overlap", outputs["overlap"], percent)),
        aside(figures("emulator skill", outputs["skill"].clip(lower=0), percent)),
        figures("tolerance", outputs["tolerance"].where(outputs["tolerance"] > 0), number),
    ]
    return Table(
        title="Outputs",
        caption="Plausible alone is the share of parameter space that an output would leave by "
        "itself, and the overlap is the part of that which the others leave too. Skill is the "
        "share of variance that the emulator predicts.",
        columns=columns,
        marked=list(outputs.index.isin(troubled)),
    )


def _extent(row: pd.Series, settings: pd.DataFrame, *ends: str) -> str:
    if row["scale"] != "category":
        return span(*row[list(ends)])
    return listing(map(_level, sorted(settings[row.name].unique())), most=4) or MISSING


def _level(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _best(row: pd.Series) -> str:
    if pd.isna(row["best"]):
        return MISSING
    if row["scale"] in ("levels", "category"):
        return _level(row["best"])
    return number(row["best"], digits_to_part(row["lower"], row["upper"]))


def _steps(result: ConstrainResult) -> Iterator[Step]:
    yield from mistake_steps(result.check)
    if result.conflicts:
        unmatched = (result.outputs.loc[list(result.conflicts), "plausible_alone"] == 0).all()
        finding = (
            "No setting was found that matches there."
            if unmatched
            else "The settings that match there are not those that match the rest."
        )
        yield Step(
            f"Resolve the conflict over {listing(result.conflicts, most=3)}.",
            f"{finding} Either the model lacks a process, or the observations have more error "
            "than was given.",
        )
    elif result.outcome is ConstrainOutcome.EMPTY:
        yield Step(
            "Question the ranges and the errors.",
            "The right setting may lie outside the ranges explored, the observation error may be "
            "understated, or the model may be structurally wrong.",
        )
    if len(result.next_wave):
        yield Step(
            "Run the next wave.",
            f"The next_wave table has {counted(len(result.next_wave), 'plausible setting')}, "
            "far from each other. Runs there sharpen the emulator where it matters.",
        )
    if len(pressed := result.parameters.index[result.parameters["presses"] != ""]):
        yield Step(
            f"Reconsider the range of {listing(pressed, most=4)}.",
            "The best settings crowd against a bound. Widen it if that is physically sensible; if "
            "not, the parameter may be making up for a flaw.",
        )
    if flawed := [name for name in result.outputs_flawed if name not in result.conflicts]:
        yield Step(
            f"Take {listing(flawed, most=3)} to the model's developers.",
            "The ensemble does not reach the observations there, so tuning will not mend it."
            if result.check.rejected
            else "The ensemble may not reach the observations there, though the case is close.",
        )
    yield from correlation_steps(result.check)
    if len(noisy := result.outputs.index[result.outputs["status"] == Status.UNPREDICTABLE]):
        yield Step(
            f"Make more or longer runs for {listing(noisy, most=3)}.",
            "The emulator cannot predict that from the parameters, so it rules nothing out.",
        )
