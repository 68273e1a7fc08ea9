"""Tables, arrays and members as users bring them."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import discrepant
from discrepant import InputError
from discrepant.ensemble.data.prepare import prepare


def same(first, second):
    assert first.members == second.members
    assert first.p_value == second.p_value
    pd.testing.assert_frame_equal(first.outputs, second.outputs)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n10.1,9.8,10.3\n",
        "site,C,B,A\nhere,10.3,9.8,10.1\n",
        "a;b;c\n10,1;9,8;10,3\n",
        "output,value\nb,9.8\na,10.1\nc,10.3\n",
        "output,sd,mean\nb,1,9.8\na,1,10.1\nc,1,10.3\nd,1,5\n",
        ",a,b,c\nmean,10.1,9.8,10.3\nsd,1,1,1\n",
        "a,10.1\nb,9.8\nc,10.3\n",
    ],
)
def test_observations_in_any_arrangement(check, table, usual, tmp_path, text):
    table.to_csv(tmp_path / "runs.csv", index=False)
    (tmp_path / "obs.csv").write_text(text)
    same(check(tmp_path / "runs.csv", tmp_path / "obs.csv"), check(table, usual))


def test_python_objects_and_stacked_files(check, table, usual, tmp_path):
    expected = check(table, usual)
    table[:25].to_csv(tmp_path / "first.csv", index=False)
    table[25:].iloc[:, ::-1].to_csv(tmp_path / "second.csv", index=False)
    same(check([tmp_path / "first.csv", tmp_path / "second.csv"], usual), expected)
    same(check(table.set_index("run"), pd.Series(usual)), expected)
    same(check(table.to_dict("list"), [*usual.values()]), expected)


def test_names_formulas_and_what_has_no_partner(check, table):
    observed = {"total": 20.0, "c": 10.0, "d": 1.0}
    result = check(table, observed, variables=["total = a + b", "c"])
    assert result.outputs["mean"].tolist() == pytest.approx(
        [(table.a + table.b).mean(), table.c.mean()]
    )
    notes = " ".join(check(table, observed).notes)
    assert "ensemble's 'a' and 'b': not tested" in notes
    assert "observed 'total' and 'd': not tested" in notes


@pytest.mark.parametrize("gap", [np.nan, -np.inf])
@pytest.mark.parametrize("error", [None, "10%"])
def test_a_missing_member_is_left_out_and_counted(check, gap, error):
    result = check([[1, 5], [3, 6], [gap, 7]], [2, 6], error=error)
    cells = result.cells.isel(output=0)
    assert (cells.members_used, cells["mean"], cells.spread) == (2, 2, 1)
    assert cells.p_published == pytest.approx(0.5, abs=1e-3)
    assert np.isfinite(cells.drop_vars(["verdict", "members"]).to_dataarray()).all()
    assert np.isfinite(result.diagnostic.null).all()
    assert "Left out 1 missing value of members, in '0'." in result.notes


def test_a_run_that_crashed_is_named(check, table, usual):
    crashed = table.assign(**table[[*"abc"]].where(table.run != "r7"))
    result = check(crashed, usual)
    same(result, check(table.drop(7), usual))
    assert "Left out member r7, which has no values." in result.notes


@pytest.mark.parametrize("gap", [np.nan, np.inf, -999])
def test_a_missing_observation_is_not_tested(check, table, usual, gap):
    result = check(table, usual | {"b": gap})
    assert result.cells.verdict.values.tolist() == ["consistent", "not tested", "consistent"]
    assert result.cells_tested == 2
    with pytest.raises(InputError, match="Nothing can be tested"):
        check(table, dict.fromkeys(usual, gap))


@pytest.mark.parametrize("code", [-999, -9999.9, -32768, 1e20, -1e30, 9.96921e36])
def test_a_members_code_for_missing_does_not_widen_the_ensemble(check, table, usual, code):
    observed = usual | {"b": 20}
    result = check(table.assign(b=table.b.where(table.index % 9 > 0, code)), observed)
    same(result, check(table.assign(b=table.b.where(table.index % 9 > 0)), observed))
    assert result.conflicts == ("b",)


def test_mistaken_units_in_a_table(check, table, usual):
    with pytest.raises(InputError, match="kelvin"):
        check(table.assign(a=table.a + 273.15), usual)
    assert "factor of about 1,000" in " ".join(check(table, usual | {"a": 10_100}).notes)


def test_weights_by_column_label_or_order(check, table, usual, rng):
    weights = rng.uniform(0.5, 2, 60)
    expected = check(table, usual, weights=weights)
    assert expected.outputs["mean"]["a"] == pytest.approx(np.average(table.a, weights=weights))
    assert expected.least_p_value == pytest.approx(weights.max() / (weights.sum() + weights.max()))
    same(check(table.assign(w=weights), usual, weights="w"), expected)
    same(check(table, usual, weights=pd.Series(weights, table.run)[::-1]), expected)


def test_members_left_out_by_label_mask_or_weight(check, table, usual):
    expected, gone = check(table.drop([3, 5]), usual), table.run.isin(["r3", "r5"])
    for options in ({"exclude": "r3, r5"}, {"exclude": gone}, {"weights": 1.0 * ~gone}):
        same(check(table, usual, **options), expected)


def test_a_design_joins_by_label_and_what_has_no_partner_is_named(check, table, usual, rng):
    weights = rng.uniform(0.5, 2, 60)
    design = pd.DataFrame({"run": ["default", *table.run[1:]], "w": weights})
    design = design.iloc[::-1].reset_index(drop=True)
    result = check(table, usual, design=design, weights="w")
    same(result, check(table[1:], usual, weights=weights[1:]))
    assert "Left out for want of a row in the design: r0." in result.notes
    assert "In the design, but not in the ensemble: default." in result.notes


def test_runs_that_are_not_from_the_prior_do_not_widen_the_ensemble(check):
    design = discrepant.design({"x": (0, 0.5, 1)}, runs=40, one_at_a_time=True).reset_index()
    runs = design.assign(y=np.where(design.from_prior, design.x, 3))
    label = design.columns[0]
    assert not check(runs[[label, "y"]], {"y": 3}).rejected
    for result in (
        check(runs, {"y": 3}),
        check(runs[[label, "y"]], {"y": 3}, design=design[::-1]),
    ):
        assert result.members == 40
        assert result.rejected
        assert "Left 3 runs out of the tests" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("observed", "options", "cause"),
    [
        ({"x": 1, "y": 2}, {}, "share no column"),
        ([1, 2], {}, "2 observations without names"),
        (pd.DataFrame({"a": [1.0, 2.0]}), {}, "2 rows"),
        (pd.DataFrame({"name": [*"aab"], "value": 1.0}), {}, "more than one row for 'a'"),
        (pd.DataFrame({"name": [*"ab"], "low": 1.0, "high": 2.0}), {}, "--obs-var"),
        (None, {"variables": "aa"}, "Did you mean 'a'"),
        (None, {"variables": "a,b", "obs_variables": "a"}, "once for each"),
        (None, {"bands": 30}, "a table, so bands cannot"),
        (None, {"eror": 1}, "Did you mean 'error'"),
        (None, {"level": 5}, "between 0 and 1"),
        (None, {"seed": -1}, "seed"),
        (None, {"exclude": "r99"}, "no member 'r99'"),
        (None, {"weights": [1, 2]}, "60 members, and 2 weights"),
        (None, {"weights": np.r_[-1, np.ones(59)]}, "none negative"),
        (None, {"weights": np.r_[1, np.zeros(59)]}, "needs two"),
        (None, {"exclude": np.full(60, True)}, "Every member"),
    ],
)
def test_a_mistake_is_named(check, table, usual, observed, options, cause):
    with pytest.raises(InputError, match=cause):
        check(table, usual if observed is None else observed, **options)


@pytest.mark.parametrize("shape", [(50_001, 1), (5_001, 5_001), (2, 5_000, 4_001)])
def test_input_past_a_limit_is_refused(check, shape):
    members = np.broadcast_to(np.float32(1), shape)
    with pytest.raises(InputError, match="more than the limit"):
        check(members, members[0])


PARTS = ["a", "b", "r1", "run", "log", *"=,+-*/^()` 0."]
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(max_size=1), max_size=6).map("".join)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.sampled_from(["variables", "obs_variables", "exclude", "weights", "member_dim"]), TEXTS)
def test_any_text_in_an_option_is_used_or_refused(option, text):
    runs = pd.DataFrame({"run": ["r0", "r1", "r2"], "a": [1.0, 2, 3], "b": [2.0, 1, 4]})
    with contextlib.suppress(InputError):
        assert np.isfinite(prepare(runs, {"a": 2, "b": 2}, **{option: text}).observed).all()


def test_a_formula_is_missing_where_a_column_of_it_is(check, table, usual):
    gappy = table.assign(a=table.a.where(table.index != 3))
    result = check(gappy, usual, variables="y = (a > 0) + b", obs_variables="(a > 0) + b")
    assert result.cells.members_used.item() == len(table) - 1


def test_a_round_observation_beyond_the_members_is_a_miss_and_no_code(check, table, usual):
    result = check(table.assign(b=1e14 + 1e12 * table.b), usual | {"b": 1e15})
    assert result.conflicts == ("b",)
