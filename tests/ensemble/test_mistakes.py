"""Ordinary mistakes in the files are named, with an option that settles them. Flaws are not."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import discrepant
from discrepant import InputError
from discrepant.cli.app import app
from discrepant.ensemble.data.mistakes.changes import Correction, Swap, parse_correction

LAT, LON = np.arange(-75.0, 90, 30), np.arange(0.0, 360, 30)
MONTHS = xr.date_range("2001-01-01", periods=36, freq="MS")


def pair(pattern):
    """An ensemble about a pattern, and observations that it reaches."""
    values = np.random.default_rng(0).normal(0, 0.3, (40, *pattern.shape))
    noise = xr.DataArray(values, dims=["member", *pattern.dims])
    return (noise + pattern).rename("v"), (0.5 * noise[0] + pattern).rename("v")


def varied(**coords):
    shape = [len(labels) for labels in coords.values()]
    return xr.DataArray(np.random.default_rng(1).uniform(5, 45, shape), coords, list(coords))


def moved(field, values):
    return field.copy(data=np.asarray(values))


MAP, SERIES = varied(lat=LAT, lon=LON), varied(time=MONTHS)
STATIONS = varied(station=["a b", "007", 'q"', "é"], time=MONTHS)
PLANTED = {
    "sign": (MAP, lambda v: -v, {}, "v times -1"),
    "factor": (MAP, lambda v: v / 86400, {}, "v times 86400"),
    "factor and sign": (MAP, lambda v: -v / 1000, {}, "v times -1000"),
    "gravity": (100 + MAP, lambda v: v * 9.80665, {}, "v times 0.1019716213"),
    "kelvin": (MAP, lambda v: v + 273.15, {}, "v plus -273.15"),
    "flip": (MAP, lambda v: moved(v, v[::-1]), {}, "v reverse lat"),
    "half turn": (MAP, lambda v: v.roll(lon=6), {}, "v roll lon 6"),
    "bands flipped": (MAP, lambda v: moved(v, v[::-1]), {"bands": 30}, "v reverse region"),
    "bands scaled": (MAP, lambda v: v * 1000, {"bands": 60}, "v times 0.001"),
    "late": (SERIES, lambda v: v.shift(time=2, fill_value=90), {}, "v shift time -2"),
    "stations": (STATIONS, lambda v: moved(v, v[[1, 0, 2, 3]]), {}, 'v swap station "a b" 007'),
}


@pytest.mark.parametrize(
    ("pattern", "plant", "options", "correction"), PLANTED.values(), ids=PLANTED
)
def test_a_mistake_leads_the_verdict_and_its_option_settles_it(
    check, pattern, plant, options, correction
):
    runs, right = pair(pattern)
    result = check(runs, plant(right), **options)
    assert (result.outcome, result.rejected) == ("likely mistake", True)
    assert list(result.mistakes["correction"]) == [correction]
    assert result.verdict.startswith("This looks like a mistake in the files: for v")
    assert f"--correct {shlex.quote(correction)}" in result.verdict
    if not options:  # nothing was applied
        xr.testing.assert_allclose(result.cells.observed.reset_coords(drop=True), plant(right))

    settled = check(runs, plant(right), corrections=correction, **options)
    assert settled.outcome == "no sign"
    assert settled.p_value == result.p_value_if_corrected
    assert any(correction in note for note in settled.notes)


@pytest.mark.parametrize("plant", [lambda v: v + 7, lambda v: v * 1.6])
def test_a_uniform_miss_may_be_either_a_mistake_or_a_bias(check, plant):
    runs, right = pair(MAP)
    result = check(runs, plant(right))
    assert result.outcome == "out of reach"
    assert result.verdict.startswith("First rule out a mistake")
    assert "real bias of the model" in result.verdict
    assert not check(runs, plant(right), corrections=result.mistakes["correction"]).rejected


@pytest.mark.parametrize(
    ("pattern", "flaw"),
    [
        (MAP, lambda v: v + 10 * (v.lat > 30)),
        (MAP, lambda v: v + 1),
        (MAP, lambda v: v + 3 * np.sin(np.radians(v.lon))),
        (MAP, lambda v: moved(v, np.random.default_rng(0).permuted(v.values))),
        (moved(SERIES, np.arange(36.0)), lambda v: v + 1),
        (moved(SERIES, np.arange(36) % 12), lambda v: v + 20 * (v.time > MONTHS[29])),
        (varied(station=range(100)), lambda v: v + np.random.default_rng(2).normal(0, 3, 100)),
    ],
    ids=["patch", "bias", "wave", "noise", "bias on a slope", "the last months", "many stations"],
)
def test_a_flaw_is_not_explained_away(check, pattern, flaw):
    runs, right = pair(pattern)
    result = check(runs, flaw(right).transpose(*right.dims))
    assert result.rejected
    assert result.mistakes.empty
    assert result.verdict.startswith("The ensemble does not reach")


def test_the_advised_factor_does_not_hide_the_models_bias(check):
    runs, right = pair(MAP)
    result = check(runs, 1.2 * right / 1000)
    assert list(result.mistakes["correction"]) == ["v times 1000"]
    assert "would then still miss" in result.verdict


@pytest.mark.parametrize("zero", [0, 273.15])
def test_fahrenheit(check, zero):
    runs, right = pair(SERIES)
    result = check(runs + zero, 32 + 1.8 * right)
    assert "degrees Fahrenheit" in result.verdict
    settled = check(runs + zero, 32 + 1.8 * right, corrections=result.mistakes["correction"])
    np.testing.assert_allclose(settled.cells.observed, right + zero)


def test_too_few_members_still_hear_of_it(check):
    runs, right = pair(MAP)
    result = check(runs[:5], moved(right, right[::-1]))
    assert result.outcome == "too few members"
    assert "v reverse lat" in result.verdict


def test_a_direction_that_points_the_other_way(check):
    attrs = {"units": "degree", "standard_name": "wind_from_direction"}
    runs, right = ((each % 360).assign_attrs(attrs) for each in pair(8 * SERIES))
    opposite = moved(right, (right + 180) % 360)
    assert list(check(runs, opposite).mistakes["correction"]) == ["v plus 180"]
    assert check(runs, opposite, corrections="v plus 180").outcome == "no sign"


def test_each_product_has_its_own_mistakes(check):
    runs, right = pair(MAP)
    products = {"one": right, "two": -right}
    result = check(runs, products)
    assert list(result.mistakes["correction"]) == ["two: v times -1"]
    assert check(runs, products, corrections="two: v times -1").outcome == "no sign"


@pytest.mark.parametrize("error", ["sd:sd", "10%obs"])
def test_an_error_that_came_with_the_observations_is_corrected_with_them(check, error):
    runs, right = pair(MAP)
    observed = xr.Dataset({"v": right, "sd": 0.1 * right})
    wrong = observed.map(lambda each: moved(each, 1000 * each[::-1]))
    found = check(runs, wrong, error=error, corrections=["v times 0.001", "reverse lat"])
    np.testing.assert_allclose(found.cells.error, 0.1 * right)
    assert check(runs, wrong, error=2, corrections="v times 0.001").cells.error.max() == 2


@pytest.fixture
def outputs():
    sizes = pd.Series({"mean t": 288, "rain": 3, "wind": 9, "flux": -40, "ice": 0.5})
    runs = sizes.to_numpy() * np.random.default_rng(0).normal(1, 0.01, (40, 5))
    return pd.DataFrame(runs, columns=sizes.index), sizes.to_dict()


@pytest.mark.parametrize(
    ("wrong", "corrections"),
    [
        ({"flux": 40, "ice": 50}, ["flux times -1", "ice times 0.01"]),
        ({"rain": 9, "wind": 3}, ["swap output rain wind"]),
        ({"rain": 9, "wind": -40, "flux": 3}, ["swap output rain flux wind"]),
        ({"mean t": 3, "rain": 288, "ice": 500}, ['swap output "mean t" rain', "ice times 0.001"]),
        ({"rain": 7}, []),
    ],
)
def test_the_outputs_of_a_table(check, outputs, wrong, corrections):
    runs, right = outputs
    result = check(runs, right | wrong, error="1%")
    assert list(result.mistakes["correction"]) == corrections
    settled = check(runs, right | wrong, error="1%", corrections=corrections)
    assert settled.rejected == (not corrections)


@pytest.mark.parametrize(("spread", "observed"), [(lambda z: z, 90), (np.exp, 130)])
def test_a_wide_range_is_no_evidence_for_a_factor(check, rng, spread, observed):
    result = check(pd.DataFrame({"a": spread(rng.standard_normal(50))}), {"a": observed})
    assert result.outcome == "out of reach"


def test_among_many_flawed_outputs_none_is_excused_by_chance(check, rng):
    sizes = rng.normal(10, 3, 3000)
    result = check(sizes + rng.normal(size=(25, 3000)), sizes + rng.normal(0, 6, 3000))
    assert result.outcome == "out of reach"


def test_the_command_gives_the_option_and_takes_it(outputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs[0].to_csv("runs.csv", index=False)
    pd.DataFrame([outputs[1] | {"mean t": -288}]).to_csv("obs.csv", index=False)

    def run(options=""):
        words = shlex.split(f"check runs.csv --obs obs.csv --json --draws 9 --workers 1 {options}")
        return json.loads(CliRunner().invoke(app, words).stdout)

    (mistake,) = run("--out out")["mistakes"]
    assert run(mistake["option"])["outcome"] == "no sign"
    assert "Check the files first" in (tmp_path / "out/report.html").read_text()
    assert discrepant.load("out").mistakes["kind"].item() == "sign"


def test_constrain_leads_with_it_too(outputs):
    runs, right = outputs
    design = runs[["rain"]].rename(columns={"rain": "p"})
    result = discrepant.constrain(runs, right | {"ice": 50}, design=design, error="1%", workers=1)
    assert result.verdict.startswith("This looks like a mistake in the files: for ice")


@pytest.mark.parametrize(
    ("plant", "units", "finding"),
    [
        (lambda v: 2 - v, "W m-2", "opposite sign"),
        (lambda v: v * 86400, "mm/day", r"86,\d00 times larger.*--obs-units"),
        (lambda v: v / 37, "m", "times smaller"),
        (lambda v: v + 273.15, "K", "273 degrees above"),
    ],
)
def test_a_gross_slip_under_a_label_is_refused_until_it_is_settled(check, plant, units, finding):
    runs, right = (each.assign_attrs(units=units) for each in pair(MAP))
    wrong = moved(right, plant(right))
    with pytest.raises(InputError, match=finding) as refusal:
        check(runs, wrong)
    correction = re.findall("--correct '(.*)'", str(refusal.value))
    assert abs(check(runs, wrong, corrections=correction).cells.miss).max() < 3
    for confirmed in {"obs_units": units}, {"corrections": "v times 1"}:
        assert check(runs, wrong, **confirmed).outcome == "likely mistake"


def test_a_large_miss_that_no_factor_explains_is_a_finding(check):
    runs, _ = pair((MAP - 25).assign_attrs(units="m"))
    other = moved(MAP, np.random.default_rng(2).normal(0, 1e4, MAP.shape)).rename("v")
    result = check(runs.assign_attrs(units="m"), other.assign_attrs(units="m"))
    assert result.outcome == "out of reach"


@pytest.mark.parametrize(
    ("correction", "cause"),
    [
        ("v double", "not a correction"),
        ("v times 0", "not a correction"),
        ("v plus nan", "not a correction"),
        ('"v times 2', "not a correction"),
        ("w times 2", "no variable 'w'"),
        ("v reverse lat", "no dimension 'lat'"),
        ("v swap station 007 7", "no label '7'"),
    ],
)
def test_a_bad_correction(check, correction, cause):
    with pytest.raises(InputError, match=cause):
        check(*pair(STATIONS), corrections=correction)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.text(), min_size=4, max_size=4, unique=True))
def test_any_names_survive_the_option(names):
    correction = Correction(names[0], Swap(names[1], tuple(names[2:])))
    assert parse_correction(str(correction)) == correction


def test_the_flaws_of_e3sm_stand_but_its_flipped_observations_are_named(check, shared_data):
    folder = shared_data / "e3sm-v2-ppe"
    runs, observed = folder / "lat_plev_10yr_24x48_DJF.nc", folder / "lat_plev_24x48_DJF_obs.nc"
    for options in {}, {"bands": 30}:
        assert check(runs, observed, **options).mistakes.empty
    wind = xr.load_dataset(observed, decode_times=False)["U"]
    result = check(runs, moved(wind, wind.isel(lat=slice(None, None, -1))), variables="U")
    assert list(result.mistakes["correction"]) == ["U reverse lat"]
    assert "would then still miss" in result.verdict


def test_the_flaws_of_famous_stand(check, shared_data):
    maps, rain = "famous-ppe/ensemble_maps.nc", "precip-obs/cmap_precip.mon.ltm.nc"
    for options in {}, {"bands": 30}:
        result = check(shared_data / maps, shared_data / rain, variables="precip", **options)
        assert result.rejected
        assert result.mistakes.empty


def test_the_mislabelled_rain_of_e3sm_is_refused(check, shared_data):
    folder = shared_data / "e3sm-v2-ppe"
    run = xr.load_dataset(folder / "lat_lon_10yr_24x48_DJF_ctrl.nc", decode_times=False)
    runs = run[["PRECC", "PRECL"]].expand_dims(member=3)
    with pytest.raises(InputError, match=r"about [78]\d,\d00 times larger.*times 1.157407407e-05"):
        check(runs, folder / "lat_lon_24x48_DJF_obs.nc", variables="PRECT = PRECC + PRECL")
