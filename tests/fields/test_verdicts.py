"""What the command says of cells that are dry or missing, and of a design that is out of order."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from discrepant.core.errors import InputError


@pytest.fixture
def checked(command, tmp_path):
    def run(members, observed, *options):
        labels = {"member": [f"run{number}" for number in range(len(members))]}
        xr.DataArray(members, labels, ("member", "site"), "pr").to_netcdf(tmp_path / "runs.nc")
        xr.DataArray(observed, dims="site", name="pr").to_netcdf(tmp_path / "obs.nc")
        return command(tmp_path / "runs.nc", "--obs", tmp_path / "obs.nc", *options)

    return run


@pytest.fixture
def rain():
    return 1 + np.random.default_rng(0).random((40, 3))


@pytest.mark.parametrize("options", [(), ("--error", "10%"), ("--error", "0.1")])
def test_a_dry_cell_is_consistent(checked, rain, options):
    rain[:, 0] = 0
    dry = checked(rain, [0, 1.5, 1.5], *options)["cells"].isel(site=0)
    assert dry.verdict == "consistent"
    assert not [name for name in dry if dry[name].isnull().any()]


def test_missing_and_infinite_members_are_left_out_and_counted(checked, rain):
    rain[0, 0], rain[1, 1] = np.nan, -np.inf
    result = checked(rain, [1.5, 1.5, 1.5])
    cells = result["cells"]
    assert list(cells.members_used) == [39, 39, 40]
    assert cells["mean"][:2].values == pytest.approx(np.ma.masked_invalid(rain).mean(axis=0)[:2])
    assert np.isfinite(cells.drop_vars(["verdict", "members"]).to_dataarray()).all()
    assert 0.05 < result["p_value"] <= 1


def test_a_missing_observation_is_not_tested(checked, rain):
    result = checked(rain, [np.nan, 1.5, 1.5])
    assert list(result["cells"].verdict) == ["not tested", "consistent", "consistent"]
    assert result["cells_tested"] == 2
    with pytest.raises(InputError, match="all of one side is missing"):
        checked(rain, [np.nan] * 3)


def test_a_design_is_joined_by_label(checked, rain, tmp_path):
    runs = ["default", *(f"run{number}" for number in range(40)[::-1])]
    design = pd.DataFrame({"run": runs, "tau": np.linspace(1, 2, 41) ** 2})
    design.assign(from_prior=design.run != "run3").to_csv(tmp_path / "design.csv", index=False)
    result = checked(rain, [1.5, 1.5, 1.5], "--design", tmp_path / "design.csv")
    assert result["cells"]["mean"].values == pytest.approx(np.delete(rain, 3, axis=0).mean(axis=0))
