"""Readings that each have a time and a place, in each of CF's layouts."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from discrepant.core.errors import InputError
from discrepant.fields.sources import reading

START = np.datetime64("2010-03-01T00", "ns")
HOURS, LAT, LON = np.array([[3, 3, 30, 50, 70.5], [15, 15, -45, 75, 45], [15, 345, 105, 45, 45]])


def truth(hours, lat, lon):
    return 1000 + hours + lat + lon / 100


def model(make, every=6):
    hours = xr.DataArray(np.arange(0, 96, every), dims="time")
    grid = make.globe(30)
    times = START + hours.values.astype("m8[h]")
    return make.members(truth(hours, grid.lat, grid.lon).assign_coords(time=times).rename("t"))


def track():
    time = "obs", HOURS, {"units": "hours since 2010-03-01"}
    coords = {"time": time, "lat": ("obs", LAT + 4), "lon": ("obs", (LON + 183) % 360 - 180)}
    return xr.Dataset({"t": ("obs", truth(HOURS, LAT, LON))}, coords)


def padded():
    rows = track().reset_coords().isel(obs=xr.DataArray([[0, 1, 2], [3, 4, 4]], dims=["leg", "n"]))
    return rows.where(xr.DataArray([[1, 1, 1], [1, 1, 0]], dims=["leg", "n"]).astype(bool))


def ragged(mark):
    stations = track().drop_vars("time").drop_vars("t").rename(obs="station")
    rows = track().drop_vars(["lat", "lon"])
    if mark == "sample_dimension":
        return rows.merge(stations).assign(n=("station", [1] * 5, {mark: "obs"}))
    shuffled = stations.isel(station=slice(None, None, -1))
    return rows.merge(shuffled).assign(at=("obs", [4, 3, 2, 1, 0], {mark: "station"}))


FORMS = {
    "points": track,
    "along time": lambda: track().swap_dims(obs="time"),
    "other names": lambda: track().rename(time="when", lat="latitude"),
    "padded": padded,
    "contiguous": lambda: ragged("sample_dimension"),
    "indexed": lambda: ragged("instance_dimension"),
    "a file a flight": lambda: [
        track().isel(obs=[0, 1]),
        xr.decode_cf(track().isel(obs=[2, 3, 4])),
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_instants_are_interpolated_to_each_reading(make, matched, monkeypatch, form):
    monkeypatch.setattr(reading, "BLOCK", 500)
    result = matched(model(make), FORMS[form]())
    assert_allclose(result.members[0], truth(HOURS, LAT, LON))
    assert_allclose(result.observed, truth(HOURS, LAT, LON))
    assert result.observed.time[2] == pd.Timestamp("2010-03-02 06:00")


def test_a_reading_takes_the_mean_that_holds_it_and_none_beyond_the_record(make, matched, tmp_path):
    track().to_netcdf(tmp_path / "flight.nc")
    result = matched(model(make, 24).isel(time=[0, 1]), tmp_path / "flight.nc")
    assert_allclose(result.members[0], truth(np.array([0, 0, 24, np.nan, np.nan]), LAT, LON))
    assert "2 readings lay outside" in result.notes
    with pytest.raises(InputError, match="None of the readings"):
        matched(model(make), track(), seasons="JJA")


def test_readings_against_a_climatology_and_in_bands(make, matched):
    cycle = (1000 * make.globe(30) + xr.DataArray(range(12), {"month": range(1, 13)})).rename("t")
    assert_array_equal(matched(make.members(cycle), track()).members, 1002)
    north = truth(HOURS, LAT, LON)[LAT > 0].mean()
    assert_allclose(matched(model(make), track(), bands=90).members[0, 1], north)


def test_each_reading_has_its_own_level(make, matched):
    levels = xr.DataArray([0.0, 2, 9], dims="altitude", attrs={"units": "km"})
    runs = (model(make) + 5 * levels.drop_attrs()).assign_coords(altitude=levels).rename("t")
    heights = np.array([500, 2000, 3000, 8000, 9500])
    result = matched(runs, track().assign(alt=("obs", heights, {"units": "m"})))
    expected = np.where(heights < 9000, truth(HOURS, LAT, LON) + heights / 200, np.nan)
    assert_allclose(result.members[0], expected)
    towers = track().drop_vars("time").assign_coords(altitude=("obs", heights, {"units": "m"}))
    assert_allclose(matched(runs.isel(time=0, drop=True), towers).members[0], expected - HOURS)
    sondes = track().assign_coords(altitude=levels[:2] + 1).assign(t=lambda d: d.t + 0 * d.altitude)
    found = matched(runs, sondes).runs[0].transpose("obs", ...)
    assert_allclose(found, truth(HOURS, LAT, LON)[:, None] + [5, 15])


def test_a_mooring_is_a_series_at_one_place(make, matched):
    runs = model(make)
    moored = runs[0].sel(lat=45, lon=75, drop=True)
    moored = moored.assign_coords(lat=("time", [44.0] * 16), lon=("time", [80.0] * 16))
    assert_array_equal(matched(runs, moored).members[0], moored)


def test_an_ensemble_on_the_track_keeps_readings_that_share_a_time(make, matched):
    shuffled = track().isel(obs=[4, 1, 0, 3, 2])
    assert_allclose(matched(make.members(track()), shuffled).members[0], shuffled.t)


@pytest.mark.parametrize("timed", ["scans", "pixels"])
def test_a_swath(make, matched, timed):
    hours, lat = xr.DataArray([3.0, 4, 5], dims="scan"), xr.DataArray([-15.0, 15, 45], dims="scan")
    lat, lon = xr.broadcast(lat, 45 + lat + xr.DataArray([15.0, 45], dims="pixel"))
    hours = hours if timed == "scans" else hours + lon / 300
    time = hours.assign_attrs(units="hours since 2010-03-01")
    swath = truth(hours, lat, lon).rename("t").assign_coords(lat=lat, lon=lon, time=time)
    result = matched(model(make), swath)
    assert_allclose([result.members[0], result.observed], [swath.values.ravel()] * 2)
