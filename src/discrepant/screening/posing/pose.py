"""From labelled data to a problem of plain arrays."""

from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.screening.data.censoring import CensoringLimits
from discrepant.screening.data.rounding import fits_to_rounding
from discrepant.screening.data.size_features import SizeFeatures
from discrepant.screening.inference.least_squares import Optima, find_optima, misfit_to
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.posing.field_data import FieldData
from discrepant.screening.posing.noise import NoisePlan, plan_noise
from discrepant.screening.posing.request import Options, Request
from discrepant.screening.simulator.simulator import Simulator

_PUBLISHED_RANGE = 0.1, 100.0
_ARITHMETIC = 1e-12  # of the output: an error that no model escapes
_IMITATED = 0.01  # of a constant: what the parameters must leave, for an offset to be needed


class Posed(NamedTuple):
    problem: ScreeningProblem
    optima: Optima
    noise: NoisePlan
    size_sources: tuple[str, ...]
    """What the noise's size may follow, in words."""
    limits: CensoringLimits
    fits_exactly: bool


def pose(
    data: FieldData,
    request: Request,
    options: Options,
    notes: Notes,
    rng: np.random.Generator,
    optima: Optima | None = None,
) -> Posed:
    """The `optima` are sought here, unless other outputs have a say in them."""
    simulator, observed, default = data.simulator, data.observed, options.method == "exact"
    limits = options.censored or (CensoringLimits.piled(observed) if default else CensoringLimits())
    if np.count_nonzero(limits.marks(observed) == 0) < len(simulator.parameters.calibrated) + 3:
        raise InputError("Too few readings lie between the limits at which they are censored.")
    optima = optima or find_optima(simulator, observed, limits.marks(observed), rng)
    fitted, shifted = simulator(np.array([optima.scores[0], optima.shifted]))
    if options.censored is None:
        limits = limits.missed_by(fitted, observed)
    censored = limits.marks(observed)
    misfit = misfit_to(observed, censored)

    least = _ARITHMETIC * (np.abs(observed).max() or 1.0)
    exact = any(fits_to_rounding(misfit(each) + each, each) for each in (fitted, shifted))
    scale = max(float(misfit(shifted).std()), least)
    if exact:
        noise = NoisePlan.white("the model fits to rounding")
    elif default:
        _refuse_binary(observed, request)
        noise = plan_noise(data, request, options.noise, notes)
    else:
        noise = NoisePlan.white(f"{options.method} is as published")
        scale = _published_scale(observed, options, notes)

    sizes = SizeFeatures(data.scales, data.points, fitted, data.uncertainties)
    varying = "varying" in noise.allowed
    sources = tuple(dict.fromkeys(sizes.sources)) if varying else ()
    best = simulator.parameters.values(optima.scores[0])
    stated = np.full(len(observed), least) if exact else data.uncertainties
    known = simulator.variances_at(best).mean()
    if stated is not None:
        known += np.median(stated**2) or np.mean(stated**2)
    offset = _offset_size(simulator, optima.scores[0], censored, misfit(fitted), least)
    problem = ScreeningProblem(
        points=data.points,
        kinds=tuple(each.kind for each in data.scales.values()),
        observed=observed.clip(*limits),
        censored=censored,
        simulator=simulator,
        scale=scale,
        offset_size=offset / scale if default or exact else 0.0,
        times=None if noise.clock is None else noise.clock.steps,
        settings=None if noise.replicates is None else noise.replicates.settings,
        setting_inputs=None if noise.replicates is None else noise.replicates.inputs,
        features=sizes.at(data.points, fitted, data.uncertainties) if varying else None,
        feature_sources=tuple(map(sources.index, sizes.sources)) if varying else (),
        slope_sds=sizes.slope_sds if varying else (),
        stated_variances=None if stated is None else (stated / scale) ** 2,
        emulated_at=best if simulator.model.emulated else None,
        typical_known=float(known) / scale**2,
    )
    return Posed(problem, optima, noise, sources, limits, exact)


def _offset_size(
    simulator: Simulator, scores: Floats, censored: Integers, residual: Floats, least: float
) -> float:
    """Zellner's unit-information prior: the part of the offset that the parameters cannot imitate
    is about as large as the residual. So a needless offset widens no interval."""
    slopes = simulator.slopes(scores[None], simulator(scores[None]))[0][:, censored == 0]
    slopes = slopes[np.abs(scores) < simulator.parameters.limits * (1 - 1e-9)]
    basis, ones = (
        (slopes / (np.abs(slopes).max(1, keepdims=True) + 1e-300)).T,
        np.ones(slopes.shape[1]),
    )
    left = np.sqrt(np.mean((ones - basis @ np.linalg.lstsq(basis, ones, rcond=1e-7)[0]) ** 2))
    return 0.0 if left < _IMITATED else max(np.sqrt(np.mean(residual**2)), least) / left


def _refuse_binary(observed: Floats, request: Request) -> None:
    if len(np.unique(observed)) == 2:
        raise InputError(
            f"{request.observed.name!r} takes only two values, and screen cannot judge a binary "
            "output. Group the rows, and screen the share of each group that has one of them."
        )


def _published_scale(observed: Floats, options: Options, notes: Notes) -> float:
    notes.add(
        f"The method {options.method} is as published: it allows for no offset, outliers, "
        "replicates or serial noise, and its priors suit outputs of order 1."
    )
    spread = float(np.ptp(observed))
    if options.published.scale_output and spread:
        notes.add(f"For the priors, the output was divided by its range, {spread:.4g}.")
        return spread
    if not _PUBLISHED_RANGE[0] <= spread <= _PUBLISHED_RANGE[1]:
        raise InputError(
            f"The priors of {options.method} suit outputs of order 1, but the observations span "
            f"{spread:.3g}. Use the default method, or scale the output with --scale-output "
            "(in Python, published=Published(scale_output=True))."
        )
    return 1.0
