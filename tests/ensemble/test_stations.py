"""Tables of stations and tracks against a gridded ensemble whose every value says where it is."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from discrepant import InputError
from discrepant.ensemble.data.prepare import prepare

DAYS = pd.date_range("2001-01-01", "2001-03-31")
SITES = pd.DataFrame(
    {"station": ["007", "NA", "c"], "lat": [-40, 10, 50.0], "lon": [-100, 20, 170.0]}
)


def truth(lat, lon, day=0.0):
    """Constant in each cell of 30 degrees."""
    return 280 + lat // 30 + 0.1 * (lon % 360 // 30) + 0.01 * day


@pytest.fixture(scope="module")
def runs():
    axes = {"time": DAYS, "lat": np.arange(-75.0, 90, 30), "lon": np.arange(15.0, 360, 30)}
    grid = xr.Dataset(coords=axes)
    field = truth(grid.lat, grid.lon, grid.time.dt.dayofyear - 1)
    members = field + xr.DataArray([-1.0, 0, 1], dims="member")
    return members.rename("tas").drop_attrs().assign_attrs(units="K")


def readings(times, days):
    table = SITES.merge(pd.DataFrame({"time": times, "day": days}), "cross")
    return table.assign(tas=truth(table.lat, table.lon, table.day)).drop(columns="day")


DAILY = readings(DAYS[:3], [0, 1, 2])
MONTHLY = readings(["2001-01", "2001-02"], [15, 44.5])
BARE = MONTHLY.drop(columns=["lat", "lon"])


def assert_matched(runs, table, cells, **options):
    problem = prepare(runs, table, workers=1, **options)
    assert len(problem.observed) == cells
    np.testing.assert_allclose(problem.members()[1], problem.observed, atol=1e-9)
    return problem


def wide(table, index, columns):
    return table.pivot(index=index, columns=columns, values="tas").reset_index()


FORMS = {
    "long": MONTHLY,
    "shuffled and repeated": pd.concat([MONTHLY[::-1], MONTHLY[:2]]),
    "no names": MONTHLY.drop(columns="station"),
    "celsius": MONTHLY.assign(tas=MONTHLY.tas - 273.15).rename(columns={"tas": "TAS (degC)"}),
    "west": MONTHLY.assign(lon=-MONTHLY.lon).rename(columns={"lon": "Longitude (degrees_west)"}),
    "sides": MONTHLY.assign(lat=MONTHLY.lat.map({-40: "40S", 10: "10 N", 50: "50.0°N"})),
    "year and month": MONTHLY.drop(columns="time").assign(year=2001, month=[1, 2] * 3),
    "month of any year": MONTHLY.drop(columns="time").assign(month=[1, 2] * 3),
    "compact": MONTHLY.assign(time=[200101, 200102] * 3),
    "mid-month": MONTHLY.assign(time=MONTHLY.time + "-15"),
    "last days": MONTHLY.rename(columns={"time": "start"}).assign(
        end=["2001-01-31", "2001-02-28"] * 3
    ),
    "next days": MONTHLY.rename(columns={"time": "start"}).assign(
        end=["2001-02-01", "2001-03-01"] * 3
    ),
    "by variable": MONTHLY.rename(columns={"tas": "value"}).assign(variable="tas", units="K"),
    "a column a month": wide(MONTHLY, ["station", "lat", "lon"], "time"),
    "named months": wide(
        MONTHLY.assign(m=["Jan", "Feb"] * 3, year=2001), ["lat", "lon", "year"], "m"
    ),
    "with metadata": MONTHLY.assign(altitude=[5, 5, 900, 900, 2, 2], country="NO"),
}


@pytest.mark.parametrize("form", FORMS)
def test_monthly_means_in_any_form(runs, tmp_path, form):
    FORMS[form].to_csv(tmp_path / "obs.csv", index=False)
    assert_matched(runs, tmp_path / "obs.csv", 6)


def test_places_from_a_table_of_their_own(runs, tmp_path):
    SITES[::-1].to_csv(tmp_path / "sites.txt", index=False)
    for name, rows in BARE.groupby("station"):
        rows.drop(columns="station").to_csv(tmp_path / f"{name}.csv", index=False)
    for table in BARE, wide(BARE, "time", "station"), str(tmp_path / "*.csv"):
        problem = assert_matched(runs, table, 6, stations=tmp_path / "sites.txt")
        assert sorted(problem.blocks[0].layout.station.values) == ["007", "NA", "c"]


def test_one_site_with_a_row_a_year(runs):
    table = wide(MONTHLY[:2].assign(month=["Jan", "Feb"], year=2001), "year", "month")
    assert_matched(runs, table.assign(ANN=0), 2, stations=SITES[:1])


def test_values_without_a_name_take_the_variables(runs):
    table = wide(BARE.assign(tas=BARE.tas.mask(BARE.index == 0, 0)), "time", "station")
    assert_matched(runs, table, 5, stations=SITES, missing="tas=0")


def test_an_ensemble_by_station_is_matched_by_name(runs):
    places = SITES.rename(columns={"station": "site"}).set_index("site")[::-1].to_xarray()
    by_site = runs.sel(lat=places.lat, lon=places.lon % 360, method="nearest").drop_vars(
        ["lat", "lon"]
    )
    for table in BARE, wide(BARE, "time", "station"):
        assert_matched(by_site, table, 6)


def test_seasonal_means_gaps_and_errors(runs):
    table = readings(DAYS, np.arange(90)).assign(sd=0.5)
    assert_matched(runs, table, 3, seasons="JFM")
    table = DAILY.assign(tas=DAILY.tas.mask(DAILY.index == 4, -999), sd=np.arange(1.0, 10))
    problem = assert_matched(
        runs, table.assign(lat=table.lat.mask(table.index == 0)), 7, error="sd:sd"
    )
    assert "1 observation without a place or a time" in " ".join(problem.notes)


@pytest.mark.parametrize(
    "times",
    [
        {"time": ["2001-01-02 08:00+09:00", "2001-01-04 24:00+09:00", "2001-02-01 10:30+09:00"]},
        {"date": [20010101, 20010104, 20010201], "time": ["23:00", "15:00", "01:30"]},
        {"time (UTC-5)": ["2001-01-01 18:00", "2001-01-04 10:00", "2001-01-31 20:30"]},
        {"time (hours since 2001-01-01)": [23, 87, 745.5]},
        {"year": 2001, "doy": [1.96, 4.63, 32.06]},
        {"date": ["2001-01-01", "2001-01-04", "2001-02-01"]},
    ],
)
def test_a_track(runs, times):
    track = SITES.assign(station="flight 1", tas=truth(SITES.lat, SITES.lon, np.array([0, 3, 31])))
    assert_matched(runs, track.assign(**times), 3)


@pytest.mark.parametrize("levels", [[900, 700, 600], [700, 700, 700]])
def test_levels_are_interpolated(runs, levels):
    plev = xr.DataArray([100_000.0, 50_000], dims="plev", attrs={"units": "Pa"})
    aloft = (runs[..., 0, :] + 5 * np.log(plev)).assign_coords(plev=plev).rename("tas")
    aloft = aloft.drop_vars("time").drop_attrs(deep=False)
    table = SITES.assign(pressure=levels)
    for rows in table, pd.concat([table, table.assign(pressure=550)]):
        tas = truth(rows.lat, rows.lon) + 5 * np.log(100 * rows.pressure)
        assert_matched(aloft, rows.assign(tas=tas), len(rows))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.concat([DAILY, DAILY[:1].assign(tas=1)]), "two values of tas on row 0 and row 9"),
        (DAILY.drop(columns="lon"), "both a latitude and a longitude"),
        (DAILY.assign(latitude=0), "'lat' and 'latitude' could each be"),
        (DAILY.assign(lat=DAILY.lon), "is -100 on row 0, beyond 90"),
        (DAILY.assign(time="noon"), "holds no dates"),
        (DAILY.assign(tas=["1"] * 8 + ["<5"]), "'<5' on row 8"),
        (SITES.assign(tas=1, **{"time (CET)": "2001-01-01 10:00"}), "are in 'CET'"),
        (SITES.assign(tas=1, month=1, day=5), "no whole date can be made of 'month' and 'day'"),
        (DAILY.drop(columns="tas"), "no column of values"),
        (DAILY.drop(columns=["lat", "lon"]), "--stations"),
    ],
)
def test_what_cannot_be_settled_is_refused(runs, table, cause):
    with pytest.raises(InputError, match=cause):
        prepare(runs, table, workers=1)
