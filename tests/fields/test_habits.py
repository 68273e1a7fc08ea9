"""Files written the way that particular models and tools write them."""

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from discrepant.core.errors import InputError

DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def dated(values, times, **attrs):
    return xr.DataArray(np.asarray(values, float), {"time": times}, "time", "t", attrs)


def test_cmip_in_360_days_against_packed_era5(command, tmp_path):
    rng = np.random.default_rng(0)
    runs, seen = 250 + rng.random((3, 36, 3, 6, 12)), 250 + rng.random((36, 2, 12, 24))
    days = np.arange(37) * 30.0 + 54_000
    time = {"units": "days since 1850-01-01", "calendar": "360_day", "bounds": "time_bnds"}
    for member, values in enumerate(runs, 1):
        run = xr.Dataset(
            {
                "ta": (("time", "plev", "lat", "lon"), values, {"units": "K"}),
                "time_bnds": (("time", "bnds"), np.column_stack([days[:-1], days[1:]])),
            },
            {
                "time": ("time", days[:-1] + 15, time),
                "plev": ("plev", [85000.00000001, 50000, 25000], {"units": "Pa"}),
                "lat": np.arange(-75, 90, 30.0),
                "lon": np.arange(15, 360, 30.0),
            },
        )
        for years, part in ("200001-200012", slice(12)), ("200101-200212", slice(12, None)):
            run.isel(time=part).to_netcdf(tmp_path / f"ta_Amon_r{member}i1p1f2_gn_{years}.nc")
    coords = {
        "valid_time": pd.date_range("2000-07", periods=36, freq="MS"),
        "pressure_level": ("pressure_level", [500, 850], {"units": "hPa"}),
        "latitude": np.arange(82.5, -90, -15),
        "longitude": np.arange(-172.5, 180, 15),
    }
    era5 = xr.DataArray(seen, coords, list(coords), "t", {"units": "K"}).assign_coords(number=0)
    packing = {"dtype": "i2", "scale_factor": 2e-5, "add_offset": 250.5, "_FillValue": -32767}
    era5.to_netcdf(tmp_path / "era5.nc", encoding={"t": packing})
    cells = command(tmp_path / "ta_*.nc", "--obs", tmp_path / "era5.nc", "--seasons", "DJF")[
        "cells"
    ]

    winters = runs[:, [11, 12, 13, 23, 24, 25]].mean(axis=1)
    assert_allclose(cells.members[:, 0], winters[:, [1, 0]])
    fine = np.average(seen[[5, 6, 7, 17, 18, 19]], axis=0, weights=[31, 31, 28] * 2)
    fine = np.roll(fine[:, ::-1], 12, axis=2).reshape(2, 6, 2, 12, 2).mean(axis=4)
    rows = np.diff(np.sin(np.radians(np.arange(-90, 91, 15)))).reshape(6, 2, 1)
    assert_allclose(cells.observed[0], (fine * rows).sum(axis=2) / rows.sum(axis=1), atol=1e-5)


def wrf(day, value, north=0.0):
    """Six-hourly output on a sheared grid, whose cells' areas go as the cosine of latitude."""
    lat, lon = np.meshgrid(north + np.arange(20.5, 60), np.arange(-9.5, 10), indexing="ij")
    dims, times = ("Time", "south_north", "west_east"), pd.date_range(day, periods=4, freq="6h")
    return xr.Dataset(
        {
            "Times": ("Time", np.array(times.strftime("%Y-%m-%d_%H:%M:%S"), "S19")),
            "T2": (dims, [value + lat] * 4, {"units": "K"}),
        },
        {
            "XLAT": (dims, [lat] * 4, {"units": "degree_north"}),
            "XLONG": (dims, [lon + lat / 4] * 4, {"units": "degree_east"}),
            "XTIME": ("Time", times),
        },
    )


@pytest.mark.parametrize("dropped", ["Times", "XTIME"])
def test_wrf_a_file_a_day(make, matched, tmp_path, dropped):
    for member in 1, 2:
        (tmp_path / f"m{member}").mkdir()
        for day in 1, 2:
            run = wrf(f"2000-01-0{day}", 10 * member + day).drop_vars(dropped)
            run.to_netcdf(tmp_path / f"m{member}/wrfout_d01_2000-01-0{day}_00:00:00")
    observed = make.globe(10, 50.0).expand_dims(time=pd.date_range("2000", periods=3))
    result = matched(f"{tmp_path}/m*/wrfout*", observed, bands=180)
    lat = np.arange(20.5, 60)
    mean = np.average(lat, weights=np.cos(np.radians(lat)))
    assert list(result.labels) == ["m1", "m2"]
    assert_allclose(result.members - mean, [[11, 12], [21, 22]], atol=0.002)


