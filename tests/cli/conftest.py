import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from discrepant.cli.app import app


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with a small file of each kind that the verbs read."""
    rng = np.random.default_rng(0)
    field = pd.DataFrame(rng.random((25, 2)), columns=["a", "b"])
    field["y"] = field["a"] + np.sin(4 * field["b"]) + 0.05 * rng.standard_normal(25)
    field.to_csv(tmp_path / "field.csv", index=False)
    design = pd.DataFrame(rng.random((30, 2)), columns=["p", "q"])
    design.to_csv(tmp_path / "design.csv", index=False)
    runs = pd.DataFrame({"u": design["p"] + design["q"], "v": design["p"] - design["q"]})
    runs.to_csv(tmp_path / "runs.csv", index=False)
    (tmp_path / "obs.csv").write_text("u,v\n1.0,0.1\n")
    (tmp_path / "ranges.csv").write_text("name,low,high\np,0,1\nq,0,1\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder):
    """Runs the command in this process. An exception that would be a traceback is raised."""
    return lambda *words: CliRunner().invoke(app, words, catch_exceptions=False)
