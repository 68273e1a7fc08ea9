"""The groups of a NetCDF-4 file or a Zarr store as one dataset, by section 2.7 of CF."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from pathlib import PurePosixPath

import xarray as xr

from discrepant.core.arrays import Variable


def flattened(groups: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """A name stays as it is unless groups differ on it. Then it is `group/name` below the root."""
    if len(groups) == 1:
        return next(iter(groups.values()))
    holders = Counter(name for group in groups.values() for name in group.variables)
    lengths = defaultdict(set)
    for group in groups.values():
        for dim, size in group.sizes.items():
            lengths[dim].add(size)

    def in_scope(name: Hashable, path: PurePosixPath) -> Hashable:
        """The name as seen from a group, which inherits what its ancestors define."""
        if holders[name] < 2 and len(lengths.get(name, ())) < 2:
            return name
        owners = (e for e in (path, *path.parents) if name in groups[str(e)].variables)
        return str(next(owners, path) / str(name)).lstrip("/")

    variables: dict[Hashable, Variable] = {}
    coords, attrs = [], dict[Hashable, object]()
    for key, group in groups.items():
        path = PurePosixPath(key)
        attrs |= group.attrs
        coords += [in_scope(name, path) for name in group.coords]
        for name, variable in group.variables.items():
            each = variable.to_base_variable()
            each.dims = tuple(in_scope(dim, path) for dim in each.dims)
            for link in "bounds", "climatology":
                if target := each.attrs.get(link):
                    each.attrs[link] = in_scope(PurePosixPath(target).name, path)
            variables[in_scope(name, path)] = each
    labels = xr.Coordinates({name: variables.pop(name) for name in coords}, indexes={})
    return xr.Dataset(variables, labels, attrs)
