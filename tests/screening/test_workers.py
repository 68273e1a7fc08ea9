"""One seed gives one answer, wherever the work is done."""

import numpy as np
import pytest
from distributed import Client


@pytest.fixture
def draws(quick, field):
    def run(**options):
        result = quick(field, model=lambda a, k: k * a, parameters={"k": (0, 5)}, **options)
        return result.posterior, result.inputs.to_numpy().tolist()

    return run


def test_the_seed_alone_decides(draws):
    np.random.seed(1)  # noqa: NPY002
    first = draws()
    np.random.seed(2)  # noqa: NPY002
    second = draws(workers=2)
    assert first[0].identical(second[0])
    assert first[1] == second[1]
    assert first[1] != draws(seed=1)[1]


def test_chains_and_groups_on_a_cluster_give_the_local_answer(draws, quick, field):
    def by_group(workers):
        table = field.assign(half=np.arange(40) % 2)
        return quick(table, model="2 * a", by="half", workers=workers).inclusion

    local = draws(), by_group(1)
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        remote = draws(workers=None), by_group(None)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert local[0][0].identical(remote[0][0])
    assert local[1].equals(remote[1])
