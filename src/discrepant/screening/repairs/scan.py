"""What every shape would gain on every carrier, to first order, in every fold at once.

A carrier is how the prediction answers a small term: 1 for an added term, the prediction for a
factor, and its derivative for a term on a parameter. A scan makes no call of the model.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.screening.repairs.fitting import Regression, TermFit
from discrepant.screening.repairs.shapes import TermShape
from discrepant.screening.repairs.terms import ON_OUTPUT, ON_PARAMETER, Link, compiled

_NEW = 1e-9  # the least share of a column that must lie outside what is fitted already


class Carrier(NamedTuple):
    parameter: int | None
    links: tuple[Link, ...]
    values: Floats


class ShapeValues:
    """The shapes on the rows: for each, an array (start, part, row)."""

    def __init__(self, shapes: Sequence[TermShape], data: Regression) -> None:
        arrays = {shape: _on_rows(shape, data) for shape in shapes}
        usable = {shape: array for shape, array in arrays.items() if np.isfinite(array).all()}
        self.single = [shape for shape in usable if len(shape.parts) == 1]
        self.several = {shape: usable[shape][0] for shape in usable if len(shape.parts) > 1}
        self.shapes = [*self.single, *self.several]
        self.stacked = np.concatenate([usable[shape][:, 0] for shape in self.single])
        self.squared = self.stacked**2
        lengths = [len(usable[shape]) for shape in self.shapes]
        self.first = np.cumsum([0, *lengths])
        """Where each shape's starts begin, in the stack and in a scan."""


def carriers(fit: TermFit, parameters: Sequence[int]) -> list[Carrier]:
    point = fit.point
    found = [
        Carrier(
            None, tuple(link for link in ON_OUTPUT if link.order == order), point.unadded**order
        )
        for order in range(3)
    ]
    for j in parameters:
        slope, output = point.outputs[1 + j], point.outputs[0]
        only_scales = (
            np.abs(np.abs(slope * point.unknowns[j]) - np.abs(output)).max()
            <= 1e-4 * np.abs(output).max()
        )
        only_shifts = np.ptp(slope) <= 1e-4 * np.abs(slope).max()
        if not (only_scales or only_shifts):  # a term on the output does the same as those
            found.append(Carrier(j, ON_PARAMETER, point.slopes[j]))
    return found


def scan(data: Regression, fit: TermFit, columns: ShapeValues, among: Sequence[Carrier]) -> Floats:
    """(fold, start, carrier, levelled or not): the sum of squares that would be left."""
    root = np.sqrt(data.weights)
    fitted = orthonormal(fit.point.slopes[fit.free] * root)
    weighted = np.array([each.values for each in among]) * root
    weighted /= np.abs(weighted).max(axis=1, keepdims=True) + 1e-300
    left = []
    for training, residuals in zip(data.training, fit.residuals * root, strict=True):
        basis, carried = orthonormal(fitted * training), weighted * training
        residual = without(residuals * training, basis)
        # A level is the carrier itself, as one more column.
        level = without(carried, basis)
        room = np.vecdot(level, level)
        level *= np.where(room > _NEW * np.vecdot(carried, carried), (room + 1e-300) ** -0.5, 0)[
            :, None
        ]
        on_level = level @ residual

        against = np.concatenate(
            [
                np.broadcast_to(residual, level.shape)[None],
                level[None],
                basis[:, None].repeat(len(level), 1),
            ]
        )
        products = columns.stacked @ (against * carried).reshape(-1, len(root)).T
        products = products.reshape(len(products), *against.shape[:2])
        whole = columns.squared @ (carried**2).T
        norms = whole - (products[:, 2:] ** 2).sum(axis=1)
        pulls, shared = products[:, 0], products[:, 1]
        plain = _gain(pulls, norms, whole)
        levelled = on_level**2 + _gain(pulls - shared * on_level, norms - shared**2, whole)
        gains = [np.stack([plain, levelled], axis=-1)]
        for parts in columns.several.values():
            gains.append(_joint_gains(without(parts * carried[:, None], basis), level, residual))
        left.append(residual @ residual - np.concatenate(gains))
    return np.maximum(left, 0)


def _gain(pulls: Floats, norms: Floats, whole: Floats) -> Floats:
    return np.divide(pulls**2, norms, out=np.zeros_like(norms), where=norms > _NEW * whole)


def _joint_gains(parts: Floats, level: Floats, residual: Floats) -> Floats:
    """(1, carrier, levelled or not), from (carrier, part, row)."""
    gains = []
    for block in parts, np.concatenate([parts, level[:, None]], axis=1):
        pulls = block @ residual
        curvature = block @ block.mT + _NEW * np.eye(block.shape[1])
        gains.append(np.vecdot(pulls, np.linalg.solve(curvature, pulls[..., None])[..., 0]))
    return np.transpose(gains)[None]


def _on_rows(shape: TermShape, data: Regression) -> Floats:
    starts = shape.starts()
    given = {**data.variables, **dict(zip(shape.constants, starts.T[..., None], strict=True))}
    values = np.empty((len(starts), len(shape.parts), len(data.observed)))
    for index, part in enumerate(shape.parts):
        values[:, index] = compiled(part).evaluate(given)
    with np.errstate(invalid="ignore"):
        return values / (np.abs(values).max(axis=-1, keepdims=True) + 1e-300)


def orthonormal(rows: Floats, beside: Floats | None = None) -> Floats:
    """Rows of unit length, at right angles, that span what these do `beside` another such basis."""
    rows = rows / (np.sqrt(np.vecdot(rows, rows))[:, None] + 1e-300)
    rows = rows if beside is None else without(rows, beside)
    strengths, mixtures = np.linalg.eigh(rows @ rows.T)
    kept = strengths > _NEW / 10
    return (mixtures[:, kept] / np.sqrt(strengths[kept])).T @ rows


def without(values: Floats, basis: Floats) -> Floats:
    return values - values @ basis.T @ basis
