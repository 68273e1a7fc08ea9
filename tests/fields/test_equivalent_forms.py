"""One ensemble and its observations, in randomly chosen equivalent forms, give one result."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import discrepant

MEMBERS = 24
HOURS = np.arange(0, 48, 12)  # from 1 June 2001
SITES = np.array(["007", "3a", "base"])
LEVELS, LAT, LON = np.array([850.0, 500]), np.array([-60.0, 0, 60]), np.array([45.0, 135, 225, 315])

UNITS = [
    ("K", 1, 0),
    ("degrees K", 1, 0),
    ("deg C", 1, -273.15),
    ("degF", 1.8, -459.67),
    ("mK", 1e3, 0),
]
# Each with the hours from its reference time to the first step, and the number of units in an hour.
CLOCKS = [
    ("hours since 2001-06-01", 0, 1),
    ("days since 2001-03-01 00:00:00 UTC", 92 * 24, 1 / 24),
    ("minutes since 2001-05-31 18", 6, 60),
    ("seconds since 2001-06-01T05:30+05:30", 0, 3600),
    ("hours after 2001-5-31 24:00 -6:00", -6, 1),
]
CALENDARS = (
    "standard",
    "gregorian",
    "proleptic_gregorian",
    "noleap",
    "365_day",
    "julian",
    "all_leap",
)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def canonical():
    """In hundredths of a kelvin, so that packing loses nothing. One observation is missing."""
    rng = np.random.default_rng(1)  # a p-value off its floor, where a change would show
    coords = {"time": HOURS, "site": SITES, "plev": LEVELS, "lat": LAT, "lon": LON}
    shape = tuple(map(len, coords.values()))
    values = np.round(270 + 5 * rng.normal(size=shape) + rng.normal(size=(MEMBERS + 1, *shape)), 2)
    values[-1, 1, 1, 1, 1, 1] = np.nan
    field = xr.DataArray(values, coords, ("member", *coords), "t")
    return field[:-1].assign_coords(member=[f"run{n}" for n in range(MEMBERS)]), field[-1]


def in_another_form(field, rng):
    """The field, and how to store it."""
    field = field.isel({dim: rng.permutation(size) for dim, size in field.sizes.items()})
    field = field.transpose(*rng.permutation(field.dims))
    units, scale, offset = pick(rng, UNITS)
    field = (field * scale + offset).assign_attrs(units=units)

    clock, start, per_hour = pick(rng, CLOCKS)
    times = (field.time.values + start) * per_hour
    pressure, factor = pick(rng, [("hPa", 1), ("Pa", 100), ("mb", 1)])
    lon = field.lon.values
    east, lon = pick(
        rng,
        [("degrees_east", lon), ("degreeE", lon - 360 * (lon > 180)), ("degrees_west", 360 - lon)],
    )
    field = field.assign_coords(
        time=("time", times, {"units": clock, "calendar": pick(rng, CALENDARS)}),
        plev=("plev", factor * field.plev.values, {"units": pressure}),
        lat=(
            "lat",
            field.lat.values.astype(pick(rng, ["f4", "f8", "i2"])),
            {"units": "degrees_north"},
        ),
        lon=("lon", lon, {"units": east}),
    )
    if rng.random() < 0.5:
        names = field.site.values.astype(pick(rng, "SU"))
        field = field.drop_vars("site").assign_coords(site_name=("site", names))
    field = field.rename(
        pick(rng, [{}, {"lat": "y", "lon": "x", "plev": "level", "time": "valid_time"}])
    )
    packed = {"scale_factor": scale / 100, "add_offset": 200 * scale + offset}
    encodings = [
        {},
        {"_FillValue": -999.0},
        {"dtype": "i2", "_FillValue": -1, **packed},
        {"dtype": "i4", "missing_value": 7, **packed, "scale_factor": -scale / 100},
        {
            "dtype": "i2",
            "_Unsigned": "true",
            "_FillValue": -1,
            **packed,
            "scale_factor": scale / 500,
        },
    ]
    return field, pick(rng, encodings)


def stored(field, encoding, path, rng):
    form = pick(rng, ["memory", "NETCDF4", "NETCDF3_64BIT", "group", "split"])
    if form == "memory":
        return field
    path.mkdir()
    options = {"group": "data"} if form == "group" else {"format": form} if form != "split" else {}
    parts = [field]
    if form == "split" and "member" in field.dims:
        parts = np.array_split(np.arange(MEMBERS), 3)
        parts = [field.isel(member=each) for each in parts]
    for number, part in enumerate(parts):
        part.to_netcdf(path / f"part{number}.nc", encoding={"t": encoding}, **options)
    return path


def summary(runs, observed):
    """What no order of cells or members, and no unit, can change."""
    result = discrepant.check(runs, observed, workers=1)
    cells = result.cells
    farthest = abs((cells.members - cells["mean"]) / cells.members.std("member"))
    by_member = farthest.max(cells.observed.dims).to_series().sort_index()
    numbers = result.cells_tested, result.p_value, *np.sort(cells.z.values, None), *by_member
    return list(by_member.index), numbers


@pytest.fixture(scope="module")
def expected():
    return summary(*canonical())


@pytest.mark.parametrize("seed", range(12))
def test_equivalent_forms_give_one_result(expected, tmp_path, seed):
    rng = np.random.default_rng(seed)
    sides = (
        stored(*in_another_form(field, rng), tmp_path / name, rng)
        for field, name in zip(canonical(), ("runs", "obs"), strict=True)
    )
    labels, numbers = summary(*sides)
    assert labels == expected[0]
    assert_allclose(numbers, expected[1], atol=1e-7)
