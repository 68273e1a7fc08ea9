"""Ensembles as they lie on disk: split, mislabelled, damaged or too large."""

import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.fields import streaming
from discrepant.fields.design import read_design
from discrepant.fields.sources.files import is_one_record
from discrepant.io.gridded import is_gridded


def save(dataset, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.to_netcdf(path, **options)
    return path


@pytest.mark.parametrize(
    ("pattern", "labels"),
    [
        ("run_{m:03}.{v}.{y}01-{y}12.nc", ["run_001", "run_002", "run_003"]),
        ("{v}/r{m}i1p1/v2019/{v}_Amon_r{m}i1p1_{y}.nc", ["r1i1p1", "r2i1p1", "r3i1p1"]),
        ("{y}/{v}-{m}.nc", ["1", "2", "3"]),
        ("case{m}/{y}_{v}.nc", ["case1", "case2", "case3"]),
    ],
)
def test_files_split_by_member_variable_and_year(make, matched, tmp_path, pattern, labels):
    for m in 1, 2, 3:
        for y in 2000, 2001:
            for v, values in ("a", np.arange(12) + 12 * (y - 2000)), ("b", [m] * 12):
                record = make.monthly(values, f"{y}-01").rename(t=v)
                save(record, tmp_path / pattern.format(m=m, y=y, v=v))
    result = matched(f"{tmp_path}/**/*.nc", make.scalar(14.0), variables="a + b", seasons="DJF")
    assert_allclose(result.members[:, 0], 1077 / 90 + np.array([1, 2, 3]))
    assert list(result.labels) == labels
    assert "12 files as 3 members" in result.notes


def test_a_file_a_month_stamped_at_its_end(make, matched, tmp_path):
    record = make.monthly(range(3), "0001-12", stamp=1)
    for run in "ab":
        for at, month in enumerate(["0001-12", "0002-01", "0002-02"]):
            save(record.isel(time=[at]), tmp_path / f"{run}.cam.h0.{month}.nc")
    assert_allclose(matched(tmp_path, make.scalar(), seasons="DJF").members, [[87 / 90]] * 2)


def test_a_month_in_two_files_counts_once(make, matched, tmp_path):
    record = make.monthly(range(24))
    save(record.isel(time=slice(12)), tmp_path / "obs_1.nc")
    save(record.isel(time=slice(11, None)), tmp_path / "obs_2.nc")
    result = matched(make.members(record), f"{tmp_path}/obs_*.nc", seasons="DJF")
    assert result.observed.item() == pytest.approx(1077 / 90)
    assert "Counted once the 1 time step" in result.notes


def test_a_run_that_stopped_early_is_left_out_by_name(make, matched, tmp_path):
    for run, months in ("a", 24), ("b", 5), ("c", 24):
        save(make.monthly(range(months)), tmp_path / f"{run}.nc")
    for options in {}, {"seasons": "DJF"}:
        result = matched(tmp_path, make.monthly(range(24)), **options)
        assert_array_equal(np.isnan(result.members).all(axis=1), [False, True, False])
        assert "compared times: b." in result.notes


def test_batches_of_members_and_members_in_another_order(make, matched, tmp_path):
    for batch, labels in enumerate([[1, 2], [3, 4, 5]]):
        for year, order in (2000, labels), (2001, labels[::-1]):
            record = make.monthly(np.zeros(12), f"{year}-01")
            record["t"] = record.t + xr.DataArray(order, {"run": order})
            save(record, tmp_path / f"batch{batch}_{year}.nc")
    result = matched(tmp_path, make.scalar(3.0))
    assert list(result.labels) == [1, 2, 3, 4, 5]
    assert_allclose(result.members[:, 0], [1, 2, 3, 4, 5])


def test_each_file_is_read_by_its_own_coordinates_and_units(make, matched, tmp_path):
    field = make.globe(30, 280 + np.arange(72).reshape(6, 12))
    save(field, tmp_path / "m1.nc")
    save(field.sortby("lat", ascending=False).T, tmp_path / "m2.nc")
    turned = field.assign_coords(lon=(field.lon + 180) % 360 - 180).sortby("lon")
    save((turned - 273.15).assign_attrs(units="degC"), tmp_path / "m3.nc")
    save(field, tmp_path / "obs.nc")
    result = matched([f"{tmp_path}/*.nc", tmp_path / "m1.nc"], tmp_path / "obs.nc")
    assert_allclose(result.members, [field.values.ravel()] * 3)
    assert "obs.nc out of the ensemble" in result.notes
    save(field.assign_coords(lon=field.lon + 5), tmp_path / "m4.nc")
    with pytest.raises(InputError, match=r"lon in .*m4.nc is not the same"):
        matched(tmp_path, tmp_path / "obs.nc")
    save(make.globe(20), tmp_path / "m4.nc")
    with pytest.raises(InputError, match=r"m4.nc has the dimensions lat 9 and lon 18"):
        matched(tmp_path, tmp_path / "obs.nc")


def test_files_for_two_levels_are_not_two_members(make, matched, tmp_path):
    for level in 500, 850:
        save(make.globe(30).assign_coords(plev=level), tmp_path / f"run_{level}.nc")
    with pytest.raises(InputError, match=r"plev in .*run_850.nc is not the same"):
        matched(tmp_path, make.globe(30))


def test_files_that_are_not_what_they_are_given_as(make, matched, tmp_path):
    for name in "a_DJF", "a_JJA", "b_DJF", "b_JJA":
        save(make.scalar(), tmp_path / f"{name}.nc")
    with pytest.raises(InputError, match="its own --obs"):
        matched(make.members(make.scalar()), f"{tmp_path}/*_DJF.nc")
    with pytest.raises(InputError, match="--member-dim, or a file a member"):
        matched(save(make.globe(30), tmp_path / "one.nc"), make.globe(30))


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_zarr_dask_and_lists_give_what_memory_does(make, matched, tmp_path):
    record = make.monthly(np.random.default_rng(0).normal(size=(24, 4)))
    ensemble = xr.decode_cf(record.assign(t=record.t + xr.DataArray(range(5), dims="member")))
    expected = matched(ensemble, record, seasons="JJA").members
    chunked = ensemble.chunk(member=2, time=7)
    chunked.to_zarr(tmp_path / "store")
    assert is_gridded(tmp_path / "store")
    for source in chunked, tmp_path / "store", [ensemble.isel(member=at) for at in range(5)]:
        assert_allclose(matched(source, record, seasons="JJA").members, expected)


def test_two_processes_give_the_same(make, matched, tmp_path, monkeypatch):
    for run in range(4):
        save(make.monthly(np.arange(12) * run), tmp_path / f"{run}.nc")
    expected = matched(tmp_path, make.scalar(5.0)).members
    monkeypatch.setattr(streaming, "_ALONE", 0)
    monkeypatch.setattr(streaming, "_SHARES_A_TASK", 1)
    assert_array_equal(matched(tmp_path, make.scalar(5.0), workers=2).members, expected)


def test_values_that_stand_for_missing(make, matched, tmp_path):
    with netCDF4.Dataset(tmp_path / "obs.nc", "w") as file:
        file.createDimension("site", 5)
        variable = file.createVariable("t", "f4", "site")
        variable.valid_max = np.float32(50)
        variable[:4] = [2, -999, np.inf, 60]  # the last is never written
    ensemble = make.members(xr.DataArray(np.ones(5), dims="site", name="t"))
    result = matched(ensemble, tmp_path / "obs.nc")
    assert_array_equal(result.observed, [2, *[np.nan] * 4])
    assert all(said in result.notes for said in ("-999", "valid range"))
    depths = xr.DataArray([-999.0, -1200, -700, 3, 40], dims="site", name="t")
    assert_array_equal(matched(make.members(depths), depths).observed, depths)


def test_a_valid_range_applies_to_packed_values(make, matched, tmp_path):
    observed = xr.DataArray([1.0, 2.0, 9.0], dims="site", name="t")
    observed.attrs["valid_range"] = np.array([0, 500], "i2")
    packing = {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -1}
    save(observed, tmp_path / "obs.nc", encoding={"t": packing})
    assert_allclose(matched(make.members(observed), tmp_path / "obs.nc").observed, [1, 2, np.nan])


@pytest.mark.parametrize(
    "form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF3_64BIT_DATA", "NETCDF4"]
)
@pytest.mark.parametrize("kept", [0, 20, -600, -8])
def test_a_file_cut_short_is_refused_by_name(make, matched, tmp_path, form, kept):
    record = make.members(make.monthly(np.ones((24, 5)))).transpose("time", ...)
    path = tmp_path / "cut.nc"
    save(record.assign_attrs(title="é"), path, engine="netcdf4", format=form, unlimited_dims="time")
    assert_array_equal(matched(path, record.isel(member=0)).members, 1)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"cut.nc (is cut short|cannot be read)"):
        matched(path, record.isel(member=0))


