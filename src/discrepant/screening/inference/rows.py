"""The unknowns that belong to single rows: an outlier's grade, and a censored reading."""

import numpy as np
from scipy.special import log_ndtr, ndtri_exp, softmax

from discrepant.core.arrays import Floats, Integers
from discrepant.screening.model.priors import GRADE_CHANCES
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.model.unknowns import INFLATIONS


def grade_chances(errors: Floats, white: Floats, other: Floats | float, share: float) -> Floats:
    """(row, grade), for errors whose variance is `other` plus `white` inflated by the grade."""
    variances = (other + white * INFLATIONS[:, None] ** 2).T
    log_prior = np.log(np.r_[1 - share, share * GRADE_CHANCES])
    return softmax(log_prior - (np.log(variances) + errors[:, None] ** 2 / variances) / 2, axis=1)


def draw_labels(chances: Floats, rng: np.random.Generator) -> Integers:
    """An index into the last axis, with these probabilities."""
    below = chances.cumsum(axis=-1)
    return (below < rng.random((*chances.shape[:-1], 1)) * below[..., -1:]).sum(axis=-1)


def draw_readings(
    problem: ScreeningProblem,
    readings: Floats,
    errors: Floats,
    variances: Floats,
    rng: np.random.Generator,
) -> Floats:
    """New values for the censored readings, whose errors are normal but for the limit."""
    rows = np.flatnonzero(problem.censored)
    centres = readings[rows] - problem.scale * errors[rows]
    outwards = problem.censored[rows] * problem.scale * np.sqrt(variances[rows])
    log_beyond = log_ndtr((centres - problem.observed[rows]) / outwards)
    drawn = readings.copy()
    drawn[rows] = centres - outwards * ndtri_exp(log_beyond - rng.standard_exponential(len(rows)))
    return drawn
