"""A full disk or a killed process leaves every saved file whole."""

import itertools
import os
import subprocess
import sys

import pytest

from discrepant.core.ownership import is_foreign
from discrepant.store.files import replace_files

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and signals")

OLD = {"result.nc": b"old" * 10, "report.html": b"old" * 10, "old.csv": b"old"}
NEW = {"result.nc": b"new" * 10, "report.html": b"new" * 1000}

SAVE = """
import os, pathlib, resource, signal, sys
from discrepant.store.files import replace_files
{fault}
replace_files(pathlib.Path(sys.argv[1]), {new})
"""
FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
KILL = """
steps = []
def count(event, arguments):
    if event in ("open", "os.mkdir", "os.rename", "os.remove"):
        steps.append(event)
        if len(steps) == {step}:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
"""


def save_with(fault, folder):
    command = [sys.executable, "-B", "-c", SAVE.format(fault=fault, new=NEW), folder]
    return subprocess.run(command, capture_output=True, text=True)


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_full_disk_leaves_the_earlier_result(tmp_path):
    replace_files(tmp_path, OLD)
    before = sorted(tmp_path.iterdir())
    assert f"Cannot write in {tmp_path}" in save_with(FULL_DISK, tmp_path).stderr
    assert visible(tmp_path) == OLD
    assert sorted(tmp_path.iterdir()) == before


def test_a_full_disk_leaves_no_new_folder(tmp_path):
    assert save_with(FULL_DISK, tmp_path / "a" / "b").returncode
    assert not list(tmp_path.iterdir())


def test_a_kill_at_any_step_leaves_whole_files_that_can_be_saved_over(tmp_path):
    for step in itertools.count(1):
        folder = tmp_path / str(step)
        replace_files(folder, OLD)
        if not save_with(KILL.format(step=step), folder).returncode:
            break
        found = visible(folder)
        assert found.keys() >= NEW.keys()
        assert all(content in (OLD[name], NEW.get(name)) for name, content in found.items())
        assert not any(is_foreign(folder / name) for name in found)
    assert step > 10
    assert visible(folder) == NEW
