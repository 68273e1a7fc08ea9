"""Workers compute what the caller would, and a cluster that goes away is an error."""

import importlib
import multiprocessing
import os
import sys
import threading
import time
from pathlib import Path

import dask
import loky
import numpy as np
import pytest
from distributed import Client, LocalCluster

from discrepant.core.executor import Witness, run_tasks, stream_tasks

pytestmark = pytest.mark.skipif(loky.cpu_count() < 2, reason="needs two cores")

PHYSICS = """
import os
POWER = {}
def model(x):
    return x**POWER, os.getpid()
"""


@pytest.fixture
def physics(tmp_path, monkeypatch):
    (tmp_path / "physics.py").write_text(PHYSICS.format(3))
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("physics")
    del sys.modules["physics"]


def run_model(model):
    """The model's values at 2 and 3, and whether workers computed them."""
    witness = Witness(lambda: np.array(model(1.5)[0]))
    values, processes = zip(*run_tasks(model, [2, 3], workers=2, witness=witness), strict=True)
    return values, os.getpid() not in processes


def test_a_module_that_changes_between_calls(physics):
    assert run_model(physics.model) == ((8, 27), True)

    physics.POWER = 1
    with pytest.warns(UserWarning, match="other values there"):
        assert run_model(physics.model) == ((2, 3), False)

    Path(physics.__file__).write_text(PHYSICS.format("2.0"))
    importlib.reload(physics)
    assert run_model(physics.model) == ((4, 9), True)


def test_a_model_that_cannot_be_sent():
    lock = threading.Lock()
    with pytest.warns(UserWarning, match="cannot be sent"):
        assert run_model(lambda x: (x + lock.locked(), os.getpid())) == ((2, 3), False)


def test_workers_follow_the_folder_and_the_environment(tmp_path, monkeypatch):
    def surroundings(_):
        return Path.cwd().name, os.environ.get("SCENARIO")

    for name, scenario in ("first", "warm"), ("second", None):
        (tmp_path / name).mkdir()
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path / name)
            if scenario:
                patch.setenv("SCENARIO", scenario)
            assert set(run_tasks(surroundings, range(4), workers=2)) == {(name, scenario)}


def test_a_call_from_inside_a_pool():
    script = "list(__import__('discrepant.core.executor', fromlist=['_']).run_tasks(abs, [-1, -2]))"
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(eval, [script]) == [1, 2]


@pytest.fixture
def cluster():
    options = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    options |= {"host": "127.0.0.1", "protocol": "tcp", "processes": False, "silence_logs": 50}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        Client(cluster.scheduler_address),
    ):
        yield cluster


@pytest.mark.parametrize("run", [run_tasks, stream_tasks])
@pytest.mark.parametrize("lost", ["workers", "scheduler"])
def test_a_cluster_that_disappears(cluster, run, lost):
    outcomes = run(time.sleep, [0.1] * 200)
    next(outcomes)
    cluster.scale(0) if lost == "workers" else cluster.close()
    with pytest.raises(ConnectionError, match="dask"):
        list(outcomes)


def test_a_task_s_own_error_is_not_blamed_on_the_cluster(cluster, tmp_path):
    with pytest.raises(FileNotFoundError):
        list(run_tasks(Path.read_text, [tmp_path / "absent"]))
