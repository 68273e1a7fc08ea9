"""The corners that a file states for the cells of a curvilinear or unstructured grid."""

from collections.abc import Hashable, Sequence

import numpy as np
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.fields import cf


def read_corners(
    dataset: xr.Dataset, lat: Hashable, lon: Hashable, dims: Sequence[Hashable]
) -> tuple[Floats, Floats] | None:
    """A row a cell, padded with NaN: from CF's bounds, or from a mesh's table of vertices."""
    variables = dataset.variables
    found = [
        cf.degrees(bounds.transpose(*dims, ...), like=variables[name]).reshape(-1, bounds.shape[-1])
        for name in (lat, lon)
        if (bounds := cf.bounds_of(dataset, name)) is not None and bounds.shape[-1] > 2
    ]
    if len(found) == 2:
        return found[0], found[1]
    meshes = [("verticesOnCell", ["latVertex", "lonVertex"], 1)]  # MPAS, then UGRID
    for each in variables.values():
        if (table := cf.attribute(each, "face_node_connectivity")) in variables:
            nodes = [n for n in cf.attribute(each, "node_coordinates").split() if n in variables]
            nodes.sort(key=lambda name: cf.direction(name, variables[name]) != "lat")
            meshes.append((table, nodes, int(variables[table].attrs.get("start_index", 0))))
    for table, nodes, first in meshes:
        if len(nodes) != 2 or not {table, *nodes} <= set(variables):
            continue
        if len(dims) == 1 and dims[0] in variables[table].dims:
            at = np.nan_to_num(variables[table].transpose(*dims, ...).values - 1.0 * first, nan=-1)
            if "nEdgesOnCell" in variables:
                at[np.arange(at.shape[1]) >= variables["nEdgesOnCell"].values[:, None]] = -1
            lats, lons = (np.append(cf.degrees(variables[name]), np.nan) for name in nodes)
            rows = np.where((at >= 0) & (at < len(lats)), at, -1).astype(int)
            return lats[rows], lons[rows]
    return None
