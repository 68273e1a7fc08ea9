"""What to say about a result of `calibrate`."""

from collections.abc import Iterator

import pandas as pd

from discrepant.calibration.bayesian.result import FLAWED, CalibrateResult, value_text
from discrepant.core.errors import counted, listing
from discrepant.core.text import number, percent, probability, span
from discrepant.report.outline import Column, Fact, Outline, Step, Table, Tone, figures, words
from discrepant.report.outlines.check import mistake_steps


def outline(result: CalibrateResult) -> Outline:
    tone, status = _standing(result)
    return Outline(
        subject=f"calibration of {counted(len(result.parameters), 'parameter')}",
        tone=tone,
        status=status,
        verdict=result.verdict,
        names=[*result.parameters.index, *map(str, result.parameters["best"])],
        facts=list(_facts(result)),
        steps=list(_steps(result)),
        tables=[parameter_table(result), output_table(result), prediction_table(result)],
    )


def ranked_parameters(result: CalibrateResult) -> pd.DataFrame:
    """The most narrowed first."""
    return result.parameters.sort_values("kept", kind="stable")


def ranked_outputs(result: CalibrateResult) -> pd.DataFrame:
    """What gets worse first, and then what is flawed."""
    outputs = result.outputs.sort_values("probability_flawed", ascending=False, kind="stable")
    return outputs.iloc[(~outputs.index.isin(result.worse)).argsort(kind="stable")]


def parameter_table(result: CalibrateResult) -> Table:
    parameters = ranked_parameters(result)
    rows = [row for _, row in parameters.iterrows()]
    remarks = [
        f"presses on the {end} end" if end else "left open" if name in result.left_open else ""
        for name, end in parameters["presses"].items()
    ]
    return Table(
        title="Parameters",
        caption="Kept is the interval's share of the one before the observations.",
        columns=[
            words("parameter", parameters.index),
            figures("best", rows, lambda row: value_text(row, "best")),
            _spans("95% interval", parameters["lower"], parameters["upper"]),
            figures("default", rows, lambda row: value_text(row, "default")),
            figures("kept", parameters["kept"], percent),
            _spans("range", parameters["low"], parameters["high"]),
            words("", remarks),
        ],
    )


def output_table(result: CalibrateResult) -> Table:
    outputs = ranked_outputs(result)
    flawed = outputs["probability_flawed"] >= FLAWED
    single = (result.parts["cells"] == 1).all()
    size = "discrepancy" if single else "discrepancy_rms"
    return Table(
        title="Outputs",
        caption="An error is the root-mean-square difference of a run from the observations, with "
        "the emulator's uncertainty. The discrepancy is "
        + ("reality minus the model." if single else "the root mean square of what is left."),
        columns=[
            words("output", outputs.index),
            _with_sd("default's error", outputs["error_default"], outputs["error_default_sd"]),
            _with_sd("best's error", outputs["error_best"], outputs["error_best_sd"]),
            figures("chance worse", outputs["chance_worse"], probability),
            figures("chance flawed", outputs["probability_flawed"], probability),
            figures("discrepancy", outputs[size].where(flawed), number),
            words("units", outputs["units"]),
        ],
        marked=list(flawed | outputs.index.isin(result.worse)),
    )


def prediction_table(result: CalibrateResult) -> Table:
    table = result.predictions
    named = zip(table["narrowed_by"], table["narrowing"], strict=True)
    return Table(
        title="Predictions",
        caption="The last column names what it would pay most to observe again without error, and "
        "the share of the interval that would go.",
        columns=[
            words("prediction", table.index),
            figures("mean", (row for _, row in table.iterrows()), lambda r: value_text(r, "mean")),
            _spans("95% interval", table["lower"], table["upper"]),
            _spans("before", table["prior_lower"], table["prior_upper"]),
            words("narrowed by", (name and f"{name} ({percent(share)})" for name, share in named)),
        ],
    )


def _spans(heading: str, lower: pd.Series, upper: pd.Series) -> Column:
    return Column(heading, list(map(span, lower, upper, strict=True)))


def _with_sd(heading: str, values: pd.Series, sds: pd.Series) -> Column:
    def text(value: float, sd: float) -> str:
        return number(value) + f" ± {number(sd, 2)}" * (sd > 1e-3 * value)

    return Column(heading, list(map(text, values, sds, strict=True)))


def _standing(result: CalibrateResult) -> tuple[Tone, str]:
    if not result.converged:
        return "unsure", "Not converged"
    if result.learnt_little:
        return "unsure", "Little learnt"
    return ("found", "Calibrated, with a discrepancy") if result.flawed else ("clear", "Calibrated")


def _facts(result: CalibrateResult) -> Iterator[Fact]:
    outputs = len(result.outputs)
    yield Fact(percent(result.spread_left), "of the outputs' spread is left")
    if result.error_ratio:
        yield Fact(
            f"{result.error_ratio[0] - 1:+.0%}".replace("-", "\N{MINUS SIGN}"),
            "error, against the default",
        )
        yield Fact(f"{len(result.worse):,} of {outputs:,}", "outputs get worse")
    yield Fact(f"{len(result.flawed):,} of {outputs:,}", "outputs are flawed")
    for name, row in result.predictions.head(1).iterrows():
        yield Fact(span(row["lower"], row["upper"]), f"is predicted for {name}")


def _steps(result: CalibrateResult) -> Iterator[Step]:
    parameters = result.parameters
    yield from mistake_steps(result.check)
    if not result.converged:
        yield Step(
            f"Narrow the range of {listing(parameters['ess'].nsmallest(3).index)}.",
            "The sampler could not explore the posterior there. Check too that the observation "
            "error is not understated, and compare with another seed.",
        )
    if result.error_ratio and result.error_ratio[1] > 1:
        yield Step(
            "Keep the default, if the fit to these observations is all that counts.",
            "The best setting estimates the true parameters, and is not bent to hide a flaw.",
        )
    else:
        yield Step(
            "Run the best setting.",
            "best_setting.csv holds it as one row. Its errors here are the emulator's forecast.",
        )
    if result.flawed:
        yield Step(
            f"Take {listing(result.flawed_parts, most=3)} to the model's developers.",
            "No setting matches there and elsewhere too, unless the observations have more error "
            "than was given.",
        )
    if len(pressed := parameters.index[parameters["presses"] != ""]):
        yield Step(
            f"Reconsider the range of {listing(pressed, most=4)}.",
            "Widen it if that is physically sensible. If not, the parameter may be making up for "
            "a flaw.",
        )
    for name, row in result.predictions.query("narrowed_by != ''").head(1).iterrows():
        yield Step(
            f"Observe {row['narrowed_by']} better.",
            f"That could narrow the prediction of {name} by up to {percent(row['narrowing'])}.",
        )
    if len(result.next_wave) > 1:
        yield Step(
            "Run the next wave.",
            f"next_wave.csv holds {counted(len(result.next_wave), 'probable setting')}. Runs there "
            "sharpen the emulator where it matters.",
        )
