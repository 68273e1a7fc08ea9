"""The evidence in a report of `check`."""

from collections.abc import Iterator

from discrepant.core.text import p_value
from discrepant.ensemble.result import CheckResult
from discrepant.report.exhibit import Exhibit
from discrepant.report.outline import Table, figures, words
from discrepant.report.outlines.check import has_fields, output_table, ranked_outputs
from discrepant.report.plots.decisions import decision_grid, decision_panel
from discrepant.report.plots.fields import field_panels
from discrepant.report.plots.members import (
    conflict_panels,
    histogram_panels,
    null_panels,
    profile_panels,
)
from discrepant.report.plots.panel import Panel
from discrepant.report.plots.slices import Slice, slices, worst

_MOST_SLICES = 8
_MISSES = "significance", "miss"


def main_panels(result: CheckResult) -> list[Panel]:
    return (
        field_panels(worst(_fields(result), 2), "miss" if result.too_few_members else _MISSES)
        or profile_panels(worst(slices(result, "profile"), 4)) + _clash(result)
        or histogram_panels(result)[:9]
    )


def exhibits(result: CheckResult) -> Iterator[Exhibit]:
    yield from findings(result)
    yield Exhibit(
        "The cells furthest out" if has_fields(result) else "The outputs furthest out",
        "The bars are the members and the vertical line is the observation, in orange if it is out "
        "of reach."
        + (
            " The blue outline adds observation error to the members, and the shaded band is "
            "the observation's own 95% interval."
            if result.error
            else ""
        ),
        histogram_panels(result),
        most=3 if has_fields(result) else 6,
        gist="The bars are the members, and the vertical line is the observation.",
    )
    yield from _background(result)
    yield Exhibit(
        "The tests",
        "Each test ranks the observations among the members. If the model is right, a p-value is "
        f"{result.level:g} or less at most {100 * result.level:g}% of the time. With "
        f"{result.members:,} members it cannot be below {p_value(result.least_p_value)}.",
        tables=[_test_table(result)],
    )
    yield Exhibit(
        "The published test",
        "Algorithm 3 of Johannesson and Lucas (2014): the bars are what its statistic would be "
        "under a right model, and the line is what it is. It rejects right models too often when "
        "members are few, so the verdict does not rest on it.",
        null_panels(result),
        most=6,
    )


def findings(result: CheckResult) -> Iterator[Exhibit]:
    """The exhibits that say where the ensemble misses."""
    fields, profiles = _fields(result), slices(result, "profile")
    pair = _clash(result)
    if result.too_few_members and fields:
        yield Exhibit(
            "The ensemble against the observations",
            "Red is a model that is too high, and blue too low." + _selection(fields, _MOST_SLICES),
            field_panels(worst(fields, _MOST_SLICES), "miss"),
            gist="The size of the miss. There are too few members to say where it is real.",
        )
    yield Exhibit(
        "Where the ensemble misses",
        "Red is a model that is too high, and blue too low. In the first panel of each pair, a "
        "cell in full colour is out of reach even allowing for how many cells were tested, and a "
        "pale one would be only if tested alone. Grey was not tested."
        + _selection(fields, _MOST_SLICES),
        [] if result.too_few_members else field_panels(worst(fields, _MOST_SLICES), _MISSES),
        most=2 * _MOST_SLICES,
        gist="Cells in full colour are out of the ensemble's reach. Pale ones may be chance.",
    )
    yield Exhibit(
        "The observations among the members",
        "An observation that lies beyond the members is one that no setting of the parameters "
        "reached."
        + (" Its bar is two standard deviations of error each way." if result.error else "")
        + _selection(profiles, _MOST_SLICES),
        profile_panels(worst(profiles, _MOST_SLICES)),
        gist=""
        if pair and not result.cells_inconsistent
        else "Blue is what the ensemble can reach. A sound model has the observations within it.",
    )
    yield Exhibit(
        "The pair that conflicts",
        "Each dot is a member. The further the observation lies from the cloud, the less any one "
        "setting of the parameters can match both outputs.",
        pair,
        gist="Each dot is a member. The observation lies off their cloud.",
    )
    yield Exhibit(
        "Keep or drop",
        "Whether each output is fit to calibrate on. An output is dropped if the ensemble misses "
        "it, or cannot match it together with the rest. It is uninformative if the members differ "
        "by too little for the observation to choose between them.",
        [decision_panel(result)]
        if min(decision_grid(result).shape) > 1 and not result.too_few_members
        else [],
        [output_table(result)],
    )
    yield Exhibit(
        "By observation product",
        "A decision that changes with the product says as much about the observations as about "
        "the model.",
        tables=[_product_table(result)] if result.products else [],
    )


def _background(result: CheckResult) -> Iterator[Exhibit]:
    fields = _fields(result)
    yield Exhibit(
        "The model and the observations",
        "The ensemble mean and the observations share a colour scale. The spread is the standard "
        "deviation of the members: how far the parameters can move each cell."
        + _selection(fields, 1),
        field_panels(
            worst(fields, 1), ["mean", "observed", "spread", *["error"] * bool(result.error)]
        ),
    )
    yield Exhibit(
        "Distance between the distributions",
        "How far the members' distribution is from the observation's in each cell. On every "
        "measure, darker is further." + _selection(fields, 1),
        field_panels(worst(fields, 1), ["emd", "kl", "bhattacharyya"]),
    )


def _clash(result: CheckResult) -> list[Panel]:
    """The pair that conflicts, unless one of them is out of reach whatever the other does."""
    alone = result.outputs.loc[list(result.conflict_pair), "cells_inconsistent"].any()
    return [] if alone or has_fields(result) else conflict_panels(result)


def _fields(result: CheckResult) -> list[Slice]:
    return slices(result, "map") + slices(result, "section")


def _selection(found: list[Slice], most: int) -> str:
    shown = "This is the worst" if most == 1 else f"These are the {most} worst"
    return f" {shown} of {len(found):,}." if len(found) > most else ""


def _test_table(result: CheckResult) -> Table:
    tests = {
        "all three": ("Does the ensemble miss the observations in any way?", result.p_value),
        "cell": ("Is any one cell out of reach?", result.cell_p_value),
        "field": ("Do small misses add up over the whole?", result.field_p_value),
        "joint": ("Is a relation broken that every member keeps?", result.joint_p_value),
    }
    questions, values = zip(*tests.values(), strict=True)
    return Table(
        title="Tests",
        caption="",
        columns=[words("test", tests), words("question", questions), figures("p", values, p_value)],
        marked=[value <= result.level for value in values],
    )


def _product_table(result: CheckResult) -> Table:
    names = ranked_outputs(result).index
    decisions = {
        product: each.outputs["decision"].reindex(names).fillna("not tested")
        for product, each in result.products.items()
    }
    return Table(
        title="Products",
        caption="; ".join(f"{n}: p = {p_value(p.p_value)}" for n, p in result.products.items()),
        columns=[words("output", names), *(words(*column) for column in decisions.items())],
        marked=[len(set(row)) > 1 for row in zip(*decisions.values(), strict=True)],
    )
