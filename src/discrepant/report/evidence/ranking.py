"""The evidence in a report of rival models."""

from collections.abc import Iterator

from discrepant.report.exhibit import Exhibit
from discrepant.report.outlines.ranking import place_table, ranking_table
from discrepant.report.plots.panel import Panel
from discrepant.report.plots.rivals import ranking_panels
from discrepant.screening.results.ranking import Ranking


def main_panels(result: Ranking) -> list[Panel]:
    return ranking_panels(result)


def exhibits(result: Ranking) -> Iterator[Exhibit]:
    yield Exhibit(
        "Which model predicts best",
        "Each row is predicted from the others, so a model gains nothing by having more "
        "parameters. The bars reach two standard errors each way.",
        ranking_panels(result),
        [ranking_table(result.ranking)],
        gist="How far each model's score lies behind the first. Blue ones are level with it.",
    )
    yield Exhibit(
        "Where to measure next",
        "A new measurement tells two models apart best where their predictions differ most, "
        "compared with the noise there.",
        tables=[place_table(result)],
    )
