"""One seed gives one answer, wherever the work is done."""

import importlib

import loky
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


def test_groups_on_a_cluster_give_the_local_answer(quick, field):
    def by_group(workers):
        table = field.assign(half=np.arange(40) % 2)
        return quick(table, model="2 * a", by="half", workers=workers).inclusion

    local = by_group(1)
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        remote = by_group(None)
        assert any(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert local.equals(remote)


@pytest.mark.skipif(loky.cpu_count() < 2, reason="needs two cores")
def test_a_model_edited_between_two_calls_is_not_run_stale(quick, field, tmp_path, monkeypatch):
    source = (
        "import numpy as np\nWAVE = 0\ndef model(a, b):\n    return 2 * a + WAVE * np.sin(5 * b)\n"
    )
    (tmp_path / "edited_physics.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    physics = importlib.import_module("edited_physics")
    physics.WAVE = 1
    with pytest.warns(UserWarning, match="this process alone"):
        result = quick(field, model=physics.model, by="a > 0.5", workers=2)
    assert set(result.outcomes) == {"no discrepancy"}
