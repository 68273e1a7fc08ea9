"""What a file declares of one variable."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

import numpy as np

from discrepant.core.arrays import Variable
from discrepant.fields import cf
from discrepant.fields.cell_methods import LINEAR, CellMethods, parse_cell_methods
from discrepant.fields.history import Operator, time_method

_RAIN = re.compile("precipitation|rainfall", re.IGNORECASE)
_DEPTH = re.compile(r"[mc]?m|millimet(er|re)s?|in(ch(es)?)?|kg\W*m\W*2")
_SPREADS = {"range", "standard_deviation", "variance"}
_DIFFERENCE = re.compile(
    r"anomal|standard_error|difference_between|change_over_time|temperature[ _](range|diff|change)",
    re.IGNORECASE,
)
_DIRECTION = re.compile(
    r"direction|bearing|heading|azimuth|phase|\bw(ind)?[_ ]?dir|\bm?wd\d*\b", re.IGNORECASE
)
_ANGLE = re.compile(
    r"(deg(ree)?s?|°)[_ ]?(t|.*(true|from|clockwise).*)?|rad(ian)?s?|", re.IGNORECASE
)


@dataclass(frozen=True)
class Entry:
    dims: tuple[Hashable, ...]
    units: str
    standard_name: str
    dtype: np.dtype
    packing: float
    """The gap between values that can be stored, if they are packed into integers."""
    methods: CellMethods
    is_total: bool
    """Whether each value is a sum over its time step, unless its units are those of a rate."""
    is_running_total: bool
    is_difference: bool
    """Whether its zero is no difference, so that a temperature converts by scale alone."""
    is_flag: bool
    """Whether its numbers only stand for categories."""
    ancillaries: tuple[str, ...]
    positive: str
    """Which way a flux counts, "up" or "down", if the file says."""
    bearing: str | None
    """For a direction: "from", "to", or "" if the file does not say which."""
    terms: tuple[str, ...]
    """For a hybrid level or the like: the variables that say where it lies."""


def read_entry(
    name: Hashable, variable: Variable, times: Collection[str], operators: list[Operator]
) -> Entry:
    """`times` are the names by which the file may refer to time, in lower case."""
    units, stored = cf.units_of(variable), np.dtype(variable.encoding.get("dtype", float))
    standard = cf.attribute(variable, "standard_name")
    said = f"{standard} {cf.attribute(variable, 'long_name')}"
    stated = cf.attribute(variable, "cell_methods")
    methods = parse_cell_methods(stated, times)
    if later := time_method(operators, methods.over_step):
        by_history = methods.over_step not in (None, *LINEAR) or later != "time: mean"
        methods = replace(parse_cell_methods(f"{stated} {later}", times), by_history=by_history)
    is_total = (
        "sum" in methods.of_time
        or cf.attribute(variable, "GRIB_stepType") == "accum"
        or bool(_RAIN.search(said) and _DEPTH.fullmatch(units))
    )
    is_spread = not _SPREADS.isdisjoint([*methods.of_time, methods.over_area, methods.over_other])
    scale = cf.attribute(variable, "units_metadata").removeprefix("temperature:").strip()
    is_difference = is_spread or bool(_DIFFERENCE.search(said))
    way = re.search(r"(?:^|_)(up|down)ward_", standard)
    return Entry(
        dims=variable.dims,
        units="psu" if units == "1" and standard.endswith("practical_salinity") else units,
        standard_name=standard,
        dtype=variable.dtype,
        packing=abs(float(variable.encoding.get("scale_factor", 0))) * (stored.kind in "iu"),
        methods=methods,
        is_total=is_total,
        is_running_total=cf.attribute(variable, "description").startswith("ACCUMULATED"),  # WRF
        is_difference={"difference": True, "on_scale": False}.get(scale, is_difference),
        is_flag=cf.is_flag(variable),
        ancillaries=tuple(cf.attribute(variable, "ancillary_variables").replace(",", " ").split()),
        positive=cf.attribute(variable, "positive").lower() or (way[1] if way else ""),
        bearing=None if is_spread else _bearing(f"{said} {name}", units),
        terms=tuple(cf.formula_terms(variable).values()),
    )


def _bearing(said: str, units: str) -> str | None:
    if "spread" in said or not _ANGLE.fullmatch(units):
        return None
    if way := re.search(r"_(from|to)_direction\b", said):
        return way[1]
    is_named = _DIRECTION.search(said) if units else re.search("(?i)wind[_ ]?dir", said)
    return "" if is_named or "true" in units.lower() else None
