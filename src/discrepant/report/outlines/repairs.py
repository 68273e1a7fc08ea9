"""What to say about the repairs that `screen` offers."""

from discrepant.core.errors import listing
from discrepant.core.text import number
from discrepant.report.outline import Step, Table, figures, words
from discrepant.screening.results.result import ScreenResult


def repair_table(result: ScreenResult) -> Table:
    repairs = result.repairs
    return Table(
        title="Repairs",
        caption="The error is on rows that the search did not see. Repairs with like errors fit "
        "these data equally well, and may differ beyond them: choose by theory.",
        columns=[
            words("repair", [repair.term for repair in repairs]),
            figures("error", repairs, lambda repair: number(repair.error)),
            words("discrepancy left along", [listing(r.left, 4) or "nothing" for r in repairs]),
        ],
    )


def value_table(result: ScreenResult) -> Table:
    values = result.repairs[0].values if result.repairs else {}
    return Table(
        title="The first repair's parameters",
        caption="They are fitted together, so the model's own parameters move too.",
        columns=[
            words("parameter", values),
            figures("best value", values.values(), lambda value: number(value, 4)),
        ],
    )


def try_it(result: ScreenResult) -> Step:
    repair = result.repairs[0]
    replaced = "model and its parameters" if "formula" in repair.recipe else "parameters"
    return Step(
        "Try the repair, if it makes physical sense.",
        "Screen the same rows with the model and parameters of result.repairs[0] or, in the "
        f"command, with these options in place of the {replaced}:",
        code=repair.options,
    )
