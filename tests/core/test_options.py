"""One declaration of an option of comparison reaches everything that takes it."""

import inspect
import subprocess
import sys

import pytest
import typer

import discrepant
from discrepant.cli.app import app
from discrepant.core.options import declared


@pytest.mark.parametrize(
    "name", ["check", "constrain", "resample", "scalar_test", "diagnostic_test", "distances"]
)
def test_a_function_shows_every_keyword(name):
    assert set(declared()) < set(inspect.signature(getattr(discrepant, name)).parameters)


@pytest.mark.parametrize("name", ["check", "constrain"])
def test_a_verb_describes_every_option_in_python_and_on_the_command_line(name):
    flags = {each.name: each for each in typer.main.get_command(app).commands[name].params}
    described = " ".join(getattr(discrepant, name).__doc__.split())
    for keyword, option in declared().items():
        assert flags[keyword].opts == option.usage.split()[:1]
        assert f"{keyword}: {option.help}" in described


def test_the_flags_are_made_without_numerical_libraries():
    code = "import sys, discrepant.cli.app; print({'numpy', 'xarray'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