def test_damage_inside_a_compressed_file_is_refused_by_name(make, matched, tmp_path):
    field = make.members(make.globe(2, np.random.default_rng(0).random((90, 180))))
    path = save(field, tmp_path / "bad.nc", encoding={"t": {"zlib": True}})
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 500] = bytes(500)
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"bad.nc cannot be read"):
        matched(path, field[0])


@pytest.mark.parametrize(
    ("sizes", "what"),
    [
        ({"member": 200_000, "x": 2}, "members"),
        ({"member": 3, "x": 10**9}, "values of x"),
        ({"member": 3, "x": 10**5, "y": 10**5}, "at one time"),
        ({"member": 3, "x": 6_000, "y": 6_000}, "cells of t"),
        ({"member": 50_000, "x": 4_000, "y": 4_000}, "GB"),
    ],
)
def test_limits_are_refused_before_allocating(matched, tmp_path, sizes, what):
    for name, dims in ("runs", list(sizes)), ("obs", list(sizes)[1:]):
        with netCDF4.Dataset(tmp_path / f"{name}.nc", "w") as file:
            for dim in dims:
                file.createDimension(dim, sizes[dim])
            file.createVariable("t", "f8", dims, chunksizes=[1] * len(dims))
    with pytest.raises(InputError, match=what):
        matched(tmp_path / "runs.nc", tmp_path / "obs.nc")


