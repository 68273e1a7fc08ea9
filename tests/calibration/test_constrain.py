import json
import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

import discrepant
from discrepant import InputError, constrain
from discrepant.cli.app import app
from discrepant.examples import precipitation
from discrepant.gp import emulator_field
from discrepant.report.terminal import show

RANGES = {"a": (0, 0.5, 1), "b": (1, 10, 100, "log"), "idle": (0, 0.5, 1)}
DESIGN = discrepant.design(RANGES, runs=70)
A, B = DESIGN["a"], np.log10(DESIGN["b"]) / 2  # both even on 0 to 1
RUNS = pd.DataFrame({"x": A, "y": B})
OBSERVED = {"x": 0.4, "y": 0.6}
FORESTS = "AMAZ", "SEASIA", "CONGO", "NAMERICA"


def match(runs=RUNS, observed=OBSERVED, **options):
    defaults = {"design": DESIGN, "ranges": RANGES, "error": 0.02, "cut": 3, "workers": 1}
    return constrain(runs, observed, **defaults | options)


@pytest.fixture(scope="module")
def box():
    """Plausible where a and b are each within three errors of the observation."""
    noise = np.random.default_rng(0).standard_normal(len(RUNS))
    return match(RUNS.assign(weather=noise), OBSERVED | {"weather": 0.1})


def test_a_region_known_in_closed_form(box):
    assert box.plausible_fraction == pytest.approx(0.12**2, rel=0.15)
    ends = box.parameters[["lower", "upper"]]
    np.testing.assert_allclose(ends, [[0.34, 0.46], [100**0.54, 100**0.66], [0, 1]], rtol=0.01)
    np.testing.assert_allclose(box.outputs["plausible_alone"][:2], 0.12, rtol=0.05)
    np.testing.assert_allclose(box.outputs["overlap"][:2], 0.12, rtol=0.15)
    np.testing.assert_allclose(box.influence, [[0.88, 0, 0], [0, 0.88, 0]], atol=0.03)
    assert box.implausibility({"a": 0.5, "b": 100**0.6, "idle": 0}).item() == pytest.approx(5, 0.01)
    assert box.parameters.loc["a", "best"] == pytest.approx(0.4, abs=0.01)
    assert not box.parameters["presses"].any()


def test_what_cannot_be_predicted_constrains_nothing(box):
    assert box.outputs_used == ("x", "y")
    assert "Not predictable from the parameters, and so not used: weather" in box.verdict


def test_the_next_wave_is_plausible_and_distinct(box):
    assert len(box.next_wave.drop_duplicates()) == 30
    assert (box.implausibility(box.next_wave) <= box.cut + 1e-6).all()


def test_units_row_order_and_failed_runs_do_not_matter(box):
    runs = (1e-6 * RUNS).mask(RUNS.index.to_series() == 5, axis=0)
    other = match(runs[::-1], {"x": 0.4e-6, "y": 0.6e-6}, error=2e-8, ranges=None)
    ends = ["lower", "upper"]
    np.testing.assert_allclose(other.parameters[ends][:2], box.parameters[ends][:2], rtol=0.01)
    assert other.parameters["scale"].tolist() == ["linear", "log", "linear"]


def test_a_relative_error_follows_the_true_value():
    result = match(RUNS[["x"]], {"x": 0.4}, error="10%")
    np.testing.assert_allclose(
        result.parameters.loc["a", ["lower", "upper"]].tolist(), [0.4 / 1.3, 0.4 / 0.7], rtol=0.01
    )


def test_the_log_scale():
    result = match(np.exp(9 * RUNS[["x"]]), {"x": np.exp(4.5)}, error="lognormal:0.1", log=True)
    assert result.plausible_fraction == pytest.approx(0.6 / 9, rel=0.05)


def test_structural_error_is_set_aside_tolerated_or_fatal():
    runs, observed = RUNS.assign(z=A + B), OBSERVED | {"z": 4.0}
    dropped, tolerated, kept = (
        match(runs, observed, structural=choice) for choice in ("drop", "tolerate", "keep")
    )
    assert dropped.outputs["status"].tolist() == ["used", "used", "structural error"]
    assert tolerated.outputs.loc["z", "tolerance"] == pytest.approx(3, abs=0.05)
    for result in dropped, tolerated:
        assert result.plausible_fraction == pytest.approx(0.12**2, rel=0.15)
    assert (kept.plausible_fraction, kept.conflicts) == (0, ("z",))
    assert kept.verdict.startswith("No setting of the parameters is plausible")
    assert kept.next_wave.empty


