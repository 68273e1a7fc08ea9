"""The evidence in a report of one screening for each group."""

from collections.abc import Iterator

from discrepant.core.errors import listing
from discrepant.core.text import number
from discrepant.report.exhibit import Exhibit
from discrepant.report.outline import Table, figures, words
from discrepant.report.outlines.grouped import input_table, open_questions, usually_flagged
from discrepant.report.plots.effects import group_curve_panels
from discrepant.report.plots.inclusion import group_grid_panel, group_panel
from discrepant.report.plots.panel import Panel
from discrepant.screening.results.grouped import GroupedScreenResult


def main_panels(result: GroupedScreenResult) -> list[Panel]:
    return [group_panel(result)]


def exhibits(result: GroupedScreenResult) -> Iterator[Exhibit]:
    yield Exhibit(
        "Which inputs",
        "Each group was screened by itself. The inclusion probability is the chance that what the "
        "model misses depends on an input. A dot is a group, and a box holds the middle half."
        + (
            ' A row named with "or" is the chance that at least one of those inputs is mishandled.'
            if open_questions(result).size
            else ""
        ),
        [group_panel(result), group_grid_panel(result)],
        [input_table(result)],
        gist="The chance that each input is mishandled, with a dot for each group.",
    )
    yield Exhibit(
        "Effect curves",
        "What should be added to the model along each input, with a line for each group. Every "
        "line is centred on zero, so compare their slopes and shapes, not their heights.",
        group_curve_panels(result, usually_flagged(result)),
    )
    yield Exhibit(
        "The groups",
        "The offset is the mean of observed minus model, and the noise is a standard deviation.",
        tables=[_group_table(result)],
    )
    yield Exhibit(
        "Groups that could not be screened",
        "They are left out of everything above.",
        tables=[
            Table(
                title="Groups left out",
                caption="",
                columns=[words(result.by, result.failed), words("reason", result.failed.values())],
            )
        ],
    )


def _group_table(result: GroupedScreenResult) -> Table:
    screenings = result.results.values()
    return Table(
        title="Groups",
        caption="",
        columns=[
            words(result.by, result.results),
            figures("rows", screenings, lambda each: f"{each.rows_used:,}"),
            figures("offset", screenings, lambda each: number(each.offset["mean"])),
            figures("noise", screenings, lambda each: number(each.noise["mean"])),
            words("flagged", [listing(each.flagged, most=5) for each in screenings]),
            words("", ["" if each.converged else "not converged" for each in screenings]),
        ],
    )
