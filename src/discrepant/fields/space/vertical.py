"""What a variable's vertical coordinates measure: section 4.3 of the CF conventions."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import xarray as xr

from discrepant.core.arrays import Floats, Variable
from discrepant.fields import cf
from discrepant.fields.cell_methods import methods_over
from discrepant.fields.space.interpolation import GIVEN, HEIGHTS, PRESSURES
from discrepant.fields.units import conversion, measures

_DATUMS = {"height": "the surface"} | dict.fromkeys(
    ["altitude", "surface_altitude", "height_above_mean_sea_level"], "sea level"
)


@dataclass(frozen=True, eq=False)
class Vertical:
    name: Hashable
    dim: Hashable | None
    """None for a single level, or for one at each place."""
    is_pressure: bool
    factor: float = 1.0
    """What takes its values to pascals, or to metres upward."""
    datum: str | None = None
    """What a height counts from, if the file says."""
    is_signed: bool = True
    """Whether the file says which way it counts."""
    formula: str | None = None
    """For levels that differ from place to place."""
    terms: Mapping[str, str] = field(default_factory=dict)
    layers: Floats | None = None
    """The stated bounds of each level, lower first, in pascals or metres upward."""
    is_mean: bool = False
    """Whether `cell_methods` says that the values are means over those layers."""


def read_verticals(
    dataset: xr.Dataset, name: str, others: Collection[Hashable], coords: Collection[Hashable]
) -> list[Vertical]:
    """Those that are understood. `others` are the dimensions that could be vertical."""
    found = []
    for key in coords:
        level = dataset.variables[key]
        dim = next((dim for dim in level.dims if dim in others), None)
        formula = cf.attribute(level, "standard_name").replace("_coordinate", "")
        terms = cf.formula_terms(level)
        unscaled = formula in PRESSURES and "a" in terms and "p0" not in terms
        if terms and dim and formula in {*PRESSURES, *HEIGHTS} and not unscaled:
            found.append(Vertical(key, dim, formula in PRESSURES, formula=formula, terms=terms))
        elif not cf.follows_terrain(level) and (measured := _measured(key, level)):
            found.append(_with_layers(Vertical(key, dim, *measured), dataset, name))
    for key in cf.attribute(dataset.variables[name], "coordinates").split() or dataset.coords:
        if (varying := dataset.variables.get(key)) is None or varying.ndim < 2:
            continue
        dims = [dim for dim in varying.dims if dim in others]
        if len(dims) == 1 and (measured := _measured(key, varying)):
            found.insert(0, Vertical(key, dims[0], *measured, GIVEN, {"level": str(key)}))
    return found


def si_factor(units: str) -> float:
    """What takes a pressure to pascals, or a length to metres. Anything else stays as it is."""
    change = next((conversion(units, to) for to in ("Pa", "m") if measures(units, to)), None)
    return 1.0 if change is None else change.scale


def _with_layers(vertical: Vertical, dataset: xr.Dataset, name: str) -> Vertical:
    level, bounds = dataset.variables[vertical.name], cf.bounds_of(dataset, vertical.name)
    if bounds is None or bounds.shape[-1] != 2 or (level.ndim and vertical.dim is None):
        return vertical
    names = str(vertical.name), str(vertical.dim), cf.attribute(level, "standard_name")
    methods = methods_over(cf.attribute(dataset.variables[name], "cell_methods"), names)
    layers = np.sort(bounds.values.reshape(-1, 2).astype(float) * vertical.factor)
    return replace(vertical, layers=layers, is_mean="mean" in methods)


def _measured(name: Hashable, level: Variable) -> tuple[bool, float, str | None, bool] | None:
    units = cf.units_of(level)
    if level.dtype.kind not in "iuf" or not cf.is_vertical(name, level):
        return None
    if measures(units, "Pa"):
        return True, si_factor(units), None, True
    if not measures(units, "m"):
        return None
    called = cf.attribute(level, "standard_name") or cf.bare(name)
    way = cf.attribute(level, "positive").lower() or ("down" if "depth" in called else "")
    datum = "the surface" if way == "down" else _DATUMS.get(called)
    return False, si_factor(units) * (-1 if way == "down" else 1), datum, bool(way or datum)
