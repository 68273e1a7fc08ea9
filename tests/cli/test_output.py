"""What the verbs print and write."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from markupsafe import Markup
from typer.testing import CliRunner

import discrepant
from discrepant.cli.app import app

COMMANDS = {
    "check runs.csv --obs obs.csv --error 0.05": "cells_tested cells_inconsistent p_value "
    "field_p_value joint_p_value conflicts notes",
    "screen field.csv --observed y --model noisy.py:model --precision 0.1 --workers 1": "inclusion "
    "any_discrepancy parameters rows_used converged notes",
    "constrain runs.csv --obs obs.csv --design design.csv --error 0.05": "plausible_fraction "
    "parameters outputs_used notes",
}


@pytest.mark.parametrize(("command", "keys"), COMMANDS.items(), ids=lambda text: text.split()[0])
def test_json_stands_alone_and_the_report_names_its_command(
    command, keys, run, folder, monkeypatch
):
    (folder / "noisy.py").write_text("def model(a):\n    print('working')\n    return a\n")
    words = [*command.split(), "--json", "--out", "out"]
    monkeypatch.setattr(sys, "argv", ["/somewhere/discrepant", *words])
    printed = json.loads(run(*words).stdout)
    assert printed.keys() >= set(keys.split())
    assert printed["verdict"] == discrepant.load("out").verdict
    page = Markup((folder / "out" / "report.html").read_text("utf-8")).striptags()
    assert f"discrepant {command} --json" in page


def test_a_folder_in_use_is_refused_before_the_work(run, folder):
    (folder / "report.html").write_text("mine")
    outcome = run("screen", "absent.csv", "--observed", "y", "--model", "a", "--out", ".")
    assert outcome.exit_code == 2
    assert "report.html would be lost" in outcome.stderr


def test_a_name_that_the_terminal_cannot_encode_is_spelt_out(folder):
    for file in folder / "runs.csv", folder / "obs.csv":
        file.write_text(file.read_text().replace("u", "温"), "utf-8")
    outcome = CliRunner(charset="cp1252").invoke(app, "check runs.csv --obs obs.csv")
    assert outcome.exit_code == 0
    assert r"\u6e29" in outcome.stdout


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "discrepant", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imports
    assert not {"numpy", "pandas", "matplotlib"} & set(imports)


def test_repeated_conditions_must_all_hold(run, folder):
    command = "screen field.csv --observed y --model a --workers 1 --json"
    printed = run(*command.split(), "--where", "a > 0.2 or a < 0.1", "--where", "b < 0.9").stdout
    rows = pd.read_csv(folder / "field.csv").query("(a > 0.2 or a < 0.1) and b < 0.9")
    assert json.loads(printed)["rows_used"] == len(rows)


def test_repeated_lists_of_names_add_up(run):
    command = "constrain runs.csv --obs obs.csv --design design.csv --error 0.1 --json"
    printed = run(*command.split(), "--parameters=p", "--parameters=q").stdout
    assert list(json.loads(printed)["parameters"]) == ["p", "q"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_result_opens_from_a_folder_whose_name_is_not_utf8(run):
    name = os.fsdecode(b"r\xe9sultat")
    assert run("check", "runs.csv", "--obs=obs.csv", "--out", name).exit_code == 0
    assert discrepant.load(name).members == 30
