"""Whatever a user gets wrong ends in one message and status 2, with nothing written."""

import errno
import os
import random
import shlex

import numpy as np
import pytest
import typer
import xarray as xr

from discrepant.cli.app import app
from discrepant.store.files import replace_files

SCREEN = "screen field.csv --observed y --workers 1"
CHECK = "check runs.csv --obs obs.csv"
CONSTRAIN = "constrain runs.csv --obs obs.csv --design design.csv"

MISTAKES = {
    "screen field.csv --observed yy --model a": "'y'",
    f"{SCREEN}": "model",
    f"{SCREEN} --model a --predicted b": "one way",
    f"{SCREEN} --model 'a +'": "a +",
    f"{SCREEN} --model k*a": "'k'",
    f"{SCREEN} --model 'log(a - 5)'": "row|line",
    f"{SCREEN} --model none.py:f": "none.py",
    f"{SCREEN} --model broken.py:f": "broken.py",
    f"{SCREEN} --model models.py:absent": "absent",
    f"{SCREEN} --model models.py:raises": "no sun",
    f"{SCREEN} --model models.py:exits": "model",
    f"{SCREEN} --model models.py:words": "model",
    f"{SCREEN} --model models.py:short": "model",
    f"{SCREEN} --model k*a --parameter k": "k",
    f"{SCREEN} --model k*a --parameter k=2:1": "k",
    f"{SCREEN} --model k*a --parameter k=0:inf": "k",
    f"{SCREEN} --model k*a --parameter k=low:high": "k",
    f"{SCREEN} --model a --inputs ''": "input",
    f"{SCREEN} --model a --inputs a,c": "'c'",
    f"{SCREEN} --model a --where 'a > 5'": "row",
    f"{SCREEN} --model a --by a": "group",
    f"{SCREEN} --model a --method best": "best",
    f"{SCREEN} --model a --circular a=0": "period",
    f"{SCREEN} --model a --threshold nan": "threshold",
    f"{SCREEN} --model a --prior-inclusion 2": "prior",
    f"{SCREEN} --model a --max-draws 0": "draws",
    f"{SCREEN} --model a --seed -1": "seed",
    f"{SCREEN} --model a --workers 0": "workers",
    f"{SCREEN} --model a --scheduler nonsense://x": "scheduler",
    f"{SCREEN} --runs runs.csv": "'y'",
    f"{CHECK} --error lots": "lots",
    f"{CHECK} --error -1": "error",
    f"{CHECK} --error sd:absent": "absent",
    f"{CHECK} --level 2": "level",
    f"{CHECK} --var w": "'w'",
    f"{CHECK} --bands 30": "bands",
    f"{CHECK} --seasons XYZ": "season",
    "check runs.csv --obs design.csv": "design.csv|observations",
    "check 'run-*.nc' --obs obs.csv": "run-",
    "constrain runs.csv --obs obs.csv --design field.csv": "design",
    f"{CONSTRAIN} --cut -1": "cut",
    "design ranges.csv --runs 0": "runs",
    "design field.csv --runs 5": "name|low",
}

MODELS = """
def raises(a): raise RuntimeError("no sun")
def exits(a): raise SystemExit(0)
def words(a): return "many"
def short(a): return [1.0, 2.0]
"""

UNREADABLE = {
    "empty.csv": b"",
    "header.csv": b"a,b,y,u,v\n",
    "noise.csv": bytes(range(256)) * 4,
    "noise.xlsx": b"PK\x03\x04 cut short",
    "noise.parquet": b"PAR1 cut short",
    "noise.nc": b"\x89HDF\r\n\x1a\n cut short",
}
READERS = [
    "screen {} --observed y --model a",
    SCREEN + " --runs {}",
    "check {} --obs obs.csv",
    "check runs.csv --obs {}",
    "constrain runs.csv --obs obs.csv --design {}",
    "design {} --runs 5",
]


@pytest.fixture
def refusal(run, folder):
    def message(command):
        outcome = run(*shlex.split(command), "--json", "--out", "out")
        assert (outcome.exit_code, outcome.stdout) == (2, "")
        assert outcome.stderr.count("Error: ") >= 1
        assert not (folder / "out").exists()
        return outcome.stderr.partition("Error: ")[2]

    return message


@pytest.mark.parametrize(("command", "causes"), MISTAKES.items(), ids=MISTAKES)
def test_a_mistake_is_named(command, causes, refusal, folder):
    (folder / "models.py").write_text(MODELS)
    (folder / "broken.py").write_text("def f(a:")
    message = refusal(command)
    assert any(cause in message for cause in causes.split("|")), message


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("name", [*UNREADABLE, "absent.csv", "folder"])
def test_an_unreadable_file_is_refused(command, name, refusal, folder):
    (folder / "folder").mkdir()
    for each, content in UNREADABLE.items():
        (folder / each).write_bytes(content)
    assert len(refusal(command.format(name)).splitlines()) == 1


ODD_VALUES = ["", "=", ":", "[", "%", "nan", "-1", "0", "1e999", "9" * 20, "a=", "u=1:", "a,a", "."]


@pytest.mark.parametrize(
    "command",
    [f"{SCREEN} --model a --max-draws 20", CHECK, CONSTRAIN, "design ranges.csv --runs 5"],
)
def test_no_odd_value_of_an_option_ends_in_a_traceback(command, run):
    verb, *words = command.split()
    options = [each.opts[0] for each in typer.main.get_command(app).commands[verb].params]
    rng = random.Random(0)
    for option in options:
        if option.startswith("--") and option not in ("--scheduler", "--workers", "--out"):
            assert run(verb, *words, f"{option}={rng.choice(ODD_VALUES)}").exit_code in (0, 2)


@pytest.fixture
def keeps_the_earlier_result(run, folder):
    def message(command):
        earlier = {"result.nc": b"earlier", "report.html": b"earlier"}
        replace_files(folder / "out", earlier)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "fsync", full_disk)
            outcome = run(*command.split(), "--out", "out")
        assert outcome.exit_code == 2
        assert {path.name: path.read_bytes() for path in folder.glob("out/[!.]*")} == earlier
        return outcome.stderr

    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    return message


def test_a_full_disk_is_named(keeps_the_earlier_result):
    assert "No space left" in keeps_the_earlier_result(f"{CHECK} --var u")


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT"])
def test_a_truncated_ensemble_is_not_read_as_zeros(kind, keeps_the_earlier_result, folder):
    runs = xr.Dataset({"rain": (("member", "x"), np.random.default_rng(0).random((30, 200)))})
    runs.isel(member=0).to_netcdf("obs.nc")
    runs.to_netcdf("runs.nc", format=kind)
    os.truncate("runs.nc", (folder / "runs.nc").stat().st_size - 5000)
    assert "cut short" in keeps_the_earlier_result("check runs.nc --obs obs.nc")
