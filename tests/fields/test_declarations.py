"""What a file declares is honoured or refused: cell methods, coordinates, directions and zeros."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from discrepant.core.errors import InputError
from discrepant.fields.sources import reading

DAILY_HIGH = "time: maximum within days time: mean over days"


@pytest.fixture(scope="module")
def hourly():
    hours = pd.date_range("2001-06-01", "2001-08-31 23:00", freq="h")
    values = 15 + np.random.default_rng(0).normal(size=(len(hours), 2))
    return xr.DataArray(values, {"time": hours}, ("time", "site"), "t")


def said(field, methods):
    return field.assign_attrs(cell_methods=methods)


@pytest.mark.parametrize(
    ("methods", "reduced"),
    [
        ("time: maximum", lambda t: t.resample(time="D").max()),
        ("time: minimum (interval: 1 hour)", lambda t: t.resample(time="MS").min()),
        ("area: mean time: maximum", lambda t: t.resample(time="6h").max()),
        ("time: range", lambda t: t.resample(time="D").max() - t.resample(time="D").min()),
        (DAILY_HIGH, lambda t: t.resample(time="D").max().resample(time="MS").mean()),
        (
            "time: mean within days time: maximum over days",
            lambda t: t.resample(time="D").mean().resample(time="MS").max(),
        ),
    ],
)
def test_the_finer_side_is_reduced_in_the_same_way(make, matched, hourly, methods, reduced):
    coarse = said(reduced(hourly), methods)
    assert_allclose(matched(make.members(hourly), coarse).runs[0], coarse)
    assert_allclose(matched(make.members(coarse), hourly).observed, coarse)


def test_daily_maxima_over_a_season_in_small_blocks(make, matched, hourly, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK", 1_000)
    highs = said(hourly.resample(time="D").max(), "time: maximum")
    monthly = said(highs.resample(time="MS").mean(), DAILY_HIGH)
    for runs in hourly, highs, monthly:
        result = matched(make.members(runs), monthly, seasons="JJA")
        assert_allclose(result.members[0], highs.mean("time"))


def test_a_maximum_needs_nearly_all_of_its_day(make, matched, hourly):
    highs = said(hourly.resample(time="D").max(), "time: maximum")
    result = matched(make.members(highs), hourly.where(hourly.time >= hourly.time[3]))
    assert_array_equal(result.observed.isnull().all("site")[:2], [True, False])


@pytest.mark.parametrize("methods", ["time: mean", "time: minimum", "time: median"])
def test_a_maximum_cannot_be_made_from_other_daily_values(make, matched, hourly, methods):
    highs = said(hourly.resample(time="D").max(), "time: maximum")
    with pytest.raises(InputError, match=r"cell_methods.*maximum"):
        matched(make.members(said(highs, methods)), highs)
    runs = make.members(said(highs, methods))
    assert "to agree" in matched(runs, highs, variables="(t)", obs_variables="t").notes


def test_values_declared_to_be_instants_are_not_daily_means(make, matched, hourly):
    noon = said(hourly[12::24], "time: point")
    assert_array_equal(matched(make.members(hourly), noon).runs[0], noon)


def test_totals_over_cells_are_not_regridded_as_means(make, matched):
    totals = said(make.globe(30), "area: sum")
    assert_array_equal(matched(make.members(totals), totals).members, 1)
    with pytest.raises(InputError, match="a sum over each cell"):
        matched(make.members(make.globe(10)), totals)


def test_the_layers_of_era5_are_one_record(make, matched):
    record = make.monthly(range(6))
    late = xr.DataArray(np.arange(6) > 3, dims="time")
    layers = xr.concat(
        [record.t.where(~late), record.t.where(late)], pd.Index([1, 5], name="expver")
    )
    assert_array_equal(matched(make.members(record), record.assign(t=layers)).observed, range(6))


def test_a_mean_over_longitude_is_over_its_bounds(make, matched):
    field = make.globe(30) * 0 + make.globe(30).lon
    box = said(field.sel(lon=slice(60, 150)).mean("lon"), "lon: mean").assign_coords(lon=105.0)
    bounded = box.to_dataset(name="t").assign(lon_bnds=("nv", [60.0, 150.0]))
    runs = make.members(field.rename("t"))
    assert_allclose(matched(runs, bounded).members, 105)
    with pytest.raises(InputError, match="longitudes around 105"):
        matched(runs, box)
    assert_allclose(matched(runs, box.assign_coords(lon=178.75)).members, 180)


def test_degrees_west_and_south(make, matched):
    field = make.globe(30, np.arange(72).reshape(6, 12))
    turned = field.assign_coords(
        lat=("lat", -field.lat.values, {"units": "degrees_south"}),
        lon=("lon", 360 - field.lon.values, {"units": "degreesW"}),
    )
    assert_array_equal(matched(make.members(field), turned).members[0], field.values.ravel())
    plain = field.assign_coords(lat=field.lat.assign_attrs(units="degrees"))
    assert_array_equal(matched(make.members(field), plain).members[0], field.values.ravel())
    assert_array_equal(matched([field, turned], field).members[1], field.values.ravel())


NAMES, ORDER = np.array(["Oslo", "Rome", "Bern", "Riga"]), [2, 0, 3, 1]
PLACES = {"lat": [59.9, 41.9, 46.9, 56.9], "lon": [10.8, 12.5, 7.4, 24.1]}


def stations(dim="station", **coords):
    given = {key: each if isinstance(each, tuple) else (dim, each) for key, each in coords.items()}
    return xr.DataArray([5.0, 6, 7, 8], given, dim, "t")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"name": NAMES}, {"name": NAMES}),
        ({"name": NAMES.astype("S")}, {"station": NAMES}),
        ({"name": NAMES}, {"dim": "site", "site_name": NAMES}),
        ({"name": NAMES}, {"name": NAMES, **PLACES}),
        ({"name": NAMES, **PLACES}, {"name": NAMES}),
        ({"name": NAMES, "lat": [60, 42, 47, 57], "lon": [11] * 4}, {"name": NAMES, **PLACES}),
        ({"wmo": [1492, 16235, 6631, 26422]},) * 2,
        ({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]},) * 2,
        (
            {"wave": ("station", [0.4, 0.5, 0.6, 0.8], {"units": "um"})},
            {"wave": ("station", [400, 500, 600, 800], {"units": "nm"})},
        ),
    ],
)
def test_whatever_identifies_a_cell_is_matched_by_value(make, matched, ours, theirs):
    observed = stations(**theirs)[ORDER]
    assert_array_equal(matched(make.members(stations(**ours)), observed).members[0], observed)


def test_a_count_does_not_outrank_names(make, matched):
    first = stations(name=NAMES, station=range(4))
    shuffled = first[ORDER].assign_coords(station=range(4))
    assert_array_equal(matched([first, shuffled], shuffled).members, [shuffled] * 2)
    with pytest.raises(InputError, match="share no value of name"):
        matched(make.members(first), stations(name=list("abcd"), station=range(4)))


def test_directions_are_compared_on_the_circle(make, matched):
    wind = {"units": "degree", "standard_name": "wind_from_direction"}
    runs = xr.DataArray([[350.0] * 3, [10] * 3], dims=("member", "site"), name="d", attrs=wind)
    observed = runs[0].copy(data=[355, 3, 170])
    assert_array_equal(matched(runs, observed).members.T, [[350, 370], [-10, 10], [-10, 10]])
    with pytest.raises(InputError, match="to which on the other"):
        matched(runs, observed.assign_attrs(standard_name="wind_to_direction"))
    with pytest.raises(InputError, match="is a direction, so it cannot be averaged"):
        matched(
            make.members(make.globe(30)), make.globe(30).assign_attrs(wind), bands=90, units="deg"
        )


@pytest.mark.parametrize(("mean", "units"), [(290, "K"), (3, "degC"), (35, "")])
def test_zeros_on_land(make, matched, mean, units):
    sea = make.globe(15, mean + np.random.default_rng(0).normal(size=(12, 24)), units)
    land = (sea.lon > 100) & (sea.lon < 200)
    runs = make.members(sea.where(~land, 0))
    with pytest.raises(InputError, match=r"exact zeros.* in 72 cells.*--missing t=0"):
        matched(runs, sea, bands=60)
    for result in (
        matched(runs, sea, bands=60, missing=0),
        matched(runs, sea.where(~land), bands=60),
    ):
        assert_allclose(result.members[0], result.observed)
    assert (matched(runs, sea, missing="t=not 0").members == 0).any()


@pytest.mark.parametrize("side", ["ensemble", "observations"])
@pytest.mark.parametrize("cells", [slice(20), slice(None)])
def test_zeros_in_a_late_step_of_one_member(make, matched, side, cells):
    sea = make.globe(15, 290 + np.random.default_rng(0).normal(size=(12, 24)))
    sea = sea.expand_dims(time=xr.date_range("2001-01-01", periods=12, freq="MS")).copy()
    runs = make.members(sea).copy()
    (runs[2] if side == "ensemble" else sea)[7, :, cells] = 0
    with pytest.raises(InputError, match=f"t in the {side} has exact zeros"):
        matched(runs, sea, seasons="ANN", bands=60)


def test_dry_cells_are_not_land(make, matched):
    rain = make.globe(15, np.random.default_rng(0).gamma(1, size=(12, 24)), "mm/day")
    assert (matched(make.members(rain.where(rain > 0.5, 0)), rain).members == 0).any()


def test_gathered_and_ragged_dimensions_are_refused_by_name(make, matched):
    gathered = stations(station=("station", [3, 4, 8, 9], {"compress": "lat lon"}))
    with pytest.raises(InputError, match="compressed by gathering"):
        matched(make.members(gathered), gathered)
    ragged = stations().to_dataset().assign(n=("site", [3, 1], {"sample_dimension": "station"}))
    with pytest.raises(InputError, match="ragged array"):
        matched(make.members(stations()), ragged, variables="t")


def test_outputs_that_are_called_like_levels_identify_nothing(make, matched):
    runs = [
        xr.Dataset({"t": stations(), "depth": (stations() + run).assign_attrs(units="m")})
        for run in range(3)
    ]
    assert_array_equal(matched(runs, runs[1]).members[0], stations())


def test_projections_must_agree_where_there_are_no_latitudes(make, matched):
    def polar(meridian):
        mapping = {"grid_mapping_name": "polar_stereographic", "longitude_of_origin": meridian}
        field = stations("x", x=[0, 1, 2, 3]).assign_attrs(grid_mapping="crs")
        return field.assign_coords(crs=((), 0, mapping))

    assert_array_equal(matched(make.members(polar(-45)), polar(-45.0)).members[0], stations())
    with pytest.raises(InputError, match="differ in longitude_of_origin"):
        matched(make.members(polar(-45)), polar(0))


def test_two_points_must_be_near_each_other(make, matched):
    runs = make.members(make.scalar().assign_coords(lat=50.0, lon=359.0))
    assert "359" in matched(runs, make.scalar().assign_coords(lat=50.0, lon=0.5)).notes
    with pytest.raises(InputError, match="latitude 50, and the observations at -50"):
        matched(runs, make.scalar().assign_coords(lat=-50.0, lon=359.0))


def test_the_hours_of_each_season_are_not_taken_for_months(make, matched):
    starts = (np.array([59, 151, 243, 334])[:, None] + np.arange(4) / 4).ravel()
    attrs = {"units": "days since 2000-01-01", "calendar": "noleap", "climatology": "span"}
    cycle = xr.Dataset(
        {"t": ("time", np.ones(16)), "span": (("time", "nv"), starts[:, None] + [0, 3740.25])},
        {"time": ("time", starts + 45, attrs)},
    )
    with pytest.raises(InputError, match="16 steps that each span several months"):
        matched(make.members(make.monthly(np.ones(24))), cycle)
