import io
import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from discrepant.calibration.parameters.designs import design
from discrepant.cli.app import app
from discrepant.core.errors import InputError

RANGES = {
    "tau": (1800, 3600, 28800, "log"),
    "rh": (0.65, 0.8, 0.85),
    "mix": (-2e-3, -1e-3, -1e-4, "log"),
}
TABLE = """Parameter,Description,Low value,Default,High value,Scale
tau,time scale,1800,3600,28800,Log
rh,humidity,0.65,0.8,0.85,
mix,entrainment,-2e-3,-1e-3,-1e-4,log
"""


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "ranges.csv"
    path.write_text(TABLE)
    return path


def test_each_batch_has_a_run_in_every_slice_of_every_range():
    runs = design(RANGES, runs=50, batches=2)
    for _, batch in runs.groupby("batch"):
        for name, edges in {
            "tau": np.geomspace(1800, 28800, 51),
            "rh": np.linspace(0.65, 0.85, 51),
            "mix": np.geomspace(-2e-3, -1e-4, 51),
        }.items():
            assert np.histogram(batch[name], edges)[0].tolist() == [1] * 50
    assert abs(runs["tau"].corr(runs["rh"])) < 4 / np.sqrt(100)


def test_the_design_of_the_report():
    runs = design({f"p{j}": (0, 1, 3) for j in range(22)}, runs=220, batches=5, one_at_a_time=True)
    assert runs.groupby("batch").size().tolist() == [220] * 5 + [45]
    single = runs[~runs["from_prior"]].filter(regex=r"^p\d")
    assert (single != 1).sum(axis=1).tolist() == [0] + [1] * 44
    assert (single.min() == 0).all()
    assert (single.max() == 3).all()


def test_more_batches_leave_the_first_as_it_was():
    first = design(RANGES, runs=10, seed=3)
    assert list(first.columns) == list(RANGES)
    assert first.equals(design(RANGES, runs=10, batches=3, seed=3).iloc[:10, :3])
    assert not first.equals(design(RANGES, runs=10, seed=4))


def test_every_way_to_give_ranges(table):
    frame = pd.read_csv(table).set_index("Parameter").rename_axis(None)
    flagged = frame.drop(columns="Scale").assign(log=[True, False, True])
    for source in table, frame, flagged:
        assert design(source, runs=5).equals(design(RANGES, runs=5))


@pytest.mark.parametrize(
    ("parameters", "options", "cause"),
    [
        ({"a": (2, 1)}, {}, "below its high value"),
        ({"a": (0, np.inf)}, {}, "finite"),
        ({"a": (0, 5, 1)}, {}, "does not hold its default"),
        ({"a": (0, 1, "log")}, {}, "reaches zero"),
        ({"a": (1, 2, "sqrt")}, {}, "linear or log"),
        ({"a": 3}, {}, r"as \(low, high\)"),
        ({"a": (0, 1)}, {"one_at_a_time": True}, "needs a default for 'a'"),
        ({"batch": (0, 1)}, {}, "Rename"),
        ({}, {}, "no parameters"),
        ({"a": (0, 1)}, {"runs": 0}, "1 or more"),
        ({"a": (0, 1)}, {"runs": 10**12}, "limit of 20,000,000"),
        ({"a": (0, 1)}, {"runs": 1, "batches": 10**6}, "limit of 1,000"),
        ({f"p{j}": (0, 1) for j in range(1001)}, {}, "limit of 1,000"),
        (pd.DataFrame({"name": ["a", "a"], "low": 0, "high": 1}), {}, "more than one range"),
        (pd.DataFrame({"name": ["a"], "low": 0, "hgih": 1}), {}, "lack high"),
    ],
)
def test_bad_input(parameters, options, cause):
    with pytest.raises(InputError, match=cause):
        design(parameters, **{"runs": 5} | options)


def test_the_command_prints_writes_and_never_overwrites(table, tmp_path):
    def run(*more):
        return CliRunner().invoke(app, ["design", str(table), "--runs", "6", *more])

    printed = run().stdout
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(printed), index_col=0), design(table, runs=6)
    )
    assert len(json.loads(run("--json", "--one-at-a-time").stdout)["runs"]) == 6 + 7
    assert run("--out", str(tmp_path / "wave")).exit_code == 0
    assert run("--out", str(tmp_path / "wave"), "--seed", "1").exit_code == 2
    assert (tmp_path / "wave" / "design.csv").read_text() == printed
