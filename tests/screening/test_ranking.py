"""Ranking rival models, against leave-one-out fits made one at a time."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from typer.testing import CliRunner

import discrepant
from discrepant.cli.app import app
from discrepant.screening.results.ranking import paired_differences
from discrepant.store.netcdf import netcdf_bytes

POWERS = {"line": [1], "square": [1, 2], "cube": [1, 2, 3]}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 2, 30)
    return pd.DataFrame({"x": x, "y": x + 0.5 * x**2 + rng.normal(0, 0.05, 30)})


@pytest.fixture(scope="module")
def rivals(quick, table):
    def screen(powers, rows):
        model = " + ".join(f"k{p} * x^{p}" for p in powers)
        return quick(
            rows, model=model, parameters={f"k{p}": (-5, 5) for p in powers}, noise="white"
        )

    shuffled = table.sample(frac=1, random_state=0).reset_index(drop=True)
    return {name: screen(p, shuffled if name == "line" else table) for name, p in POWERS.items()}


def test_the_scores_are_those_of_leaving_each_row_out(rivals, table):
    def log_densities(powers):
        design, y = table["x"].to_numpy()[:, None] ** powers, table["y"].to_numpy()
        fits = [np.linalg.lstsq(np.delete(design, i, 0), np.delete(y, i))[0] for i in range(30)]
        errors = y - np.vecdot(design, fits)
        return norm.logpdf(errors, scale=np.sqrt(np.mean(errors**2)))

    ranking = discrepant.compare(rivals).ranking
    expected = pd.DataFrame({name: log_densities(POWERS[name]) for name in ranking.index})
    gaps = expected.sub(expected.iloc[:, 0], axis=0)
    assert ranking["score"].to_numpy() == pytest.approx(expected.sum(), abs=1e-3)
    assert ranking["standard_error"].to_numpy() == pytest.approx(gaps.std() * 30**0.5, abs=1e-3)
    assert ranking["level"].to_dict() == {"square": True, "cube": True, "line": False}


def test_it_says_where_to_measure(rivals, table):
    result = discrepant.compare({name: rivals[name] for name in ("line", "square")})
    gaps = (rivals["line"].predict(table)["model"] - rivals["square"].predict(table)["model"]).abs()
    assert result.where.at["line", "x"] == table["x"][gaps.idxmax()]
    assert abs(result.gaps.at["line", "gap"]) == pytest.approx(gaps.max())
    assert result.verdict.startswith("The best model of y is square.")
    assert "cannot tell square and cube apart" in discrepant.compare(rivals).verdict
    assert "measure at x = " in discrepant.compare(rivals).verdict


def test_a_prediction_beyond_a_stated_limit_is_no_error(quick, table):
    clipped = table.assign(y=table["y"].clip(upper=3))
    result = quick(clipped, model="x + x^2 / 2", censored=(None, 3))
    assert (clipped["y"] == 3).sum() > 3
    assert discrepant.compare([result, result]).ranking["error"].max() < 0.07


def test_copied_rows_in_one_block_are_no_more_evidence():
    scores = np.random.default_rng(0).normal(size=(2, 20))
    once = paired_differences(scores, np.arange(20))
    fourfold = paired_differences(scores.repeat(4, axis=1), np.arange(20).repeat(4))
    assert np.array(fourfold) == pytest.approx(4 * np.array(once))


def test_every_way_to_call_it(rivals, quick, table):
    line, square, cube = rivals.values()
    assert discrepant.compare(line, square, cube).best == square.settings["model"]
    assert discrepant.compare([line, line]).ranking["level"].all()
    assert discrepant.compare(before=line, after=square).ranking.index[0] == "after"
    for wrong in ({"one": line},), (line,), (line, "square"), ("line",):
        with pytest.raises(discrepant.InputError, match="two results of screen or more"):
            discrepant.compare(*wrong)
    with pytest.raises(discrepant.InputError, match=r"different observations.* 30 and 29 rows"):
        discrepant.compare({"all": line, "fewer": quick(table[1:], model="x + x^2 / 2")})


def test_the_command(rivals, tmp_path, monkeypatch):
    def run(*words):
        return CliRunner().invoke(app, ["compare", *words, "--json"])

    monkeypatch.chdir(tmp_path)
    for name, result in rivals.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "result.nc").write_bytes(netcdf_bytes(result))
    assert json.loads(run("line", "square/", "cube/result.nc").stdout)["best"] == "square"
    assert json.loads(run("line", "new=square").stdout)["best"] == "new"
    assert json.loads(run("line", "square").stdout)["repaired"]
    monkeypatch.setattr("discrepant.store.folder.is_foreign", lambda path: False)  # as if saved
    assert "would replace" in run("line", "square", "--out", "line").stderr
    assert "given twice" in run("line", "line").stderr
    assert "no saved result" in run("line", "absent").stderr
