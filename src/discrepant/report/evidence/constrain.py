"""The evidence in a report of `constrain`."""

from collections.abc import Iterator
from dataclasses import replace

from discrepant.calibration.emulation.api import Emulator
from discrepant.calibration.matching.result import ConstrainResult
from discrepant.ensemble.result import CheckResult
from discrepant.report.evidence.check import findings
from discrepant.report.exhibit import Exhibit
from discrepant.report.outlines.constrain import output_table, parameter_table
from discrepant.report.plots.panel import Panel
from discrepant.report.plots.region import (
    influence_panel,
    pair_panel,
    range_panel,
    validation_panels,
)


def main_panels(result: ConstrainResult) -> list[Panel]:
    return [pair_panel(result)]


def exhibits(result: ConstrainResult) -> Iterator[Exhibit]:
    has_region = bool(result.outputs_used) and not result.samples.empty
    yield Exhibit(
        "What remains of each parameter",
        "A setting is plausible if, on every output in use, the emulated model is within "
        f"{result.cut:.3g} standard deviations of the observation. Plausible means not ruled "
        "out; it does not mean likely. The blue is a histogram of the plausible settings.",
        [range_panel(result)] if has_region else [],
        [parameter_table(result)],
        gist="" if result.conflicts else "Where the plausible settings lie in each range.",
    )
    yield Exhibit(
        "Parameters in pairs",
        "The most constrained parameters, two at a time. The darker the blue, the more settings "
        "of the other parameters stay plausible. A diagonal band means that two parameters can "
        "make up for each other.",
        [pair_panel(result)] if has_region and len(result.parameters) > 1 else [],
    )
    yield Exhibit(
        "Which outputs constrain what",
        "The darker a square, the further that output alone shifts that parameter's plausible "
        "values.",
        [influence_panel(result)] if result.influence.notna().any(axis=None) else [],
        [output_table(result)],
    )
    yield from background(result, result.check)


def background(emulator: ConstrainResult | Emulator, check: CheckResult) -> Iterator[Exhibit]:
    """The emulator's record, and what `check` found."""
    yield Exhibit(
        "Can the emulator be trusted?",
        "Each member is predicted from the others. Points should follow the diagonal, and about "
        "one in twenty should fall outside its 95% interval, marked by a cross. The outputs that "
        "are hardest to predict come first.",
        validation_panels(emulator),
        most=6,
    )
    found = list(filter(None, findings(check)))
    chief = next((exhibit for exhibit in found if exhibit.gist), found[0])
    caption = f"What check found: {check.verdict} {chief.caption}"
    yield replace(chief, caption=caption, most=4)
