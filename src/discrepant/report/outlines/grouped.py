"""What to say about one screening for each group."""

from collections.abc import Iterator

import pandas as pd

from discrepant.core.errors import counted, listing
from discrepant.core.text import number, probability
from discrepant.report.outline import Fact, Outline, Step, Table, Tone, figures, shares_of, words
from discrepant.report.outlines.screen import CONFIRM, STANDINGS
from discrepant.screening.results.grouped import GroupedScreenResult
from discrepant.screening.results.verdict import SURE, ScreenOutcome
from discrepant.screening.summary.explanations import inputs_in

_USUALLY = 0.5
_AT_TIMES = 0.2  # well above the share of groups in which an inert input is flagged by chance


def outline(result: GroupedScreenResult) -> Outline:
    tone, status = _standing(result)
    screenings = list(result.results.values())
    inputs = result.inclusion.columns
    return Outline(
        subject=f"screen of {screenings[0].observed}, by {result.by}",
        tone=tone,
        status=status,
        verdict=result.verdict,
        names=[result.by, *inputs, *result.results, *result.failed],
        facts=[
            Fact(
                f"{len(usually_flagged(result))} of {len(inputs)}", "inputs flagged in most groups"
            ),
            Fact(
                f"{sum(bool(each.flagged) for each in screenings):,} of {len(screenings):,}",
                "groups with a flag",
            ),
            *[Fact(f"{len(result.failed):,}", "groups left out")] * bool(result.failed),
            Fact(f"{sum(each.rows_used for each in screenings):,}", "rows"),
        ],
        steps=list(_steps(result)),
        tables=[input_table(result)],
    )


def usually_flagged(result: GroupedScreenResult) -> list[str]:
    share = _share_flagged(result, result.inclusion)
    return list(share.index[share > _USUALLY])


def open_questions(result: GroupedScreenResult) -> pd.DataFrame:
    """`at_least_one`, less the sets that one of their inputs already answers for."""
    sure = list(result.inclusion.columns[result.inclusion.median() >= SURE])
    sets = result.at_least_one
    return sets[[name for name in sets if not inputs_in(str(name), sure)]]


def input_table(result: GroupedScreenResult) -> Table:
    inclusion = pd.concat([result.inclusion, open_questions(result)], axis=1)
    share = _share_flagged(result, inclusion)
    inclusion = inclusion[share.index]
    effects = pd.DataFrame([each.inputs["effect"] for each in result.results.values()])
    return Table(
        title="Inputs",
        caption="",
        columns=[
            words("input", share.index),
            shares_of("groups flagged", (inclusion > result.threshold).sum(), inclusion.count()),
            figures("median probability", inclusion.median(), probability),
            figures("median effect", effects.median().reindex(share.index), number),
        ],
        marked=list(share > _USUALLY),
    )


def _share_flagged(result: GroupedScreenResult, inclusion: pd.DataFrame) -> pd.Series:
    share = (inclusion > result.threshold).sum() / inclusion.count()
    return share.sort_values(ascending=False, kind="stable")


def _standing(result: GroupedScreenResult) -> tuple[Tone, str]:
    share = _share_flagged(result, pd.concat([result.inclusion, result.at_least_one], axis=1)).max()
    if share > _USUALLY:
        return "found", "Discrepancy found"
    if not result.converged:
        return "unsure", "Not converged"
    if result.outcome != ScreenOutcome.NO_DISCREPANCY:
        return STANDINGS[result.outcome]
    return ("unsure", "Flags in some groups") if share > 0 else ("clear", "No discrepancy found")


def _steps(result: GroupedScreenResult) -> Iterator[Step]:
    usual, share = usually_flagged(result), _share_flagged(result, result.inclusion)
    if usual:
        yield Step(
            f"Revisit how the model treats {listing(usual, most=4)}.",
            "A flag that returns in group after group is no accident. Where the groups' curves "
            "agree, they show the shape of the missing term.",
        )
    if len(at_times := share.index[share.between(_AT_TIMES, _USUALLY, inclusive="both")]):
        yield Step(
            f"Ask what sets apart the groups that flag {listing(at_times, most=4)}.",
            "The flaw may show only in some conditions, or only where the input varies enough.",
        )
    yield Step(
        "Screen all the rows together, too.",
        "Each group has its own offset, so a flaw that changes only between groups is not seen.",
    )
    if unsettled := [name for name, each in result.results.items() if not each.converged]:
        yield Step(
            f"Discount {counted(len(unsettled), 'group')}.",
            f"The sampler had not settled for {listing(unsettled, most=4)}.",
        )
    if usual:
        yield CONFIRM
