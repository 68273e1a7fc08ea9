"""What to say about a model before and after a change."""

from collections.abc import Iterator

from discrepant.core.text import number, probability
from discrepant.report.outline import Fact, Outline, Step, Table, Tone, figures, words
from discrepant.screening.results.compare import Comparison


def outline(result: Comparison) -> Outline:
    tone, status = _standing(result)
    error = result.accuracy["error"]
    return Outline(
        subject=f"comparison of two models of {result.observed}",
        tone=tone,
        status=status,
        verdict=result.verdict,
        names=[result.observed, *result.inputs.index],
        facts=[
            Fact(number(error["before"]), f"typical error in {result.observed}, before"),
            Fact(number(error["after"]), "and after"),
        ],
        steps=list(_steps(result)),
        tables=[input_table(result)],
    )


def input_table(result: Comparison) -> Table:
    inputs = result.inputs.sort_values("effect_before", ascending=False)
    return Table(
        title="Inputs",
        caption="",
        columns=[
            words("input", inputs.index),
            figures("probability before", inputs["inclusion_before"], probability),
            figures("after", inputs["inclusion_after"], probability),
            figures("effect before", inputs["effect_before"], number),
            figures("after", inputs["effect_after"], number),
            words("change", inputs["change"]),
        ],
    )


def _standing(result: Comparison) -> tuple[Tone, str]:
    if not result.converged:
        return "unsure", "Not converged"
    return ("clear", "Repaired") if result.repaired else ("found", "Not repaired")


def _steps(result: Comparison) -> Iterator[Step]:
    if result.repaired:
        yield Step(
            "Keep the change, and try it on new data.",
            "It was shaped to these rows, so fresh ones are the fairer test.",
        )
    else:
        yield Step(
            "Read the changed model's own report.",
            "Its effect curves show the shape of what is still missing.",
        )
