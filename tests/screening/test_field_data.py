"""Field data and models as they come."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from discrepant import InputError, Published


def said(result):
    return " ".join(result.notes)


@pytest.mark.parametrize("jitter", [0, 1e-12])
def test_repeated_rows_without_noise_give_a_finite_fit(quick, field, jitter):
    rows = field.head(14).eval("y = 2 * a + sin(5 * b)")
    with warnings.catch_warnings(action="error"):  # nor one of R-hat, as b is always active
        result = quick(pd.concat([rows, rows + jitter]), model="2 * a")
    assert result.flagged == ["b"]
    assert np.isfinite(result.inputs).all(axis=None)


def test_every_form_of_model_gives_one_answer_in_any_units(quick, field, tmp_path):
    (tmp_path / "line.py").write_text("def line(a, k):\n    return k * a\n")
    table = field.assign(a=field["a"] * 1e6, y=field["y"] * 1e-6)
    table.to_csv(tmp_path / "field.csv", index=False)
    fixed = {"parameters": {"k": 2e-12}}
    results = [
        quick(table.assign(line=2e-12 * table["a"]), predicted="line"),
        quick(tmp_path / "field.csv", model="k * a", **fixed),
        quick(table, model=lambda a, k: k * a, **fixed),
        quick(table, model=f"{tmp_path}/line.py:line", **fixed),
    ]
    plain = quick(field, model="2 * a")
    for result in results:
        error = np.hypot(result.inclusion_error, plain.inclusion_error)
        assert ((result.inclusion - plain.inclusion).abs() < 3.5 * error).all()


def test_what_is_not_screened_is_named(quick, field):
    extra = {"fixed": 7.0, "echo": 3 * field["y"], "id": np.arange(40)}
    field = field.assign(**extra, when=pd.date_range("2024-03-01", periods=40, freq="h"))
    field.loc[[3, 9], "b"] = np.nan, np.inf
    result = quick(field, model="2 * a", where="a > 0.05")
    assert (list(result.inclusion.index), result.flagged) == (["a", "b"], ["b"])
    assert result.rows_used == (np.isfinite(field["b"]) & (field["a"] > 0.05)).sum()
    for words in (
        "constant on the rows used: fixed",
        "echo is a copy of the output",
        "identifier: 'id'",
        "'when' as the time",
        "missing or infinite value in b",
        "rows where a > 0.05",
    ):
        assert words in said(result)


def test_categorical_circular_and_derived_inputs(quick):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "site": rng.choice(["north", "south", "east"], 70),
            "heading": rng.uniform(-180, 540, 70),
            "count": rng.integers(1000, size=70),
            "other": rng.random(70),
        }
    )
    flaw = (table["site"] == "north") + np.cos(np.radians(table["heading"])) + table["count"] % 2
    result = quick(
        table.assign(y=flaw + rng.normal(0, 0.05, 70)),
        model="0",
        inputs=["site", "heading", "count % 2", "other"],
        circular={"heading": 360},
    )
    assert set(result.flagged) == {"site", "heading", "count % 2"}
    by_site = result.curves["site"].set_index("value")["effect"]
    assert by_site["north"] - by_site["east"] == pytest.approx(1, abs=0.1)
    turned = result.predict(table.assign(heading=table["heading"] + 360))
    pd.testing.assert_frame_equal(turned, result.predict(table))


def test_the_time_may_also_be_an_input(quick, field):
    field["when"] = pd.date_range("2024-03-01 02:00", periods=40, freq="5h")
    field["y"] = np.cos(2 * np.pi * field["when"].dt.hour / 24) + field.eval("y - sin(5 * b)")
    result = quick(field, model="2 * a", inputs=["a", "when", "hour(when)"], time="when")
    assert result.flagged == ["hour(when)"]


def test_correlated_inputs_are_grouped_unasked(quick, field):
    field["twin"] = field["b"] + np.random.default_rng(1).normal(0, 0.002, 40)
    result = quick(field, model="2 * a")
    assert result.groups.loc["b or twin", "at_least_one"] > 0.99


def test_a_group_that_cannot_be_screened_is_named_and_the_rest_finish(quick, field):
    right = field.eval("y = y - sin(5 * b)")
    table = pd.concat({"flawed": field, "right": right, "short": field.head(3)}, names=["site"])
    result = quick(table.reset_index("site"), model="2 * a", by="site")
    assert (result.inclusion["b"] > 0.5).to_dict() == {"flawed": True, "right": False}
    assert "Too few rows" in result.failed["short"]
    assert "Could not be screened: short" in result.verdict


def test_an_emulated_model_reports_extrapolation(quick, field):
    runs = pd.DataFrame(np.random.default_rng(1).random((20, 2)) * [0.9, 4], columns=["A", "k"])
    result = quick(field, runs=runs.eval("y = k * A"), parameters={"k": (1, 3)})
    assert result.flagged == ["b"]
    assert "the runs do not cover a on" in said(result)


def fails(a, k):
    raise RuntimeError("no convergence")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": fails, "parameters": {"k": 3}}, "with k = 3, failed: RuntimeError: no conv"),
        (
            {"model": "log(a - k)", "parameters": {"k": 0.3}},
            r"k = 0.3, gives nan on row 1, where a",
        ),
        ({"model": lambda a: a[:5]}, r"shape \(5,\), not one value for each of the 40"),
        ({"model": "2 * y"}, "cannot take 'y'"),
        ({"model": "k * a"}, "'k'"),
        ({"model": "k * a", "parameters": {"k": (3, 1)}}, "below its high value"),
        ({"model": "a", "predicted": "a"}, "exactly one way"),
        ({"model": "a", "where": "a > 2"}, "None of the 40 rows"),
        ({"model": "a", "where": "a < 0.1"}, "Too few rows"),
        ({"model": "a", "inputs": ["a", "a"]}, "named twice"),
        ({"model": "a", "inputs": [f"a + {k}" for k in range(201)]}, "201 inputs"),
        ({"model": "a", "circular": {"b": 0}}, "positive number"),
        ({"model": "a", "prior_inclusion": 1}, "strictly between"),
        ({"model": "a", "noise": "white,serail"}, "'serial'"),
        ({"model": "a", "censored": (2, 1)}, "below the high one"),
        ({"model": "a", "censored": 0.5}, r"takes \(low, high\)"),
        ({"model": "a", "censored": (9, None)}, "Too few readings"),
        ({"model": "a", "method": "pips", "noise": "serial"}, "as published"),
        ({"model": "a", "observed": "y > 1"}, "binary"),
        ({"model": "log(-k)", "parameters": {"k": (1, 2)}}, "k = 1.5, gives nan"),
        ({"model": "a", "method": "pip"}, "'pips'"),
        ({"model": "a", "published": Published(alpha=50)}, "only to the methods"),
        ({"model": "a", "observed": "1000 * y", "method": "pips"}, "scale the output"),
    ],
)
def test_a_mistake_is_named(quick, field, options, message):
    with pytest.raises(InputError, match=message):
        quick(field, **options)


@pytest.mark.parametrize(
    ("shape", "options", "what"),
    [
        ((500_001, 1), {}, "500,001 rows"),
        ((100_001, 30), {}, "rows times inputs"),
        ((2_001, 2), {"by": "x0"}, "2,001 groups"),
        ((10, 1), {"parameters": {f"k{j}": (0, 1) for j in range(101)}}, "101 calibrated"),
    ],
)
def test_input_past_a_limit_is_refused(quick, shape, options, what):
    table = pd.DataFrame(np.random.default_rng(0).random(shape)).add_prefix("x")
    with pytest.raises(InputError, match=what):
        quick(table.assign(y=1.0), model="0", **options)


def test_a_copied_row_counts_once_but_a_rounded_replicate_is_kept(quick, field):
    twice = quick(pd.concat([field, field[10:25]], ignore_index=True), model="2 * a")
    assert twice.rows_used == 40
    assert twice.inputs.equals(quick(field, model="2 * a").inputs)

    a = np.repeat(np.arange(10.0), 4)
    rounded = pd.DataFrame({"a": a, "y": np.random.default_rng(0).normal(2 * a, 0.6).round()})
    assert rounded.duplicated().sum() > 10
    assert quick(rounded, model="2 * a").rows_used == 40


def test_codes_for_missing_are_left_out(quick, field):
    field.loc[:3, "y"], field.loc[9, "b"] = -9999, -1
    result = quick(field, model="2 * a", missing={"b": -1})
    assert (result.rows_used, result.flagged) == (35, ["b"])


def test_a_model_with_memory_is_called_on_rows_that_were_not_observed(quick):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"rain": rng.exponential(1, 80)})

    def tank(rain, leak):
        return lfilter([1], [1, leak - 1], rain)

    table["y"] = tank(table["rain"], 0.2) + np.where(
        rng.random(80) < 0.3, np.nan, rng.normal(0, 0.1, 80)
    )
    result = quick(table, model=tank, parameters={"leak": (0.01, 0.9)})
    assert result.outcome == "no discrepancy"
    assert result.parameters.loc["leak", "mean"] == pytest.approx(0.2, abs=0.003)
    assert result.rows.index.equals(table.dropna().index)
    np.testing.assert_allclose(result.predict(table)["model"], tank(table["rain"], 0.2), rtol=0.02)


def test_annotations_need_not_resolve(quick, field):
    def model(a: Unknown) -> Unknown:  # noqa: F821
        return 2 * a

    assert quick(field, model=model).flagged == ["b"]


@pytest.mark.parametrize("labels", [["1", "2", "10"], ["1", "2", "3a"], ["007", "7", "none"]])
def test_labels_keep_their_names_in_curves_and_predictions(quick, field, tmp_path, labels):
    table = field.assign(kind=np.resize(labels, 40))
    table["y"] += (table["kind"] == labels[1]) - np.sin(5 * table["b"])
    table.to_csv(path := tmp_path / "field.csv", index=False)
    result = quick(path, model="2 * a", categorical="kind")
    curve = result.curves["kind"].set_index("value")["effect"]
    assert (list(curve.index), curve.idxmax()) == (labels, labels[1])
    assert result.values["kind"].tolist() == table["kind"].tolist()
    assert (result.predict(path)["corrected"].to_numpy() - table["y"]).abs().max() < 0.2


def test_predictions_do_not_depend_on_how_an_instant_is_spelt(quick, field):
    field["when"] = pd.date_range("2021-07-01", periods=40, freq="h", tz="Asia/Tokyo")
    result = quick(field, model="2 * a + hour(when) / 100", inputs=["a", "b"])
    elsewhere = field.assign(when=field["when"].dt.tz_convert("UTC"))
    assert result.predict(elsewhere).equals(result.predict(field))
