"""The effects of the inputs, as labelled tables."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.screening.posing.field_data import FieldData
from discrepant.screening.summary import intervals
from discrepant.screening.summary.effects import Grids, effects_by_draw, mixed
from discrepant.screening.summary.fit import Fit

_SURFACE_POINTS = 25
_INPUTS_PAIRED, _PAIRS_KEPT, _LEAST_SHARE = 8, 3, 0.005


class Shapes:
    def __init__(
        self,
        data: FieldData,
        fit: Fit,
        inclusion: Floats,
        projector: Floats,
        rng: np.random.Generator,
        workers: int | None,
    ) -> None:
        self._data, self._points = data, fit.points
        scales = list(data.scales.values())
        self._curve_grids = [s.grid(41 if len(fit.points) < 400 else 161) for s in scales]
        likeliest = np.lexsort((-fit.rates.mean(axis=0), -inclusion))[:_INPUTS_PAIRED]
        paired = {
            int(j): scales[j].grid(_SURFACE_POINTS) for j in sorted(likeliest) if inclusion[j] > 0.5
        }
        self._surface_grids = paired
        self._pairs = list(combinations(paired, 2))
        grids = Grids(
            [places for _, places in self._curve_grids],
            {(i, j): (paired[i][1], paired[j][1]) for i, j in self._pairs},
        )
        self.by_draw = effects_by_draw(fit, data.simulator, grids, projector, rng, workers)
        self.effects = mixed(self.by_draw)
        self.unexplained = fit.residuals.mean(axis=0) - self.effects.on_rows.mean

    def sizes(self) -> dict[str, Floats]:
        totals = _size(self.effects.totals)
        return {
            "effect": totals,
            "main_effect": _size(self.effects.mains),
            "share": self._share(totals),
        }

    def curves(self) -> dict[str, pd.DataFrame]:
        curves = {}
        for name, (values, _), curve in zip(
            self._data.names, self._curve_grids, self.effects.curves, strict=True
        ):
            effect, lower, upper = intervals.of_estimate(curve)
            table = pd.DataFrame(
                {"value": values, "effect": effect, "lower": lower, "upper": upper}
            )
            if values.dtype.kind == "U":  # labels that are numbers go in their order
                table = table.iloc[
                    np.argsort(pd.to_numeric(values, errors="coerce"), kind="stable")
                ]
            curves[name] = table.reset_index(drop=True)
        return curves

    def partial_residuals(self) -> pd.DataFrame:
        curves = zip(self._points.T, self._curve_grids, self.effects.curves, strict=True)
        columns = [np.interp(at, places, curve.mean) for at, (_, places), curve in curves]
        return self._data.by_row(
            dict(zip(self._data.names, columns + self.unexplained, strict=True))
        )

    def interactions(self) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
        """The strongest pairs, and their surfaces."""
        names, rows, surfaces = self._data.names, {}, {}
        sizes = _size(self.effects.interactions) if self._pairs else np.empty(0)
        for k in np.argsort(-sizes)[:_PAIRS_KEPT]:
            (i, j), share = self._pairs[k], float(self._share(sizes[k]))
            if share >= _LEAST_SHARE:
                name = f"{names[i]} x {names[j]}"
                rows[name] = names[i], names[j], sizes[k], share
                first, second = self._surface_grids[i][0], self._surface_grids[j][0]
                surfaces[name] = pd.DataFrame(
                    {
                        "first": np.repeat(first, len(second)),
                        "second": np.tile(second, len(first)),
                        "effect": self.effects.surfaces[k].ravel(),
                    }
                )
        table = pd.DataFrame.from_dict(
            rows, "index", columns=["first", "second", "effect", "share"]
        )
        return table.rename_axis("pair"), surfaces

    def _share(self, sizes: Any) -> Floats:
        return np.minimum(sizes**2 / (self.effects.whole.var() or np.inf), 1.0)


def _size(on_rows: Floats) -> Floats:
    return np.sqrt(np.mean(on_rows**2, axis=-1))
