"""Real measurements with known flaws. The larger data sets are in studies/screen_real.py."""

import pytest

import discrepant
from studies import _field_cases as cases

pytestmark = pytest.mark.usefixtures("shared_data")


def test_a_module_loses_power_with_heat_and_the_missing_term_is_a_repair(screen):
    before = screen(**cases.module())
    assert before.inclusion["temperature"] > 0.95
    assert before.inclusion["random"] < 0.2
    repair = before.repairs[0]
    assert repair.model == f"{cases.LINEAR_MODULE} * (1 + c1 * (temperature - 25))"
    assert repair.values["c1"] == pytest.approx(-0.00423, abs=0.0002)  # as the file's header says
    mended = {"model": repair.model, "parameters": repair.parameters}
    after = screen(**cases.module() | mended, precision=0.05)
    assert discrepant.compare(before, after).repaired


def test_a_plant_loses_power_with_heat(screen):
    result = screen(**cases.plant(), precision=0.05)
    assert result.rows_used == 61
    assert result.inclusion["module_temp_1__781"] > 0.9
    assert result.inclusion["random"] < 0.5


def test_a_falling_ball_feels_drag(screen):
    assert screen(**cases.wiffle_ball(), precision=0.05).flagged == ["height"]


def test_a_weld_is_screened_through_its_runs(screen):
    result = screen(**cases.spot_weld(), precision=0.05)
    assert {"thickness", "current"} & set(result.flagged)
    assert "random" not in result.flagged
