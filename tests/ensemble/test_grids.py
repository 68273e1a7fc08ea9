"""The options of `check` on labelled fields. Reading and matching those is tested in `fields`."""

import numpy as np
import pytest
import xarray as xr

from discrepant import Covariance, Gaussian
from discrepant.ensemble.data import pieces
from discrepant.examples import precipitation

SHAPE = 6, 12


@pytest.fixture(scope="module")
def runs():
    return precipitation.simulate(precipitation.draw_design(39), shape=SHAPE, bias=False)


@pytest.fixture
def observed():
    return precipitation.observe(shape=SHAPE, error=0)


def test_a_field_of_errors_in_any_form(check, runs, observed):
    sd = 0.1 * observed
    beside = xr.Dataset({"precip": observed, "sd": sd, "var": (sd**2).drop_attrs()})
    for error in ("sd:sd", "variance:var", Gaussian(sd.T[::-1]), sd.to_numpy()):
        cells = check(runs, beside, variables="precip", error=error).cells
        assert cells.error.values == pytest.approx(sd.values, rel=1e-5)


def test_a_covariance_and_a_sampler_skip_cells_that_were_not_observed(check, runs, observed):
    observed[0, 2, 3] = np.nan
    sd = np.linspace(0.1, 1, observed.size).reshape(observed.shape)
    expected = np.where(observed.isnull(), np.nan, sd)
    for error in (
        Covariance(np.diag(sd.ravel() ** 2)),
        lambda values, rng: sd * rng.choice([-1, 1], values.shape),
    ):
        cells = check(runs, observed, error=error).cells
        assert cells.error.values == pytest.approx(expected, rel=1e-5, nan_ok=True)
        assert cells.verdict[0, 2, 3] == "not tested"


def test_variables_with_their_own_cells_units_and_errors(check, runs, observed):
    def both(rain, shift):
        heat = (1e4 * rain.mean(["lon", "season"]) + shift).assign_attrs(units="J")
        return xr.Dataset({"precip": rain, "heat": heat})

    result = check(both(runs, 0), both(observed, 3e4 * (observed.lat == 15)), error="precip=10%")
    assert result.conflicts == ("heat",)
    assert result.cells_tested == result.cells.sizes["cell"] == observed.size + 6
    assert result.fields["heat"].verdict.sel(lat=15) == "inconsistent"
    assert result.fields["heat"].kl.isnull().all()
    assert result.fields["precip"].kl.notnull().all()


def test_cutting_a_map_into_pieces_changes_nothing(check, runs, observed, monkeypatch):
    runs = runs.assign_coords(member=runs.member + 100).copy()
    observed = observed.where(observed.lon != 45) + 3 * (observed.lon == 195)
    options = {"weights": np.linspace(1, 1.5, 39), "exclude": "101", "log": True}
    whole = check(runs, observed, **options)
    monkeypatch.setattr(pieces, "VALUES_IN_PIECE", 800)
    cut = check(runs, observed, **options)
    assert whole.cells_inconsistent >= 6
    assert cut.summary() == whole.summary()
    xr.testing.assert_allclose(cut.cells, whole.cells)


def test_cells_are_named_as_a_modeller_would(check, runs, observed):
    level = {"plev": xr.Variable("plev", [50000.0], {"units": "Pa"})}
    runs, observed = (each.expand_dims("plev").assign_coords(level) for each in (runs, observed))
    assert "precip 500 hPa JJA 15°S 165°W" in check(runs, observed).samples.cell.values
