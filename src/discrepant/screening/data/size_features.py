"""What the size of the noise may depend on.

Noise that grows along an input looks like a rough discrepancy along it. So the logarithm of the
noise's size is a sum of these features, switched on only where they help.
"""

from collections.abc import Iterator

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.gp.kernel import Kind
from discrepant.screening.data.scaling import Scale

_MOST_CATEGORIES = 30
_SLOPE_SD = 0.5
_BEND_SD = 0.2  # noise that peaks in mid-range is more often a flaw there


class SizeFeatures:
    """Shapes of each input, of the model's prediction and of any stated uncertainty."""

    def __init__(
        self, scales: dict[str, Scale], points: Floats, predicted: Floats, stated: Floats | None
    ) -> None:
        self._scales, self._by_rank = scales, Scale.of_numbers(predicted)
        self._least_prediction = 0.01 * np.abs(predicted).mean() or 1.0
        self._least_stated = 1.0 if stated is None else 0.01 * stated.mean() or 1.0
        self.sources, columns, self.slope_sds = zip(
            *self._raw(points, predicted, stated), strict=True
        )
        self._seen = np.transpose(columns)

    def at(self, points: Floats, predicted: Floats, stated: Floats | None) -> Floats:
        """(row, feature), standardised and held within the range seen in the data."""
        seen, raw = (
            self._seen,
            np.transpose([f for _, f, _ in self._raw(points, predicted, stated)]),
        )
        raw = raw.clip(seen.min(axis=0), seen.max(axis=0))
        return np.clip((raw - seen.mean(axis=0)) / np.maximum(seen.std(axis=0), 1e-6), -5, 5)

    def _raw(
        self, points: Floats, predicted: Floats, stated: Floats | None
    ) -> Iterator[tuple[str, Floats, float]]:
        for (name, scale), places in zip(self._scales.items(), points.T, strict=True):
            yield from ((name, *shape) for shape in _shapes(scale, places))
        shapes = _shapes(self._by_rank, self._by_rank(predicted))
        shapes.append((np.log(np.abs(predicted) + self._least_prediction), _SLOPE_SD))
        yield from (("the model's prediction", *shape) for shape in shapes)
        if stated is not None:
            yield "the stated uncertainty", np.log(stated + self._least_stated), _SLOPE_SD


def _shapes(scale: Scale, places: Floats) -> list[tuple[Floats, float]]:
    if len(scale.levels) <= 2:
        return [(places, _SLOPE_SD)]
    if scale.kind == Kind.CATEGORY:
        return [((places == place) * 1.0, _SLOPE_SD) for place in scale.places[:_MOST_CATEGORIES]]
    if scale.kind == Kind.CIRCULAR:
        return [(turn(2 * np.pi * places), _BEND_SD) for turn in (np.sin, np.cos)]
    return [(places, _SLOPE_SD), ((places - 0.5) ** 2, _BEND_SD)]
