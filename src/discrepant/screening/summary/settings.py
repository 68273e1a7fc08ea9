"""Settings of the parameters: those that fit, those that move the blame, and those to run with."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.screening.inference.landscape import Landscape
from discrepant.screening.inference.least_squares import local_optimum
from discrepant.screening.inference.search import RIVAL_DISTANCE, RIVAL_MARGIN
from discrepant.screening.simulator.simulator import Simulator

_LEAST_PROBABILITY = 0.05
_MOST_CENTRES = 12
_VALLEY = 10  # how many times denser two modes are than what lies between them


class BestFit(NamedTuple):
    """The simulator at its least-squares parameters."""

    scores: Floats
    predicted: Floats
    slopes: Floats
    projector: Floats
    """(parameter, row): how the scores follow a change in the data."""

    @classmethod
    def at(cls, simulator: Simulator, scores: Floats) -> BestFit:
        predicted = simulator(scores[None])
        slopes = simulator.slopes(scores[None], predicted)[0]
        sizes = np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-300
        return cls(scores, predicted[0], slopes, np.linalg.pinv(slopes / sizes, 1e-6).T / sizes)


def mode_labels(scores: Floats, landscape: Landscape) -> Integers:
    """Each draw's mode, the likeliest first. A deep valley lies between two distinct ones."""
    likely = landscape.modes[: min(_MOST_CENTRES, int((landscape.probabilities > 1e-3).sum()))]
    centres = np.concatenate([mode.state.scores for mode in likely])
    nearest = np.linalg.norm(scores[:, None] - centres, axis=-1).argmin(axis=1)
    counts = np.bincount(nearest, minlength=len(centres))
    joined = np.zeros((len(centres), len(centres)), dtype=bool)
    for a, b in combinations(np.flatnonzero(counts), 2):
        way = centres[b] - centres[a]
        along = (np.unique(scores[(nearest == a) | (nearest == b)], axis=0) - centres[a]) @ way
        here, between, there = (np.abs(along[:, None] / (way @ way) - [0, 0.5, 1]) < 0.2).sum(
            axis=0
        )
        joined[a, b] = min(here, there) < _VALLEY * (between + 1)
    labels = connected_components(joined, directed=False)[1][nearest]
    shares = np.bincount(labels) / len(labels)
    ranks = np.argsort(np.argsort(-shares, kind="stable"))
    return np.where(shares < _LEAST_PROBABILITY, 0, ranks)[labels]


def mode_table(simulator: Simulator, scores: Floats, labels: Integers) -> pd.DataFrame:
    parameters, counts = simulator.parameters, np.bincount(labels)
    means = [parameters.table(scores[labels == label]).mean(axis=0) for label in range(len(counts))]
    table = pd.DataFrame({"probability": counts / len(labels)}, pd.RangeIndex(1, len(counts) + 1))
    return with_parameters(table, parameters.calibrated, np.array(means)).rename_axis("mode")


def rival_table(landscape: Landscape, names: list[str], flagged: Booleans) -> pd.DataFrame:
    """For each flagged input, the best explanation in which distant parameters blame another."""
    best, inputs, rows, settings = landscape.modes[0], np.s_[: len(names)], [], []
    for blamed in np.flatnonzero(flagged & best.on[inputs]):
        for mode in landscape.modes:
            log_odds, others = mode.log_evidence - best.log_evidence, (mode.on & ~best.on)[inputs]
            gap = (mode.state.scores - best.state.scores)[0]
            distance = min(np.linalg.norm(each.parameter_root @ gap) for each in (best, mode))
            is_rival = log_odds > -RIVAL_MARGIN and distance > RIVAL_DISTANCE
            if is_rival and others.any() and not mode.on[blamed]:
                rows.append((names[blamed], names[others.argmax()], np.exp(log_odds)))
                settings.append(mode.state.scores[0])
                break
    parameters = landscape.posterior.parameters
    values = parameters.table(np.reshape(settings, (len(rows), len(parameters.calibrated))))
    table = pd.DataFrame(rows, columns=["blamed", "instead", "odds"]).set_index("blamed")
    return with_parameters(table, parameters.calibrated, values)


def with_parameters(table: pd.DataFrame, names: tuple[str, ...], values: Floats) -> pd.DataFrame:
    """The table with a column a parameter. None of its own is overwritten."""
    for name, column in zip(names, values.T, strict=True):
        table[f"{name} (mean)" if name in table else name] = column
    return table


def projected_scores(
    simulator: Simulator, best: BestFit, reality: Floats, linear: Floats
) -> Floats:
    """Draws of reality, each projected onto the model by least squares (Tuo and Wu, 2015).

    `reality` is their mean, which is projected exactly. `linear` holds the draws, projected to
    first order.
    """
    centre = local_optimum(simulator, lambda predicted: reality - predicted, best.scores)
    scores, limits = centre + linear - linear.mean(axis=0), simulator.parameters.limits
    return (2 * scores.clip(-limits, limits) - scores).clip(-limits, limits)  # reflected inside
