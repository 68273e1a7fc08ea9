import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from discrepant import InputError, design, emulate
from discrepant.examples import precipitation

RANGES = {"load": (1, 2), "rate": (0.01, 100, "log")}
RUNS, NEW = design(RANGES, runs=30), design(RANGES, runs=5, seed=1)


def weld(settings):
    return settings["load"] ** 2 + np.log10(settings["rate"])


def test_a_table_that_holds_its_parameters():
    noise = np.random.default_rng(0).random(30)
    table = RUNS.assign(size=weld(RUNS), noise=noise, remark="fine")
    emulator = pickle.loads(pickle.dumps(emulate(table, parameters="load,rate")))
    mean, sd = emulator.predict(NEW[::-1])
    assert mean.index.tolist() == [4, 3, 2, 1, 0]
    assert (abs(mean["size"] - weld(NEW[::-1])) < 4 * sd["size"]).all()
    assert sd["size"].max() < 0.02
    assert emulator.outputs["cells_predicted"].to_dict() == {"size": 1, "noise": 0}
    assert "Not predictable from the parameters: noise" in repr(emulator)
    assert len(emulator.plot().axes) == 2


def test_arrays_and_series_give_their_own_kind():
    from_array = emulate(weld(RUNS).to_numpy(), design=RUNS).predict(NEW).mean
    from_series = emulate(weld(RUNS).rename("size")[::-1], design=RUNS).predict(NEW).mean
    np.testing.assert_allclose(from_array, weld(NEW), atol=0.02)
    np.testing.assert_allclose(from_series["size"], from_array, atol=1e-3)


def test_a_masked_field_keeps_its_coordinates():
    settings = precipitation.draw_design(80)
    rain = precipitation.simulate(settings, shape=(8, 6)).where(lambda field: field.lon > 60)
    emulator = emulate(rain[:70].transpose("lat", ...), design=settings, workers=1)
    mean, sd = emulator.predict(settings[70:])
    xr.align(mean, rain[70:], join="exact")
    assert mean.isnull().equals(rain[70:].isnull().transpose(*mean.dims))
    assert np.sqrt((((mean - rain[70:]) / sd) ** 2).mean()) == pytest.approx(1, abs=0.25)
    assert mean.attrs["units"] == "mm/day"


@pytest.mark.parametrize(
    ("ensemble", "options", "cause"),
    [
        (RUNS.assign(size=1.0), {}, "name its parameters"),
        (RUNS, {"parameters": "load,rate"}, "no output"),
        (xr.DataArray(np.ones(30), dims="members"), {"design": RUNS}, "Did you mean 'members'"),
        (np.full(30, np.nan), {"design": RUNS}, "missing"),
        (np.ones(29), {"design": RUNS}, "30 runs and the ensemble 29"),
    ],
)
def test_bad_input(ensemble, options, cause):
    with pytest.raises(InputError, match=cause):
        emulate(ensemble, **options)


def test_settings_must_name_every_parameter():
    with pytest.raises(InputError, match="no column 'rate'"):
        emulate(weld(RUNS), design=RUNS).predict(pd.DataFrame({"load": [1.5]}))


def test_a_name_cannot_send_codes_to_the_terminal():
    x = np.linspace(0, 1, 12)
    emulator = emulate({"\x1b[31my": x**2}, design={"\x1b[2Jx": x})
    assert "\x1b" not in repr(emulator)
