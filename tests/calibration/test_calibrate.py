import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import discrepant
from discrepant import InputError, calibrate
from discrepant.cli.app import app
from discrepant.examples import precipitation
from discrepant.store.netcdf import netcdf_bytes

FAMOUS = Path(__file__).resolve().parents[3] / "shared" / "data" / "famous-ppe"
RANGES = {"a": (0, 1), "b": (0, 1)}
DESIGN = discrepant.design(RANGES, runs=20)
SLOPES = pd.DataFrame({"u": [1, 0], "v": [0, 1], "w": [1, 1], "x": [1, -1], "y": [2, 1]}, [*RANGES])
RUNS = (DESIGN @ SLOPES).assign(future=3 * DESIGN["a"])
TRUTH = pd.Series({"a": 0.4, "b": 0.6})
OBSERVED = TRUTH @ SLOPES


def run(observed=OBSERVED, runs=RUNS, **options):
    options = {"design": DESIGN, "ranges": RANGES, "error": 0.05, "workers": 1} | options
    return calibrate(runs, observed, **options)


def reloaded(result, folder):
    (folder / "result.nc").write_bytes(netcdf_bytes(result))
    return discrepant.load(folder)


@pytest.fixture(scope="module")
def flawed():
    """The model's y is 0.6 too low: well within the members' range, but twelve errors."""
    default = {"a": 0.65, "b": 0.7}  # tuned to y
    return run(OBSERVED + 0.6 * (OBSERVED.index == "y"), default=default, predict="future")


def test_without_flaws_it_is_the_bayesian_linear_model():
    prior = stats.norm(0.5, 0.04)
    result = run(ranges={"a": prior, "b": (0, 1)}, structural="keep")
    precision = SLOPES.to_numpy() @ SLOPES.T.to_numpy() / 0.05**2
    covariance = np.linalg.inv(precision + np.diag([1 / prior.var(), 0]))
    mean = covariance @ (precision @ TRUTH + [prior.mean() / prior.var(), 0])
    table = result.parameters
    assert (abs(table["mean"] - mean) < 4 * table["mcse"]).all()
    np.testing.assert_allclose(result.samples.cov(), covariance, atol=0.1 * covariance.max())
    assert "taken to have no flaw" in result.verdict


def test_a_flaw_is_found_and_does_not_bend_the_parameters(flawed):
    assert flawed.converged
    assert flawed.flawed == ("y",)
    assert flawed.outputs.loc["y", "discrepancy"] == pytest.approx(0.6, abs=0.05)
    np.testing.assert_allclose(flawed.best.iloc[0], TRUTH, atol=0.02)
    assert (flawed.parameters["kept"] < 0.25).all()


def test_the_default_is_compared_output_by_output(flawed):
    expected = abs(pd.Series({"a": 0.65, "b": 0.7}) @ SLOPES - flawed.fields["outputs"]["observed"])
    np.testing.assert_allclose(flawed.outputs["error_default"], expected, atol=1e-3)
    assert flawed.worse == ("y",)
    assert "It is worse for y" in flawed.verdict


def test_a_prediction_before_and_after(flawed):
    row, a = flawed.predictions.loc["future"], flawed.parameters.loc["a"]
    np.testing.assert_allclose([row["lower"], row["upper"]], [3 * a.lower, 3 * a.upper], atol=0.01)
    np.testing.assert_allclose([row["prior_lower"], row["prior_upper"]], [0.075, 2.925], atol=0.03)
    assert row["narrowed_by"] == "u"  # which is `a` itself
    assert flawed.narrowing.loc["y", "future"] < 0.05


def test_sobol_indices_of_linear_outputs(flawed):
    expected = (SLOPES**2 / (SLOPES**2).sum()).assign(future=[1, 0]).T
    np.testing.assert_allclose(flawed.sensitivity, expected, atol=0.02)


def test_the_next_wave_starts_with_the_best_and_continues_the_design(flawed):
    assert flawed.next_wave.index.tolist() == list(range(20, 40))
    assert flawed.next_wave[["a", "b"]].iloc[0].tolist() == flawed.best.iloc[0].tolist()


def test_an_unconverged_answer_says_so_first(flawed):
    assert replace(flawed, converged=False).verdict.startswith("The sampler has not converged")


def test_a_shared_error_widens_what_it_could_imitate():
    alike = RUNS[["u"]].assign(v=RUNS["u"], w=RUNS["u"], x=RUNS["u"])
    options = {"parameters": "a", "ranges": {"a": (0, 1)}, "structural": "keep"}
    sds = [
        run(dict.fromkeys(alike, 0.5), alike, error_correlation=kind, **options).samples["a"].std()
        for kind in ("independent", "shared")
    ]
    np.testing.assert_allclose(sds, [0.025, 0.05], rtol=0.08)


