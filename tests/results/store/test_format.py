"""Whatever a result's field may hold comes back from result.nc exactly."""

import datetime
import shutil
from dataclasses import dataclass, field

import cftime
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from discrepant import InputError
from discrepant.core.result import Result
from discrepant.store import kinds
from discrepant.store.folder import load
from discrepant.store.netcdf import netcdf_bytes

NAMES = [
    "a/b",
    "a b",
    "a_b",
    "A_B",
    " a ",
    "",
    "1",
    "温度 °C",
    "<b>x</b>",
    "row",
    "type",
    "x" * 300,
]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Holder(Result):
    value: object
    function: object = field(default=None, metadata={"saved": False})
    verdict = "It holds."

    def summary(self):
        return {}

    def tables(self):
        return {}


def holding(value, **fields):
    return Holder(value=value, notes=("A note.",), seed=2**63 - 1, settings={"a": "b"}, **fields)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        place = f"{__name__}:Holder"
        patch.setitem(kinds._CLASSES, "holder", place)
        patch.setitem(kinds._KINDS, place, "holder")
        yield tmp_path_factory.mktemp("format") / "result.nc"


def through(path, value, **fields):
    path.write_bytes(netcdf_bytes(holding(value, **fields)))
    return load(path)


def frame_of_every_type():
    return pd.DataFrame(
        {
            "float": [1.5, np.nan, -np.inf],
            "int": [1, 2, 2**62],
            "bool": [True, False, True],
            "text": ["a", None, "é"],
            "mixed": [1.5, "low", None],
            "time": pd.to_datetime(["2020-01-01 12:00", None, "1850-06-01 00:00"]),
            "zoned": pd.date_range("2020-01-01", periods=3, tz="Europe/Lisbon"),
            "lapse": pd.to_timedelta([1, None, 3], unit="h"),
            "category": pd.Categorical(["b", None, "a"], ["b", "a", "unused"], ordered=True),
            "nullable": pd.array([1, None, 3], dtype="Int64"),
            "bins": pd.cut([1, 2, 3], [0, 2, 4]),
            "day": [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        },
        index=pd.Index(["x", "y", "x"], name="name"),
    )


def awkward_dataset():
    times = xr.date_range("2000-02-29", periods=3, calendar="360_day", use_cftime=True)
    attrs = {"units": "°C", "_FillValue": 1.0, "scale_factor": 2, "range": np.arange(2), "l": [1]}
    variables = {f"{name}.": (("a/b", "time"), np.ones((2, 3)), attrs) for name in NAMES}
    coords = {
        "a/b": ["DJF", "é"],
        "time": times,
        "height": 2.0,
        "lat": (("a/b", "time"), np.eye(2, 3, dtype="f4")),
    }
    return xr.Dataset(variables, coords, {"a/b": None})


VALUES = {
    "scalars": (None, True, 0, -(10**30), 0.1, 1.0, np.inf, -np.inf, np.nan, "", "nan", "\ud800\0"),
    "containers": {"type": "array", "a": ((), {}, [1, (2,)]), "b": {"c": {"d": np.arange(3)}}},
    "arrays": (
        *(np.arange(6).reshape(2, 3).astype(kind) for kind in ("i1", "u8", "f2", "f4", "?", "U3")),
        np.array(["2020-01-01", "NaT"], "M8[D]"),
        np.array([netCDF4.default_fillvals["f8"], np.nan]),
        np.array([netCDF4.default_fillvals["i4"]], "i4"),
        np.asfortranarray([["é", ""], ["温度", " x "]]),
        np.array(["", ""]),
        np.array(["a", "b"], dtype=object),
        np.array([cftime.DatetimeNoLeap(1, 1, 1)]),
        np.array(1.5),
        np.array("text"),
        np.empty((0, 3)),
        np.arange(10_000.0),
    ),
    "names": {name: np.arange(position) for position, name in enumerate(NAMES)},
    "frame": frame_of_every_type(),
    "frame without rows": frame_of_every_type().iloc[:0],
    "frame without columns": pd.DataFrame(index=["a", "b"]),
    "frame with odd names": pd.DataFrame(np.eye(len(NAMES) + 2), columns=[*NAMES, "a b", 5]),
    "series": pd.Series([1.0, 2.0], pd.MultiIndex.from_tuples([("a", 1), ("b", 2)]), name="a/b"),
    "dataset": awkward_dataset(),
    "data array": awkward_dataset()["a b."],
    "tree": xr.DataTree.from_dict(
        {"/": xr.Dataset(coords={"x": [1, 2]}), "a b/c": xr.Dataset({"y": ("x", [3, 4])})}
    ),
    "nested result": {"a/b": holding(np.arange(2))},
}


@pytest.mark.parametrize("value", VALUES.values(), ids=VALUES)
def test_a_value_comes_back(path, value, assert_same):
    assert_same(through(path, value), holding(value))


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.text(), min_size=1, max_size=4, unique=True))
def test_any_names_come_back(path, assert_same, names):
    table = pd.DataFrame(np.eye(len(names)), pd.Index(names, name=names[0]), names)
    value = {name: (table, xr.Dataset({f"{name}.": (name, [1])})) for name in names}
    assert_same(through(path, value).value, value)


def test_a_function_is_left_out(path):
    assert through(path, 1, function=print).function is None


def test_xarray_reads_the_arrays_too(path):
    cells = xr.Dataset({"miss": ("season", [1.0, 2.0], {"units": "K"})}, {"season": ["DJF", "é"]})
    through(path, cells)
    opened = xr.load_dataset(path, group="value")
    assert opened["miss"].sel(season="é") == 2
    assert opened["miss"].attrs["units"] == "K"


@pytest.mark.parametrize("share", [0, 0.001, 0.1, 0.5, 0.8])
def test_a_truncated_file_gets_a_message(path, share):
    content = netcdf_bytes(holding(np.random.default_rng(0).normal(size=100_000)))
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="cut short"):
        load(path)


def test_other_files_get_a_message(tmp_path):
    xr.Dataset({"a": 1}).to_netcdf(tmp_path / "model.nc")
    with pytest.raises(InputError, match="not a result that discrepant saved"):
        load(tmp_path / "model.nc")
    with pytest.raises(InputError, match="not a saved result"):
        load(shutil.copy(__file__, tmp_path))
    with pytest.raises(InputError, match="no saved result"):
        load(tmp_path)


def test_a_later_format_asks_for_an_upgrade(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(kinds, "UPGRADES", [*kinds.UPGRADES, None])
        path.write_bytes(netcdf_bytes(holding(1)))
    with pytest.raises(InputError, match="Upgrade discrepant"):
        load(path)


def test_an_earlier_format_gets_each_later_upgrade_once(path, monkeypatch):
    def upgrade(name):
        return lambda kind, fields: fields | {"notes": (*fields["notes"], f"{kind} {name}")}

    monkeypatch.setattr(kinds, "UPGRADES", [upgrade("to 2")])
    path.write_bytes(netcdf_bytes(holding(holding(1))))
    kinds.UPGRADES.extend([upgrade("to 3"), upgrade("to 4")])
    loaded = load(path)
    assert loaded.notes == loaded.value.notes == ("A note.", "holder to 3", "holder to 4")
