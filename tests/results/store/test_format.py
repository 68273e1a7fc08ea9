"""Whatever a result's field may hold comes back from result.nc exactly."""

import datetime
import shutil
from dataclasses import dataclass, fields
from unittest import mock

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
from discrepant.store import netcdf
from discrepant.store.folder import load
from discrepant.store.labelled import Arrays, Columns, Matrix, Vector
from discrepant.store.layouts.common import layout
from discrepant.store.parts import Array, Compound, Each, Scalar, Text, TextList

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
    "labels",
    "index",
    "x" * 300,
]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Holder(Result):
    value: object
    verdict = "It holds."

    def summary(self):
        return {}

    def tables(self):
        return {}


def holding(value):
    return Holder(value=value, notes=("A note.",), seed=2**63 - 1, settings={"a": "b"})


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("format") / "result.nc"


def through(path, value, part):
    with mock.patch.object(netcdf, "LAYOUTS", [layout("holder", Holder, {"value": part})]):
        path.write_bytes(netcdf.netcdf_bytes(holding(value)))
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
            "category": pd.Categorical(["b", None, "a"]),
            "nullable": pd.array([1, None, 3], dtype="Int64"),
            "day": [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        },
        index=pd.Index(["x", "y", "x"], name="name"),
    )


def awkward_dataset():
    times = xr.date_range("2000-02-29", periods=3, calendar="360_day", use_cftime=True)
    attrs = {"units": "°C", "range": np.arange(2)}
    variables = {f"{name}.": (("a/b", "time"), np.ones((2, 3)), attrs) for name in NAMES}
    coords = {
        "a/b": ["DJF", "é"],
        "time": times,
        "height": 2.0,
        "lat": (("a/b", "time"), np.eye(2, 3, dtype="f4")),
    }
    return xr.Dataset(variables, coords, {"units": "°C"})


ARRAYS = (
    *(np.arange(6).reshape(2, 3).astype(kind) for kind in ("i1", "u8", "f4", "?", "U3")),
    np.array(["2020-01-01", "NaT"], "M8[D]"),
    np.array(["2020-01-01T00:00:00.000000001"], "M8[ns]"),
    np.array([netCDF4.default_fillvals["f8"], np.nan]),
    np.array([netCDF4.default_fillvals["i4"]], "i4"),
    np.asfortranarray([["é", ""], ["温度", " x "]]),
    np.array(["", ""]),
    np.array(["007", 7, None], dtype=object),
    np.array([cftime.DatetimeNoLeap(1, 1, 1)]),
    np.array(1.5),
    np.array("text"),
    np.empty((0, 3)),
    np.arange(10_000.0),
)
SCALARS = True, 0, -(10**30), 0.1, 1.0, -np.inf, np.nan, "", "nan", "\ud800\0\uffff0041"
LEVELS = pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["x", "a/b"])

VALUES = {
    **{f"array {n}": (each, Array("ab"[: each.ndim], "")) for n, each in enumerate(ARRAYS)},
    "scalars": (dict(zip(NAMES, SCALARS, strict=False)), Each(Scalar(""))),
    "texts": (dict(zip(NAMES, NAMES[::-1], strict=True)), Each(Text())),
    "lists": ({"one": ("",), "two": ("a", "\udc80")}, Each(TextList())),
    "nothing": (None, Columns()),
    "arrays by name": ({name: np.arange(2) for name in NAMES}, Each(Array(["row"], ""))),
    "frame": (frame_of_every_type(), Columns()),
    "frame without rows": (frame_of_every_type().drop(columns="category").iloc[:0], Columns()),
    "frame without columns": (frame_of_every_type()[[]], Columns()),
    "frame with odd names": (
        pd.DataFrame(np.eye(len(NAMES) + 1), None, [*NAMES, "a b"]),
        Columns(),
    ),
    "matrix": (pd.DataFrame(np.eye(2), LEVELS, ["007", "a/b"]), Matrix("")),
    "series": (pd.Series([1.0, 2.0], LEVELS, name="a/b"), Vector("")),
    "dataset": (awkward_dataset(), Arrays()),
    "flags": (
        xr.Dataset({"v": ("x", np.array(["b c", "a"], object))}),
        Arrays(flags={"v": ["a", "b c"]}),
    ),
}


@pytest.mark.parametrize(("value", "part"), VALUES.values(), ids=VALUES)
def test_a_value_comes_back(path, value, part, assert_same):
    assert_same(through(path, value, part), holding(value))


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.text(), min_size=1, max_size=4, unique=True))
def test_any_names_come_back(path, assert_same, names):
    table = pd.DataFrame(np.eye(len(names)), pd.Index(names, name=names[0]), names)
    value = {name: {"t": table, "d": xr.Dataset({f"{name}.": (name, [1])})} for name in names}
    part = Each(Compound(dict, {"t": Columns(), "d": Arrays()}))
    assert_same(through(path, value, part).value, value)


def test_results_past_the_limit_on_groups_come_back_in_order(path, monkeypatch, assert_same):
    monkeypatch.setattr("discrepant.store.groups._MOST_GROUPS", 12)
    value = {name: holding(np.arange(count)) for count, name in enumerate(NAMES)}
    part = Each(layout("inner", Holder, {"value": Array("a", "")}))
    assert_same(through(path, value, part).value, value)
    with xr.open_datatree(path) as tree:
        assert len(list(tree.subtree)) < 16


def test_xarray_reads_every_type_without_our_help(path):
    through(path, frame_of_every_type(), Columns())
    opened = xr.load_dataset(path, group="value")
    assert opened["name"].values.tolist() == ["x", "y", "x"]
    assert opened["bool"].dtype == bool
    assert opened["text"].values.tolist() == ["a", "", "é"]
    for name in "float", "int", "time":
        np.testing.assert_array_equal(opened[name], frame_of_every_type()[name])

    through(path, awkward_dataset(), Arrays())
    opened = xr.load_dataset(path, group="value")
    assert opened.indexes["time"].equals(awkward_dataset().indexes["time"])
    assert opened["a_b"].values.tolist() == ["DJF", "é"]
    assert dict(zip(opened.renamed, opened.labels, strict=True))["a_b"] == "a/b"
    assert set(opened.coords) == {"a_b", "time", "height", "lat"}


def test_another_files_encoding_is_not_passed_on(path):
    attrs = {"units": "K", "_FillValue": 1.0, "scale_factor": 2}
    through(path, xr.Dataset({"t": ("x", [1.0, 2.0], attrs)}), Arrays())
    assert xr.load_dataset(path, group="value")["t"].values.tolist() == [1, 2]


def test_labels_of_any_other_type_are_kept_as_text(path):
    table = pd.DataFrame({"a": [1, 2]}, pd.interval_range(0, 2))
    assert list(through(path, table, Columns()).value.index) == ["(0, 1]", "(1, 2]"]


@pytest.mark.parametrize("share", [0, 0.001, 0.1, 0.5, 0.8])
def test_a_truncated_file_gets_a_message(path, share):
    through(path, np.random.default_rng(0).normal(size=100_000), Array("a", ""))
    content = path.read_bytes()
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


def test_a_later_format_asks_for_an_upgrade(path):
    xr.Dataset(attrs={"discrepant_format": netcdf.FORMAT + 1}).to_netcdf(path)
    with pytest.raises(InputError, match="Upgrade discrepant"):
        load(path)


@pytest.mark.parametrize("saved", netcdf.LAYOUTS, ids=lambda each: each.kind)
def test_every_field_has_its_place(saved):
    names = {field.name for field in fields(saved.build) if field.metadata.get("saved", True)}
    assert set(saved.parts) == names
