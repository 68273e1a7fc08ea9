"""The evidence in a report of `calibrate`."""

from collections.abc import Iterator

from discrepant.calibration.bayesian.result import CalibrateResult
from discrepant.core.text import number
from discrepant.report.evidence.constrain import background
from discrepant.report.exhibit import Exhibit
from discrepant.report.outline import Table, figures, words
from discrepant.report.outlines.calibrate import output_table, parameter_table, prediction_table
from discrepant.report.plots import posterior
from discrepant.report.plots.panel import Panel


def main_panels(result: CalibrateResult) -> list[Panel]:
    return [posterior.parameter_panel(result), posterior.error_panel(result)]


def exhibits(result: CalibrateResult) -> Iterator[Exhibit]:
    yield Exhibit(
        "Which setting should I run?",
        "The blue is the posterior: how probable each value is, once the errors of the "
        "observations and of the emulator, and any flaws of the model, are allowed for.",
        [posterior.parameter_panel(result)],
        [parameter_table(result)],
        gist="How probable each value is, and the setting to run.",
    )
    yield Exhibit(
        "How much better is it, and what gets worse?"
        if result.error_ratio
        else "How near does it come?",
        "Each output's distance from the observations, where a typical member is at 1. The lines "
        "reach two standard deviations of the emulator's error and internal variability.",
        [posterior.error_panel(result)],
        [output_table(result)],
    )
    yield Exhibit(
        "What does it predict?",
        "The mean and the 95% interval of each output that has no observation, before the "
        "observations and after them.",
        posterior.prediction_panels(result),
        [prediction_table(result)],
    )
    yield Exhibit(
        "What does no setting remove?",
        "Each part is either sound or has a discrepancy: reality minus the model. A flawed part "
        "counts for less, the larger its discrepancy. A flaw that a parameter imitates cannot be "
        "seen, and shifts that parameter.",
        [*posterior.discrepancy_panels(result)[:6], posterior.flaw_panel(result)]
        if result.settings["structural"] != "keep"
        else [],
    )
    yield Exhibit(
        "Parameters in pairs",
        "The posterior of the most narrowed parameters, close up. A diagonal band means that two "
        "parameters can make up for each other.",
        [posterior.posterior_pair_panel(result)] if len(result.parameters) > 1 else [],
    )
    yield Exhibit(
        "Which parameters move what",
        "The darker a square, the more of that output's variance over the ranges involves that "
        "parameter, alone or with others.",
        [posterior.sensitivity_panel(result)] if result.sensitivity.notna().any(axis=None) else [],
    )
    yield from background(result.emulator, result.check)
    yield Exhibit(
        "Has the sampler converged?",
        f"It has{'' if result.converged else ' not'}. Each parameter needs 400 effective draws, "
        "an R-hat of at most 1.02 between four populations, and a mean that no longer drifts.",
        tables=[_sampler_table(result)],
    )


def _sampler_table(result: CalibrateResult) -> Table:
    parameters = result.parameters.sort_values("ess")
    return Table(
        title="Sampling",
        caption="",
        columns=[
            words("parameter", parameters.index),
            figures("effective draws", parameters["ess"], "{:,.0f}".format),
            figures("R-hat", parameters["rhat"], "{:.3f}".format),
            figures("Monte Carlo error of the mean", parameters["mcse"], lambda e: number(e, 2)),
        ],
    )
