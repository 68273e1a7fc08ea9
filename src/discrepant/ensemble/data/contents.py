"""What a gridded ensemble holds, from the headers of its first files."""

from dataclasses import dataclass
from typing import Self

import xarray as xr

from discrepant.fields import cf
from discrepant.fields.sources.headers import read_headers
from discrepant.fields.units import measures
from discrepant.io.gridded import GriddedSource, origins

_FILES_LOOKED_AT = 20


@dataclass(frozen=True)
class Contents:
    variables: tuple[str, ...]
    dims: frozendict[str, str]
    """Those that are not members, time or the grid, each with its units."""
    is_map: bool
    """Whether its cells lie on a grid of two dimensions, and so have no names."""

    @classmethod
    def of(cls, ensemble: GriddedSource) -> Self:
        headers = read_headers(origins(ensemble)[:_FILES_LOOKED_AT], workers=1)
        dims = {
            str(dim): header.entries[str(dim)].units if dim in header.entries else ""
            for header in headers
            for name in header.fields
            for dim in header.entries[name].dims
            if dim not in header.horizontal and dim not in header.stamps
            if str(dim).lower() not in cf.MEMBER_NAMES
        }
        longitudes = [dim for dim in dims if _is_longitude(dim, dims[dim])]
        is_map = bool(longitudes) or all(len(each.horizontal) > 1 for each in headers)
        others = frozendict({dim: dims[dim] for dim in dims if dim not in longitudes})
        variables = tuple(name for each in headers for name in (*each.fields, *each.extras))
        return cls(variables, others, is_map)

    @property
    def levels(self) -> dict[str, str]:
        """The vertical dimensions, each with its units."""
        return {
            dim: units
            for dim, units in self.dims.items()
            if cf.is_vertical(dim, None) or measures(units, "Pa") or dim.startswith(("z_", "depth"))
        }


def _is_longitude(dim: str, units: str) -> bool:
    return cf.direction(dim, xr.Variable((), 0.0, {"units": units})) == "lon"