def test_too_many_files_are_refused_before_any_is_opened(make, matched):
    with pytest.raises(InputError, match="200,001 files"):
        matched([xr.Dataset()] * 200_001, make.scalar())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variables": "tt"}, "Did you mean 't'"),
        ({"member_dim": "membr"}, "Did you mean 'member'"),
        ({"seasons": "winter"}, "not a season"),
        ({"seasons": "DJF,JJA"}, "no time axis"),
        ({"period": "2001:2000"}, "ends before"),
        ({"period": "2000"}, "neither side has dated"),
        ({"bands": 0}, "degrees wide"),
        ({"boxes": dict.fromkeys(range(2001), (0, 9))}, "limit of 2,000"),
        ({"boxes": "A=270:315,-15:15"}, "south to north"),
        ({"masks": "nowhere.nc"}, "no NetCDF file"),
        ({"select": "lev=1"}, "no dimension 'lev'"),
        ({"select": "lat=15"}, "--box"),
        ({"units": "u=K"}, "no compared variable 'u'"),
    ],
)
def test_options_that_make_no_sense(make, matched, options, message):
    with pytest.raises(InputError, match=message):
        matched(make.members(make.globe(30)), make.globe(30), **options)


def test_by_default_the_shared_variables_that_vary_are_compared(make, matched):
    observed = xr.Dataset({"t": make.globe(30), "height": make.globe(30), "total": 2.0, "P0": 1e5})
    ensemble = observed.assign(**make.members(observed[["t", "total"]]), extra=make.globe(30))
    result = matched(ensemble, observed)
    assert [each.name for each in result.variables] == ["t", "total"]
    assert all(name in result.notes for name in ("height", "P0", "extra"))


def test_a_design_inside_the_files(make, matched, tmp_path):
    for run, tau in enumerate([1800.0, 3600.0, 7200.0]):
        save(xr.Dataset({"t": make.globe(30), "tau": tau, "P0": 1e5}), tmp_path / f"run_{run}.nc")
    design = read_design(tmp_path, Notes())
    assert design.to_dict() == {"tau": {"run_0": 1800, "run_1": 3600, "run_2": 7200}}
    assert matched(tmp_path, make.globe(30)).traits["tau"].equals(design["tau"])
    matrix = xr.DataArray([[1.0, 2], [3, 4], [5, 6]], {"p": ["a", "b"]}, ("n", "p"), "x")
    assert read_design(matrix, Notes()).to_dict("list") == {"a": [1, 3, 5], "b": [2, 4, 6]}
    with pytest.raises(InputError, match="holds no design"):
        read_design(make.members(make.globe(30)), Notes())


@pytest.mark.parametrize("pattern", ["{run}_{season}.nc", "{season}/{run}.nc"])
def test_a_file_a_season_on_either_side(make, matched, tmp_path, pattern):
    for run, seasons in ("a", "SON DJF JJA"), ("b", "SON DJF JJA"), ("obs", "JJA DJF MAM"):
        for season in seasons.split():
            value = {"DJF": 11, "MAM": 12, "JJA": 13, "SON": 14}[season]
            save(make.scalar(value), tmp_path / pattern.format(run=run, season=season))
    observed = tmp_path / pattern.format(run="obs", season="*")
    result = matched(f"{tmp_path}/**/*.nc", observed)
    assert list(result.labels) == ["a", "b"]
    assert result.observed.to_series().to_dict() == {"DJF": 11, "JJA": 13}
    assert_allclose(result.members, [[11, 13]] * 2)
    series = matched(make.members(make.monthly(range(24))), observed, seasons="DJF")
    assert_allclose([series.members[0, 0], series.observed.item()], [1077 / 90, 11])


