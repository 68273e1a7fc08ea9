"""What is noise, and what is a finding."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from discrepant.examples import noise_cases
from discrepant.screening.data.censoring import CensoringLimits
from discrepant.screening.data.replicates import find_replicates

COLUMNS = {"observed": "observed", "predicted": "predicted"}
SWEEPS = {
    "one": lambda rows: np.c_[np.linspace(0, 1, rows), np.arange(rows) * 0.618 % 1],
    "nested": lambda rows: np.array([*product(np.linspace(0, 1, rows // 5), np.arange(5))]),
    "repeated": lambda rows: np.array([*product(np.arange(3), np.linspace(0, 1, rows // 3))])[
        :, ::-1
    ],
}


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.sampled_from(sorted(SWEEPS)), st.integers(20, 45), st.floats(0, 3), st.integers(0, 999))
def test_a_sweep_gives_one_answer_sorted_reversed_and_shuffled(quick, kind, rows, flaw, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(SWEEPS[kind](rows), columns=["a", "b"])
    table["y"] = 2 * table["a"] + flaw * np.sin(7 * table["a"]) + rng.standard_normal(len(table))
    first, *others = (
        quick(order.reset_index(drop=True), model="2 * a")
        for order in (table, table[::-1], table.sample(frac=1, random_state=rng))
    )
    for other in others:
        assert (other.flagged, other.outcome) == (first.flagged, first.outcome)
        assert other.inclusion.equals(first.inclusion)


@pytest.mark.parametrize("stamped", [False, True])
def test_a_sweep_that_misses_a_resonance_is_flagged(quick, stamped):
    load = np.linspace(0, 1, 40)
    y = 2 * load + 0.5 / (1 + ((load - 0.6) / 0.04) ** 2)
    table = pd.DataFrame({"load": load, "y": np.random.default_rng(0).normal(y, 0.02)})
    if stamped:
        table["when"] = pd.date_range("2024-01-01", periods=40, freq="min")
    result = quick(table, model="k * load", parameters={"k": (0, 5)})
    assert result.inclusion["load"] > 0.9
    assert result.assumptions.loc["serial", "reason"] == "the inputs explain the order of the rows"


@pytest.mark.parametrize("rows", [12, 20])
def test_a_flaw_that_grows_by_decades_is_not_taken_for_growing_noise(quick, rows):
    x = np.linspace(0.05, 1, rows)
    table = pd.DataFrame(
        {"x": x, "y": np.exp(8 * x) * np.random.default_rng(0).normal(1, 0.02, rows)}
    )
    assert quick(table, model="k * x", parameters={"k": (0, 1e4)}).inclusion["x"] > 0.9


@pytest.mark.parametrize(
    ("draw", "part"), [(noise_cases.serial, "serial"), (noise_cases.replicates, "shared")]
)
def test_correlated_structure_is_a_finding_unless_it_is_named_as_noise(quick, draw, part):
    table = draw(np.random.default_rng(0))
    found, named = quick(table, **COLUMNS), quick(table, noise=["white", part], **COLUMNS)
    assert (found.outcome, list(found.unexplained)) == ("unexplained", [part])
    assert "none of these inputs explains it" in found.verdict
    assert found.assumptions["share"].idxmax() == part
    assert found.summary()["outcome"] == "unexplained"
    assert named.outcome == "no discrepancy"
    assert list(named.assumptions.query("allowed").index) == [
        "discrepancy",
        "offset",
        "white",
        part,
    ]


def test_a_setting_is_all_the_designed_inputs_together():
    cells = np.array([*product(np.linspace(0, 1, 4), repeat=3)])
    assert find_replicates(cells, np.zeros(3, bool)) is None
    covariate = np.random.default_rng(0).random(128).round(2)
    found = find_replicates(np.c_[np.tile(cells, (2, 1)), covariate], np.zeros(4, bool))
    assert (found.distinct, found.inputs.tolist()) == (64, [True, True, True, False])


def test_readings_at_a_floor_are_a_question_that_censored_settles(quick):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(80)})
    table["y"] = rng.normal(2 * table["a"], 0.1).clip(min=0.7)
    line = {"model": "k * a", "parameters": {"k": (0, 5)}}
    open_question = quick(table, **line)
    assert (open_question.outcome, open_question.flagged) == ("unexplained", [])
    assert "piled at 0.7" in open_question.verdict

    instrument = quick(table, censored=(0.7, None), **line)
    assert instrument.outcome == "no discrepancy"
    assert instrument.parameters.loc["k", "mean"] == pytest.approx(2, abs=0.06)
    assert instrument.noise["mean"] == pytest.approx(0.1, rel=0.3)
    assert quick(table, censored=(None, None), **line).flagged == ["a"]


def test_neither_zero_counts_nor_a_limit_that_the_model_has_is_a_pile():
    counts = np.random.default_rng(0).poisson(np.linspace(0, 1, 300) ** 12 * 9) * 1.0
    assert CensoringLimits.piled(counts) == CensoringLimits()
    clipped = np.linspace(0, 1, 50).clip(max=0.8)
    assert CensoringLimits.piled(clipped).high == 0.8
    assert CensoringLimits.piled(clipped).missed_by(clipped, clipped) == CensoringLimits()
