import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from discrepant import InputError
from discrepant.cli.app import app
from discrepant.cli.screen import assignments
from discrepant.core.names import split_names

FUZZ = settings(max_examples=200, deadline=None, derandomize=True)
NAMES = st.sampled_from(["a", "N % 2", "max(a, b)", "`x, y`", "power (W, dc)", "T [K, raw]"])


def test_the_command_gives_what_python_gives(quick, field, tmp_path):
    field.to_csv(tmp_path / "field.csv", index=False)
    words = "--observed y --model k*a --parameter k=0:5 --inputs a,b --precision 0.1 --min-draws 40"
    words += " --noise white,outliers --censored :2.5 --missing=-1"
    arguments = ["screen", str(tmp_path / "field.csv"), *words.split(), "--workers=1", "--json"]
    printed = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    result = quick(
        tmp_path / "field.csv",
        model="k*a",
        parameters={"k": (0, 5)},
        noise=["white", "outliers"],
        censored=(None, 2.5),
    )
    assert printed["inclusion"] == result.inclusion.to_dict()
    assert printed["parameters"]["k"]["mean"] == result.parameters.loc["k", "mean"]
    assert (printed["outcome"], printed["assumptions"]["varying"]["allowed"]) == ("flawed", False)
    assert "at 2.5" in printed["assumptions"]["censoring"]["reason"]
    assert printed.keys() >= {"any_discrepancy", "rows_used", "converged", "notes"}


def test_the_demo_finds_what_it_planted():
    output = CliRunner().invoke(app, ["demo", "--json"], catch_exceptions=False).stdout
    printed = json.loads(output)
    flagged = {name for name, chance in printed["screen"]["inclusion"].items() if chance > 0.5}
    assert flagged == {"sun", "panel_temperature"}
    assert printed["check"]["cells_inconsistent"] > 0
    assert set(printed["calibrate"]["flawed_parts"]) == {
        "precip DJF 0° to 30°N",
        "precip JJA 30°S to 0°",
    }


@FUZZ
@given(st.lists(NAMES, min_size=1))
def test_a_list_of_names_splits_only_between_them(names):
    assert split_names([", ".join(names)]) == names


@FUZZ
@given(st.text(st.sampled_from('ab ,()[]`"')))
def test_splitting_loses_only_commas_and_spaces(text):
    def core(letters):
        return letters.replace(",", "").replace(" ", "")

    assert core("".join(split_names([text]))) == core(text)


@FUZZ
@given(st.text(st.sampled_from("k=:-.e015 ,n")))
def test_an_assignment_is_read_or_refused(text):
    with contextlib.suppress(InputError):
        (name,) = assignments([text], "--parameter")
        assert text.strip().startswith(name)


def test_assignments():
    assert assignments(["k=1e3", " g = -0.007:0"], "") == {"k": 1000, "g": (-0.007, 0)}
    with pytest.raises(InputError, match="'0,5' is not a number"):
        assignments(["k=0,5"], "--parameter")
