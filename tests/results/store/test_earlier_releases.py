"""What any release saved opens whole in this one. If a change breaks this, extend the migration."""

import dataclasses
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import discrepant
from discrepant.core.result import Result
from discrepant.store.netcdf import netcdf_bytes

SAVED = [
    (archive, Path(name).stem)
    for archive in sorted(Path(__file__).with_name("saved").glob("*.zip"))
    for name in zipfile.ZipFile(archive).namelist()
    if name.endswith(".nc")
]
UNRELEASED = "calibrate", "repairs", "ranking", "outputs"
"""The kinds that no release has saved yet."""


def layout(value, path=""):
    """The path of every name that code may look up in a result: fields, columns and keys."""
    match value:
        case Result():
            fields = [f for f in dataclasses.fields(value) if f.default is dataclasses.MISSING]
            parts = [(f.name, getattr(value, f.name)) for f in fields]
            parts = [part for part in parts if part[0] not in ("settings", "versions")]
        case xr.DataTree():
            parts = value.items()
        case pd.DataFrame() | xr.Dataset():
            parts = [(name, None) for name in value]
        case dict():  # tables are filed under the user's names, and those are no part of it
            parts = [("*" if isinstance(v, pd.DataFrame) else k, v) for k, v in value.items()]
        case _:
            parts = []
    return {path}.union(*(layout(part, f"{path}/{name}") for name, part in parts))


def numbers(summary, path=""):
    if isinstance(summary, dict):
        return {k: v for key in summary for k, v in numbers(summary[key], f"{path}/{key}").items()}
    return {path: summary} if isinstance(summary, int | float) else {}


def test_every_kind_of_result_is_kept(kind):
    assert (kind in [name for _, name in SAVED]) != (kind in UNRELEASED)


@pytest.mark.parametrize(("archive", "kind"), SAVED, ids=lambda each: getattr(each, "stem", each))
def test_it_opens_whole(archive, kind, result_of, assert_same, tmp_path):
    with zipfile.ZipFile(archive) as files:
        loaded = discrepant.load(files.extract(f"{kind}.nc", tmp_path))
        answers = json.loads(files.read(f"{kind}.json"))

    then, now = numbers(answers["summary"]), numbers(loaded.summary())
    assert {name: now[name] for name in then} == pytest.approx(then, nan_ok=True)
    assert loaded.tables()
    assert repr(loaded)
    if not archive.stem.endswith("others"):
        assert layout(result_of(kind)) - layout(loaded) == set()
        assert loaded._repr_html_()
        assert loaded.plot().axes

    (tmp_path / "again.nc").write_bytes(netcdf_bytes(loaded))
    assert_same(discrepant.load(tmp_path / "again.nc"), loaded)
    if "predicted" in answers:
        expected = pd.DataFrame(answers["predicted"])
        predicted = loaded.predict(pd.DataFrame(answers["new"]))[expected.columns]
        pd.testing.assert_frame_equal(predicted.reset_index(drop=True), expected, rtol=1e-4)


def test_a_renamed_key_would_be_noticed(result_of):
    result = result_of("screen")
    renamed = dataclasses.replace(result, inputs=result.inputs.rename(columns={"effect": "size"}))
    assert layout(renamed) - layout(result) == {"/inputs/size"}
    assert "/state/fit/rates" in layout(result)


def test_a_screening_of_the_first_release_has_no_repairs_and_can_be_ranked(result_of, tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("saved") / "0.1.0.zip") as files:
        old = discrepant.load(files.extract("screen.nc", tmp_path))
    assert old.flagged
    assert old.repairs == ()
    assert "mend" not in old.verdict
    ranking = discrepant.compare({"old": old, "today": result_of("screen")}).ranking
    assert ranking["difference"].to_numpy() == pytest.approx(0, abs=0.01)
    assert discrepant.compare(old, result_of("repairs")).ranking.index[0] == "after"
