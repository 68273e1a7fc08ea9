"""Calendars, seasons, periods and climatologies."""

import cftime
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from discrepant.core.errors import InputError
from discrepant.fields import streaming
from discrepant.fields.times.calendars import Calendar, days_of

DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
CALENDARS = "standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"


def dated(values, times):
    return xr.DataArray(np.asarray(values, float), {"time": times}, "time", "t")


@pytest.mark.parametrize("stamp", [0, 0.5, 1])
@pytest.mark.parametrize("decode", [False, True])
def test_the_one_whole_winter_counts_wherever_months_are_stamped(make, matched, stamp, decode):
    record = make.monthly(range(24), stamp=stamp)
    record = xr.decode_cf(record) if decode else record
    for observed in (record, make.scalar(12.0)):
        result = matched(make.members(record), observed, seasons="DJF")
        assert_allclose(result.members, 1077 / 90)
        assert "Dropped as incomplete: 2000-01 to 2000-02 and 2001-12" in result.notes


@pytest.mark.parametrize(("stamp", "said"), [(0, "begin that month"), (1, "end the month before")])
def test_stamps_on_the_first_without_bounds(make, matched, stamp, said):
    record = make.monthly(range(24), stamp=stamp, bounds=False)
    result = matched(make.members(record), record, seasons="DJF")
    assert_allclose(result.observed, 1077 / 90)
    assert said in result.notes


def test_stamps_at_either_end_are_the_same_months(make, matched):
    ensemble = make.members(make.monthly(range(24), stamp=1))
    result = matched(ensemble, make.monthly(range(24), stamp=0, bounds=False))
    assert_array_equal(result.members[0], range(24))
    assert_array_equal(result.observed, range(24))


@pytest.mark.parametrize(
    ("units", "times"),
    [
        ("days since 0", DAYS.cumsum() - 15),
        ("days since 0000-00-00", DAYS.cumsum() - 15),
        ("month", np.arange(1, 13)),
        ("months since 0001-01-01", np.arange(12) + 0.5),
        ("", np.arange(12)),
        ("", pd.date_range("2000", periods=12, freq="MS").strftime("%b")),
    ],
)
def test_a_climatology_whose_axis_does_not_decode(make, matched, tmp_path, units, times):
    climatology = dated(range(12), ("time", np.asarray(times), {"units": units}))
    climatology.to_netcdf(tmp_path / "obs.nc")
    result = matched(make.members(make.monthly(range(24))), tmp_path / "obs.nc", seasons="DJF,ANN")
    assert_allclose(result.observed, [(11 * 31 + 0 * 31 + 28) / 90, DAYS @ np.arange(12) / 365])


def test_climatology_bounds_name_the_months_and_the_years(make, matched):
    cycle = make.monthly(range(12), "2001-01")
    cycle["time_bnds"] = cycle.time_bnds + np.array([0, 365])  # 2001 and 2002
    result = matched(make.members(make.monthly(range(48))), cycle, seasons="Mar")
    assert result.observed.item() == 2
    assert_allclose(result.members, (14 + 26) / 2)


def test_a_series_against_a_climatology_is_compared_month_by_month(make, matched):
    cycle = xr.DataArray(np.arange(12.0), {"month": range(1, 13)}, name="t")
    result = matched(make.members(make.monthly(range(24))), cycle)
    assert list(result.observed.season[:2]) == ["Jan", "Feb"]
    assert_allclose(result.members[0], np.arange(12) + 6)


def test_seasons_on_one_side_say_what_to_take_from_the_other(make, matched):
    seasons = xr.DataArray([1.0, 2.0], {"season": ["JJA", "DJF"]}, name="t")
    result = matched(make.members(seasons), make.monthly(range(24)))
    assert result.observed.sel(season="DJF") == pytest.approx(1077 / 90)
    assert_array_equal(result.runs.sel(season="DJF"), 2)


def test_different_years_use_the_common_period(make, matched):
    ensemble = make.members(make.monthly(np.repeat([1, 2, 3], 12)))
    observed = make.monthly(np.repeat([20, 30, 40], 12), "2001-01")
    result = matched(ensemble, observed, seasons="ANN", units="K")
    assert (result.members[0, 0], result.observed.item()) == pytest.approx((2.5, 25))
    assert "2001-01 to 2002-12" in result.notes
    assert matched(ensemble, observed, units="K").observed.sizes == {"time": 24}
    one_year = matched(ensemble, observed, seasons="ANN", period="2002", units="K")
    assert one_year.observed.item() == pytest.approx(30)


