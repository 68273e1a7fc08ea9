"""How many calls of a Python model a screening may make, and what happens when they run out."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.screening.inference.solution import Report
from discrepant.screening.posing.request import Options, Request
from discrepant.screening.simulator.calls import Calls, OutOfCalls

_USUAL_CALLS = 800  # for each parameter: the progress bar's guess where there is no limit


def fewest_calls(request: Request) -> int:
    count = len(request.parameters.calibrated)
    return 40 * (count + 1) if count else 1


@contextmanager
def budget(
    request: Request, options: Options, notes: Notes, workers: int | None, report: Report
) -> Iterator[tuple[Calls | None, Report]]:
    """The count of calls, if the model is a function, and the report for all other progress."""
    most, count = options.max_calls, len(request.parameters.calibrated)
    if request.model.elementwise or options.method != "exact":
        if most is not None:
            notes.add("max_calls was not applied: it limits the calls of a Python function.")
        yield None, report
        return
    if most is not None and most < fewest_calls(request):
        raise InputError(
            f"With {counted(count, 'parameter')} to calibrate, max_calls must be at least "
            f"{fewest_calls(request):,}, not {most:,.0f}."
        )

    def on_call(made: int) -> None:
        usual = _USUAL_CALLS * max(count, 1)
        report(made / most if most and most < math.inf else made / max(usual, 1.1 * made))

    calls = Calls(request.model, most, workers=workers, on_call=on_call)
    try:
        yield calls, (lambda share: None) if count else report
    except OutOfCalls:
        raise InputError(
            f"{calls.made:,} calls of the model were too few to fit it. Raise max_calls."
        ) from None
