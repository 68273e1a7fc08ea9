"""Interpolation between levels, against profiles that it reproduces exactly."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from discrepant.core.errors import InputError


def warmth(pascals):
    return 288 + 40 * np.log(pascals / 1e5)


def profile(name, levels, values, **attrs):
    return xr.DataArray(np.asarray(values, float), {name: (name, levels, attrs)}, name="t")


def on_pressures(levels):
    return profile("plev", levels, warmth(100 * np.array(levels)), units="hPa")


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]])
def test_pressures_are_interpolated_in_their_logarithm_and_never_beyond(make, matched, order):
    levels = np.array([95_000, 70_000, 43_000, 20_000])[order]
    runs = make.members(profile("lev", levels, warmth(levels), units="Pa"))
    observed = on_pressures([1000, 850, 700, 500, 200, 100])
    result = matched(runs, observed)
    assert list(result.observed.plev) == [850, 700, 500, 200]
    assert_allclose(result.members[0], warmth(100 * result.observed.plev))
    assert "2 levels beyond" in result.notes
    assert_allclose(matched(runs, observed[3]).members, warmth(50_000))
    assert list(matched(runs, observed, select="lev=50000,85000").observed.plev) == [850, 500]
    with pytest.raises(InputError, match="never extrapolated"):
        matched(runs, observed[[0, 5]])


def test_a_few_levels_are_not_stretched_to_a_full_profile(make, matched):
    result = matched(
        make.members(on_pressures([850, 500, 200])), on_pressures(range(100, 1001, 50))
    )
    assert list(result.observed.plev) == [200, 500, 850]


def test_a_level_below_the_sea_floor_spoils_only_what_lies_beside_it(make, matched):
    runs = make.members(profile("z", [-5, -15, -35], [1, 2, np.nan], units="m", positive="up"))
    observed = profile("depth", [1000, 1500, 2000], [1.5, 2, 2], units="cm")
    assert_array_equal(matched(runs, observed).members[0], [1.5, 2, np.nan])


def test_lengths_that_count_no_stated_way_are_depths_in_the_sea(make, matched):
    runs = make.members(profile("z", [5, 15], [1, 2], units="m", positive="down"))
    assert_allclose(matched(runs, profile("k", [10], [1], units="m", axis="Z")).members, 1.5)


def test_heights_above_the_ground_are_not_altitudes(make, matched):
    runs = make.members(profile("height", [10, 100], [1, 2], units="m"))
    with pytest.raises(InputError, match=r"from the surface.*from sea level"):
        matched(runs, profile("altitude", [20, 50], [1, 2], units="m"))


def hybrid(surface):
    """Two months of a model whose temperature is linear in the logarithm of pressure."""
    a = xr.DataArray([0.1, 0.2, 0.1, 0.0], dims="lev")
    b = xr.DataArray([0.0, 0.2, 0.6, 0.99], dims="lev")
    attrs = {
        "standard_name": "atmosphere_hybrid_sigma_pressure_coordinate",
        "formula_terms": "a: hyam b: hybm p0: P0 ps: PS",
        "units": "hPa",
    }
    fields = {"t": warmth(a * 1e5 + b * surface * 100), "hyam": a, "hybm": b, "P0": 1e5}
    fields["PS"] = surface.assign_attrs(units="hPa")
    return xr.Dataset(fields, {"lev": ("lev", 1000 * (a + b).values, attrs)})


@pytest.mark.parametrize("apart", [False, True])
def test_hybrid_levels_follow_each_members_surface_pressure(make, matched, tmp_path, apart):
    times, grid = make.monthly([0, 0], bounds=False).time, make.globe(60).drop_attrs()
    surface = grid.expand_dims(run=2, time=times.values).assign_coords(time=times)
    surface = surface.copy(data=np.random.default_rng(0).uniform(700, 1030, surface.shape))
    for run in range(2):
        model = hybrid(surface[run])
        model.drop_vars("PS" if apart else []).to_netcdf(tmp_path / f"run{run}.t.nc")
        if apart:
            model[["PS"]].to_netcdf(tmp_path / f"run{run}.PS.nc")
    observed = (on_pressures([850, 500, 50]) + 0 * surface[0]).rename("t")
    runs = matched(tmp_path, observed).runs
    above_ground = (observed.plev <= 0.99 * surface) & (observed.plev >= 100)
    expected = observed.where(above_ground).transpose("run", *observed.dims)
    assert 0.3 < above_ground.mean() < 0.6
    assert_allclose(runs, expected)


@pytest.mark.parametrize("form", ["sigma", "s_g1", "s_g2"])
def test_the_oceans_terrain_following_levels(make, matched, form):
    s, depth = xr.DataArray([-1, -0.6, -0.2, 0], dims="s"), xr.DataArray([40.0, 400], dims="x")
    terms = "sigma: s" if form == "sigma" else "s: s C: s depth_c: hc"
    attrs = {
        "standard_name": f"ocean_{form}_coordinate",
        "formula_terms": f"{terms} eta: eta depth: h",
    }
    # With no stretching, all three put a level at its share of the column.
    model = xr.Dataset({"t": 20 + s * (depth + 2) / 50, "h": depth, "eta": 2.0, "hc": 10.0})
    model = model.assign(t=make.members(model.t)).assign_coords(s=s.assign_attrs(attrs))
    observed = profile("depth", [10, 100], [19.8, 18], units="m").expand_dims(x=2)
    assert_allclose(matched(model, observed).members[0], [19.8, np.nan, 19.8, 18])


def parametric(name, terms, levels, **fields):
    attrs = {"standard_name": f"{name}_coordinate", "formula_terms": terms}
    return xr.Dataset(fields, {"k": ("k", levels, attrs)})


def test_stretched_ocean_levels(make, matched):
    s, a, b = np.linspace(-1, 0, 6), 5.0, 0.4
    curve = (1 - b) * np.sinh(a * s) / np.sinh(a)
    curve += b * (np.tanh(a * (s + 0.5)) - np.tanh(a / 2)) / (2 * np.tanh(a / 2))
    height = 1.5 * (1 + s) + 20 * s + (300 - 20) * curve  # Song and Haidvogel (1994)
    t = make.members(xr.DataArray(20 + height / 50, dims="k"))
    terms = "s: k eta: eta depth: h a: a b: b depth_c: hc"
    model = parametric("ocean_s", terms, s, t=t, eta=1.5, h=300.0, a=a, b=b, hc=20.0)
    observed = profile("altitude", [-10, -100, -250], [20, 18, 15], units="m")
    assert_allclose(matched(model, observed).members[0], [19.8, 18, 15])


@pytest.mark.parametrize(
    ("name", "terms", "levels"),
    [
        ("atmosphere_sigma", "sigma: k ps: p ptop: top", [1 / 9, 4 / 9, 1]),
        ("atmosphere_ln_pressure", "lev: k p0: p", np.log([5, 2, 1])),
    ],
)
def test_sigma_and_log_pressure_levels(make, matched, name, terms, levels):
    t = make.members(xr.DataArray(warmth(np.array([2e4, 5e4, 1e5])), dims="k"))
    model = parametric(name, terms, levels, t=t, p=((), 1000.0, {"units": "hPa"}), top=1e4)
    assert_allclose(
        matched(model, on_pressures([850, 300])).members[0], warmth(np.array([85e3, 3e4]))
    )


@pytest.mark.parametrize("stated", [True, False])
def test_an_observed_layer_takes_the_mean_of_its_levels(make, matched, stated):
    edges = np.arange(0.0, 801, 20)
    model = profile(
        "z", edges[1:] - 10, -np.diff(np.exp(-edges / 100)) * 5, units="m", positive="down"
    )
    model = make.members(model).to_dataset()
    if stated:
        model["z_bnds"] = ("z", "nv"), np.column_stack([edges[:-1], edges[1:]])
    observed = profile("depth", [350, 50, 50.5, 790], np.ones(4), units="m").to_dataset()
    observed["depth_bnds"] = ("depth", "nv"), [[0, 700], [0, 100], [50, 51], [600, 980]]
    at_levels = matched(model, observed).members[0]
    observed.t.attrs["cell_methods"] = "depth: mean"
    expected = [(1 - np.exp(-7)) / 7, 1 - np.exp(-1), at_levels[2], np.nan]
    assert_allclose(matched(model, observed).members[0], expected)
    assert_allclose(matched(model, observed.isel(depth=0)).members[0], expected[0])


def test_a_field_of_pressures_as_a_coordinate(make, matched):
    pressure = xr.DataArray([[900.0, 400], [800, 300]], dims=("x", "k"), attrs={"units": "hPa"})
    runs = make.members(warmth(100 * pressure).drop_attrs().rename("t")).assign_coords(p=pressure)
    observed = on_pressures([850, 500]).expand_dims(x=2)
    places = {"lat": ("x", [0, 10]), "lon": ("x", [0, 10])}
    result = matched(runs.assign_coords(places), observed.assign_coords(places))
    assert_allclose(result.runs[0], observed.where([[True] * 2, [False, True]]))


def test_hybrid_heights_against_altitudes_and_heights(make, matched):
    a, b = xr.DataArray([20.0, 500, 3000], dims="k"), xr.DataArray([0.99, 0.8, 0], dims="k")
    ground = xr.DataArray([0.0, 1000], dims="x")
    attrs = {
        "standard_name": "atmosphere_hybrid_height_coordinate",
        "formula_terms": "a: k b: b orog: orog",
    }
    model = xr.Dataset({"t": make.members(300 - (a + b * ground) / 100), "b": b, "orog": ground})
    model = model.assign_coords(k=a.assign_attrs(attrs))
    for name, expected in ("altitude", [292, np.nan]), ("height", [292, 282]):
        observed = profile(name, [0.8], [290], units="km").expand_dims(x=2)
        assert_allclose(matched(model, observed).members[0], expected)