@pytest.mark.parametrize("seasons", [(), "JJA"])
def test_no_common_period_is_refused_with_the_way_out(make, matched, seasons):
    ensemble, observed = make.members(make.monthly([1] * 24, "0001-01")), make.monthly([2] * 12)
    with pytest.raises(InputError, match=r"0001-01 to 0002-12.*2000-01 to 2000-12.*--period any"):
        matched(ensemble, observed, seasons=seasons)
    result = matched(ensemble, observed, seasons=seasons, period="any")
    assert (result.members[0, 0], result.observed.item()) == pytest.approx((1, 2))


def test_a_single_year_has_no_whole_winter(make, matched):
    year = make.monthly(range(12))
    with pytest.raises(InputError, match="no whole DJF"):
        matched(make.members(year), year, seasons="DJF")
    result = matched(make.members(year), year, seasons="DJF", period="any")
    assert result.observed.item() == pytest.approx((11 * 31 + 28) / 90)


def test_a_time_axis_is_averaged_against_a_mean_without_favouring_a_season(make, matched):
    cycle = np.arange(18) % 12
    result = matched(make.members(make.monthly(cycle)), make.scalar(5.0))
    assert_allclose(result.members, DAYS @ np.arange(12) / 365)
    assert "mean over time of the ensemble, 2000-01 to 2001-06" in result.notes


def test_a_mean_with_bounds_chooses_its_own_years(make, matched):
    mean = make.monthly([3.0], "2001-01")
    mean["time_bnds"][0] = [0, 365]
    result = matched(make.members(make.monthly(np.repeat([1, 2, 9], 12))), mean)
    assert_allclose(result.members, 2)


def test_a_file_named_for_a_season_is_not_compared_with_the_year(make, matched, tmp_path):
    make.members(make.scalar(12.0)).to_netcdf(tmp_path / "ppe_DJF_climo.nc")
    result = matched(tmp_path / "ppe_DJF_climo.nc", make.monthly(range(24)))
    assert result.observed.item() == pytest.approx(1077 / 90)
    with pytest.raises(InputError, match="is for DJF"):
        matched(tmp_path / "ppe_DJF_climo.nc", make.monthly(range(24)), seasons="JJA")


@pytest.mark.parametrize("calendar", CALENDARS)
def test_daily_values_become_the_other_sides_months(make, matched, calendar):
    times = xr.date_range("1999-12-20", periods=390, calendar=calendar, use_cftime=True)
    daily = dated(np.random.default_rng(0).normal(size=390), times)
    expected = daily.resample(time="MS").mean().sel(time="2000")
    result = matched(make.members(daily), make.monthly(np.zeros(36), "1999-01"))
    assert_allclose(result.members[0], expected)
    summer = matched(make.members(daily), make.scalar(0.0), seasons="JJAS")
    assert_allclose(summer.members, daily.sel(time=slice("2000-06", "2000-09")).mean())


def test_days_are_matched_by_date_across_calendars(make, matched):
    real = pd.date_range("2000-02-27", "2000-03-02")
    model = xr.date_range("2000-02-27 12:00", periods=4, calendar="noleap", use_cftime=True)
    result = matched(make.members(dated(model.day, model)), dated(real.day, real))
    assert_array_equal(result.members[0], [27, 28, 1, 2])
    assert_array_equal(result.observed, [27, 28, 1, 2])


def test_instants_are_matched_and_not_averaged(make, matched):
    hourly = pd.date_range("2000-01-01", periods=48, freq="h")
    result = matched(make.members(dated(range(48), hourly)), dated([3, 9, 30], hourly[[3, 9, 30]]))
    assert_array_equal(result.members[0], [3, 9, 30])
    assert_array_equal(result.observed.time, hourly[[3, 9, 30]])


def test_occasional_samples_meet_the_day_that_they_fall_in(make, matched):
    days = pd.date_range("2000-01-01 12:00", periods=40)
    samples = dated([3, 9, 30], days[[3, 9, 30]] - pd.Timedelta("5h"))
    assert_array_equal(
        matched(make.members(dated(range(40), days)), samples).members[0], [3, 9, 30]
    )


def test_climatological_axes_that_are_no_annual_cycle(make, matched):
    attrs = {"units": "hours since 1997-4-1", "climatology": "climatology_bounds"}
    hours = dated(range(24), ("time", np.arange(24) + 0.5, attrs))
    assert_array_equal(matched(make.members(hours), hours).members[0], range(24))
    maxima = make.monthly(range(24))
    maxima.time.attrs["climatology"] = maxima.time.attrs.pop("bounds")
    assert_array_equal(matched(make.members(maxima), maxima).members[0], range(24))


