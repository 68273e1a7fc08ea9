"""Geometry on the unit sphere. Angles are in degrees."""

import numpy as np
lazy from scipy.spatial import KDTree

from discrepant.core.arrays import Floats, Integers

_FAR = 9.0  # where to put what has no position, such as an ocean model's land


def unit_vectors(lat: Floats, lon: Floats) -> Floats:
    lat, lon = np.radians(lat), np.radians(lon)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def polygon_areas(lat: Floats, lon: Floats) -> Floats:
    """The solid angle within each row of corners, joined by great circles.

    The polygon is a fan of triangles, each by Van Oosterom and Strackee's formula. Missing corners,
    which pad cells of fewer sides, add nothing.
    """
    corners = unit_vectors(lat, lon)
    a, b, c = corners[:, :1], corners[:, 1:-1], corners[:, 2:]
    volume = (a * np.cross(b, c)).sum(axis=-1)
    return abs(np.nansum(2 * np.arctan2(volume, 1 + (a * b + b * c + c * a).sum(axis=-1)), axis=1))


def spanned_areas(lat: Floats, lon: Floats) -> Floats | None:
    """The solid angle of each cell of a smooth 2-D grid, from the spacing of its centres."""
    areas = np.linalg.norm(np.cross(*np.gradient(unit_vectors(lat, lon), axis=(0, 1))), axis=-1)
    for rows in areas, areas.T:
        usual = np.maximum(np.minimum(rows[1:], rows[:-1]), np.median(areas))
        if not (abs(rows[1:] - rows[:-1]) <= 0.5 * usual).all():
            return None
    return areas


def unrotated(lat: Floats, lon: Floats, pole_lat: float, pole_lon: float) -> tuple[Floats, Floats]:
    """True latitude and longitude from those of a grid whose north pole lies at the given place."""
    pole = unit_vectors(np.array(pole_lat), np.array(pole_lon))
    origin = unit_vectors(np.array(90 - pole_lat), np.array(pole_lon + 180))
    true = unit_vectors(lat, lon) @ np.array([origin, np.cross(pole, origin), pole])
    return from_vectors(true)


def from_vectors(vectors: Floats) -> tuple[Floats, Floats]:
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def tree_of(points: Floats) -> KDTree:
    return KDTree(np.nan_to_num(points, nan=_FAR), balanced_tree=False)


def nearest(tree: KDTree, places: Floats) -> tuple[Integers, Floats]:
    """The nearest of a tree's points to each place, and the chord to it. Both are unit vectors."""
    chords, positions = tree.query(np.nan_to_num(places, nan=-_FAR))
    return np.asarray(positions), np.asarray(chords)
