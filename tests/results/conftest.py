"""Small real results of every kind, whose names are all markup of one sort or another."""

import dataclasses
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import discrepant
from discrepant.examples import precipitation
from discrepant.gp.emulator_field import FieldPredictor

HTML, MATHS, RICH, FORMULA = NAMES = "<b>x</b>", "$a_$", "[red]", "=1+1"
QUICK = {"precision": 0.1, "max_draws": 200, "workers": 1}


def field_data():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.random((40, 3)), columns=[HTML, MATHS, RICH])
    data[FORMULA] = rng.choice(NAMES[:2], 40)
    data["flaw"] = np.sin(4 * data[HTML]) * (1 + 2 * data[MATHS])
    data["base"], data["half"] = rng.random(40), np.arange(40) % 2
    return data.assign(y=data["base"] + data["flaw"] + 0.05 * rng.standard_normal(40))


def screen(model="k * base", **options):
    options = {"inputs": NAMES, "parameters": {"k": (0, 2)}} | QUICK | options
    return discrepant.screen(field_data(), observed="y", model=model, **options)


def table_ensemble():
    """A design, its runs, and observations of which two conflict."""
    rng = np.random.default_rng(0)
    design = pd.DataFrame(rng.random((40, 2)), columns=["$p_$", "<i>q</i>"])
    a, b = design.to_numpy().T
    runs = pd.DataFrame(dict(zip(NAMES, [a, a + 0.1 * b, b, a + b], strict=True)))
    return design, runs, pd.DataFrame([[0.25, 0.8, 0.5, 0.75]], columns=NAMES)


def check_table():
    _, runs, observed = table_ensemble()
    return discrepant.check(runs, observed, error=0.02, draws=100)


def check_grid(relabel=lambda rain: rain, **options):
    runs = precipitation.simulate(precipitation.draw_design(20), shape=(12, 8))
    observed = precipitation.observe(shape=(12, 8))
    both = (relabel(rain.rename(MATHS)) for rain in (runs, observed))
    return discrepant.check(*both, error="10%", draws=100, **options)


def as_section(rain):
    levels = ("plev", np.linspace(1000, 100, rain.sizes["lon"]), {"units": "hPa"})
    return rain.isel(season=0, drop=True).rename(lon="plev").assign_coords(plev=levels)


def constrain():
    design, runs, observed = table_ensemble()
    return discrepant.constrain(runs, observed, design=design, error=0.02)


def calibrate():
    design = precipitation.draw_design(20)
    rain = precipitation.simulate(design, shape=(6, 4))
    return discrepant.calibrate(
        rain.rename(MATHS),
        precipitation.observe(shape=(6, 4)).rename(MATHS),
        design=design.set_axis([*NAMES[:3], *"abc"], axis=1).assign(scheme=[HTML, RICH] * 10),
        error="10%",
        default=0,
        predict={FORMULA: design["drizzle"]},
        workers=1,
    )


MAKERS = {
    "screen": screen,
    "rdvs": lambda: screen(method="rdvs", published=discrepant.Published(fictitious_inputs=5)),
    "groups": lambda: screen(by="half", inputs=NAMES[:2]),
    "outputs": lambda: discrepant.screen(
        field_data().assign(**{RICH: lambda data: 3 * data["base"] + 0.01 * data[RICH]}),
        observed=["y", RICH],
        model=["k * base", "3 * k * base"],
        inputs=NAMES[:2],
        parameters={"k": (0, 2)},
        noise="white",
        **QUICK,
    ),
    "comparison": lambda: discrepant.compare(made("screen"), made("repairs")),
    "repairs": lambda: screen(f"k * base + flaw - `{RICH}`"),
    "ranking": lambda: discrepant.compare({HTML: made("screen"), MATHS: made("repairs")}),
    "table": check_table,
    "map": check_grid,
    "bands": lambda: check_grid(bands=30),
    "section": lambda: check_grid(as_section),
    "constrain": constrain,
    "calibrate": calibrate,
}


@cache
def made(kind):
    return MAKERS[kind]()


@pytest.fixture(scope="session")
def result_of():
    """The result of a kind. Each is computed once."""
    return made


@pytest.fixture(scope="session")
def folder_of(tmp_path_factory):
    """The folder in which the result of a kind is saved. Leave it as it is."""
    return cache(lambda kind: made(kind).save(tmp_path_factory.mktemp(kind)))


@pytest.fixture(params=MAKERS)
def kind(request):
    return request.param


@pytest.fixture(autouse=True)
def _close_figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def _assert_same(found, expected):
    if isinstance(expected, np.generic):
        expected = expected.item()
    if isinstance(expected, FieldPredictor):  # it is conditioned anew when it is loaded
        inputs = expected.processes[0].inputs[::-1] * 0.9
        np.testing.assert_allclose(found.predict(inputs), expected.predict(inputs))
        return
    assert type(found) is type(expected)
    match expected:
        case pd.Index():
            pd.testing.assert_index_equal(found, expected)
        case pd.DataFrame():
            pd.testing.assert_frame_equal(found, expected, check_exact=True, check_freq=False)
        case pd.Series():
            pd.testing.assert_series_equal(found, expected, check_exact=True, check_freq=False)
        case xr.Dataset() | xr.DataArray() | xr.DataTree():
            xr.testing.assert_identical(found, expected)
        case np.ndarray():
            np.testing.assert_array_equal(found, expected, strict=True)
        case dict():
            _assert_same(tuple(found.items()), tuple(expected.items()))
        case tuple() | list():
            for pair in zip(found, expected, strict=True):
                _assert_same(*pair)
        case _ if dataclasses.is_dataclass(expected):
            for field in dataclasses.fields(expected):
                if field.metadata.get("saved", True):
                    _assert_same(getattr(found, field.name), getattr(expected, field.name))
        case _:
            np.testing.assert_equal(found, expected)


@pytest.fixture(scope="session")
def assert_same():
    """Asserts that two values are equal in content, order and type, to any depth."""
    return _assert_same
