"""From which input to what to fix: sizes, curves, predictions and comparisons."""

import numpy as np
import pandas as pd
import pytest

import discrepant
from discrepant.examples.screening_cases import NOISE, Case

FLAW = "0.5 * sin(2 * pi * x1) + 3 * (x2 - 0.5) * (x3 - 0.5)"
CASE = Case(inputs=4, model="2 * x4", reality=f"2 * x4 + 1 + {FLAW}", mishandled=("x1", "x2", "x3"))
TABLE = CASE.draw().drop(columns="predicted")


@pytest.fixture(scope="module")
def result(quick):
    return quick(TABLE, observed="observed", model=CASE.model)


def test_effects_are_the_planted_sizes(result):
    wave, twist = 0.5 * np.sin(2 * np.pi * TABLE["x1"]), TABLE.eval("3 * (x2 - 0.5) * (x3 - 0.5)")
    expected = [wave.std(), twist.std(), twist.std(), 0]
    np.testing.assert_allclose(result.inputs["effect"], expected, atol=NOISE / 2)
    share = wave.var() / (wave + twist).var()
    assert result.inputs.loc["x1", "share"] == pytest.approx(share, abs=0.05)
    assert result.interactions.index[0] == "x2 x x3"
    assert result.offset["lower"] < 1 + (wave + twist).mean() < result.offset["upper"]


def test_a_curve_follows_the_planted_shape_within_a_narrow_band(result):
    curve = result.curves["x1"]
    planted = 0.5 * (np.sin(2 * np.pi * curve["value"]) - np.sin(2 * np.pi * TABLE["x1"]).mean())
    band = curve["upper"] - curve["lower"]
    assert ((curve["effect"] - planted).abs() < band).all()  # four standard deviations
    assert band.median() < 2 * NOISE


def test_corrected_predictions_cover_new_observations(result):
    new = CASE.draw(rows=2000, seed=1)
    predictions = result.predict(new)
    np.testing.assert_allclose(predictions["model"], new["predicted"])
    covered = new["observed"].between(
        predictions["corrected_lower"], predictions["corrected_upper"]
    )
    # The noise's size is known to 7% from 100 rows, which moves the coverage by 0.016.
    assert 0.9 < covered.mean() < 0.995
    error = np.sqrt(((predictions["corrected"] - new["observed"]) ** 2).mean())
    assert result.accuracy.loc["corrected", "error"] == pytest.approx(error, rel=0.25)
    assert error < result.accuracy.loc["model", "error"] / 10


def test_predictions_away_from_the_data_are_marked_and_widened(quick):
    rng = np.random.default_rng(0)
    a = rng.random(60)
    table = pd.DataFrame({"a": a, "b": a + rng.normal(0, 0.05, 60), "y": rng.normal(a, 0.1)})
    result = quick(table, model="k * a", parameters={"k": (0, 2)})
    new = result.predict(pd.DataFrame({"a": [0.5, 0.1, 1.5], "b": [0.5, 0.9, 1.5]}))
    assert new["extrapolated"].tolist() == [False, True, True]
    for name in "model", "corrected":
        usual, *others = new[f"{name}_upper"] - new[f"{name}_lower"]
        assert min(others) > 2 * usual


def test_a_stated_uncertainty_is_a_standard_deviation(quick):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(200), "sd": 0.1}).eval("y = 2 * a")
    table["y"] += rng.normal(0, 0.1, 200)
    new = quick(table, model="2 * a", uncertainty="sd").predict(table)
    assert (new["model_upper"] - new["model"]).median() == pytest.approx(0.196, rel=0.1)


def test_a_loaded_result_predicts_as_before_and_checks_its_model(quick, field, tmp_path):
    result = quick(field, model=lambda a, k: k * a, parameters={"k": (0, 5)})
    result.save(tmp_path / "saved")
    loaded = discrepant.load(tmp_path / "saved")
    assert loaded.predict(field, model=lambda a, k: k * a).equals(result.predict(field))
    with pytest.raises(discrepant.InputError, match="Pass it again"):
        loaded.predict(field)
    with pytest.raises(discrepant.InputError, match="not the model that was screened"):
        loaded.predict(field, model=lambda a, k: k * a**2)


def test_a_comparison_tells_a_repair_from_its_reverse(quick, result, field):
    mended = quick(TABLE, observed="observed", model=f"{CASE.model} + 1 + {FLAW}")
    repair, reverse = discrepant.compare(result, mended), discrepant.compare(mended, result)
    assert (repair.repaired, reverse.repaired) == (True, False)
    assert repair.inputs["change"].tolist() == ["cleared"] * 3 + ["fine"]
    with pytest.raises(discrepant.InputError, match="different observations"):
        discrepant.compare(result, quick(field, model="2 * a"))
