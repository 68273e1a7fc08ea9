"""A record read in blocks gives what the obvious calculation does, in memory that stays level."""

import tracemalloc

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from discrepant.fields import reduction, streaming


@pytest.fixture
def small_blocks(monkeypatch):
    def of(values):
        monkeypatch.setattr(reduction, "BLOCK", values)
        monkeypatch.setattr(streaming, "BLOCK", values)

    return of


def peak(function, *arguments, **options):
    tracemalloc.start()
    function(*arguments, **options)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


@pytest.mark.parametrize("block", [1, 2_000, 2**22])
@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_seasons_of_observations_with_gaps(make, matched, small_blocks, block, calendar):
    small_blocks(block)
    rng = np.random.default_rng(block)
    times = xr.date_range("1999-12", periods=24, freq="MS", calendar=calendar, use_cftime=True)
    observed = make.globe(60).expand_dims(time=times, lev=[1, 2])
    runs = make.members(observed).copy(data=rng.random((3, *observed.shape)))
    observed = observed.copy(data=rng.random(observed.shape))
    observed = observed.where(rng.random(observed.shape) < 0.5)
    result = matched(runs, observed, seasons="DJF,JJA")
    for season in "DJF", "JJA":
        days = observed.time.dt.days_in_month * (observed.time.dt.season == season)
        for found, field in (result.observed, observed), (result.runs, runs):
            expected = field.where(observed.notnull()).weighted(days).mean("time")
            assert_allclose(found.sel(season=season), expected)


@pytest.mark.parametrize("gaps", [False, True])
def test_memory_does_not_follow_the_length_of_the_record(
    make, matched, small_blocks, tmp_path, gaps
):
    small_blocks(60_000)  # a year, so that even the short record takes several
    peaks = []
    for years in 1, 3, 15:  # the first run pays for imports
        record = make.monthly(np.ones((12 * years, 5_000)))
        record.t[5, 0] = np.nan if gaps else 1
        make.members(record.fillna(1), 2).to_netcdf(tmp_path / "runs.nc")
        record.to_netcdf(tmp_path / "obs.nc")
        peaks.append(peak(matched, tmp_path / "runs.nc", tmp_path / "obs.nc", seasons="ANN"))
    assert peaks[2] < 1.5 * peaks[1]


def test_members_share_one_copy_of_a_long_time_axis(make, matched):
    hours = {"time": ("time", np.arange(20_000), {"units": "hours since 2000-01-01"})}
    run = xr.DataArray(np.ones(20_000), hours, name="t")
    few, many = (peak(matched, [run] * count, make.scalar()) for count in (2, 12))
    assert many - few < 2 * run.nbytes
