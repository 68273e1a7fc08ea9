"""The evidence in a report of a model before and after a change."""

from collections.abc import Iterator

from discrepant.report.exhibit import Exhibit
from discrepant.report.outlines.comparison import input_table
from discrepant.report.plots.inclusion import comparison_panels
from discrepant.report.plots.panel import Panel
from discrepant.screening.results.compare import Comparison


def main_panels(result: Comparison) -> list[Panel]:
    return comparison_panels(result)


def exhibits(result: Comparison) -> Iterator[Exhibit]:
    yield Exhibit(
        "Before and after",
        "The inclusion probability is the chance that the model mishandles an input, and the "
        "effect is by how much. With many rows an input can stay flagged while its effect shrinks "
        "to nothing that matters.",
        comparison_panels(result),
        [input_table(result)],
        gist="How much of the model's error lies along each input, before and after the change.",
    )