def test_the_verdict_says_what_it_owes_to_the_outputs_set_aside_and_blames_no_other(box):
    runs, observed = RUNS.assign(z=A + B, edge=A), OBSERVED | {"z": 4.0, "x": 0.985, "edge": 0.985}
    for choice in "drop", "tolerate":
        result = match(runs, observed, structural=choice, error=0.005)
        assert result.outputs_flawed == ("z",)
        assert result.plausible_if_kept == 0
        assert "matched as it is, next to none" in result.verdict
        assert tuple(result.influence.index) == result.outputs_used
    assert box.plausible_if_kept is None


def test_an_output_near_the_level_does_not_make_the_answer_turn_on_the_seed():
    results = [match(observed=OBSERVED | {"x": 1.135}, error=0.15, seed=s) for s in range(4)]
    shares = [each.plausible_fraction for each in results]
    assert all(each.outputs.weight["x"] < 1 for each in results)
    assert max(shares) < 1.25 * min(shares)


def test_a_narrow_terminal_keeps_the_answer(box, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "45")
    show(box)
    assert re.search(r"parameter +plausible +kept +best", capsys.readouterr().out)


def test_the_next_wave_can_be_appended_as_it_is(box):
    design = pd.concat([DESIGN, box.next_wave])
    second = match(pd.DataFrame({"x": design["a"]}), {"x": 0.4}, design=design)
    assert design.index.tolist() == list(range(100))
    assert (second.check.members, len(second.design), second.next_wave.index[0]) == (70, 100, 100)


def test_an_empty_region_names_both_sides_of_a_clash():
    runs = RUNS.assign(twin=A)
    result = match(runs, OBSERVED | {"twin": 0.8}, structural="keep")
    assert (result.plausible_fraction, set(result.conflicts)) == (0, {"x", "twin"})
    assert result.least_implausibility == pytest.approx(10, rel=0.05)


def test_neither_side_of_a_clash_is_trusted():
    result = match(RUNS.assign(twin=A), OBSERVED | {"twin": 0.8})
    assert (result.outputs_used, set(result.conflicts)) == (("y",), {"x", "twin"})


def test_an_output_that_most_runs_lack_is_named_and_nothing_else_is_proposed():
    noise = np.random.default_rng(0).random(len(RUNS))
    runs = pd.DataFrame({"x": A.where(B > 0.7), "y": noise})
    result = match(runs, ranges=None, parameters={"a": (-1, 2), "idle": (0, 1)})
    assert result.outputs["status"].tolist() == ["incomplete", "not predictable"]
    assert result.parameters["low"].to_dict() == {"a": -1, "idle": 0}
    assert (result.plausible_fraction, len(result.next_wave)) == (1, 0)


def test_pressing_on_a_bound():
    result = match(observed=OBSERVED | {"x": 1.02}, error=0.1)
    assert result.summary()["presses"] == {"a": "high"}


def test_structural_error_that_hangs_on_the_errors_correlation_is_said(box):
    runs = pd.DataFrame({f"x{k}": A for k in range(12)})
    observed = dict(zip(runs, 0.5 + np.resize([0.1, -0.1], 12), strict=True))
    assert "If the observation errors are independent" in match(runs, observed, error=0.05).verdict
    assert "independent" not in box.verdict


def test_a_category_and_parameters_among_the_outputs():
    scheme = np.array(["dry", "wet", "mixed"])[DESIGN.index % 3]
    table = pd.DataFrame({"a": A, "scheme": scheme, "x": A + (scheme == "wet"), "unseen": B})
    result = constrain(table, {"x": 1.5}, parameters="a,scheme", error=0.02, cut=3)
    assert set(result.samples["scheme"]) == {"wet"}
    assert result.plausible_fraction == pytest.approx(0.12 / 3, rel=0.1)
    with pytest.raises(InputError, match="name its parameters"):
        constrain(table, {"x": 1.5})


def test_runs_not_from_the_prior_train_the_emulator_but_are_not_checked():
    design = discrepant.design(RANGES, runs=30, one_at_a_time=True)
    result = match(design[["a"]].set_axis(["x"], axis=1), {"x": 0.4}, design=design)
    assert (len(result.design), result.check.members) == (37, 30)


