"""Our files are replaced whole, and nobody else's are touched."""

import csv
import io

import pandas as pd
import pytest

from discrepant import InputError
from discrepant.core.ownership import is_foreign
from discrepant.store.csv import csv_text, write_csv
from discrepant.store.files import check_writable, replace_files


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_our_old_files_go_and_the_users_stay(tmp_path):
    replace_files(tmp_path, {"a": b"1", "stale": b"1", "edited": b"1"})
    (tmp_path / "edited").write_bytes(b"by hand")
    (tmp_path / "theirs").write_bytes(b"data")
    replace_files(tmp_path, {"a": b"2"})
    assert visible(tmp_path) == {"a": b"2", "edited": b"by hand", "theirs": b"data"}
    assert [name for name in sorted(visible(tmp_path)) if not is_foreign(tmp_path / name)] == ["a"]


def test_a_link_is_never_ours(tmp_path):
    replace_files(tmp_path, {"a": b"1"})
    (tmp_path / "a").rename(tmp_path / "moved")
    (tmp_path / "a").symlink_to("moved")
    assert is_foreign(tmp_path / "a")


def test_a_file_in_the_way_of_the_folder_is_named(tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(InputError, match="data is not a folder"):
        check_writable(tmp_path / "data" / "out")


def test_a_new_table_never_replaces_a_different_one(tmp_path):
    path = tmp_path / "new" / "design.csv"
    write_csv(pd.DataFrame({"a": [1]}), path)
    write_csv(pd.DataFrame({"a": [1]}), path)
    with pytest.raises(InputError, match="already exists"):
        write_csv(pd.DataFrame({"a": [2]}), path)
    assert {each.name: each.read_text() for each in path.parent.iterdir()} == {path.name: "a\n1\n"}


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"])
def test_a_formula_stays_text_wherever_it_stands(text):
    table = pd.DataFrame({text: [text], "kind": pd.Categorical([text]), "n": [-1.5]})
    table.index = pd.Index([text], name=text)
    safe = f"'{text}"
    rows = list(csv.reader(io.StringIO(csv_text(table))))
    assert rows == [[safe, safe, "kind", "n"], [safe, safe, safe, "-1.5"]]


def test_a_return_in_a_name_starts_no_row():
    text = csv_text(pd.DataFrame({"name": ["a\r=1+1", "-30"]}))
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["name"], ["a\n=1+1"], ["-30"]]


def test_each_kind_of_column_is_written_plainly():
    table = pd.DataFrame(
        {
            "n": [1.5, None],
            "whole": pd.array([None, 2], dtype="Int64"),
            "yes": [True, False],
            "when": pd.to_datetime(["2020-01-01 12:00", None]),
            "mixed": [-1e-9, "low"],
            "nothing": None,
        }
    )
    rows = ["1.5,,True,2020-01-01 12:00:00,-1e-09,", ",2,False,,low,"]
    assert csv_text(table).splitlines() == [",".join(table), *rows]
    assert csv_text(table.head(0)).splitlines() == [",".join(table)]
    assert csv_text(pd.DataFrame({"a,b": ['x, "y"']})) == '"a,b"\n"x, ""y"""\n'


def test_numbers_and_accents_come_back(tmp_path):
    table = pd.DataFrame({"température": [0.1 + 0.2, 1e-300]})
    write_csv(table, tmp_path / "table.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "table.csv"), table, rtol=1e-15, atol=0)
