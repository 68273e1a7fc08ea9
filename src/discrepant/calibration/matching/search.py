"""Finding the part of the unit cube where a score is at most a cut, however small that part is.

This is subset simulation: the share of the cube is a product of larger, conditional shares.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from discrepant.core.arrays import Floats

POPULATION = 2_000

_SURVIVORS = 0.1
_MOST_LEVELS = 20
_MOVES = 6


@dataclass(frozen=True)
class Region:
    share: float
    points: Floats
    """Spread evenly over the region. There are none if it is empty."""
    nearest: Floats
    """The same points or, for an empty region, those with the least scores found."""
    least_score: float

    def thinned(self, most: int, rng: np.random.Generator) -> Region:
        """The same, known by no more than this many of its points."""
        if len(self.points) <= most:
            return self
        points = rng.choice(self.points, most, replace=False)
        return replace(self, points=points, nearest=points)


def find_region(
    score: Callable[[Floats], Floats],
    points: Floats,
    scores: Floats,
    cut: float,
    rng: np.random.Generator,
    scouts: int = POPULATION,
) -> Region:
    """Start from an even sample of the cube and its scores, and close in on the region.

    So many `scouts` make the descent, and a whole population then fills the region.
    """
    share, level, step = 1.0, np.inf, 1.0
    for levels_left in range(_MOST_LEVELS, 0, -1):
        previous, level = level, max(cut, float(np.quantile(scores, _SURVIVORS, method="lower")))
        if (previous - level) * levels_left < level - cut:  # the descent has stalled
            break
        inside = scores <= level
        share *= float(inside.mean())
        points, scores = points[inside], scores[inside]
        if len(points) < (count := POPULATION if level == cut else scouts):
            points, scores, step = _multiply(score, points, scores, count, level, step, rng)
        if level == cut:
            return Region(share, points, points, float(scores.min()))
    inside = scores <= cut
    share *= float(inside.mean())
    nearest = points[inside] if inside.any() else points
    return Region(share, points[inside], nearest, float(scores.min()))


def _multiply(
    score: Callable[[Floats], Floats],
    points: Floats,
    scores: Floats,
    count: int,
    level: float,
    step: float,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, float]:
    """Copy the survivors up to a count, and spread the copies by Metropolis moves.

    A move follows the difference between two survivors, which suits long, thin regions. Its walls
    are periodic, so that it stays symmetric and none is lost outside the cube.

    Relatives stay side by side in the array, and the two survivors come from far along it. Moves
    guided by relatives pull the population together: in 20 dimensions that tripled the share.
    """
    guides = points
    copies = np.arange(count) * len(guides) // count
    points, scores = points[copies], scores[copies]
    for _ in range(_MOVES):
        away = (len(guides) * rng.uniform(0.15, 0.85, (2, count))).astype(int)
        first, second = (copies + away) % len(guides)
        lengths = step * rng.uniform(0.2, 1.0, (count, 1))
        proposed = (points + lengths * (guides[first] - guides[second])) % 1.0
        new_scores = score(proposed)
        accepted = new_scores <= level
        points[accepted], scores[accepted] = proposed[accepted], new_scores[accepted]
        step = min(1.5, step * float(np.exp(2 * (accepted.mean() - 0.35))))
    return points, scores, step


def spread_out(points: Floats, count: int, first: int) -> list[int]:
    """Positions of up to `count` distinct points, each the furthest from those before it."""
    chosen = [first]
    gaps = np.full(len(points), np.inf)
    while len(chosen) < count:
        gaps = np.minimum(gaps, np.sum((points - points[chosen[-1]]) ** 2, axis=1))
        if not gaps.any():
            break
        chosen.append(int(gaps.argmax()))
    return chosen