def test_a_domain_that_differs_or_moves_is_refused(matched):
    here, there = wrf("2000-01-01", 1), wrf("2000-01-01", 1, north=5)
    with pytest.raises(InputError, match="XLAT in dataset 1 is not the same"):
        matched([here, there], here)
    moving = xr.concat([here, wrf("2000-01-02", 1, north=5)], "Time")
    with pytest.raises(InputError, match=r"XLAT in .* changes along Time"):
        matched([moving, moving], moving)


def test_a_grid_with_unplaced_cells_gets_no_guessed_areas(matched):
    grid = wrf("2000-01-01", 1).copy(deep=True)
    grid.XLAT[:, 5:9, 5:9] = grid.XLONG[:, 5:9, 5:9] = -1  # as NEMO leaves blocks of land
    with pytest.raises(InputError, match="--cell-areas"):
        matched([grid, grid], grid, bands=30)


def test_forecasts_are_compared_at_the_time_that_they_are_for(make, matched):
    days = pd.date_range("2000-01-01", periods=9)
    start, valid = {"standard_name": "forecast_reference_time"}, {"standard_name": "time"}
    by_step = xr.DataArray([2.0, 3, 4], {"step": ("step", [48, 72, 96])}, name="t").assign_coords(
        time=((), days[0], start), valid_time=("step", days[2:5], valid)
    )
    by_start = dated([2, 3, 4], ("time", days[:3], start))
    by_start["valid_time"] = "time", days[2:5], valid
    for forecast in by_step, by_start, by_step[1]:
        result = matched(make.members(forecast), dated(range(9), days))
        assert_array_equal(result.observed.values.ravel(), np.ravel(forecast))
    both = by_step.expand_dims("time").assign_coords(
        valid_time=by_step.valid_time.expand_dims("time")
    )
    with pytest.raises(InputError, match=r"valid_time .* varies along time and step"):
        matched(make.members(both), dated(range(9), days), select="step=48")


@pytest.mark.parametrize(
    ("units", "form", "kind"),
    [("day as %Y%m%d.%f", "%Y%m15.5", float), ("1", "%Y%m%d", int), ("yyyymm", "%Y%m", int)],
)
def test_dates_written_as_digits(make, matched, units, form, kind):
    digits = [kind(each) for each in pd.date_range("2001", periods=24, freq="MS").strftime(form)]
    record = dated(range(24), ("time", digits, {"units": units}))
    assert_allclose(matched(make.members(record), record, seasons="DJF").members, 1077 / 90)


@pytest.mark.parametrize(
    "clock",
    [
        "",
        " 00:00:00 UTC",
        "T00:00:00Z",
        " 6:00 +6:00",
        " 0:0:0.0",
        " 0",
        " 05:30 +0530",
        "T09+09",
        " 0:00 0:00",
    ],
)
@pytest.mark.parametrize("since", ["since", "after"])
def test_reference_times_as_udunits_allows_them(make, matched, since, clock):
    hours = dated(range(9), ("time", range(9), {"units": f"hours {since} 2000-1-1{clock}"}))
    observed = dated([2, 5], pd.to_datetime(["2000-01-01 02:00", "2000-01-01 05:00"]))
    assert_array_equal(matched(make.members(hours), observed).members[0], [2, 5])


@pytest.mark.parametrize(
    ("units", "per_hour"),
    [
        ("hours since 1999-12-31 18 -6", 1),
        ("minutes since 1999-12-31 20:30:00 -3:30", 60),
        ("ms since 1999-12-31T24:00", 3.6e6),
        ("3 hours since 20000101", 1 / 3),
    ],
)
def test_reference_times_with_hours_and_zones(make, matched, units, per_hour):
    hours = dated(range(9), ("time", np.arange(9) * per_hour, {"units": units}))
    observed = dated([2, 5], pd.to_datetime(["2000-01-01 02:00", "2000-01-01 05:00"]))
    assert_array_equal(matched(make.members(hours), observed).members[0], [2, 5])
    hours.time.attrs["units"] = "hours since 2000-01-01 00:00 EST"
    with pytest.raises(InputError, match="EST"):
        matched(make.members(hours), observed)


