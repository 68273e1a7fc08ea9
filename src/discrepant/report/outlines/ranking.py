"""What to say about rival models."""

from collections.abc import Iterator

import pandas as pd

from discrepant.core.text import number
from discrepant.report.outline import Fact, Outline, Step, Table, Tone, figures, words
from discrepant.screening.results.ranking import Ranking
from discrepant.screening.results.verdict import ScreenOutcome


def outline(result: Ranking) -> Outline:
    table = result.ranking
    tone, status = _standing(table)
    return Outline(
        subject=f"ranking of {len(table)} models of {result.observed}",
        tone=tone,
        status=status,
        verdict=result.verdict,
        names=[result.observed, *table.index],
        facts=[
            Fact(f"{table['level'].sum()} of {len(table)}", "models first, or level with it"),
            Fact(
                number(table["error"].iloc[0]), f"typical error in {result.observed}, of the first"
            ),
            Fact(number(table["error"].iloc[1]), "and of the second"),
        ],
        steps=list(_steps(result)),
        tables=[ranking_table(table)],
    )


def ranking_table(table: pd.DataFrame) -> Table:
    others = table.index != table.index[0]
    standing = ["first", *("level" if level else "behind" for level in table["level"].iloc[1:])]
    return Table(
        title="Ranking",
        caption="The score is the log density of the rows, each left out in turn. A model is level "
        "with the first if it trails by less than two standard errors, or by too little to matter.",
        columns=[
            words("model", table.index),
            figures("error", table["error"], number),
            figures("score behind", -table["difference"].where(others), number),
            figures(
                "standard error", table["standard_error"].where(others), lambda e: number(e, 2)
            ),
            words("", standing),
            words("screening", table["outcome"]),
        ],
    )


def place_table(result: Ranking) -> Table:
    gaps = result.gaps
    return Table(
        title=f"Where to tell each from {result.best}",
        caption="These are settings in the data. Where one lies at the edge of their range, a "
        "setting beyond it may do better.",
        columns=[
            words("model", gaps.index),
            words("measure at", map(result.place, gaps.index)),
            figures("it predicts more by", gaps["gap"], number),
            figures("noise", gaps["noise"], number),
        ],
    )


def _standing(table: pd.DataFrame) -> tuple[Tone, str]:
    if table["level"].sum() > 1:
        return "unsure", "Too close to call"
    if table["outcome"].iloc[0] == ScreenOutcome.NO_DISCREPANCY:
        return "clear", "One is best"
    return "found", "Best, but not cleared"


def _steps(result: Ranking) -> Iterator[Step]:
    table = result.ranking
    if table["level"].sum() > 1:
        yield Step(
            "Measure where the level models differ most.",
            "Until then, choose among them by theory or by simplicity, and trust none of them "
            "beyond the range of these data.",
        )
    if table["outcome"].iloc[0] != ScreenOutcome.NO_DISCREPANCY:
        yield Step(f"Read the report on {result.best}.", "It says what that model still misses.")
    elif table["level"].sum() == 1:
        yield Step(f"Use {result.best}.", "It predicts best, and no discrepancy was found in it.")
