"""A table of targets gives what the same options would give, a row at a time."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

import discrepant
from discrepant.cli.app import app
from discrepant.ensemble.data.prepare import prepare

TARGETS = """\
Variable;formula;file;obs_name;regions;levels;error;floor;comment
rain;a + b;obs/rain.nc;pr;bands 90;;10%obs;0,5 mm/day;gauges
t;;obs/heat.nc;;global;850 hPa;0,25;;
t;;obs/heat.nc;;north=0:90;200:500 hPa;;;
a;;obs/sites.csv;;;;sd:sd;;
"""


@pytest.fixture
def runs(tmp_path, rng):
    axes = {"plev": [85_000.0, 50_000, 20_000], "lat": [-45.0, 45], "lon": [90.0, 270]}
    t = xr.DataArray(rng.normal(250, 1, (20, 3, 2, 2)), {"member": range(20), **axes})
    t.plev.attrs["units"] = "Pa"
    rain = (t.isel(plev=0, drop=True) / 100).assign_attrs(units="mm/day")
    (tmp_path / "obs").mkdir()
    t[0].drop_vars("member").rename("t").to_netcdf(tmp_path / "obs/heat.nc")
    observed = rain[0].copy(data=[[4.0, 4], [8, 8]]).drop_vars("member")
    observed.rename("pr").to_netcdf(tmp_path / "obs/rain.nc")
    (tmp_path / "obs/sites.csv").write_text("lat,lon,a,sd\n10,10,2.5,0.125\n")
    return xr.Dataset({"t": t, "a": rain, "b": rain})


def sizes(problem):
    """Each cell's error, from 4,000 draws: to 5%, which is four standard errors."""
    values = np.tile(problem.observed, (4000, 1))
    return (problem.error.sample(values, np.random.default_rng(0)) - values).std(axis=0)


def test_each_row_has_its_own_file_extent_and_error(runs, tmp_path):
    (tmp_path / "targets.csv").write_text(TARGETS)
    problem = prepare(
        runs, None, targets=tmp_path / "targets.csv", error=2, missing="t=0", workers=1
    )
    assert [block.name for block in problem.blocks] == ["rain", "t 850 hPa", "t", "a"]
    expected = [
        2 * runs.a.mean("lon"),
        runs.t[:, 0].mean(["lat", "lon"]),
        runs.t[:, 1:, 1].mean("lon"),
        runs.a[:, 1, 0],
    ]
    np.testing.assert_allclose(problem.members(), np.column_stack(expected))
    np.testing.assert_allclose(sizes(problem), [0.5, 0.8, 0.25, 2, 2, 0.125], rtol=0.05)
    assert problem.outputs.variable.iloc[problem.output].tolist()[2:] == [
        "t 850 hPa",
        "t",
        "t",
        "a",
    ]


def test_targets_of_a_table_are_values_or_columns(check, table, usual):
    errors = ["5%obs", "0.3"]
    targets = pd.DataFrame({"name": ["s = a + b", "c"], "error": errors})
    options = {"variables": list(targets.name), "error": dict(zip("sc", errors, strict=True))}
    expected = check(table, {"s": 19.5, "c": 10.3}, **options).outputs
    for result in (
        check(table, targets=targets.assign(value=[19.5, 10.3])),
        check(table, usual | {"sum": 19.5}, targets=targets.assign(obs_variable=["sum", None])),
    ):
        pd.testing.assert_frame_equal(result.outputs, expected)


@pytest.mark.parametrize(
    ("row", "options", "cause"),
    [
        ({"eror": "1"}, {}, "Did you mean 'error'"),
        ({"variable": "tt"}, {}, "On row 0 of the targets: .*no variable 'tt'"),
        ({"file": ""}, {}, "Give its file or its value"),
        ({"value": "1"}, {}, "not both"),
        ({"error": "1", "floor": "2"}, {}, "a floor needs"),
        ({"levels": "5 km"}, {}, r"it has plev \(Pa\)"),
        ({"regions": "Sahel"}, {}, "NAME=SOUTH:NORTH"),
        ({}, {"variables": "t"}, "leave out --var"),
        ({}, {"missing": "x=0"}, "no variable 'x'"),
        ({}, {"error": {"x": 1}}, "no variable 'x'"),
    ],
)
def test_a_mistake_is_named(runs, tmp_path, row, options, cause):
    targets = {"variable": "t", "file": str(tmp_path / "obs/heat.nc")} | row
    with pytest.raises(discrepant.InputError, match=cause):
        prepare(runs, None, targets=targets, workers=1, **options)


def test_the_manuals_targets_take_e3sm_to_a_report(shared_data, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/observations.md").read_text()
    monkeypatch.chdir(tmp_path)
    for file in (shared_data / "e3sm-v2-ppe").glob("*.nc"):
        Path(file.name).symlink_to(file)
    Path("e3sm.csv").write_text(re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1])
    words = shlex.split(re.search(r"discrepant (check .*e3sm\.csv.*)", page)[1])
    assert CliRunner().invoke(app, [*words, "--workers", "1"]).exit_code == 0
    assert Path("e3sm-targets/report.html").exists()
    result = discrepant.load("e3sm-targets")
    assert result.rejected
    assert result.outputs.variable.value_counts().to_dict() == {
        "T": 12, "U 200 hPa": 12, "U 850 hPa": 12, "RELHUM": 1
    }  # fmt: skip
