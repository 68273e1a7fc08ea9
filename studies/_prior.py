"""Draws of every unknown, and of data, from the default's own prior.

They are made from the model as the manual states it, without its densities or its covariances.
"""

import numpy as np
from scipy.special import logit

from discrepant.screening.model import priors
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.model.unknowns import INFLATIONS, States
from discrepant.screening.simulator.models import FormulaModel
from discrepant.screening.simulator.parameters import Parameters
from discrepant.screening.simulator.simulator import Simulator

INPUTS = 3
NOISE_SPREAD = 0.7
OFFSET_SIZE = 2.0
STATED_VARIANCE = 0.1


def design(rows: int, rng: np.random.Generator) -> ScreeningProblem:
    """A problem with every part of the noise, a model that is not linear, and no data yet."""
    settings = rng.permutation(rows) // 2
    points = np.c_[rng.random((rows // 2, INPUTS - 1))[settings], rng.random(rows)]
    simulator = Simulator(
        model=FormulaModel("size * exp(-decay * x)"),
        parameters=Parameters({"size": (2, 12), "decay": (0.3, 4)}),
        columns={"x": points[:, 0]},
        rows=np.arange(rows),
        row_word="row",
        row_labels=np.arange(rows),
    )
    return ScreeningProblem(
        points=points,
        kinds=(0,) * INPUTS,
        observed=np.zeros(rows),
        censored=np.zeros(rows, int),
        simulator=simulator,
        scale=1.0,
        offset_size=OFFSET_SIZE,
        times=np.arange(rows) * 1.0,
        settings=settings,
        features=((points - points.mean(axis=0)) / points.std(axis=0))[:, :2],
        feature_sources=(0, 1),
        slope_sds=(0.5, 0.5),
        stated_variances=np.full(rows, STATED_VARIANCE),
        typical_known=STATED_VARIANCE,
    )


def prior_of(problem: ScreeningProblem) -> priors.DefaultPrior:
    inclusion = priors.default_inclusion(np.full(INPUTS, np.nan))
    return priors.DefaultPrior(problem, inclusion, outliers=True, noise_spread=NOISE_SPREAD)


def draw(problem: ScreeningProblem, rng: np.random.Generator) -> States:
    """A batch of one."""
    rows = len(problem.observed)
    active = _subset(INPUTS, priors.FLAW_ODDS, rng)
    sized = _subset(2, priors.VARYING_ODDS, rng)
    shared, serial, outliers = rng.random(3) < (
        priors.SHARED_CHANCE,
        priors.SERIAL_CHANCE,
        priors.OUTLIERS_CHANCE,
    )
    chance = priors.OFFSET_CHANCE_WITH_OUTLIERS if outliers else priors.OFFSET_CHANCE
    offset = rng.random() < chance and not active.any()

    while (independent := np.exp(rng.normal(0, NOISE_SPREAD))) <= STATED_VARIANCE:
        continue
    white = independent - STATED_VARIANCE
    of_shared, of_serial = independent * np.exp(logit(rng.beta(*priors.CORRELATED_SHAPES, 2)))
    noise = independent + shared * of_shared + serial * of_serial
    signal = noise * np.exp(logit(min(rng.beta(*priors.SIGNAL_SHAPES), 1 - 1e-9)))
    rates, slopes = np.exp(rng.normal(*priors.LOG_RATE, INPUTS)), rng.normal(0, problem.slope_sds)
    reach = np.exp(rng.normal(*prior_of(problem).log_range))
    share = outliers * rng.beta(*priors.OUTLIER_SHARE)
    grades = rng.choice(len(INFLATIONS), rows, p=np.r_[1 - share, share * priors.GRADE_CHANCES])

    uneven = active.any() and rng.random() < priors.UNEVEN_CHANCE
    line, bend = rng.normal(0, priors.ENVELOPE_SDS, (INPUTS, 2)).T
    centred = 2 * problem.points - 1
    envelope = np.exp(uneven * (centred @ (line * active) + centred**2 @ (bend * active)))
    envelope = np.outer(envelope, envelope) / np.mean(envelope**2)

    apart = (2 * np.abs(problem.points[:, None] - problem.points)) ** 1.9
    sizes = np.exp(problem.features @ (slopes * sized))
    covariance = (
        (offset or active.any()) * OFFSET_SIZE**2
        + active.any() * signal * envelope * np.exp(-apart @ (rates * active))
        + shared * of_shared * np.equal.outer(problem.settings, problem.settings)
        + serial * of_serial * np.exp(-np.abs(problem.times[:, None] - problem.times) / reach)
        + np.diag(INFLATIONS[grades] ** 2 * (white * sizes**2 + STATED_VARIANCE))
    )
    scores = rng.uniform(-1, 1, (1, 2)) * problem.simulator.parameters.limits
    predicted = problem.simulator(scores)
    variances = [white, signal, of_shared, of_serial, reach]
    return States(
        on=np.r_[active, sized, uneven, offset, shared, serial, outliers][None].astype(bool),
        positions=np.r_[np.log(rates), np.c_[line, bend].ravel(), slopes, np.log(variances)][None],
        scores=scores,
        grades=grades[None].astype(np.int8),
        readings=predicted + np.linalg.cholesky(covariance) @ rng.standard_normal(rows),
        predicted=predicted,
    )


def _subset(count: int, odds: float, rng: np.random.Generator) -> np.ndarray:
    """Some at these odds, and then each further one half as likely."""
    chances = 0.5 ** np.arange(count)
    size = 1 + rng.choice(count, p=chances / chances.sum())
    return rng.permutation(count) < size * (rng.random() < odds / (1 + odds))
