"""Conflicts, the keep and drop table, and several observation products."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from discrepant.examples import precipitation


@pytest.fixture
def tied(rng):
    """Outputs a, b and c follow one parameter, and `free` another."""
    parameter, other = rng.standard_normal((2, 199))
    runs = {name: parameter + 0.1 * rng.standard_normal(199) for name in "abc"}
    return pd.DataFrame(runs | {"free": other})


def test_the_output_that_breaks_a_relation_is_named(check, tied):
    result = check(tied, {"a": 0.5, "b": -0.9, "c": 0.5, "free": 0}, error=0.05)
    assert result.cells_inconsistent == 0
    assert result.rejected
    assert result.conflicts == ("b",)
    assert result.conflict_pair in {("b", "a"), ("b", "c")}
    assert "do not match b together with the rest" in result.verdict


def test_when_either_of_two_could_be_wrong_both_are_named(check, tied):
    result = check(tied, {"a": 0.7, "b": -0.7, "free": 0}, error=0.05)
    assert set(result.conflicts) == {"a", "b"}


def test_keep_drop_and_uninformative(check, rng):
    runs = pd.DataFrame(rng.standard_normal((199, 4)) * [1, 1, 0.01, 0], columns=[*"abcd"])
    outputs = check(runs, {"a": 0.3, "b": 9, "c": 0.1, "d": 0}, error=0.2).outputs
    assert outputs[["decision", "reason"]].to_numpy().tolist() == [
        ["keep", "within reach"],
        ["drop", "out of reach"],
        ["uninformative", "the spread is small beside the error"],
        ["uninformative", "the members do not differ"],
    ]
    assert outputs.extra_error.notna().tolist() == [False, True, False, False]


@pytest.mark.parametrize("b", [-0.9, 9], ids=["in conflict", "out of reach"])
def test_the_extra_error_makes_an_output_plausible_and_a_quarter_does_not(check, tied, b):
    observed = {"a": 0.5, "b": b, "c": 0.5, "free": 0}
    options = {"error_correlation": "independent"}
    extra = check(tied, observed, error=0.05, **options).outputs.extra_error["b"]
    for share, dropped in ((1, ()), (0.25, ("b",))):
        error = ["0.05", f"b={np.hypot(0.05, share * extra)}"]
        assert check(tied, observed, error=error, **options).conflicts == dropped


def test_a_planted_bias_is_dropped_by_variable_season_and_region(check):
    design = precipitation.draw_design(99)
    runs = xr.Dataset(
        {
            name: precipitation.simulate(design, shape=(12, 24), bias=name == "biased")
            for name in ("biased", "right")
        }
    )
    truth = precipitation.observe(shape=(12, 24), error=0)
    result = check(runs, xr.Dataset({"biased": truth, "right": truth}), bands=30, error="2%")
    assert len(result.outputs) == 24
    assert {"biased DJF 0-30N", "biased JJA 30S-0"} == set(result.conflicts)
    assert dict(result.cells.verdict.sizes) == {"variable": 2, "season": 2, "region": 6}


def test_the_extra_error_of_a_map_clears_its_cells(check):
    runs = precipitation.simulate(precipitation.draw_design(99), shape=(12, 24)).sel(season="DJF")
    observed = precipitation.observe(shape=(12, 24), error=0).sel(season="DJF")
    result = check(runs, observed)
    assert result.cells_inconsistent > 10
    assert check(runs, observed, error=result.outputs.extra_error.item()).cells_inconsistent == 0


def test_several_products_show_where_the_verdict_depends_on_them(check, table, usual):
    products = {"gauges": usual | {"c": 30}, "radar": usual | {"b": 20, "c": 30}, "other": usual}
    result = check(table, products)
    assert result.verdict.startswith(
        "The verdict depends on the product: the ensemble misses gauges and radar, but not other."
    )
    assert result.products["radar"].cells.identical(check(table, products["radar"]).cells)
    del products["other"]
    result = check(table, products)
    assert result.verdict.startswith("The ensemble reaches none of the 2")
    assert result.cells.depends_on_product.values.tolist() == [False, True, False]
    assert result.tables()["products"].depends_on_product.tolist() == [False, True, False]


def test_a_borderline_product_is_not_passed_over(check, rng):
    members = 0.1 * rng.standard_normal((99, 10, 20))
    result = check(members, {"near": members[0], "far": members[0] + 1.5}, error=1)
    assert result.verdict.startswith(
        "No product is out of reach, but the case of far is borderline"
    )


def test_products_in_files_with_their_own_names(check, table, tmp_path):
    paths = [tmp_path / "gauges.csv", tmp_path / "radar.csv"]
    paths[0].write_text("rain,other\n10,1\n")
    paths[1].write_text("precip,other\n20,1\n")
    result = check(table, paths, variables=["a"], obs_variables=["rain", "precip"])
    found = {name: each.rejected for name, each in result.products.items()}
    assert found == {"gauges": False, "radar": True}
