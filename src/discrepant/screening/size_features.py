"""What the size of the noise may depend on.

Noise that grows along an input looks like a rough discrepancy along it. So the logarithm of the
noise's size is a sum of these features, each of which the chains switch on only if it helps.
"""

from collections.abc import Iterator

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.gp.kernel import Kind
from discrepant.screening.scaling import Scale

_MOST_CATEGORIES = 30


class SizeFeatures:
    """Shapes of each input, of the model's prediction and of any stated uncertainty."""

    def __init__(
        self, scales: dict[str, Scale], points: Floats, predicted: Floats, stated: Floats | None
    ) -> None:
        self._scales, self._by_rank = scales, Scale.of_numbers(predicted)
        self._least_prediction = 0.01 * np.abs(predicted).mean() or 1.0
        self._least_stated = 1.0 if stated is None else 0.01 * stated.mean() or 1.0
        self.sources, columns = zip(*self._raw(points, predicted, stated), strict=True)
        self._seen = np.transpose(columns)

    def at(self, points: Floats, predicted: Floats, stated: Floats | None) -> Floats:
        """(row, feature), standardised and held within the range seen in the data."""
        seen, raw = self._seen, np.transpose([f for _, f in self._raw(points, predicted, stated)])
        raw = raw.clip(seen.min(axis=0), seen.max(axis=0))
        return np.clip((raw - seen.mean(axis=0)) / np.maximum(seen.std(axis=0), 1e-6), -5, 5)

    def _raw(
        self, points: Floats, predicted: Floats, stated: Floats | None
    ) -> Iterator[tuple[str, Floats]]:
        for (name, scale), places in zip(self._scales.items(), points.T, strict=True):
            yield from ((name, shape) for shape in _shapes(scale, places))
        shapes = _shapes(self._by_rank, self._by_rank(predicted))
        shapes.append(np.log(np.abs(predicted) + self._least_prediction))
        yield from (("the model's prediction", shape) for shape in shapes)
        if stated is not None:
            yield "the stated uncertainty", np.log(stated + self._least_stated)


def _shapes(scale: Scale, places: Floats) -> list[Floats]:
    if len(scale.levels) <= 2:
        return [places]
    if scale.kind == Kind.CATEGORY:
        return [(places == place) * 1.0 for place in scale.places[:_MOST_CATEGORIES]]
    if scale.kind == Kind.CIRCULAR:
        return [np.sin(2 * np.pi * places), np.cos(2 * np.pi * places)]
    return [places, (places - 0.5) ** 2]
