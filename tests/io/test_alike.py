"""One table of runs, long or wide, and one way of writing bounds, serve every verb."""

import numpy as np
import pandas as pd
import pytest

import discrepant
from discrepant.cli.screen import assignments
from discrepant.core.notes import Notes
from discrepant.screening.simulator.parameters import Parameters
from discrepant.screening.simulator.runs import emulate

HEIGHTS = [1.0, 2.5, 4.0, 9.0]
DATA = pd.DataFrame({"h": HEIGHTS, "t": 0.45 * np.sqrt(HEIGHTS)})


@pytest.fixture(scope="module")
def runs():
    """A row for each run and height, with the columns that `design` writes."""
    design = discrepant.design({"k": (0.1, 1, "log")}, runs=12, batches=2).reset_index()
    long = design.merge(DATA[["h"]], how="cross").sample(frac=1, random_state=0)
    return long.assign(t=long.k * np.sqrt(long.h))


def test_check_gives_a_long_table_the_answer_of_the_wide_one(runs):
    wide = runs.pivot(index="run", columns="h", values="t")
    expected = discrepant.check(wide.to_numpy(), DATA.t.to_numpy(), workers=1)
    found = discrepant.check(runs, DATA, workers=1)
    assert sorted(found.outputs.index) == ["t h=1", "t h=2.5", "t h=4", "t h=9"]
    assert sorted(found.outputs["mean"]) == pytest.approx(list(expected.outputs["mean"]))
    assert found.p_value == expected.p_value


def test_a_long_table_may_name_its_outputs():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["u", "v"])
    long = wide.reset_index(names="member").melt("member")
    for observed in {"u": 0, "v": 9}, {"variable": ["v", "u"], "value": [9, 0]}:
        assert discrepant.check(long, observed, workers=1).conflicts == ("v",)


def test_numbered_replicates_stay_members():
    values = np.random.default_rng(0).normal(size=60)
    table = pd.DataFrame(
        {"run": np.arange(30).repeat(2), "replicate": [1, 2] * 15 * 2, "u": values}
    )
    assert discrepant.check(table, {"u": 0.1}, workers=1).members == 60


def test_constrain_and_emulate_take_the_table_that_screen_takes(runs):
    result = discrepant.constrain(runs, DATA, error="2%", workers=1)
    assert result.parameters.loc["k", "lower"] < 0.45 < result.parameters.loc["k", "upper"] < 0.5
    predicted = discrepant.emulate(runs, parameters="k", workers=1).predict({"k": [0.45]}).mean
    assert predicted["t h=4"].item() == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("form", ["long", "wide"])
def test_screen_takes_either_form_with_the_columns_of_a_design(runs, form):
    if form == "wide":
        runs = runs.pivot(index=["run", "batch", "k"], columns="h", values="t")
        runs = runs.rename(columns="{:g}".format).reset_index()
    model = emulate(runs, "t", DATA, Parameters({"k": (0.1, 1)}), Notes())
    assert model({"k": 0.45, "h": DATA.h}) == pytest.approx(DATA.t.to_numpy(), abs=0.01)


@pytest.mark.parametrize(
    "bounds", [{"k": (0.1, 10, "log")}, assignments(["k=0.1:10:log"], "--parameter")]
)
def test_screen_takes_the_bounds_that_design_takes(bounds):
    scores = np.sqrt(3) * np.array([[-1, 0, 1]])
    assert Parameters(bounds).values(scores)["k"] == pytest.approx([0.1, 1, 10])


def test_screen_takes_the_table_of_ranges_that_design_takes():
    ranges = {"name": ["k"], "low": [0.1], "high": [1], "scale": ["log"]}
    h = np.linspace(1, 9, 12)
    data = {"h": h, "t": 0.45 * np.sqrt(h) + np.random.default_rng(0).normal(0, 0.01, 12)}
    result = discrepant.screen(data, observed="t", model="k * sqrt(h)", ranges=ranges, workers=1)
    assert result.parameters.loc["k", "mean"] == pytest.approx(0.45, abs=0.05)
