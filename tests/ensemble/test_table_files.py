"""Tables of runs and observations mean what they say, in whatever form they are written."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import discrepant
from discrepant.core.notes import Notes
from discrepant.ensemble.data.designs import design_table
from discrepant.ensemble.data.prepare import prepare

RUNS = 12
RNG = np.random.default_rng(0)
SETTINGS = RNG.random(RUNS).round(4)
MEMBERS = (np.array([3.0, 50, 800]) + RNG.random((RUNS, 3))).round(3)
MEMBERS[4, 1] = np.nan
OBSERVED = np.array([3.25, 50.5, np.nan])

OUTPUTS = [
    ["north", "none", "average"],
    ["01013500", "01022500", "12345678"],
    ["0.50", "1.10", "1.1"],
    ["2021-07-01", "2021-07-02", "2021-07-03"],
]
LABELS = [
    lambda n: (n + 1, n + 1),
    lambda n: (f"run_{n:03}", n),
    lambda n: (f"{n * 37:04}", n * 37),
    lambda n: ("base", "BASE") if n == 3 else (str(n), str(n)),
]
PER_METRE = {"m": 1, "cm": 100, "mm": 1000}


def save(table, path, form):
    if form == "parquet":
        table.to_parquet(path := path.with_suffix(".parquet"))
    elif form == "xlsx":
        table.to_excel(path := path.with_suffix(".xlsx"), index=False)
    else:
        table.to_csv(path, index=False, sep=form[0], decimal=form[1])
    return path


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_equivalent_forms_give_one_problem(tmp_path_factory, data):
    def any_of(*choices):
        return data.draw(st.sampled_from(choices))

    def written(table, name):
        rows = data.draw(st.permutations(range(len(table))))
        form = any_of(",.", ";,", "\t.", "xlsx", "parquet")
        return save(table.iloc[rows].reset_index(drop=True), folder / f"{name}.csv", form)

    def coded(values):
        return np.where(np.isnan(values), any_of(np.nan, -999999, 1e36, -5), values)

    folder, names = tmp_path_factory.mktemp("forms"), any_of(*OUTPUTS)
    ours, theirs = zip(*map(any_of(*LABELS), range(RUNS)), strict=True)
    key, units = any_of("run", "sim", "Real name"), any_of(*PER_METRE)
    runs = pd.DataFrame(
        coded(MEMBERS * PER_METRE[units]), columns=[f"{n} ({units})" for n in names]
    )
    runs.insert(0, key, ours)
    if any_of("one file", "two files") == "one file":
        ensemble = written(runs, "runs")
    else:
        ensemble = [written(runs[:5], "first"), written(runs[5:], "second")]
    design = written(pd.DataFrame({"k": SETTINGS, key: theirs}), "design")
    values = coded(OBSERVED)
    observed = any_of(
        pd.DataFrame([values], columns=[f"{name} [m]" for name in names]),
        pd.DataFrame({"gauge": names, "depth (m)": values}),
        pd.DataFrame({"value": values, "units": "m", "output": names}),
    )

    design = design_table(design, Notes())
    problem = prepare(ensemble, written(observed, "obs"), design=design, missing=-5)
    assert list(problem.outputs.index) == [f"{name} ({units})" for name in names[:2]]
    np.testing.assert_allclose(problem.observed, OBSERVED[:2])
    order = np.argsort(problem.design.k.to_numpy())
    np.testing.assert_allclose(problem.members()[order], MEMBERS[np.argsort(SETTINGS), :2])


@pytest.fixture
def files(tmp_path, table):
    for number in range(12):
        table[[*"abc"]][number : number + 1].to_csv(tmp_path / f"run{number}.csv", index=False)
    return str(tmp_path / "*.csv")


def test_a_file_a_run_is_labelled_by_its_name(files, table, usual):
    design = pd.DataFrame({"run": range(12), "k": table.a[:12]})
    problem = prepare(files, usual, design=design)
    np.testing.assert_allclose(problem.design.k, problem.members()[:, 0])
    with pytest.raises(discrepant.InputError, match="out of order: run0, run1, run10"):
        prepare(files, usual, design=design[["k"]])


def test_the_observations_are_not_a_member(files, tmp_path):
    with pytest.raises(discrepant.InputError, match=r"run3\.csv holds the observations"):
        prepare(files, tmp_path / "run3.csv")


def test_codes_are_missing_before_a_formula_is_computed(table, usual):
    runs = table.assign(a=table.a.mask(table.index == 2, -999))
    sums = {"variables": ["s = a + b", "t = c + 1"], "obs_variables": ["a + b", "c + 1"]}
    problem = prepare(runs, usual | {"c": -9999}, **sums)
    assert list(problem.outputs.index) == ["s"]
    assert np.flatnonzero(np.isnan(problem.members())).tolist() == [2]


def test_a_code_can_be_stated_for_one_column_or_denied(table, usual):
    observed = pd.DataFrame({"name": [*"abc"], "flow": [0, 9.8, -999], "sd": [-999, 0.0, 1]})
    problem = prepare(table, observed, missing=["flow=0", "c=not -999"], error="sd:sd")
    assert problem.observed.tolist() == [9.8, -999]
    with pytest.raises(discrepant.InputError, match="Did you mean 'flow'"):
        prepare(table, observed, missing="flo=0", obs_variables="flow")


def test_units_in_a_row_an_option_and_an_error(tmp_path, table):
    (tmp_path / "obs.csv").write_text("a,b\ndegC,hPa\n-263,0.1\n")
    units = {"a": "K", "b": "Pa"}
    problem = prepare(table, tmp_path / "obs.csv", units=units, error={"b": "5 Pa"})
    np.testing.assert_allclose(problem.members(), np.c_[table.a - 273.15, table.b / 100])
    assert problem.outputs.units.tolist() == ["degC", "hPa"]
    with pytest.raises(discrepant.InputError, match="cannot be converted"):
        prepare(table, tmp_path / "obs.csv", units="m")


def test_emulate_joins_by_a_counter_and_skips_codes(rng):
    design = pd.DataFrame({"sim": np.arange(1, 21), "k": rng.random(20)})
    runs = pd.DataFrame({"sim": design.sim, "y": (3 * design.k).mask(design.sim == 5, -999)})
    runs = runs.sample(frac=1, random_state=0).reset_index(drop=True)
    emulator = discrepant.emulate(runs, design=design, workers=1)
    assert emulator.predict({"k": 0.5}).mean.y.item() == pytest.approx(1.5, abs=0.01)


def test_weights_in_the_design_are_no_parameter(rng):
    design = pd.DataFrame({"k": rng.random(20), "w": 1 + rng.random(20)})
    options = {"design": design, "weights": "w", "error": 0.1, "workers": 1}
    result = discrepant.constrain({"y": design.k}, {"y": 0.5}, **options)
    assert list(result.parameters.index) == ["k"]
