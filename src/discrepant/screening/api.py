"""The function `screen`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from discrepant.core.errors import InputError
from discrepant.core.executor import one_thread
from discrepant.core.notes import Notes
from discrepant.core.progress import progress_bar
from discrepant.core.seeds import Seed, seed_number
from discrepant.io.tables import TableSource, read_table
from discrepant.screening.analysis import analyse
from discrepant.screening.field_data import rows_where
from discrepant.screening.groups import screen_groups
from discrepant.screening.model import FormulaModel, Model, as_model
from discrepant.screening.parameters import Parameters
from discrepant.screening.priors import Published
from discrepant.screening.quantities import Quantity, model_columns, names_in
from discrepant.screening.request import (
    Options,
    Request,
    by_input,
    checked_chances,
    checked_periods,
    default_inputs,
    input_quantities,
)
from discrepant.screening.runs import emulate


def screen(
    data: TableSource,
    *,
    observed: str,
    inputs: Iterable[str] | None = None,
    predicted: str | None = None,
    model: str | Callable[..., Any] | None = None,
    runs: TableSource | None = None,
    parameters: Mapping[str, Any] | None = None,
    where: str | None = None,
    time: str | None = None,
    by: str | None = None,
    uncertainty: str | None = None,
    categorical: Iterable[str] = (),
    circular: Mapping[str, float] | None = None,
    method: str = "exact",
    prior_inclusion: float | Mapping[str, float] | None = None,
    published: Published | None = None,
    threshold: float = 0.5,
    precision: float = 0.02,
    min_draws: int | None = None,
    max_draws: int | None = None,
    seed: Seed = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Any:
    """Find which inputs a model mishandles, by how much and in what shape.

    Wherever a column is asked for, a formula of columns will do, such as `N % 2` or `hour(time)`.

    Args:
        data: The field data: a table, or the path of one.
        observed: The column of measurements.
        inputs: The columns to screen. By default, all but outputs, identifiers and times.
        predicted: The model, as a column of its predictions.
        model: The model, as a formula, as "FILE.py:FUNCTION", or as a function whose arguments
            are named after columns and parameters.
        runs: The model, as a table of its runs, with columns named as in `data` and `parameters`.
        parameters: For each parameter a fixed value, bounds `(low, high)` or a SciPy distribution.
        where: A condition that rows must meet.
        time: The column along which noise may be correlated. By default, the table's only
            date-time column.
        by: Screen each group of rows on its own. Date-times are grouped by day.
        uncertainty: A column of known measurement errors, as standard deviations.
        categorical: Inputs whose numbers are labels. Text always is.
        circular: The period of each input that wraps round, such as `{"direction": 360}`.
        method: "exact", or the published "pips" or "rdvs".
        prior_inclusion: The prior probability that an input is active: for all, or by name.
        published: The settings of the published methods.
        threshold: The inclusion probability above which an input is flagged.
        precision: The Monte Carlo error that each inclusion probability must get below.
        min_draws: The draws that each of the four chains makes before it may stop.
        max_draws: The draws after which a chain gives up. The default falls with the rows.
        seed: The same seed gives the same result, whatever the number of workers.
        workers: The number of processes; by default one a core.
        progress: Whether to draw a progress bar on a terminal or in a notebook.

    Returns:
        A `ScreenResult` or, with `by`, a `GroupedScreenResult`.
    """
    seed, notes = seed_number(seed), Notes()
    options = Options(
        method=method,
        published=published or Published(),
        threshold=threshold,
        precision=precision,
        min_draws=min_draws,
        max_draws=max_draws,
    )
    if sum(form is not None for form in (predicted, model, runs)) != 1:
        raise InputError("Give the model in exactly one way: as predicted, model or runs.")
    priors, named = Parameters(parameters), None if inputs is None else _names(inputs)
    simulator = None if model is None else as_model(model)
    wanted = names_in([observed, predicted, where, time, by, uncertainty, *(named or ())])
    frame = read_table(
        data, notes=notes, expected=[*wanted, *(simulator.names if simulator else ())]
    )

    output, group, clock, stated = (
        None if text is None else Quantity(text, frame)
        for text in (observed, by, time, uncertainty)
    )
    assert output is not None
    taken = [column for one in (output, group, clock, stated) if one for column in one.columns]
    if predicted is not None:
        column = Quantity(predicted, frame)
        simulator, taken = FormulaModel(column.as_formula()), taken + column.columns
    elif simulator is None:
        table = read_table(runs, notes=notes, expected=[*wanted, *priors.names], what="the runs")
        simulator = emulate(table, observed, frame, priors, notes)
    columns = model_columns(simulator, priors, frame)
    if named is None:
        modelled = [] if predicted else [c for c in columns.values() if c != observed]
        named = default_inputs(frame, set(taken) - set(modelled), modelled, notes)
    request = Request(
        observed=output,
        inputs=input_quantities(named, frame),
        model=simulator,
        parameters=priors,
        model_columns=columns,
        time=clock or _only_date_column(frame, notes) if method == "exact" else None,
        uncertainty=stated,
        categorical=frozenset(by_input(dict.fromkeys(_names(categorical)), named)),
        periods=checked_periods(circular or {}, named),
        prior_inclusion={} if prior_inclusion is None else checked_chances(prior_inclusion, named),
    )
    if where is not None:
        frame = rows_where(frame, where, notes)

    workers = workers if _can_travel(simulator, notes) else 1
    with one_thread(), progress_bar("Screening", show=progress) as report:
        rng = np.random.default_rng(seed)
        how: dict[str, Any] = {"notes": notes, "rng": rng, "workers": workers, "report": report}
        result = (
            analyse(frame, request, options, **how)
            if group is None
            else screen_groups(frame, group, request, options, **how)
        )
    given = (
        {
            "observed": observed,
            "inputs": ", ".join(named),
            "model": simulator.description,
            "parameters": priors.described(),
            "where": where,
            "time": request.time and request.time.name,
            "by": by,
            "uncertainty": uncertainty,
            "categorical": ", ".join(sorted(request.categorical)),
            "circular": request.periods,
            "prior_inclusion": prior_inclusion,
        }
        | vars(options)
        | {"published": None if method == "exact" else options.published}
    )
    settings = {name: str(value) for name, value in given.items() if value}
    return replace(result, seed=seed, settings=settings)


def _names(given: Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else [str(name) for name in given]


def _only_date_column(frame: pd.DataFrame, notes: Notes) -> Quantity | None:
    dates = [column for column in frame.columns if frame[column].dtype.kind == "M"]
    if len(dates) != 1 or frame[dates[0]].isna().any():
        return None
    notes.add(f"Took the column {dates[0]!r} as the time, along which noise may be correlated.")
    return Quantity(dates[0], frame)


def _can_travel(model: Model, notes: Notes) -> bool:
    try:
        cloudpickle.dumps(model)
    except Exception as error:  # whatever the model's own objects choose to raise
        notes.add(f"The model cannot be sent to other processes ({error}), so one core was used.")
        return False
    return True