def test_categories_bounds_and_open_parameters_on_the_log_scale(tmp_path):
    ranges = {"k": (1, 100, "log"), "scheme": ["old", "new"], "idle": (0, 1)}
    design = discrepant.design(ranges, runs=24)
    gain = np.where(design["scheme"] == "new", 5.0, 1.0)
    runs = pd.DataFrame(
        {"p": design["k"], "q": design["k"] * gain, "r": gain, "s": 1 / design["k"]}
    )
    observed = {"p": 101, "q": 505, "r": 5, "s": 1 / 101}
    result = run(observed, runs, design=design, ranges=ranges, error="5%", log=True, default=3)
    assert result.best["scheme"].item() == "new"
    assert result.parameters["presses"].to_dict() == {"k": "high", "scheme": "", "idle": ""}
    assert result.left_open == ("idle",)
    assert result.parameters["default"].to_dict() == design.loc[3].to_dict()
    mean, _ = reloaded(result, tmp_path).emulator.predict(design[:3])
    np.testing.assert_allclose(mean, runs[:3], rtol=0.01)


def test_a_map_with_its_default_run_and_its_saved_emulator(tmp_path):
    design, shape = precipitation.draw_design(40), (12, 8)
    rain = precipitation.simulate(design, shape=shape)
    observed = precipitation.observe(shape=shape, error=0.02)
    rain[0].drop_vars("member").sortby("lat", ascending=False).to_netcdf(tmp_path / "control.nc")
    result = calibrate(
        rain.to_dataset().assign(gain=precipitation.monsoon_gain(design).to_xarray()),
        observed,
        design=design,
        error="2%",
        default=tmp_path / "control.nc",
        predict="gain",
        workers=1,
    )
    assert {"precip DJF 0° to 30°N", "precip JJA 30°S to 0°"} <= set(result.flawed_parts)
    assert not [name for name in result.flawed_parts if "90°" in name]
    planted = precipitation.simulate(design[:1], shape=shape, bias=False)[0] - rain[0]
    found = result.fields["precip"]["discrepancy"]
    assert np.corrcoef(found.values.ravel(), planted.values.ravel())[0, 1] > 0.9
    squares = (
        ((rain[0] - observed) ** 2).weighted(np.cos(np.radians(rain.lat))).mean(["lat", "lon"])
    )
    np.testing.assert_allclose(result.outputs["error_default"], np.sqrt(squares), rtol=1e-4)

    loaded = reloaded(result, tmp_path)
    now, then = (each.emulator.predict(result.best) for each in (result, loaded))
    for name in "precip", "gain":
        np.testing.assert_allclose([e[name] for e in then], [e[name] for e in now], rtol=1e-6)
    np.testing.assert_allclose(now.mean["precip"][0], result.fields["precip"]["best"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"default": "control_v2"}, "not a member's label, a file, or a setting"),
        ({"default": "run3.nc"}, "not a member's label"),
        ({"default": {"a": 0.5, "bb": 1}}, "no parameter 'bb'"),
        ({"default": "a=high"}, "high"),
        ({"default": DESIGN}, "one row, and it has 20"),
        ({"predict": "futur"}, "Did you mean 'future'"),
        ({"predict": "a"}, "both a parameter and an output"),
        ({"predict": {"z": np.ones((20, 2))}}, "one number for each member"),
        ({"predict": {"z": np.ones(19)}}, "19"),
        ({"structural": "ignore"}, "choices for structural error"),
    ],
)
def test_bad_input(options, cause):
    with pytest.raises(InputError, match=cause):
        run(**options)


@pytest.mark.skipif(not FAMOUS.is_dir(), reason="The real data are not beside the project.")
def test_famous_has_a_flawed_amazon_whatever_the_seed():
    forests = "AMAZ", "SEASIA", "CONGO", "NAMERICA"
    command = ["calibrate", FAMOUS / "ensemble_regional.csv", "--obs", FAMOUS / "obs_regional.csv"]
    command += ["--design", FAMOUS / "design.csv", "--default", FAMOUS / "default_parameters.csv"]
    command += ["--var", ",".join(f"{name}_MOD_FRAC" for name in forests), "--error", "0.05"]
    command += ["--obs-var", ",".join(f"{name}_OBS_FRAC" for name in forests)]
    command += ["--workers", "1", "--json", "--seed"]
    first, second = (
        json.loads(CliRunner().invoke(app, [*map(str, command), seed]).stdout) for seed in "01"
    )
    assert first["flawed"] == second["flawed"] == first["worse"] == ["AMAZ_MOD_FRAC"]
    for name, one in first["parameters"].items():
        other = second["parameters"][name]
        assert abs(one["mean"] - other["mean"]) < 4 * np.hypot(one["mcse"], other["mcse"])
