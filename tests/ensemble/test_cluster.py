"""One seed gives one answer: on any number of cores, and on a cluster that loses a worker."""

import os
import signal

import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster, SchedulerPlugin

import discrepant
from discrepant.ensemble.data import pieces
from discrepant.examples import precipitation


class Saboteur(SchedulerPlugin):
    """Notes who finishes tasks. After so many, kills a worker that has just been given another."""

    def __init__(self, pids, after=None):
        self.pids, self.after, self.finished, self.killed = pids, after, [], None

    def start(self, scheduler):
        self.scheduler = scheduler

    def transition(self, key, start, finish, *args, **kwargs):
        if (start, finish) == ("processing", "memory"):
            self.finished.append(kwargs["worker"])
        elif finish == "processing" and self.after and len(self.finished) >= self.after:
            self.after, self.killed = None, self.scheduler.tasks[key].processing_on.address
            os.kill(self.pids[self.killed], signal.SIGTERM)


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setattr(pieces, "VALUES_IN_PIECE", 4000)
    runs = precipitation.simulate(precipitation.draw_design(40), shape=(12, 24))
    observed = precipitation.observe(shape=(12, 24))
    return lambda **how: discrepant.check(runs, observed, error="10%", draws=100, seed=3, **how)


@pytest.fixture(scope="module")
def cluster():
    options = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    options |= {"host": "127.0.0.1", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def assert_same(first, second):
    assert first.summary() == second.summary()
    xr.testing.assert_identical(first.cells, second.cells)
    xr.testing.assert_identical(first.diagnostic, second.diagnostic)
    pd.testing.assert_frame_equal(first.outputs, second.outputs, check_exact=True)


@pytest.mark.parametrize("correlation", [None, "2000km"])
def test_any_number_of_cores(run, correlation):
    assert_same(*(run(workers=count, error_correlation=correlation) for count in (1, 3)))


@pytest.mark.parametrize("kill_after", [None, 8], ids=["whole", "one worker killed"])
def test_a_cluster_gives_the_local_result(run, cluster, kill_after):
    local = run(workers=1)
    with Client(cluster) as client:
        saboteur = Saboteur(client.run(os.getpid), kill_after)
        saboteur.start(cluster.scheduler)
        cluster.scheduler.add_plugin(saboteur, name=f"saboteur {kill_after}")
        assert_same(run(), local)
    assert len(saboteur.finished) > 16
    if kill_after:
        assert saboteur.killed not in {None, *cluster.scheduler.workers}
    else:
        assert len(set(saboteur.finished)) == 2
