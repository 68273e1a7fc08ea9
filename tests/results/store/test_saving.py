"""Real results, through their folders."""

import csv
import shutil

import pandas as pd
import pytest
import xarray as xr

import discrepant


def test_a_result_comes_back_whole(kind, result_of, folder_of, assert_same):
    loaded = discrepant.load(folder_of(kind))
    assert_same(loaded, result_of(kind))
    assert repr(loaded) == repr(result_of(kind))


def test_the_file_is_a_plain_tree(kind, result_of, folder_of):
    with xr.open_datatree(folder_of(kind) / "result.nc") as tree:
        assert tree.attrs["summary"] == result_of(kind).verdict
        variables = [each for node in tree.subtree for each in node.data_vars.values()]
        assert not [v.name for v in variables if v.dtype.kind == "f" and "long_name" not in v.attrs]


def test_other_programs_find_the_numbers_with_their_units(result_of, folder_of):
    result = result_of("map")
    with xr.open_datatree(folder_of("map") / "result.nc") as tree:
        assert tree["p_value"] == result.p_value
        (cells,) = tree["fields"].children.values()
        xr.testing.assert_equal(cells["miss"], result.cells["miss"])
        assert (cells["miss"].units, cells["z"].units) == ("mm/day", "1")
        words = cells["verdict"].flag_meanings.split()
        assert words[cells["verdict"].values.flat[0]] == result.cells["verdict"].values.flat[0]


def test_the_posterior_is_where_arviz_looks(result_of, folder_of):
    draws = result_of("screen").posterior
    with xr.open_datatree(folder_of("screen") / "result.nc") as tree:
        for group in "posterior", "sample_stats":
            xr.testing.assert_equal(tree[group].to_dataset(), draws[group].to_dataset())
    again = xr.load_dataset(folder_of("screen") / "result.nc", group="posterior/posterior")
    xr.testing.assert_equal(again, draws["posterior"].to_dataset())


@pytest.mark.parametrize("kind", ["comparison", "table"])
def test_a_loaded_result_gives_the_same_report(kind, folder_of, tmp_path):
    again = discrepant.load(folder_of(kind)).save(tmp_path)
    assert (again / "report.html").read_bytes() == (folder_of(kind) / "report.html").read_bytes()


def test_a_tilde_is_the_home_folder_only_where_a_shell_says_so(result_of, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert result_of("comparison").save("~/out") == tmp_path / "out"
    with pytest.raises(discrepant.InputError, match="no saved result at ~draft"):
        discrepant.load("~draft")


def test_a_loaded_result_predicts_as_before(result_of, folder_of):
    result = result_of("screen")
    new = result.values.head(3).assign(base=0.5)
    loaded = discrepant.load(folder_of("screen"))
    pd.testing.assert_frame_equal(loaded.predict(new), result.predict(new))


def test_no_cell_of_a_table_is_a_formula(kind, result_of, folder_of):
    for stem in result_of(kind).tables():
        with (folder_of(kind) / f"{stem}.csv").open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert cells
        assert not [cell for cell in cells if cell.startswith("=")]


def test_a_second_result_replaces_the_first_but_not_the_users_edits(result_of, folder_of, tmp_path):
    folder = shutil.copytree(folder_of("screen"), tmp_path / "out")
    (folder / "inputs.csv").write_text("edited")
    with pytest.warns(UserWarning, match="inputs-2.csv"):
        result_of("comparison").save(folder)
    names = {path.name for path in folder.glob("[!.]*")}
    assert names == {"result.nc", "report.html", "accuracy.csv", "inputs.csv", "inputs-2.csv"}
    assert (folder / "inputs.csv").read_text() == "edited"


@pytest.mark.parametrize("name", ["report.html", "result.nc"])
def test_somebody_elses_file_is_refused(name, result_of, tmp_path):
    (tmp_path / name).write_text("theirs")
    with pytest.raises(discrepant.InputError, match="would be lost"):
        result_of("comparison").save(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "theirs"}
