"""The function `calibrate`."""

from typing import Any, Unpack

import numpy as np

from discrepant.calibration.bayesian.data.default import DefaultRun, read_default
from discrepant.calibration.bayesian.data.parts import find_parts
from discrepant.calibration.bayesian.data.predicted import read_predicted
from discrepant.calibration.bayesian.inference.fitting import state_posterior
from discrepant.calibration.bayesian.inference.sampler import sample
from discrepant.calibration.bayesian.result import CalibrateResult
from discrepant.calibration.bayesian.summary.emulator import fit_predicted
from discrepant.calibration.bayesian.summary.findings import findings
from discrepant.calibration.emulation.training import Training, read_material, train
from discrepant.calibration.matching.api import check_choices
from discrepant.calibration.parameters.settings import Parameters, Ranges
from discrepant.calibration.parameters.waves import as_next_wave
from discrepant.core.errors import listing
from discrepant.core.executor import one_thread
from discrepant.core.names import Texts
from discrepant.core.options import ComparisonOptions, shows_options
from discrepant.core.progress import progress_bar
from discrepant.core.seeds import Seed, seed_number
from discrepant.core.settings import as_settings


@shows_options
def calibrate(
    ensemble: Any,
    observations: Any = None,
    *,
    design: Any = None,
    parameters: Parameters = (),
    ranges: Ranges | None = None,
    categorical: Texts = (),
    default: Any = None,
    predict: Any = None,
    structural: str = "tolerate",
    next_runs: int | None = None,
    level: float = 0.05,
    seed: Seed = 0,
    workers: int | None = None,
    progress: bool = True,
    **options: Unpack[ComparisonOptions],
) -> CalibrateResult:
    """Find the setting to run, with honest uncertainty, in spite of the model's flaws.

    This runs `check`, fits an emulator, and samples the parameters' posterior. Each part of the
    observations is either sound or has a discrepancy of its own, and the data decide which.

    Args:
        ensemble: As for `check`.
        observations: As for `check`, but one product.
        design: As for `constrain`.
        parameters: As for `constrain`.
        ranges: The priors, as for `design`: ranges on a linear or log scale, categories, or SciPy
            distributions. By default they are even over the ranges of the design.
        categorical: The parameters whose numbers are only codes.
        default: What to compare the best setting with: a member's label, a setting (a mapping or a
            table of one row), or the default run's own output, in the form of a member's. Without
            it, any defaults in the `ranges` are used.
        predict: The outputs that have no observation. Name columns of the ensemble or the design,
            formulas of them, or variables with one number a member; or give a table with a row a
            member.
        structural: "tolerate" learns each part's discrepancy. "drop" also sets aside the outputs
            that `check` drops. "keep" takes the model to have no flaw.
        next_runs: How many settings to propose for a next wave. By default, ten a parameter.
        level: The chance that `check` finds structural error where there is none.
        seed: The same seed gives the same result, whatever the number of workers.
        workers: The number of cores to use; by default all.
        progress: Whether to draw a progress bar on a terminal or in a notebook.
        options: What to compare.

    Returns:
        A `CalibrateResult`.
    """
    seed = seed_number(seed)
    check_choices(structural, None, next_runs, level)
    material = read_material(
        ensemble,
        observations,
        design=design,
        parameters=parameters,
        ranges=ranges,
        categorical=categorical,
        workers=workers,
        options=options,
    )
    find_parts(material.problem, np.arange(len(material.problem.observed)))  # to refuse early
    default_run = read_default(default, material, options)
    predicted = read_predicted(predict, material)
    training = train(material, level=level, seed=seed, workers=workers, progress=progress)
    space, rng = training.settings.space, np.random.default_rng(seed)
    with one_thread(), progress_bar("Calibrating", show=progress) as report:
        emulators = fit_predicted(predicted, training)
        statement = state_posterior(training, structural)
        report(0.3)
        draws = sample(statement.posterior, rng)
        report(0.8)
        found = findings(
            training,
            statement,
            draws,
            default=default_run,
            predicted=emulators,
            next_runs=10 * len(space.axes) if next_runs is None else next_runs,
            rng=rng,
        )
    found["next_wave"] = as_next_wave(found["next_wave"], material.design.table)
    choices = {"parameters": space.names, "structural": structural, "level": level}
    choices |= {k: v for k, v in {"default": default, "predict": predict}.items() if v is not None}
    return CalibrateResult(
        **found,
        design=training.settings.table.set_axis(training.problem.names),
        check=training.checked.result,
        notes=(*training.notes, *_remarks(training, default_run, bool(emulators))),
        seed=seed,
        settings=training.problem.settings | as_settings(choices),
    )


def _remarks(training: Training, default: DefaultRun | None, predicts: bool) -> list[str]:
    problem, remarks = training.problem, []
    if training.checked.result.error is None:
        remarks.append("The observation error was taken as zero, so any shows as a discrepancy.")
    elif not problem.correlation_known and len(problem.observed) > 1:
        remarks.append(
            "The observation errors were taken as independent, so any that cells share shows as "
            "a discrepancy."
        )
    if problem.blocks[0].least is not None:
        remarks.append("The errors, the discrepancies and the fields are on the log scale.")
    if default and default.values is None and (beyond := _beyond_the_runs(training, default)):
        remarks.append(f"The default lies beyond the runs in {listing(beyond)}.")
    if predicts:
        remarks.append("The predictions are the model's: they hold no discrepancy of their own.")
    return remarks


def _beyond_the_runs(training: Training, default: DefaultRun) -> list[str]:
    """The parameters in which the emulator must reach over a tenth of their span to the default."""
    space, runs = training.settings.space, training.settings.inputs
    (inputs,) = space.inputs_of(training.settings.table.head(1).assign(**default.setting))
    outside = np.abs(inputs - np.clip(inputs, runs.min(axis=0), runs.max(axis=0)))
    return [space.names[j] for j in np.flatnonzero(outside > 0.1 * np.ptp(runs, axis=0))]
