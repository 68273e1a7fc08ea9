"""What to say about a screening of several outputs."""

from collections.abc import Iterator
from dataclasses import replace

from discrepant.core.errors import listing
from discrepant.core.text import number, probability
from discrepant.report.outline import Fact, Outline, Step, Table, figures, words
from discrepant.report.outlines import screen
from discrepant.screening.results.joint import JointScreenResult
from discrepant.screening.results.verdict import ScreenOutcome

_MOST_INPUTS = 8


def outline(result: JointScreenResult) -> Outline:
    alike = [each for each in result.results.values() if each.outcome == result.outcome]
    tone, status = screen.STANDINGS[result.outcome]
    if alike and not result.conflict:
        gravest = screen.outline(max(alike, key=lambda each: each.any_discrepancy))
        tone, status = gravest.tone, gravest.status
    found = (result.outcomes != ScreenOutcome.NO_DISCREPANCY).sum()
    return Outline(
        subject=f"screen of {listing(result.results, most=4)}",
        tone=tone,
        status=status,
        verdict=result.verdict,
        names=[*result.results, *result.failed, *result.inclusion, *result.parameters.index],
        facts=[
            Fact(f"{found} of {len(result.results)}", "outputs with a finding"),
            Fact(f"{sum(each.rows_used for each in result.results.values()):,}", "readings"),
            *screen.call_facts(result.calls),
        ],
        steps=list(_steps(result)),
        tables=[output_table(result), inclusion_table(result), parameter_table(result)],
    )


def output_table(result: JointScreenResult) -> Table:
    outputs = result.results.values()
    return Table(
        title="Outputs",
        caption="The error and the noise are in each output's own units.",
        columns=[
            words("output", result.results),
            words("outcome", result.outcomes),
            words("flagged", [listing(each.flagged, most=4) for each in outputs]),
            figures("error", outputs, lambda each: number(each.accuracy["error"]["model"], 2)),
            figures("noise", outputs, lambda each: number(each.noise["mean"], 2)),
            figures("rows", outputs, lambda each: f"{each.rows_used:,}"),
        ],
        marked=list(result.outcomes != ScreenOutcome.NO_DISCREPANCY),
    )


def inclusion_table(result: JointScreenResult) -> Table:
    inclusion = result.inclusion
    inputs = inclusion.max().nlargest(_MOST_INPUTS).index
    return Table(
        title="Probability that an input is mishandled",
        caption="",
        columns=[
            words("output", inclusion.index),
            *(figures(name, inclusion[name], probability) for name in inputs),
        ],
        marked=[bool(flags) for flags in result.flagged.values()],
    )


def parameter_table(result: JointScreenResult) -> Table:
    table = screen.parameter_table(result.results[result.lead])
    return replace(
        table,
        caption="All the outputs inform them, each as far as its flaws allow.",
        columns=[each for each in table.columns if each.heading not in ("projected", "best fit")],
    )


def _steps(result: JointScreenResult) -> Iterator[Step]:
    """What is particular to an output comes first, and what several share is said once."""
    if result.conflict:
        yield Step(
            "Fix a parameter from other knowledge.",
            "Each output can be fitted alone, so only that will show which of them is at fault.",
        )
    wrong = {n: r for n, r in result.results.items() if r.outcome != ScreenOutcome.NO_DISCREPANCY}
    steps: dict[Step, list[str]] = {}
    for name, each in (wrong or ({} if result.conflict else result.results)).items():
        for step in screen.outline(each).steps:
            steps.setdefault(step, []).append(name)
    for step, names in sorted(steps.items(), key=lambda item: len(item[1])):
        prefix = f"For {listing(names)}: " * (len(names) < len(result.results))
        action = step.action[0].lower() + step.action[1:] if prefix else step.action
        if step.code:  # a repair, which is of one output
            detail = step.detail.replace("the same rows", f"{names[0]} alone")
            step = replace(step, detail=detail.replace("repairs[", f"repairs[{names[0]!r}]["))
        yield replace(step, action=prefix + action)