def test_a_file_a_season_with_a_mean_a_year(make, matched, tmp_path):
    for season, month, values in ("MAM", 4, [3, 15]), ("JJA", 7, [6, 18]):
        times = [np.datetime64(f"{year}-{month:02}-15") for year in (2000, 2001)]
        save(xr.DataArray(values, {"time": times}, name="t"), tmp_path / f"obs_{season}.nc")
    result = matched(make.members(make.monthly(range(24))), tmp_path)
    assert_array_equal(result.observed, [3, 6, 15, 18])
    assert_allclose(result.members[0], result.observed, atol=0.02)


def test_a_name_that_the_time_bounds_contradict(make, matched, tmp_path):
    summer = make.monthly([1], "2000-06")
    summer["time_bnds"][0, 1] += 62
    with pytest.raises(InputError, match="DJF by its name, but for JJA"):
        matched(make.members(summer), save(summer, tmp_path / "obs_DJF.nc"))


def test_files_of_other_variables_are_one_record_and_rivals_are_not(make):
    heat, rain = make.scalar(), make.scalar().rename("pr")
    runs = make.members(xr.merge([heat, rain], compat="override"))
    assert is_one_record(runs, [heat, rain], {})
    assert not is_one_record(runs, [rain, rain], {})
    assert not is_one_record(runs, [rain, rain.rename("precip")], {"variables": "pr"})


@pytest.mark.parametrize(
    ("kind", "stored", "attrs", "expected"),
    [
        ("i1", [100, -56, -2], {"_Unsigned": "true", "valid_range": [0, -6]}, [100, 200, np.nan]),
        ("i2", [1, 2, 9], {"scale_factor": -0.5, "valid_max": 5}, [-0.5, -1, np.nan]),
        ("i2", [1, 2], {"scale_factor": 0.002, "add_offset": 280.0}, [280.002, 280.004, np.nan]),
        ("u2", [1, 40_000], {"scale_factor": 0.5}, [0.5, 20_000, np.nan]),
        ("i2", [1, 7, 8], {"missing_value": [7, 8], "add_offset": 1.0}, [2, np.nan, np.nan]),
    ],
)
def test_packed_and_unsigned_integers(make, matched, tmp_path, kind, stored, attrs, expected):
    with netCDF4.Dataset(tmp_path / "obs.nc", "w") as file:
        file.createDimension("site", 3)
        variable = file.createVariable("t", kind, "site")
        variable[: len(stored)] = stored
        typed = {k: np.array(v, kind) for k, v in attrs.items() if isinstance(v, list | int)}
        variable.setncatts(attrs | typed)
    ensemble = make.members(xr.DataArray(np.nan_to_num(expected), dims="site", name="t"))
    assert_allclose(matched(ensemble, tmp_path / "obs.nc").observed, expected)


def test_a_masked_array_of_integers(make, matched):
    ensemble = make.members(xr.DataArray([1.0, 2.0], dims="site", name="t"))
    assert_array_equal(matched(ensemble, np.ma.array([1, 77], mask=[0, 1])).observed, [1, np.nan])


def test_a_stated_code(make, matched):
    observed = xr.DataArray([1.0, 2.0, -5.0], dims="site", name="t")
    result = matched(make.members(abs(observed)), observed, missing="t=-5")
    assert_array_equal(result.observed, [1, 2, np.nan])


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("form", ["tree", "obs.nc", "obs.zarr"])
def test_groups_inherit_coordinates_and_keep_their_own(make, matched, tmp_path, form):
    fine, coarse = make.globe(10, 3.0), make.globe(30, 2.0)
    groups = {"fine": fine.to_dataset(), "coarse": coarse.to_dataset()}
    groups["coarse/more"] = xr.Dataset({"u": (coarse + 2).variable})
    observed = xr.DataTree.from_dict(groups)
    if form != "tree":
        (observed.to_netcdf if form == "obs.nc" else observed.to_zarr)(tmp_path / form)
        observed = tmp_path / form
    runs = make.members(make.globe(30, 3.0))
    for name, value in ("fine/t", 3), ("coarse/t", 2), ("u", 4):
        assert_allclose(matched(runs, observed, obs_variables=name).observed, value)
    with pytest.raises(InputError, match="fine/t"):
        matched(runs, observed)