@pytest.mark.parametrize(
    "times",
    [
        ["2000-01-31 23:00", "2000-01-31 24:00"],
        ["2000-02-01T08:00+09:00", "2000-02-01T09:00:00+0900"],
        pd.date_range("2000-01-31 18:00", periods=2, freq="h", tz="America/New_York"),
        pd.period_range("2000-01-31 23:00", periods=2, freq="h"),
    ],
)
def test_an_instant_however_it_is_spelt(make, matched, times):
    hours = dated(range(48), pd.date_range("2000-01-31", periods=48, freq="h"))
    assert_array_equal(matched(make.members(hours), dated([23, 24], times)).members[0], [23, 24])


def test_a_date_variable_does_not_move_a_record_that_begins_in_january(make, matched):
    record = make.monthly(range(24), stamp=0, bounds=False)
    record["date"] = "time", [200_000 + 100 * (m // 12) + m % 12 + 1 for m in range(24)]
    assert_allclose(matched(make.members(record), record, seasons="DJF").members, 1077 / 90)


def test_bounds_left_from_another_time_axis_are_not_believed(make, matched):
    record = make.monthly(range(24))
    record["time"] = record.time.copy(data=record.time + 365)
    result = matched(make.members(record), make.monthly(range(24), "2001-01"))
    assert_array_equal(result.members[0], result.observed)
    assert "bounds of the ensemble do not fit" in result.notes


@pytest.mark.parametrize(
    ("name", "months"), [("mean", range(12)), ("JJA_climo", [5, 6, 7]), ("ANN", range(12))]
)
def test_a_mean_by_ncra_is_not_the_month_in_its_middle(make, matched, tmp_path, name, months):
    record = make.monthly(np.arange(24) ** 2 / 100 + 10)
    used = np.isin(np.arange(24) % 12, months)
    mean = record.isel(time=used)  # NCO averages the time and its bounds like any other variable
    mean = mean.isel(time=[0]).assign(time_bnds=mean.time_bnds.mean("time").expand_dims("time"))
    mean["time"] = "time", [record.time[used].mean()], record.time.attrs
    if name == "mean":
        mean.attrs["history"] = "Mon Jan  1 12:00:00 2024: ncra -O in.nc out.nc"
    make.members(mean).to_netcdf(tmp_path / f"case_{name}.nc")
    result = matched(tmp_path, record)
    assert_allclose(result.observed, np.average(record.t, weights=np.tile(DAYS, 2) * used))


def test_climatologies_that_only_their_names_tell_apart(make, matched, tmp_path):
    for run in "ab":
        for value, (season, month) in enumerate([("DJF", "2004-07"), ("JJA", "2005-01")]):
            make.monthly([value + 1], month).to_netcdf(tmp_path / f"{run}_{season}_climo.nc")
    result = matched(tmp_path, make.monthly(np.ones(120)))
    assert list(result.observed.season) == ["DJF", "JJA"]
    assert_array_equal(result.members, [[1, 2]] * 2)


@pytest.mark.parametrize(
    ("first", "step", "name", "expected"),
    [
        ("2000-09-15", 12, "ice", [8, 20]),
        ("2000-12-01", 12, "t_DJF", [1077 / 90, 1077 / 90 + 12]),
        ("2000-12-31", 12, "t", np.array([0, 12]) + DAYS @ np.arange(12) / 365),
        ("2000-05-31", 3, "t", [3, 6 + 1 / 92]),
    ],
)
def test_sparse_stamps_without_bounds(make, matched, tmp_path, first, step, name, expected):
    times = [pd.Timestamp(first), pd.Timestamp(first) + pd.DateOffset(months=step)]
    dated(expected, times).to_netcdf(tmp_path / f"{name}.nc")
    result = matched(make.members(make.monthly(range(36))), tmp_path / f"{name}.nc")
    assert_allclose(result.members[0], expected)


def test_daily_and_monthly_files_of_one_run_are_not_two_members(make, matched, tmp_path):
    for run in "ab":
        make.monthly(np.ones(3)).to_netcdf(tmp_path / f"{run}.h0.nc")
        dated(np.ones(91), pd.date_range("2000", periods=91)).to_netcdf(tmp_path / f"{run}.h1.nc")
    with pytest.raises(InputError, match=r"a.h0.nc .* 31 days.*a.h1.nc"):
        matched(tmp_path, make.scalar())


def test_amounts_of_rain_over_unlike_times_are_refused(make, matched):
    rain = {"units": "mm", "long_name": "Total precipitation"}
    days = dated(np.ones(4), pd.date_range("2000", periods=4), **rain)
    hours = dated(np.ones(16), pd.date_range("2000", periods=16, freq="6h"), **rain)
    for observed in hours, make.scalar(4.0, "mm"):
        with pytest.raises(InputError, match="totals over time steps"):
            matched(make.members(days), observed)
    assert_array_equal(matched(make.members(days), days).members, 1)
    wrf = days.cumsum().assign_attrs(description="ACCUMULATED TOTAL GRID SCALE PRECIPITATION")
    with pytest.raises(InputError, match="since the start of the run"):
        matched(make.members(wrf), days)


def test_a_flux_with_the_other_sign_convention_is_refused(make, matched, command, tmp_path):
    flux = make.globe(30, 80 + 30 * np.random.default_rng(0).normal(size=(6, 12)), "W m-2")
    make.members(flux).to_netcdf(tmp_path / "runs.nc")
    flux.copy(data=2 - flux).to_netcdf(tmp_path / "obs.nc")
    typed = tmp_path / "runs.nc", "--obs", tmp_path / "obs.nc"
    with pytest.raises(InputError, match=r"opposite sign.*--correct 't times -1'"):
        command(*typed)
    assert_allclose(command(*typed, "--obs-var=-(t)")["cells"].observed, flux - 2)
    assert "opposite sign" in " ".join(command(*typed, "--obs-units", "W m-2")["notes"])
    assert matched(make.members(flux), xr.full_like(flux, -80)).notes == ""


def test_packing_is_not_a_difference(make, matched, tmp_path):
    ice = xr.DataArray([0.0, 1.0, 0.5], dims="site", name="t", attrs={"units": "1"})
    packing = {"dtype": "i2", "scale_factor": 1.53e-5, "add_offset": 0.5, "_FillValue": -32767}
    ice.to_netcdf(tmp_path / "obs.nc", encoding={"t": packing})
    ensemble = make.members((100 * ice + [0, 0, 0.01]).assign_attrs(units="%"))
    raw = xr.load_dataset(tmp_path / "obs.nc", mask_and_scale=False)
    for observed in tmp_path / "obs.nc", raw:
        result = matched(ensemble, observed)
        assert_array_equal(result.members[0] == result.observed, [True, True, False])


@pytest.mark.parametrize("code", [-9.99e8, 1e15, -1e34, -9.99e33, -np.finfo("f4").max])
def test_the_undeclared_codes_of_grads_ferret_and_gdal(make, matched, code):
    observed = xr.DataArray(np.array([1, code], "f4"), dims="site", name="t")
    assert_array_equal(
        matched(make.members(xr.ones_like(observed)), observed).observed, [1, np.nan]
    )


def test_one_pressure_level_is_not_compared_with_another(make, matched):
    def at(name, value, units):
        return make.scalar().assign_coords({name: ((), value, {"units": units})})

    with pytest.raises(InputError, match=r"85000 Pa in the ensemble and 500 hPa"):
        matched(make.members(at("plev", 85000, "Pa")), at("level", 500, "hPa"))
    with pytest.raises(InputError, match="10 m in the ensemble and 100 m"):
        matched(make.members(at("height", 10, "m")), at("height", 100, "m"))
    assert "1.5 m" in matched(make.members(at("height", 1.5, "m")), at("height", 2, "m")).notes


@pytest.mark.parametrize("bounds", [False, True])
def test_a_climatology_by_cdo_is_not_its_last_year(make, matched, bounds):
    cycle = make.monthly(np.arange(12) + 12, "2002-01", bounds=bounds)
    cycle.attrs["history"] = "Mon Jan 01 12:00:00 2024: cdo ymonmean in.nc out.nc"
    assert_allclose(matched(make.members(make.monthly(range(36))), cycle).members[0], cycle.t)


def test_means_without_bounds_are_not_instants(make, matched):
    days = pd.date_range("2000", periods=24)
    composites = dated([3.5, 11.5, 19.5], days[::8], cell_methods="time: mean")
    assert_allclose(
        matched(make.members(dated(range(24), days)), composites).members[0], composites
    )


def test_a_regular_grid_in_a_group_with_two_dimensional_places(make, matched, tmp_path):
    fine = make.globe(10, np.random.default_rng(0).random((18, 36)))
    lat, lon = (each.rename(lat="y", lon="x").variable for each in xr.broadcast(fine.lat, fine.lon))
    product = xr.DataArray(fine.values, {"lat": lat, "lon": lon}, ("y", "x"), "t").T
    product.to_netcdf(tmp_path / "obs.nc", group="Grid")
    runs = make.members(make.globe(30))
    assert_allclose(matched(runs, tmp_path / "obs.nc").observed, matched(runs, fine).observed)


def test_coordinates_that_are_not_latitudes_do_not_borrow_them(make, matched):
    field = make.globe(30)
    with pytest.raises(InputError, match="No latitude was found in the observations"):
        matched(make.members(field), field.assign_coords(lat=90 - field.lat))
    assert "the other side's" in matched(make.members(field), field.drop_vars(field.coords)).notes


def test_hybrid_levels_are_not_pressures(make, matched):
    def levels(values, **attrs):
        return xr.DataArray([1.0, 2], {"lev": ("lev", values, {"units": "hPa", **attrs})}, name="t")

    model = levels([500, 992.5], long_name="hybrid level at midpoints")
    with pytest.raises(InputError, match="need their formula_terms"):
        matched(make.members(model), levels([500, 1000]))


def test_years_and_decimal_years_against_dates(make, matched):
    runs = make.members(make.monthly(np.arange(36) // 12))
    annual = xr.DataArray([1.0, 2], {"year": [2001, 2002]}, name="t")
    assert_allclose(matched(runs, annual).members[0], annual)
    for into in 0, 0.5:
        years = "time", np.round(2000 + (np.arange(10, 26) + into) / 12, 3), {"units": "year A.D."}
        monthly = xr.DataArray(np.arange(10, 26) // 12, {"time": years}, name="t")
        assert_allclose(matched(runs, monthly).members[0], monthly)


def test_nemo_dates_its_files_beside_a_bare_counter(make, matched, tmp_path):
    record = make.monthly([1, 2, 3])
    for month in range(3):
        part = record.isel(time=[month]).rename_dims(time="time_counter").reset_index("time")
        part = part.rename(time="time_centered").assign_coords(time_counter=[0.0])
        make.members(part).to_netcdf(tmp_path / f"nemo_{month}.nc")
    assert_allclose(matched(tmp_path, record).members[0], [1, 2, 3])


def test_a_climatology_whose_months_have_unlike_years(make, matched):
    cycle = make.monthly(np.arange(12), "2001-01")
    cycle["time_bnds"] += [[0 if month < 3 else -365, 365 * (month < 9)] for month in range(12)]
    cycle.time.attrs["climatology"] = cycle.time.attrs.pop("bounds")
    result = matched(make.members(make.monthly(np.arange(36) % 12)), cycle)
    assert_allclose(sorted(result.members[0]), range(12))
    assert_allclose(result.members[0], result.observed)


def test_a_statistic_that_iris_names_by_its_groups(make, matched):
    days = pd.date_range("2000", periods=2)
    hourly = dated(range(48), pd.date_range("2000", periods=48, freq="h"))
    highs = dated([23, 47], days, cell_methods="day_of_year: year: maximum")
    assert_allclose(matched(make.members(hourly), highs).members[0], highs)


@pytest.mark.parametrize(
    ("units", "first", "kind"),
    [
        ("days since -4713-01-01 12:00", 2451910.5, "f8"),
        ("days since -4712-01-01 12:00", 2451910.5, "f8"),
        ("days since 1900/01/01", 36890, "f4"),
    ],
)
def test_julian_days_and_rounded_hours(make, matched, units, first, kind):
    runs = make.members(dated(range(48), pd.date_range("2001", periods=48, freq="h")))
    time = "time", (first + np.arange(48) / 24).astype(kind), {"units": units}
    assert_allclose(matched(runs, dated(range(48), time)).members[0], range(48))


def test_hourly_means_stamped_at_half_past(make, matched):
    hours = pd.date_range("2001-01-01 00:30", periods=48, freq="h")
    runs = make.members(dated(range(48), hours, cell_methods="time: mean"))
    daily = dated([11.5, 35.5], pd.date_range("2001", periods=2))
    assert_allclose(matched(runs, daily).members[0], daily)


@pytest.mark.parametrize(
    "attrs", [{"missing_value": "-7.7"}, {"FillValue": -7.7}, {"valid_range": "0.f, 5.f"}]
)
def test_gaps_declared_loosely(make, matched, tmp_path, attrs):
    observed = xr.DataArray(np.array([1, -7.7], "f4"), dims="x", name="t")
    observed.to_netcdf(tmp_path / "obs.nc", encoding={"t": {"_FillValue": None}})
    with netCDF4.Dataset(tmp_path / "obs.nc", "a") as file:
        file["t"].setncatts(attrs)
    assert_allclose(matched(make.members(observed), tmp_path / "obs.nc").observed, [1, np.nan])


def test_a_stations_altitude_is_not_the_height_of_its_screen(make, matched):
    runs = make.members(make.scalar(3.0)).assign_coords(height=((), 2, {"units": "m"}))
    observed = make.scalar().assign_coords(altitude=((), 1600, {"units": "m"}))
    assert_allclose(matched(runs, observed).members, 3)
