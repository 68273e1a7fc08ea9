"""The overlaps of polygons with the cells of a latitude-longitude grid.

In Lambert's cylindrical projection, longitude by the sine of latitude, areas are kept and the
grid's cells are rectangles. By Green's theorem, a polygon's area within a rectangle is a sum over
its edges, each in closed form. Edges are great circles, so long ones are first cut into pieces.
"""

import numpy as np
from scipy import sparse

from discrepant.core.arrays import Floats, Integers
from discrepant.fields.space.sphere import from_vectors, unit_vectors
from discrepant.fields.weights import Weights, overlaps

_PIECES = 1, 4, 32
_SPANS = 2, 8  # the degrees of longitude of an edge that call for more pieces
_POLYGONS_AT_ONCE = 50_000
_EDGES_AT_ONCE = 500_000


def shares_within(lat: Floats, lon: Floats, rows: Floats, columns: Floats) -> Weights:
    """The share of each polygon (a row of corners) in each cell of a grid, given by its bounds."""
    pieces = np.array(_PIECES)[np.digitize(abs(np.nan_to_num(_turns(lon))).max(axis=1), _SPANS)]
    known = ~np.isnan(lat + lon)[:, :3].any(axis=1)
    west = columns - columns[:, :1] // 360 * 360
    around = np.concatenate([west + 360 * turn for turn in (-1, 0, 1, 2)])
    heights = np.sin(np.radians(rows))
    found: list[tuple[Floats, Integers, Integers]] = [(np.zeros(0), pieces[:0], pieces[:0])]
    for count in _PIECES:
        chosen, most = np.flatnonzero(known & (pieces == count)), _POLYGONS_AT_ONCE // count
        for part in (chosen[start : start + most] for start in range(0, len(chosen), most)):
            x, y = _projected(lat[part], lon[part], count)
            shares, polygon, row, column = _shares(x, y, heights, around)
            found.append((shares, part[polygon], row * len(columns) + column % len(columns)))
    shares, polygon, cell = map(np.concatenate, zip(*found, strict=True))
    signed = sparse.csr_array((shares, (polygon, cell)), shape=(len(lat), len(rows) * len(columns)))
    signed.data[signed.data < 1e-9] = 0  # rounding, in cells that the polygon only comes near
    signed.eliminate_zeros()
    return signed


def _turns(lon: Floats) -> Floats:
    """The degrees eastward from each corner to the next, by the shorter way."""
    return (np.roll(lon, -1, axis=1) - lon + 180) % 360 - 180


def _projected(lat: Floats, lon: Floats, pieces: int) -> tuple[Floats, Floats]:
    """Closed paths. One around a pole ends 360 degrees from where it began."""
    lat, lon = (np.where(np.isnan(lat + lon), each[:, :1], each) for each in (lat, lon))
    if pieces > 1:
        starts = unit_vectors(lat, lon)[:, :, None]
        along = (np.arange(pieces) / pieces)[:, None]
        points = starts + along * (np.roll(starts, -1, axis=1) - starts)
        lat, lon = from_vectors(points.reshape(len(lat), -1, 3))
    x = np.column_stack([lon[:, 0], _turns(lon)]).cumsum(axis=1)
    y = np.sin(np.radians(np.column_stack([lat, lat[:, 0]])))
    return x - x.min(axis=1, keepdims=True) // 360 * 360, y


def _shares(
    x: Floats, y: Floats, rows: Floats, columns: Floats
) -> tuple[Floats, Integers, Integers, Integers]:
    """For every rectangle that a polygon's extent reaches: its share, polygon, row and column."""
    pole = np.where(y.mean(axis=1) < 0, -1.0, 1.0)
    whole = (np.diff(x) * ((y[:, 1:] + y[:, :-1]) / 2 - pole[:, None])).sum(axis=1)
    reach = np.column_stack([y, np.where(abs(x[:, -1] - x[:, 0]) > 180, pole, y[:, 0])])
    in_rows, in_columns = (
        overlaps(np.column_stack([each.min(axis=1), each.max(axis=1)]), bounds)
        for each, bounds in ((reach, rows), (x, columns))
    )
    widths = np.diff(in_columns.indptr)
    counts = np.diff(in_rows.indptr) * widths * (whole != 0)
    polygon = np.repeat(np.arange(len(x)), counts)
    down, across = np.divmod(
        np.arange(len(polygon)) - (counts.cumsum() - counts)[polygon], widths[polygon]
    )
    row = in_rows.indices[in_rows.indptr[polygon] + down]
    column = in_columns.indices[in_columns.indptr[polygon] + across]
    areas, most = np.empty(len(polygon)), max(1, _EDGES_AT_ONCE // x.shape[1])
    for part in (slice(start, start + most) for start in range(0, len(polygon), most)):
        at = polygon[part]
        areas[part] = _area_within(x[at], y[at], rows[row[part]], columns[column[part]], pole[at])
    return areas / whole[polygon], polygon, row, column


def _area_within(x: Floats, y: Floats, rows: Floats, columns: Floats, pole: Floats) -> Floats:
    """The signed area of each path inside its rectangle, measured from the side nearer the pole."""
    south, north = rows[:, :1], rows[:, 1:]
    inside = np.clip(x, columns[:, :1], columns[:, 1:])
    run = np.diff(x)
    slope = np.divide(np.diff(y), run, out=np.zeros(run.shape), where=run != 0)
    ends = [y[:, :-1] + slope * (at - x[:, :-1]) for at in (inside[:, :-1], inside[:, 1:])]
    low, high = np.minimum(*ends), np.maximum(*ends)
    rise = np.maximum(high - low, 1e-200)
    below, above = np.clip((south - low) / rise, 0, 1), np.clip((high - north) / rise, 0, 1)
    middle = (np.clip(low, south, north) + np.clip(high, south, north)) / 2
    mean = middle + below * (south - middle) + above * (north - middle)
    return (np.diff(inside) * (mean - np.where(pole[:, None] < 0, south, north))).sum(axis=1)