def test_totals_over_unlike_steps_must_be_given_as_rates(make, matched):
    ensemble, observed = (
        dated([value] * count, pd.date_range("2000", periods=count, freq=step))
        for value, count, step in ((1, 16, "3h"), (8, 2, "D"))
    )
    ensemble = make.members(ensemble.assign_attrs(units="mm", cell_methods="time: sum"))
    with pytest.raises(InputError, match="totals over time steps"):
        matched(ensemble, observed)
    assert_allclose(matched(ensemble, observed, units="mm/(3 h)", obs_units="mm/day").members, 8)


def test_one_snapshot_meets_its_own_step(make, matched):
    series = dated(range(5), pd.date_range("2000-01-01", periods=5))
    assert_array_equal(matched(make.members(series), series.isel(time=3)).members, 3)


def test_annual_means_cannot_give_a_season(make, matched):
    annual = dated(range(5), pd.date_range("2000", periods=5, freq="YS"))
    with pytest.raises(InputError, match=r"JJA cannot be taken .* 365 days long"):
        matched(make.members(annual), make.scalar(), seasons="JJA")


def test_times_that_are_not_dates_are_matched_by_value(make, matched):
    ensemble = make.members(dated(range(5), ("time", np.arange(5) * 60.0, {"units": "s"})))
    observed = dated([1, 3], ("time", [1, 3], {"units": "min"}))
    assert_array_equal(matched(ensemble, observed).members[0], [1, 3])
    assert_array_equal(matched(ensemble, make.scalar(2.0)).members, 2)
    with pytest.raises(InputError, match="need dates"):
        matched(ensemble, observed, seasons="DJF")


def test_members_skip_the_months_that_the_observations_lack(make, matched):
    values = np.repeat(np.arange(24.0)[:, None] % 12, 3, axis=1)
    ensemble, observed = make.members(make.monthly(values)), make.monthly(values.copy())
    observed.t[[0, 1, 12, 13], 0] = np.nan
    observed.t[:, 2] = np.nan
    result = matched(ensemble, observed, seasons="ANN")
    expected = [DAYS[2:] @ np.arange(2, 12) / 306, DAYS @ np.arange(12) / 365, np.nan]
    assert_allclose(result.observed[0], expected)
    assert_allclose(result.members[0], expected)
    assert "skip the same months" in result.notes


def test_against_a_mean_an_observation_needs_every_month_of_the_year(make, matched):
    observed = make.monthly(np.repeat(np.arange(24.0)[:, None] % 12, 2, axis=1))
    observed.t[0, :] = observed.t[12, 0] = np.nan
    ensemble = make.members(xr.DataArray([5.0, 5.0], dims="site", name="t"))
    assert_allclose(matched(ensemble, observed).observed, [np.nan, DAYS @ np.arange(12) / 365])


def test_a_member_that_lacks_a_month_has_no_annual_mean(make, matched):
    ensemble = make.members(make.monthly(range(12))).copy(deep=True)
    ensemble["t"] = ensemble.t.copy(data=np.array(ensemble.t))
    ensemble.t[1, 11] = np.nan
    assert_array_equal(np.isnan(matched(ensemble, make.scalar(5.0)).members[:, 0]), [0, 1, 0])


def test_a_long_record_gives_the_same_in_slabs_and_on_disk(make, matched, monkeypatch):
    values = np.random.default_rng(0).normal(size=(24, 5))
    ensemble = make.monthly(values)
    ensemble["t"] = ensemble.t + xr.DataArray([0.0, 1.0, 2.0], dims="member")
    whole = matched(ensemble, make.monthly(values))
    monkeypatch.setattr(streaming, "BLOCK", 35)
    monkeypatch.setattr(streaming, "IN_MEMORY", 0)
    sliced = matched(ensemble, make.monthly(values))
    assert not isinstance(sliced.members, np.ndarray)
    assert_array_equal(sliced.members[:, :], whole.members)
    assert_array_equal(sliced.members[:, np.array([7, 2, 90])], whole.members[:, [7, 2, 90]])
    assert_array_equal(sliced.members.take(np.array([2, 0]))[:, 3:9], whole.members[[2, 0], 3:9])
    xr.testing.assert_identical(sliced.observed, whole.observed)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(CALENDARS), st.integers(1, 9000), st.integers(1, 12), st.integers(20, 28))
def test_dates_agree_with_cftime(name, year, month, day):
    moment = cftime.datetime(year, month, day, 6, calendar=name)
    calendar, days = days_of(np.array([moment]))
    assert calendar == Calendar(name)
    assert calendar.days(calendar.dates(days)) == days
    assert np.floor(calendar.dates(days)) == 12 * year + month - 1
    assert str(calendar.moments(days)[0])[:10] == moment.isoformat()[:10]
