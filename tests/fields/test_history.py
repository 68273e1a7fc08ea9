"""Files as CDO 2.5 leaves them: with stale cell methods, and stamped as their inputs were."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from discrepant.core.errors import InputError

DAYS = pd.date_range("2001-01-01", "2003-12-31")


@pytest.fixture
def daily():
    values = np.random.default_rng(0).normal(280, 5, len(DAYS))
    return xr.DataArray(values, {"time": DAYS}, name="t", attrs={"cell_methods": "time: maximum"})


def by_cdo(operators, values, first=None, last=None):
    dataset = values.to_dataset().assign_attrs(history=f"Mon Jan 1 2024: cdo {operators} in out")
    if first is not None:
        dataset["time_bnds"] = ("time", "nv"), np.column_stack([first, last])
    return dataset


def test_a_monthly_mean_of_maxima_is_no_maximum(make, matched, daily):
    runs = make.members(daily)
    for operators, how in ("-f nc monmean", "mean"), ("monmax", "max"):
        observed = by_cdo(operators, getattr(daily.resample(time="MS"), how)(keep_attrs=True))
        assert_allclose(matched(runs, observed).members[0], observed.t)
    with pytest.raises(InputError, match=r"By its history, t .* is a standard deviation"):
        matched(runs, by_cdo("monstd", observed.t))
    with pytest.raises(InputError, match="mean of maximum by mon"):
        matched(runs, by_cdo("-yearmean -monmax", daily.resample(time="YS").mean(keep_attrs=True)))


def test_what_went_into_a_combination_does_not_count(make, matched, daily):
    assert_allclose(matched(make.members(daily), by_cdo("-div a -timstd", daily)).members[0], daily)


def test_a_year_that_is_bounded_by_its_stamps_includes_december(make, matched):
    monthly = make.monthly(np.tile(np.arange(12) == 11, 2), "2001-01")
    years = xr.DataArray([0.0, 0], {"time": pd.to_datetime(["2001-06-16", "2002-06-16"])}, name="t")
    ends = (pd.to_datetime([f"2001-{month}-01", f"2002-{month}-01"]) for month in (1, 12))
    assert_allclose(
        matched(make.members(monthly), by_cdo("yearmean", years, *ends)).members, 31 / 365
    )


def test_seasons_are_stamped_with_their_last_month(make, matched):
    stamps = pd.to_datetime(["2002-02-15", "2002-05-16", "2002-08-16", "2002-09-16"])
    observed = by_cdo("yseasmean", xr.DataArray([0.0, 1, 2, 3], {"time": stamps}, name="t"))
    result = matched(make.members(make.monthly(np.arange(1, 25) % 12 // 3)), observed)
    assert list(result.observed.season) == ["DJF", "MAM", "JJA", "SON"]
    assert_allclose(result.members[0], result.observed)


def test_running_means_are_not_smoothed_again(make, matched, daily):
    smooth = daily.drop_attrs().rolling(time=5, center=True).mean()[2:-2]
    observed = by_cdo("runmean,5", smooth, DAYS[:-4], DAYS[4:] + pd.Timedelta(days=1))
    for runs in daily.drop_attrs(), observed:
        result = matched(make.members(runs), observed)
        assert_allclose([result.members[0], result.observed], [smooth, smooth])


def test_a_mean_over_a_region_needs_the_region(make, matched):
    field = make.globe(30) * make.globe(30).lon
    runs, observed = make.members(field.where(field.lon < 60).rename("t")), make.grid([0], [0], 30)
    with pytest.raises(InputError, match="name it with --box"):
        matched(runs, by_cdo("fldmean", observed))
    result = matched(runs, by_cdo("fldmean", observed), boxes="globe=-90:90")
    assert_allclose([result.members[0, 0], result.observed.item()], 30)
