"""However a run is cut short, it ends at once, with its workers, and harms no saved result."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import loky
import psutil
import pytest

from discrepant import load
from discrepant.store.files import replace_files

pytestmark = pytest.mark.skipif(
    os.name != "posix" or loky.cpu_count() < 2, reason="needs POSIX signals and two cores"
)

STUCK_MODEL = """
import multiprocessing, os, pathlib, time

def model(a, slope):
    if multiprocessing.parent_process():
        pathlib.Path(f"{os.getpid()}.busy").touch()
        time.sleep(3600)
    return slope * a
"""
COMMAND = "screen field.csv --observed y --model stuck.py:model --parameter slope=0:2 --by a>0.5"
EARLIER = {"result.nc": b"earlier", "report.html": b"earlier"}
PATIENCE = 90  # seconds: ample on a busy machine, and far short of the model's hour


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def stuck(folder):
    """The command, with its workers deep in a slow model; and one of those workers."""
    (folder / "stuck.py").write_text(STUCK_MODEL)
    replace_files(folder / "out", EARLIER)
    with (folder / "stderr").open("w") as stderr:
        command = subprocess.Popen(
            [sys.executable, "-m", "discrepant", *COMMAND.split(), "--workers=2", "--out=out"],
            stderr=stderr,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
        )
    try:
        wait_for(lambda: len(list(folder.glob("*.busy"))) == 2 or command.poll() is not None)
        yield command, int(next(folder.glob("*.busy")).stem)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(command.pid, signal.SIGKILL)
        command.wait()


FAULTS = {
    "Ctrl-C": (lambda command, worker: os.killpg(command.pid, signal.SIGINT), 130),
    "terminated": (lambda command, worker: command.terminate(), 130),
    "killed": (lambda command, worker: command.kill(), -signal.SIGKILL),
    "worker killed": (lambda command, worker: os.kill(worker, signal.SIGKILL), 2),
}


@pytest.mark.parametrize(("fault", "status"), FAULTS.values(), ids=FAULTS)
def test_a_run_cut_short_leaves_nothing_behind(folder, stuck, fault, status):
    command, worker = stuck
    children = psutil.Process(command.pid).children(recursive=True)
    assert worker in [child.pid for child in children]

    fault(command, worker)

    assert command.wait(PATIENCE) == status
    wait_for(lambda: not any(map(is_running, children)))
    assert "Traceback" not in (folder / "stderr").read_text()
    assert {path.name: path.read_bytes() for path in folder.glob("out/[!.]*")} == EARLIER


def test_ctrl_c_while_the_command_loads_is_quiet(tmp_path):
    (tmp_path / "typer.py").write_text("raise KeyboardInterrupt")  # found before the real one
    ended = subprocess.run(
        [sys.executable, "-m", "discrepant", "--help"], cwd=tmp_path, capture_output=True
    )
    assert (ended.returncode, ended.stderr) == (130, b"")


@pytest.mark.parametrize("closed", [1, 2])
def test_a_closed_stream_loses_no_result(folder, closed):
    command = "-m", "discrepant", "check", "runs.csv", "--obs=obs.csv", "--out=out"
    ended = subprocess.run(
        [sys.executable, *command], capture_output=True, preexec_fn=lambda: os.close(closed)
    )
    assert ended.returncode == 0
    assert load(folder / "out").members == 30
