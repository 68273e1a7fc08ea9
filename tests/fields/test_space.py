"""Grids, regridding, masks and regions."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from discrepant.core.errors import InputError
from discrepant.fields.options import Ancillary
from discrepant.fields.space.sphere import polygon_areas, unrotated
from discrepant.fields.weights import overlaps


def noisy(field, seed=0):
    return field.copy(data=10 + np.random.default_rng(seed).normal(size=field.shape))


def with_bounds(field, lat_edges, lon_edges):
    dataset = field.to_dataset()
    for name, edges in ("lat", lat_edges), ("lon", lon_edges):
        dataset[f"{name}_bnds"] = (name, "nv"), np.column_stack([edges[:-1], edges[1:]])
    return dataset


def unstructured(field, area=True):
    """The same cells as a shuffled list, with plain variables for their places, as CAM has."""
    flat = field.stack(ncol=("lat", "lon")).reset_index("ncol").to_dataset().reset_coords()
    flat = flat.isel(ncol=np.random.default_rng(0).permutation(flat.sizes["ncol"]))
    return flat.assign(area=np.cos(np.radians(flat.lat))) if area else flat


@pytest.mark.parametrize("options", [{}, {"bands": 30}, {"boxes": "A=-20:33,350:47"}])
@pytest.mark.parametrize("step", [10, 7.5, 30])
def test_a_constant_with_half_its_cells_missing_stays_constant(make, matched, options, step):
    observed = make.globe(10, 5.0)
    observed = observed.where(np.random.default_rng(0).random(observed.shape) < 0.5)
    result = matched(make.members(make.globe(step, 5.0)), observed, **options)
    known = result.observed.notnull().values.ravel()
    assert known.any()
    assert_allclose(result.observed.values.ravel()[known], 5)
    assert (result.members[:, known] == result.observed.values.ravel()[known]).all()
    assert np.isnan(result.members[:, result.area.values.ravel() == 0]).all()


def test_both_sides_share_one_mask_in_a_region(make, matched):
    field = noisy(make.globe(10))
    ensemble = make.members(field.where(field.lon > 100)).copy(deep=True)
    ensemble[1, 3, 20] = np.nan
    result = matched(ensemble, field.where(field.lat < 50), bands=180)
    shared = field.where(ensemble.notnull().all("member") & (field.lat < 50))
    expected = shared.weighted(np.cos(np.radians(field.lat))).mean().item()
    assert_allclose([*result.members[:, 0], result.observed.item()], expected)
    assert "only some members have, in 1 cell" in result.notes


def test_a_region_weighs_both_sides_by_the_part_of_each_cell_that_all_have(make, matched):
    fine, coarse = make.globe(10, 2.0), noisy(make.globe(30))
    ensemble = make.members(fine.where(fine.lon < 40)).copy(deep=True)
    ensemble[1, :, 0] = np.nan
    result = matched(ensemble, coarse, bands=30)
    assert_allclose(result.observed, (2 * coarse[:, 0] + coarse[:, 1]) / 3, 1e-6)
    assert_allclose(result.area.sum(), 30 / 360, 1e-6)


def test_a_member_with_no_value_in_a_region_does_not_empty_it(make, matched):
    ensemble = make.members(make.globe(30)).copy(deep=True)
    ensemble[1, :3] = np.nan
    result = matched(ensemble, make.globe(30), bands=90)
    assert_allclose(result.members, [[1, 1], [np.nan, 1], [1, 1]])


def test_latitudes_in_single_and_double_precision_are_the_same(make, matched):
    field = noisy(make.grid(np.linspace(-90, 90, 96), np.arange(7) * 360 / 7))
    single = field.assign_coords(lat=field.lat.astype("f4"), lon=field.lon.astype("f4"))
    result = matched(make.members(single), field)
    assert_array_equal(result.runs[0], field)
    assert result.notes == ""


STRETCHED = np.degrees(np.arcsin(np.linspace(-1, 1, 31) ** 3))


@pytest.mark.parametrize(
    "lat_edges", [np.r_[-90, np.arange(-87.5, 90, 5), 90], STRETCHED, np.linspace(-90, 90, 42)]
)
def test_regridding_keeps_ones_and_the_integral(make, matched, lat_edges):
    lon_edges = np.r_[0, np.sort(np.random.default_rng(0).uniform(0, 360, 60)), 360] - 13
    centres = [(edges[1:] + edges[:-1]) / 2 for edges in (lat_edges, lon_edges)]
    coarse = make.grid(np.linspace(-90, 90, 7), np.arange(0, 360, 45.0), 10)  # rows on the poles
    ones = matched(make.members(coarse), with_bounds(make.grid(*centres), lat_edges, lon_edges))
    assert ones.observed.shape == (7, 8)
    assert_allclose(ones.observed, 1, rtol=1e-13)
    fine = noisy(make.grid(*centres))
    result = matched(make.members(coarse), with_bounds(fine, lat_edges, lon_edges))
    areas = np.outer(np.diff(np.sin(np.radians(lat_edges))) / 2, np.diff(lon_edges) / 360)
    assert_allclose((result.observed * result.area).sum(), (fine * areas).sum(), rtol=1e-12)


@pytest.mark.parametrize("step", [10, 24])
@pytest.mark.parametrize("change", ["shifted", "descending", "seam", "transposed", "renamed"])
def test_the_way_a_grid_is_written_does_not_matter(make, matched, step, change):
    field = noisy(make.grid(np.arange(-85, 90, 10.0), np.arange(0, 360, 10.0)))
    shifted = field.assign_coords(lon=(field.lon + 180) % 360 - 180).sortby("lon")
    other = {
        "shifted": shifted,
        "descending": field.sortby("lat", ascending=False),
        "seam": xr.concat([shifted, shifted.isel(lon=[0]).assign_coords(lon=[180.0])], "lon"),
        "transposed": field.T,
        "renamed": field.rename(lat="latitude", lon="longitude"),
    }[change]
    observed = make.grid(np.arange(-85, 90, 10.0), np.arange(0, 360, float(step)), 10)
    expected = matched(make.members(field), observed).members
    assert_allclose(matched(make.members(other), observed).members, expected, rtol=1e-12)
    bands = [matched(make.members(observed), each, bands=30).observed for each in (field, other)]
    assert_allclose(*bands, rtol=1e-12)


def test_one_missing_cell_costs_only_its_own_target(make, matched):
    fine, coarse = noisy(make.globe(10)), make.members(make.globe(20, 10))
    holed = fine.copy()
    holed[9, 5] = np.nan
    before, after = (matched(coarse, each).observed for each in (fine, holed))
    assert np.argwhere(abs(before - after).values > 1e-12).tolist() == [[4, 2]]
    assert after[4, 2] == pytest.approx(holed[8:10, 4:6].mean())


def test_a_regional_grid_across_the_seam(make, matched):
    regional = make.grid(np.arange(30.5, 50), np.arange(-19.5, 20))
    regional = regional + abs(regional.lon)
    result = matched(make.members(make.globe(10, 10)), regional)
    assert list(result.observed.lon) == [5, 15, 345, 355]
    assert_allclose(result.observed, [[6, 16, 16, 6]] * 2)
    with pytest.raises(InputError, match="do not share half a cell of latitude"):
        matched(make.members(make.globe(10).sel(lat=slice(None, 0))), regional)


def test_chosen_rows_are_picked_and_a_hole_is_not_bridged(make, matched):
    field = noisy(make.globe(10))
    rows = field.sel(lat=[-35, 5, 15])
    assert_array_equal(matched(make.members(field), rows).runs[0], rows)
    holed = field.where(abs(field.lat) > 30, drop=True)
    assert matched(make.members(holed), holed).area.sum() == pytest.approx(0.5)


def test_bands_and_boxes_split_the_cells_that_they_cut(make, matched):
    field = make.globe(20)
    field = field * 0 + field.lat + field.lon / 1000
    result = matched(make.members(field), field, bands=30, boxes=["Seam=10S:10N,30W:20E"])
    assert list(result.observed.region[2:]) == ["30S-0", "0-30N", "30N-60N", "60N-90N", "Seam"]
    share = np.sin(np.radians(10)) / 0.5
    assert result.observed[3] == pytest.approx(20 * (1 - share) + 0.18)
    assert result.observed[-1] == pytest.approx((10 * 330 + 20 * 350 + 20 * 10) / 50 / 1000)
    assert result.area[:6].sum() == pytest.approx(1)


def test_masks_of_fractions_flags_and_layers(make, matched, tmp_path):
    field = make.globe(30)
    field = field * 0 + np.where(field.lon < 180, 1, 3)
    east = (make.globe(10, units="%") * 0 + np.where(make.globe(10).lon < 180, 25, 75)).rename(
        "land"
    )
    flags = (field // 2).rename("side").assign_attrs(flag_values=[0, 1], flag_meanings="west east")
    east.assign_attrs(units="%").to_dataset().assign(other=east).to_netcdf(tmp_path / "masks.nc")
    layers = xr.concat([field == 1, field == 3], xr.DataArray(["a", "b"], dims="basin"))
    masks = [f"{tmp_path}/masks.nc:land", flags, layers]
    result = matched(make.members(field), field, masks=masks)
    expected = {"land": 2.5, "west": 1, "east": 3, "a": 1, "b": 3}
    assert result.observed.to_series().to_dict() == pytest.approx(expected)
    named = matched(make.members(field), field, masks={"mine": field == 3})
    assert named.observed.to_series().to_dict() == pytest.approx({"mine": 3})


def test_an_unstructured_grid_against_a_regular_one(make, matched):
    field = noisy(make.globe(10))
    ensemble = unstructured(field)
    ensemble["t"] = make.members(ensemble.t)
    observed = field.where(field.lon < 200)
    result = matched(ensemble, observed, bands=30)
    expected = matched(make.members(field), observed, bands=30).observed
    assert_allclose(result.members[0], expected, atol=0.02)  # Voronoi cells are not quite boxes
    assert_allclose(result.observed, expected, atol=0.02)
    with pytest.raises(InputError, match=r"unstructured or curvilinear.*--bands"):
        matched(ensemble, unstructured(make.globe(12)))
    same = matched(ensemble, unstructured(field).isel(ncol=slice(None, None, -1)))
    assert_array_equal(same.members[0], same.observed)


def test_an_unstructured_grid_needs_its_areas_for_regions(make, matched):
    field = noisy(make.globe(30))
    bare = unstructured(field, area=False)
    ensemble = xr.concat([bare] * 3, "member", data_vars="all")  # which repeats lat and lon too
    with pytest.raises(InputError, match="--cell-areas"):
        matched(ensemble, bare, bands=90)
    result = matched(ensemble, bare, bands=90, cell_areas=unstructured(field).area)
    assert_allclose(result.observed, matched(make.members(field), field, bands=90).observed)


def test_stations_and_points_take_the_cell_that_holds_them(make, matched):
    field = noisy(make.globe(10))
    places = {"lat": ("site", [51.5, -33.9]), "lon": ("site", [-0.1, 151.2])}
    stations = xr.DataArray([10.0, 10.0], places, "site", "t")
    expected = [field.sel(lat=55, lon=355), field.sel(lat=-35, lon=155)]
    assert_array_equal(matched(make.members(field), stations).members[0], expected)
    assert matched(make.members(field), stations[0]).members[0, 0] == expected[0]


def test_a_map_is_averaged_against_a_zonal_mean(make, matched):
    field = noisy(make.globe(10))
    result = matched(make.members(field), field.mean("lon"))
    assert_allclose(result.members[0], field.mean("lon"))
    assert "zonal means" in result.notes
    with pytest.raises(InputError, match="No latitude was found in the observations"):
        matched(make.members(field), make.scalar(10.0))


def test_levels_are_matched_by_value_in_any_units_and_order(make, matched):
    levels = {"lev": ("lev", [200.0, 500.0, 850.0], {"units": "hPa"})}
    ensemble = make.members(xr.DataArray([2.0, 5.0, 8.5], levels, name="t"))
    pascals = {"plev": ("plev", [85000, 70000, 50000], {"units": "Pa"})}
    observed = xr.DataArray([8.5, 7.0, 5.0], pascals, name="t")
    result = matched(ensemble, observed)
    assert list(result.observed.plev) == [85000, 70000, 50000]
    assert_array_equal(result.members[0, ::2], [8.5, 5])
    assert_array_equal(matched(ensemble, observed[2]).members, 5)
    assert_array_equal(matched(ensemble, observed, select="lev=400:600").members, 5)
    assert_array_equal(matched(ensemble, make.scalar(2.0), select={"lev": 200}).members, 2)
    with pytest.raises(InputError, match="--select lev=VALUE"):
        matched(ensemble, make.scalar())
    with pytest.raises(InputError, match="85000, 70000 and 50000 Pa"):
        matched(ensemble, observed, select="lev=50000")


def test_heights_below_the_surface_are_depths(make, matched):
    up, down = (
        xr.DataArray([1.0, 2.0], {name: (name, levels, {"units": "m", "positive": way})}, name="t")
        for name, levels, way in (("z", [0, -10], "up"), ("depth", [0, 10], "down"))
    )
    assert_array_equal(matched(make.members(up), down).members[0], [1, 2])


def test_the_result_has_the_observations_order_of_dimensions(matched):
    values = np.random.default_rng(0).normal(size=(2, 3, 4, 5))
    ensemble = xr.DataArray(values, dims=("a", "draw", "b", "time"))
    observed = ensemble.isel(draw=1).transpose("b", "time", "a")
    result = matched(ensemble, observed)
    assert result.observed.dims == observed.dims
    assert_array_equal(result.members[1], observed.values.ravel())
    assert_array_equal(matched(ensemble, values[:, 1]).observed, values[:, 1])


def test_errors_are_carried_as_fully_shared(make, matched):
    observed = make.globe(10, 5.0, "degC").to_dataset()
    observed["sd"] = (observed.t * 0 + np.where(observed.lon % 20 < 10, 1, 3)).assign_attrs(
        units="K"
    )
    observed["var"] = (1e6 * observed.sd**2).assign_attrs(units="mK2")
    errors = [Ancillary("sd"), Ancillary("var", squared=True), Ancillary("e", values=observed.sd)]
    for options in {}, {"bands": 30}:
        result = matched(make.members(make.globe(20, 278.0)), observed, ancillary=errors, **options)
        assert_allclose(result.ancillary["sd"], 2)
        assert_allclose(result.ancillary["var"], 4)
        assert_allclose(result.ancillary["e"], 2)
        assert "fully shared" in result.notes


def test_errors_follow_the_observations_through_time(make, matched):
    observed = make.monthly(np.ones(12))
    observed["sd"] = "time", np.r_[100, np.ones(10), 4.0]
    observed.t[0] = np.nan
    ensemble = make.members(make.monthly(np.ones(12)))
    result = matched(ensemble, observed, seasons="ANN", ancillary=[Ancillary("sd")])
    assert result.ancillary["sd"].item() == pytest.approx(1 + 3 * 31 / 334)


def test_spherical_geometry_against_closed_forms():
    octant = polygon_areas(np.array([[0, 0, 90, np.nan]]), np.array([[0, 90, 0, np.nan]]))
    assert octant == pytest.approx(np.pi / 2)
    # The south-west corner of the EURO-CORDEX grid, and its origin.
    lat, lon = unrotated(np.array([-23.375, 0]), np.array([-28.375, 0]), 39.25, -162)
    assert_allclose([lat, lon], [[21.988, 50.75], [-10.064, 18]], atol=1e-3)


intervals = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 9)), min_size=1, max_size=8)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(intervals, intervals)
def test_overlaps_agree_with_the_obvious_loop(targets, sources):
    targets, sources = (np.cumsum(each, axis=1, dtype=float) for each in (targets, sources))
    expected = [[max(min(b, d) - max(a, c), 0) for c, d in sources] for a, b in targets]
    assert_array_equal(overlaps(targets, sources).toarray(), expected)
