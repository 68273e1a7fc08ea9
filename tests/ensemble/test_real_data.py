"""Real ensembles. Each folder's SOURCE.md has the expected figures."""

import numpy as np
import pandas as pd
import pytest

from discrepant import InputError

FORESTS = "AMAZ", "SEASIA", "CONGO", "NAMERICA"


@pytest.fixture
def forests(check, shared_data):
    def run(names, **options):
        return check(
            shared_data / "famous-ppe/ensemble_regional.csv",
            shared_data / "famous-ppe/obs_regional.csv",
            variables=[f"{name}_MOD_FRAC" for name in names],
            obs_variables=[f"{name}_OBS_FRAC" for name in names],
            **options,
        )

    return run


@pytest.mark.parametrize("seed", range(5))
def test_no_setting_of_famous_matches_the_amazon_with_the_other_forests(forests, seed):
    result = forests(FORESTS, error=0.05, seed=seed)
    assert result.cells_inconsistent == 0
    assert result.joint_p_value <= 0.03
    assert result.conflicts[0] == "AMAZ_MOD_FRAC"


def test_the_other_forests_agree_and_the_published_tests_see_nothing(forests):
    assert forests(FORESTS[1:], error=0.05).p_value > 0.2
    result = forests(FORESTS, draws=5000)
    assert result.cells.p_published.values == pytest.approx([0.06, 0.30, 0.33, 0.21])
    assert result.diagnostic.p_value.item() == pytest.approx(0.29, abs=0.03)


def test_famous_temperatures_are_in_other_units_than_observed(check, shared_data):
    files = (shared_data / f"famous-ppe/{side}_regional.csv" for side in ("ensemble", "obs"))
    with pytest.raises(InputError, match="kelvin"):
        check(*files, variables="AMAZ_MOD_TEMP", obs_variables="AMAZ_OBS_TEMP")


def test_e3sm_misses_the_reanalysis_and_reaches_its_own_default_run(check, shared_data):
    folder = shared_data / "e3sm-v2-ppe"
    ensemble = folder / "lat_plev_10yr_24x48_DJF.nc"
    reanalysis = check(ensemble, folder / "lat_plev_24x48_DJF_obs.nc")
    assert reanalysis.p_value == pytest.approx(1 / 251)
    assert reanalysis.outputs.cells_inconsistent.min() > 100
    default = check(ensemble, folder / "lat_plev_10yr_24x48_DJF_ctrl.nc")
    assert default.cells_inconsistent <= 5
    assert not default.rejected


def test_raikoke_with_its_variances(check, shared_data):
    runs, observed = (shared_data / f"raikoke-name-ppe/{x}.csv" for x in ("log_ash_total", "obs"))
    result = check(runs, observed, error="variance:Var")
    assert result.cells.error.values == pytest.approx(np.sqrt(pd.read_csv(observed).Var))
    assert result.cells.members_used.values.tolist() == [1000] * 8 + [999] + [1000] * 2
    assert np.isfinite(result.cells[["mean", "emd", "kl", "p_published"]].to_dataarray()).all()
    assert np.isfinite(result.diagnostic.null).all()
    shifted = check(runs, observed, variables=[f"{x} = {x} + log(0.95)" for x in ("T1", "T3", "S")])
    assert shifted.cells.p_published.values == pytest.approx([0.039, 0.081, 0.011])
