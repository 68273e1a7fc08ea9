"""Explanations that differ only in where the parameters put the blame.

If one value of a parameter leaves a flaw along x1 and another leaves as large a flaw along x2, the
odds between the two hang on how rough the prior expects each flaw to be. They can reach thousands
to one by chance. So a rival explanation that the chains all but ignore gets a chain of its own.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.screening.activity import Activity
from discrepant.screening.chain import Draws
from discrepant.screening.proposals import LinearGuide
from discrepant.screening.sampler import Sample
from discrepant.screening.target import PARAMETERS, RATES, Point, Target

_NEARLY_AS_GOOD = -12.0  # in log density
_FAR = 6.0  # interquartile ranges of a parameter under the explanation that the chains prefer
_TRIED_DRAWS = 5


class Rival(NamedTuple):
    blamed: int
    other: int
    scores: Floats
    """The parameters that move the blame to the other input."""


def find_rival(sample: Sample) -> Rival | None:
    """The best rival to an input that the sample is sure of, if there is one."""
    target, inclusion = sample.target, sample.activity.inclusion()
    sure, unlikely = (np.flatnonzero(side).tolist() for side in (inclusion > 0.85, inclusion < 0.5))
    pairs = list(product(sure, unlikely))
    if not (pairs and target.problem.predictor.parameters.calibrated):
        return None
    # Weights that one draw has fitted to its own explanation would count against any other.
    weights = 1 / sample.precisions
    tried = sample.snapshots[:: 1 + len(sample.snapshots) // _TRIED_DRAWS]
    points = [point for draw in tried if (point := target.point(draw.position, draw.on, weights))]
    guide = LinearGuide(target.problem, points[0].position[target.layout.parameters])

    best, best_gain = None, _NEARLY_AS_GOOD
    for blamed, other in pairs:
        trials = []
        for point in (point for point in points if point.on[blamed] and not point.on[other]):
            trials.append(_shift_blame(target, guide, point, blamed, other))
            if trials[0][0] < 4 * _NEARLY_AS_GOOD:
                break
        if trials:
            # Only the parameters were refitted, so each trial understates the rival.
            gain, scores = max(trials, key=lambda trial: trial[0])
            if gain > best_gain and _is_far(scores, sample, blamed, other):
                best, best_gain = Rival(blamed, other, scores), gain
    return best


def with_rival_chain(sample: Sample, rival: Sample) -> Sample:
    """The sample with its last chain taken from the rival's, which must be as long."""

    def joined(ours: Any, theirs: Any) -> Any:
        return np.concatenate([ours[:-1], theirs[-1:]])

    chains = len(sample.draws.variances)
    step = max(1, round(len(rival.snapshots) * (chains - 1) / len(sample.snapshots)))
    return sample._replace(
        draws=Draws(*map(joined, sample.draws, rival.draws, strict=True)),
        snapshots=sample.snapshots + rival.snapshots[::step],
        activity=Activity.of_chances(joined(sample.activity.chances, rival.activity.chances)),
    )


def _shift_blame(
    target: Target, guide: LinearGuide, point: Point, blamed: int, other: int
) -> tuple[float, Floats]:
    """The gain in log density from swapping two inputs and refitting, and the new scores."""
    position, on = point.position.copy(), point.on.copy()
    position[other], on[blamed], on[other] = position[blamed], False, True
    swapped = target.point(position, on, point.weights, point, RATES)
    if swapped is None:
        return -np.inf, np.empty(0)
    scores = guide.given(swapped.factor, swapped.offset_direction).mean
    position[target.layout.parameters] = scores
    refitted = target.point(position, on, point.weights, swapped, PARAMETERS)
    return -np.inf if refitted is None else refitted.log_density - point.log_density, scores


def _is_far(scores: Floats, sample: Sample, blamed: int, other: int) -> bool:
    """Inputs that stand in for each other at like parameter values are the chains' own business."""
    on = sample.draws.on
    seen = sample.draws.positions[on[..., blamed] & ~on[..., other]]
    low, high = np.quantile(seen[:, sample.target.layout.parameters], [0.25, 0.75], axis=0)
    return bool((np.maximum(low - scores, scores - high) > _FAR * (high - low)).any())
