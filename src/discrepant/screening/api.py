"""The function `screen`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from discrepant.core.executor import one_thread
from discrepant.core.names import Texts, names, texts
from discrepant.core.notes import Notes
from discrepant.core.progress import progress_bar
from discrepant.core.seeds import Seed, seed_number
from discrepant.io.missing import Missing, MissingOption
from discrepant.io.ranges import read_ranges
from discrepant.io.tables import TableSource
from discrepant.screening.analysis import analyse
from discrepant.screening.data.censoring import CensoringLimits
from discrepant.screening.groups import screen_groups
from discrepant.screening.outputs.questions import (
    by_output,
    limits_by_output,
    models_by_output,
    output_names,
)
from discrepant.screening.outputs.screening import screen_outputs
from discrepant.screening.posing.question import Question
from discrepant.screening.posing.request import Options
from discrepant.screening.published.settings import Published
from discrepant.screening.simulator.parameters import Parameters

type ByOutput = Texts | Mapping[str, str]
type Limits = tuple[float | None, float | None]


def screen(
    data: TableSource,
    *,
    observed: Texts,
    inputs: Texts | None = None,
    predicted: ByOutput | None = None,
    model: ByOutput | Callable[..., Any] | None = None,
    runs: TableSource | None = None,
    repair: Texts = (),
    parameters: Mapping[str, Any] | None = None,
    ranges: TableSource | None = None,
    where: str | None = None,
    time: str | None = None,
    by: str | None = None,
    uncertainty: ByOutput | None = None,
    noise: Texts | None = None,
    censored: Limits | Mapping[str, Limits] | None = None,
    missing: MissingOption | None = None,
    categorical: Texts = (),
    circular: Mapping[str, float] | None = None,
    method: str = "exact",
    prior_inclusion: float | Mapping[str, float] | None = None,
    published: Published | None = None,
    threshold: float = 0.5,
    precision: float = 0.02,
    min_draws: int | None = None,
    max_draws: int | None = None,
    max_calls: float | None = None,
    seed: Seed = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Any:
    """Find which inputs a model mishandles, by how much and in what shape.

    Wherever a column is asked for, a formula of columns will do, such as `N % 2` or `hour(time)`.

    Args:
        data: The field data: a table, or the path of one.
        observed: The column of measurements, or several. Then a function returns a mapping of them,
            and formulas, `predicted` and `uncertainty` are lists in that order or mappings.
        inputs: The columns to screen. By default, all but outputs, identifiers and times.
        predicted: The model, as a column of its predictions.
        model: The model, as a formula, as "FILE.py:FUNCTION", or as a function whose arguments
            are named after columns and parameters.
        runs: The model, as a table of its runs, with columns named as in `data` and `parameters`.
        repair: Changes to make to that model, such as "model = model * (1 + c * x)" for its
            output, or "k = k + c * x" for a parameter.
        parameters: For each parameter a fixed value, a SciPy distribution, or bounds as for
            `design`: `(low, high)`, with `"log"` after them for a log scale.
        ranges: A table of bounds, as for `design`, for the parameters that are not given so.
        where: A condition that rows must meet.
        time: The column along which noise may be correlated. By default, the table's only
            date-time column.
        by: Screen each group of rows on its own. Date-times are grouped by day.
        uncertainty: A column of known measurement errors, as standard deviations.
        noise: The parts of the noise to allow, among "white", "varying", "outliers", "shared" and
            "serial". By default they are chosen, and a large shared or serial part is a finding.
        censored: The instrument's limits, `(low, high)`. A reading at one means "this or beyond".
            Either may be None. With several outputs, a mapping of such pairs.
        missing: Codes that stand for no value, such as `-99`, `"M"` or `{"flow": 0}`.
        categorical: Inputs whose numbers are labels. Text always is.
        circular: The period of each input that wraps round, such as `{"direction": 360}`.
        method: "exact", or the published "pips" or "rdvs".
        prior_inclusion: The prior probability that an input is active: for all, or by name.
        published: The settings of the published methods.
        threshold: The inclusion probability above which an input is flagged.
        precision: The Monte Carlo error that each inclusion probability must get below.
        min_draws: The draws that each of the four chains makes before it may stop. For pips,
            the draws of the full model, by default 1,000.
        max_draws: The draws after which a chain gives up. The default falls with the rows.
        max_calls: The most calls to make of a Python function. By default, a surrogate saves
            them where many would be needed. With `math.inf` there is no surrogate.
        seed: The same seed gives the same result, whatever the number of workers.
        workers: The cores for slow models, groups, `rdvs` and large tables; by default all.
        progress: Whether to draw a progress bar on a terminal or in a notebook.

    Returns:
        A `ScreenResult`; with `by`, a `GroupedScreenResult`; with several outputs, a
        `JointScreenResult`.
    """
    notes = Notes()
    stated = {} if ranges is None else {each.name: each for each in read_ranges(ranges, notes)}
    options = Options(
        method=method,
        noise=None if noise is None else tuple(part.lower() for part in names(noise)),
        censored=None,
        published=published or Published(),
        threshold=threshold,
        precision=precision,
        min_draws=min_draws,
        max_draws=max_draws,
        max_calls=max_calls,
        seed=seed_number(seed),
    )
    question = partial(
        Question,
        inputs=None if inputs is None else names(inputs),
        runs=runs,
        repair=texts(repair),
        parameters=Parameters(stated | dict(parameters or {})),
        where=where,
        time=time,
        by=by,
        missing=Missing.stated(missing),
        categorical=names(categorical),
        circular=circular or {},
        prior_inclusion=prior_inclusion,
    )
    outputs = output_names(observed, data)
    models, predictions = (
        models_by_output(model, outputs),
        by_output(predicted, outputs, "predicted"),
    )
    errors = by_output(uncertainty, outputs, "uncertainty")
    roles = {name: (name, predictions[name], errors[name]) for name in outputs}
    questions = {
        name: question(
            observed=name,
            predicted=predictions[name],
            model=models[name],
            uncertainty=errors[name],
            others=tuple(
                text for other in outputs if other != name for text in roles[other] if text
            ),
        )
        for name in outputs
    }
    own = {
        name: replace(options, censored=None if ends is None else CensoringLimits.stated(ends))
        for name, ends in limits_by_output(censored, outputs).items()
    }
    rng = np.random.default_rng(options.seed)
    with one_thread(), progress_bar("Screening", show=progress) as report:
        if len(outputs) > 1:
            return screen_outputs(
                data, questions, own, notes=notes, rng=rng, workers=workers, report=report
            )
        frame, request = questions[outputs[0]].put_to(data, notes, serial_noise=method == "exact")
        analysis = analyse if by is None else screen_groups
        return analysis(
            frame, request, own[outputs[0]], notes=notes, rng=rng, workers=workers, report=report
        )