def test_a_local_flaw_on_a_map_loses_the_truth_unless_it_is_set_aside():
    design, shape = precipitation.draw_design(70), (18, 24)
    maps = precipitation.simulate(design, shape=shape), precipitation.observe(shape=shape)
    careful, blind = (
        constrain(*maps, design=design, error="10%", structural=choice, workers=1)
        for choice in ("drop", "keep")
    )
    assert careful.implausibility(precipitation.TRUTH).item() < careful.cut
    assert 0 < careful.plausible_fraction < 0.5
    assert blind.implausibility(precipitation.TRUTH).item() > blind.cut


def test_the_cut_allows_for_the_number_of_cells():
    """With independent noise in 500 cells, the truth's worst miss has a known distribution."""
    rng = np.random.default_rng(1)
    runs = np.outer(A, rng.uniform(1, 2, 500))
    result = match(runs, runs.mean(axis=0), cut=None)
    assert result.cut == pytest.approx(4.25, abs=0.15)  # (2 Φ(cut) - 1)^500 = 0.975 (71 / 70)


def test_famous_forests_conflict_over_the_amazon(shared_data):
    folder = shared_data / "famous-ppe"
    result = constrain(
        folder / "ensemble_regional.csv",
        folder / "obs_regional.csv",
        design=folder / "design.csv",
        variables=[f"{name}_MOD_FRAC" for name in FORESTS],
        obs_variables=[f"{name}_OBS_FRAC" for name in FORESTS],
        error=0.05,
        cut=3,
    )
    amazon = result.outputs.loc["AMAZ_MOD_FRAC"]
    shared = amazon["overlap"] * amazon["plausible_alone"]
    assert result.conflicts == ("AMAZ_MOD_FRAC",)
    assert len(result.outputs_used) == 3
    assert shared < 0.25 * min(amazon["plausible_alone"], result.plausible_fraction)


def test_a_member_held_out_of_e3sm_stays_plausible(shared_data):
    with xr.open_dataset(shared_data / "e3sm-v2-ppe" / "lat_plev_10yr_24x48_DJF.nc") as runs:
        result = constrain(runs.isel(n=slice(1, 121)), runs[["T"]].isel(n=0, drop=True), workers=1)
        assert result.implausibility(runs["lhs"][:1].to_pandas()).item() < result.cut
    assert result.plausible_fraction < 0.5
    assert result.parameters.loc["zmconv_tau", ["low", "high"]].tolist() == [1800, 14400]


def test_the_command_agrees_with_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RUNS.to_csv("runs.csv")
    DESIGN[::-1].to_parquet("design.parquet")
    pd.DataFrame([OBSERVED]).to_csv("obs.csv", index=False)
    line = "constrain runs.csv --obs obs.csv --design design.parquet --error 0.02 --json"
    printed = json.loads(CliRunner().invoke(app, line).stdout)
    expected = match(ranges=None, cut=None).summary()
    assert printed["plausible_fraction"] == pytest.approx(expected["plausible_fraction"], rel=0.01)
    assert printed["parameters"]["a"] == pytest.approx(expected["parameters"]["a"], rel=0.01)
    assert printed["outputs_used"] == ["x", "y"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"design": None, "runs": RUNS.to_numpy()}, "Give the design"),
        ({"design": DESIGN[:8], "runs": RUNS[:8]}, "at least 10 runs"),
        ({"design": DESIGN.assign(a=A.mask(A > 0.9))}, "'a' has no usable value on row"),
        ({"design": DESIGN * 0 + 1}, "no parameter that varies"),
        ({"parameters": "a,idel"}, "Did you mean 'idle'"),
        ({"observed": [OBSERVED, OBSERVED]}, "one observation product"),
        ({"structural": "ignore"}, "'drop', 'tolerate' and 'keep'"),
        ({"cut": 0}, "positive"),
        ({"next_runs": 10**9}, "0 to 2,000"),
        ({"eror": 1}, "Did you mean 'error'"),
    ],
)
def test_bad_input(options, cause):
    with pytest.raises(InputError, match=cause):
        match(**options)


def test_too_many_values_are_refused(monkeypatch):
    monkeypatch.setattr(emulator_field, "MAX_VALUES", 100)
    with pytest.raises(InputError, match="limit of 100"):
        match()
