import math
import os
import time

import numpy as np
import pandas as pd
import pytest

import discrepant
from discrepant import InputError
from discrepant.screening.simulator.calls import Calls, OutOfCalls
from discrepant.screening.simulator.models import FunctionModel
from discrepant.screening.simulator.surrogate import Patch

BOUNDS = {"size": (0.5, 10), "rate": (0.05, 3)}


def decay(t, size, rate):
    return size * np.exp(-rate * t)


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    t, z = rng.uniform(0, 4, 40), rng.uniform(-1, 1, 40)
    return pd.DataFrame({"t": t, "z": z, "y": rng.normal(decay(t, 4, 0.7) + 0.3 * z, 0.04)})


def screened(data, model=decay, **options):
    return discrepant.screen(data, observed="y", model=model, parameters=BOUNDS, **options)


def test_a_limit_is_kept_and_gives_the_answer_of_the_formula(data, tmp_path):
    made = []

    def counting(t, size, rate):
        made.append(np.hstack([size, rate]).tobytes())
        return decay(t, size, rate)

    few = screened(data, counting, max_calls=150, workers=1, min_draws=500)
    exact = screened(data, "size * exp(-rate * t)", min_draws=500)
    assert few.calls == len(made) == len(set(made)) <= 150
    assert few.flagged == exact.flagged == ["z"]
    assert any("surrogate" in note for note in few.notes)
    ends = ["lower", "upper"]
    width = exact.parameters["upper"] - exact.parameters["lower"]
    assert ((few.parameters[ends] - exact.parameters[ends]).abs().max(axis=1) < width / 5).all()
    assert discrepant.load(few.save(tmp_path / "few")).summary()["calls"] == few.calls
    assert exact.calls is None


def test_a_solver_that_fails_costs_only_those_settings(data):
    def fragile(t, size, rate):
        if rate > 0.72:
            raise RuntimeError("step size too small")
        return decay(t, size, rate)

    result = screened(data, fragile, max_calls=300, workers=1)
    assert result.flagged == ["z"]
    assert result.parameters.loc["rate", "upper"] < 0.725
    assert any("no finite output" in note for note in result.notes)


def test_a_model_too_rough_for_a_surrogate_gets_no_verdict(data):
    def rough(t, size, rate):
        return decay(t, size, rate) + 0.1 * np.sin(1e13 * (size + rate) * (1 + t))

    result = screened(data, rough, max_calls=120, workers=1, max_draws=64)
    assert result.outcome == "not converged"
    assert any("raise max_calls" in note for note in result.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_calls": 50}, "at least 120"),
        ({"max_calls": 0}, "whole number"),
        ({"max_calls": math.nan}, "whole number"),
        ({"max_calls": "many"}, "whole number"),
        ({"max_calls": 500, "method": "pips"}, "takes no max_calls"),
        ({"max_calls": 200, "by": "z > 0"}, "For 2 groups"),
    ],
)
def test_a_limit_that_cannot_be_kept_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        screened(data, **options)


def test_calls_are_remembered_and_a_batch_past_the_limit_is_not_begun():
    buffer = np.zeros(2)

    def reusing(x, a):
        buffer[:] = a * x
        return buffer

    calls, columns = Calls(FunctionModel(reusing), 3), {"x": np.array([1.0, 2.0])}
    outputs = calls(columns, [{"a": 1.0}, {"a": 2.0}, {"a": 1.0}])
    np.testing.assert_array_equal(outputs, [[1, 2], [2, 4], [1, 2]])
    with pytest.raises(OutOfCalls):
        calls(columns, [{"a": 3.0}, {"a": 4.0}])
    assert calls.made == 2


def test_slow_calls_go_to_workers_and_come_back_in_order():
    def slow(x, a):
        time.sleep(0.03)
        if a == 4:
            raise ValueError("stiff")
        return {"y": a * x, "where": f"process {os.getpid()}"}

    calls = Calls(FunctionModel(slow), None, workers=2)
    outcomes = calls({"x": np.ones(1)}, [{"a": float(a)} for a in range(6)])
    assert outcomes.pop(4).cause == "ValueError: stiff"
    assert [each["y"][0] for each in outcomes] == [0, 1, 2, 3, 5]
    assert outcomes[-1]["where"] != f"process {os.getpid()}"
    assert calls.made == 6


def test_a_patch_is_accurate_on_a_thin_cloud():
    rng = np.random.default_rng(0)
    scores = rng.standard_normal((80, 2)) @ [[0.2, 0.2], [1e-4, -1e-4]]
    outputs = np.exp(scores @ [[1.0, 0.3], [-0.5, 1.0]])
    assert np.abs(Patch(scores[:60], outputs[:60])(scores[60:]) - outputs[60:]).mean() < 1e-4
