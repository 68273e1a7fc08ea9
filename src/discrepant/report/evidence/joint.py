"""The evidence in a report of several outputs."""

from collections.abc import Iterator
from dataclasses import replace

from discrepant.report.evidence import screen
from discrepant.report.exhibit import Exhibit
from discrepant.report.outlines.joint import inclusion_table, output_table, parameter_table
from discrepant.report.outlines.screen import mode_table
from discrepant.report.plots.chains import posterior_panels
from discrepant.report.plots.inclusion import output_grid_panel
from discrepant.report.plots.panel import Panel
from discrepant.screening.results.joint import JointScreenResult

_ALWAYS = "Effect curves", "What was assumed"


def main_panels(result: JointScreenResult) -> list[Panel]:
    return [output_grid_panel(result)]


def exhibits(result: JointScreenResult) -> Iterator[Exhibit]:
    lead = result.results[result.lead]
    yield Exhibit(
        "Which outputs, and which inputs",
        "Each output has its own discrepancy and noise, and they share the parameters. The "
        "probability is the chance that what the model misses in an output depends on an input.",
        [output_grid_panel(result)],
        [output_table(result), inclusion_table(result)],
        gist="The chance that each input is mishandled, in each output.",
    )
    yield Exhibit(
        "Parameters",
        "The values that all the outputs support, once each is allowed to be wrong. The bar is the "
        "table's 95% interval, and the dashed line is the likeliest setting.",
        posterior_panels(lead),
        [parameter_table(result), mode_table(lead)],
    )
    for name, own in sorted(result.results.items(), key=lambda item: -item[1].any_discrepancy):
        for exhibit in screen.exhibits(own):
            is_wanted = own.flagged or not own.converged or exhibit.title in _ALWAYS
            if is_wanted and exhibit.title != "Parameters":
                yield replace(exhibit, title=f"{name}: {exhibit.title.lower()}", gist="")
