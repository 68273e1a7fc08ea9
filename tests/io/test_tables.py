import contextlib
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.io import tables
from discrepant.io.columns import describe_row, find_column, match_names, mostly_numbers, numbers
from discrepant.io.tables import read_table

HEADER = "time,site,sun,heat\n"
ROWS = (
    "2024-01-13 10:00,north,1200.5,21.25\n"
    "2024-01-14 11:30,south,800,-3.5\n"
    "2024-02-01 00:00,NA,0.125,12\n"
)
CLEAN = HEADER + ROWS
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = pd.DataFrame(
    {
        "time": pd.to_datetime(["2024-01-13 10:00", "2024-01-14 11:30", "2024-02-01 00:00"]),
        "site": ["north", "south", "NA"],
        "sun": [1200.5, 800, 0.125],
        "heat": [21.25, -3.5, 12],
    }
)
fuzz = settings(max_examples=100, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(text, expected=(), notes=None):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, notes=notes or Notes(), expected=expected)

    return read


def assert_expected(frame):
    frame = frame.assign(time=frame.time.dt.tz_localize(None))
    assert frame.to_dict("list") == EXPECTED.to_dict("list")


def with_dates(*dates):
    return HEADER + "".join(
        f"{d}{row[16:]}\n" for d, row in zip(dates, ROWS.splitlines(), strict=True)
    )


SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", " , "),
    "aligned": CLEAN.replace(" ", "T").replace(",", "   "),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "empty column": CLEAN.replace("\n", ",\n"),
    "typography": CLEAN.replace("-3.5", "\N{MINUS SIGN}\N{FULLWIDTH DIGIT THREE}.5"),
    "fortran": CLEAN.replace("0.125", "1.25D-01").replace("800", "8.d2"),
    "numpy header": "# " + CLEAN,
    "day first": with_dates("13/01/2024 10:00", "14/01/2024 11:30", "01/02/2024"),
    "month first": with_dates("1/13/24 10:00 AM", "1/14/24 11:30 AM", "2/1/24 12:00 AM"),
    "month in words": with_dates("13 Jan 2024 10:00", "14 Jan 2024 11:30", "1 Feb 2024"),
    "after May": with_dates("13-Jan-24 10:00", "14-Jan-24 11:30", "1-Feb-24"),
}
SAME_WITH_A_NOTE = {
    "decimal commas": (EUROPEAN, "decimal marks"),
    "thousands points": (EUROPEAN.replace("1200", "1.200"), "decimal marks"),
    "thousands spaces": (EUROPEAN.replace("1200", "1\N{NO-BREAK SPACE}200"), "decimal marks"),
    "thousands commas": (CLEAN.replace("1200.5", '"1,200.5"'), "between thousands"),
    "title": ("Plant 7, roof\n\n" + CLEAN, "starts on line 3"),
    "export details": ("Exported,2024-03-01,,\nRows,3,,\n" + CLEAN, "starts on line 3"),
    "group names": ("where,where,inputs,inputs\n" + CLEAN, "starts on line 2"),
    "excel's hint": ("sep=;\n" + EUROPEAN, "starts on line 2"),
    "units": (HEADER + "UTC,,W/m2,°C\n" + ROWS, "Line 2 of table.csv was taken for units"),
    "dashes": (HEADER + ",,-,-\n" + ROWS, "Line 2 of table.csv was taken for units"),
    "totals": (CLEAN + "Total,,2000.625,29.75\n", "Line 5 of table.csv was taken for totals"),
    "footer": (CLEAN + "Source: the logger\n", "below the table"),
    "padded footer": (CLEAN + "Source: the logger,,,\n", "below the table"),
    "joined files": (CLEAN.replace("2024-02", HEADER + "2024-02"), "header is repeated"),
    "unnamed time": (CLEAN.removeprefix("time"), "called 'time'"),
    "summer time": (
        with_dates("2024-01-13T10:00+01:00", "2024-01-14T11:30+01:00", "2024-02-01T01:00+02:00"),
        "UTC+0100",
    ),
}


@pytest.mark.parametrize("kind", SAME)
def test_spellings_of_one_table(read, kind):
    assert_expected(read(SAME[kind]))


@pytest.mark.parametrize("kind", SAME_WITH_A_NOTE)
def test_what_is_skipped_or_converted_is_said(read, kind):
    text, said = SAME_WITH_A_NOTE[kind]
    notes = Notes()
    assert_expected(read(text, notes=notes))
    assert said in " ".join(notes)


def test_the_users_names_locate_the_header(read):
    text = "Logger,Roof,Pyranometer,Thermistor\n" + CLEAN.upper().replace("NORTH", "north")
    frame = read(text, expected=["sun", "P0"])
    assert numbers(frame, find_column(frame, "sun", place="it")).tolist() == [1200.5, 800, 0.125]


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("1.5,2\n3,4", ["column1", "column2"], 2),
        ("T1,26.7\nT3,26.6\n", ["column1", "column2"], 2),
        ("member,2001,2002\na,0.5,1.5\nb,1.5,2.5\n", ["member", "2001", "2002"], 2),
        (",0,1\n0,0.5,1.5\n1,1.5,2.5\n", ["index", "0", "1"], 2),
        (",rain\n0,0.5\n1,1.5\n", ["index", "rain"], 2),
        ("wind speed\n1.5\n2.5\n", ["wind speed"], 2),
        ("rain\n1,5\n2,25\n", ["rain"], 2),
        ("a,b\nx,y\nz,w\n", ["a", "b"], 2),
        ("output,value\nnorth,1.5\ntotal,2.5\n", ["output", "value"], 2),
        ("a,b,c\nx,NA,NA\ny,1,2\n", ["a", "b", "c"], 2),
        ("a,b\n1,2\nlost,lost\n3,4\n", ["a", "b"], 3),
        ("site,b\nx,1\ny,\n", ["site", "b"], 2),
    ],
)
def test_no_row_is_taken_for_a_header_or_footer(read, text, columns, rows):
    frame = read(text, expected=["T1", "north", "total"])
    assert (list(frame.columns), len(frame)) == (columns, rows)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("800", "8,00"), "line 3 has 5 fields"),
        (CLEAN.replace("800,", ""), "line 3 has 3 fields"),
        (CLEAN.replace("south", '"south'), "Line 3 .* never closed"),
        (CLEAN.replace("800", "about 800"), "'about 800' on line 3, which is not a number"),
        (CLEAN.replace("1200.5", "ca. 1200"), "on line 2, which is not a number"),
        (CLEAN.replace("800", "8_00"), "on line 3, which is not a number"),
        (CLEAN.replace("800", "8²"), "on line 3, which is not a number"),
        (CLEAN.replace("800", '"1,234"'), "'1,234' on line 3, which is ambiguous"),
        ("id;sun\n1;950\n2;1,234\n", "'1,234' on line 3, which is ambiguous"),
        ("heat;sun\n1,5;950\n2,5;1.234\n", "'1.234' on line 3, which is ambiguous"),
        (with_dates("01/02/2024", "02/02/2024", "03/02/2024"), "line 2 could have the day or"),
        (with_dates("2024-01-13", "2024-13-14", "2024-02-01"), "'2024-13-14' on line 3"),
        (CLEAN.replace("heat", "sun"), "More than one column .* 'sun'"),
        (CLEAN.replace("sun", "sunn"), "Did you mean 'sunn'"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (HEADER, "no rows"),
        ("\n", "is empty"),
    ],
    ids=range(17),
)
def test_what_is_broken_or_ambiguous_is_named(read, text, cause):
    def sun():
        frame = read(text)
        return numbers(frame, find_column(frame, "sun", place="the data"))

    with pytest.raises(InputError, match=cause):
        sun()


def test_other_columns_settle_a_comma(read):
    assert read("a;b\n1,234;0,5\n7;1\n")["a"].tolist() == [1.234, 7]
    assert read('a,b\n"1,234",0.5\n7,1\n')["a"].tolist() == [1234, 7]
    assert read('a,b\n"1,234","3,600.5"\n0.5,1\n')["a"].tolist() == [1234, 0.5]


@pytest.mark.parametrize("dress", ["({})", "{}-", "{}%", "{} mm", "${}"])
def test_dressed_numbers_are_not_taken_for_labels(read, dress):
    frame = read("run,x\n" + "".join(f"{n}a,{dress.format(n + 0.5)}\n" for n in range(4)))
    assert [mostly_numbers(frame[name]) for name in frame] == [False, True]
    with pytest.raises(InputError, match="on line 2, which is not a number"):
        numbers(frame, "x")


def test_missing_values(read):
    frame = read("a,b\n1,\n2,NA\n3,#DIV/0!\n4,-inf\n5,2\n")
    np.testing.assert_array_equal(frame["b"], [np.nan, np.nan, np.nan, -np.inf, 2])


def test_lines_stay_right_after_blanks_quoted_breaks_and_filtering(read):
    frame = read('title\n\nnote,x\n"two\nlines",1\n\nb,2\nc,oops\n')
    assert mostly_numbers(frame["x"])
    assert not mostly_numbers(frame["note"])
    assert describe_row(frame[frame["note"] > "b"], 1) == "line 8"
    assert numbers(frame.iloc[:2], "x").tolist() == [1, 2]


def test_one_label_has_one_spelling(read):
    assert read("site,x\ncaf\u00e9,1\n cafe\u0301 ,2\n")["site"].nunique() == 1
    labels = ["north", "north", "North", "NORTH.", "Co", "Co", "CO", "runa", "runa", "runA"]
    frame = read("site,x\n" + "".join(f"{label},1\n" for label in labels))
    assert frame["site"].tolist() == ["north"] * 4 + labels[4:]


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    path, notes = tmp_path / "BOOK.XLSX", Notes()
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"about": ["x"], "page": [2]}).to_excel(book, sheet_name="Cover")
        pd.DataFrame().to_excel(book, sheet_name="Blank")
        EXPECTED.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["A1"] = "Plant 7"
    frame = read_table(path, notes=notes, expected=["sun"])
    assert_expected(frame)
    assert describe_row(frame, 0) == "line 5"
    assert "only 'Data' was read" in " ".join(notes)


def test_parquet_and_python_objects(tmp_path):
    indexed = EXPECTED.set_index("time")
    indexed.to_parquet(tmp_path / "table.parquet")
    for source in (
        tmp_path / "table.parquet",
        indexed.rename_axis(None),
        indexed.tz_localize("Asia/Tokyo"),
        EXPECTED.astype(str),
        EXPECTED.convert_dtypes().astype({"site": "category"}),
        EXPECTED.to_dict("list"),
        xr.Dataset.from_dataframe(indexed),
    ):
        assert_expected(read_table(source, notes=Notes()))


@pytest.mark.parametrize("name", ["absent.csv", "text.xlsx", "text.parquet", "."])
def test_unreadable_files(tmp_path, name):
    for spoilt in "text.xlsx", "text.parquet":
        (tmp_path / spoilt).write_text(CLEAN)
    with pytest.raises(InputError, match=r"[Cc]annot (be )?read"):
        read_table(tmp_path / name, notes=Notes())


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS"])
@pytest.mark.parametrize("writer", ["csv", "excel", "parquet"])
def test_limits(tmp_path, monkeypatch, limit, writer):
    path = tmp_path / f"table.{writer.replace('excel', 'xlsx')}"
    getattr(EXPECTED, f"to_{writer}")(path)
    monkeypatch.setattr(tables, limit, 10)
    with pytest.raises(InputError, match="limit of 10"):
        read_table(path, notes=Notes())


def test_too_many_cells_are_refused_before_the_rows_are_parsed(read):
    wide = "a," * 5_000 + "a\n"
    with pytest.raises(InputError, match="limit of 50,000,000"):
        read(wide * 300 + "1,2\n" * 10_000)


def test_names_match_exactly_first():
    assert match_names(["t", "Wind speed", "p", "x"], ["T", "t", "wind_speed", "P", "p "]) == {
        "t": "t",
        "Wind speed": "wind_speed",
    }


def test_real_tables_agree_with_pandas(shared_data):
    paths = [*shared_data.glob("*/*.csv"), shared_data / "pv-module-matrix" / "xSi12922.txt"]
    special = {"ball.csv": {"header": None}, "xSi12922.txt": {"skiprows": 103}}
    for path in paths:
        theirs = pd.read_csv(path, **special.get(path.name, {}))
        ours = read_table(path, notes=Notes())
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(
            ours.select_dtypes("number"), theirs.select_dtypes("number"), 1e-12
        )
    assert len(paths) > 10


CELLS = ["", " ", "a", "total", "1", "-2.5", "1,5", "1.234", "NA", '"', "# x", "é", "2024-01-31"]
CELLS += ["31/1/24 9:00", "3 May 2024", "2024-01-31T10:00Z", "\0", "1 000"]


@fuzz
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=6), st.sampled_from(",;\t "))
def test_any_text_gives_a_table_or_a_message(read, rows, separator):
    try:
        frame = read("\n".join(map(separator.join, rows)), expected=["a"])
        columns = [numbers(frame, name) for name in frame if mostly_numbers(frame[name])]
    except InputError:
        return
    assert 0 < len(frame) <= len(rows)
    assert all(len(column) == len(frame) for column in columns)


@fuzz
@given(st.binary(max_size=60) | st.text(max_size=60).map(lambda text: (HEADER + text).encode()))
def test_any_bytes_give_a_table_or_a_message(read, content):
    with contextlib.suppress(InputError):
        assert read(content).columns.is_unique


@fuzz
@given(
    st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]
    ),
    st.sampled_from([" %H:%M:%S", " %I:%M:%S %p"]),
)
def test_dates_come_back_exactly_or_are_called_ambiguous(read, times, day, clock):
    times = [time.replace(microsecond=0) for time in times]
    text = "t;x\n" + "".join(f"{time:{day}{clock}};1\n" for time in times)
    either_way = max(t.day for t in times) <= 12 and any(t.day != t.month for t in times)
    if either_way and day in ("%d/%m/%Y", "%m/%d/%Y"):
        with pytest.raises(InputError, match="the day or the month first"):
            read(text)
    else:
        assert read(text)["t"].tolist() == times


@fuzz
@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False)] * 2), min_size=1, max_size=5),
    st.sampled_from([(",", "."), ("\t", "."), (";", "."), (";", ","), ("\t", ",")]),
)
def test_numbers_come_back_exactly(read, rows, marks):
    written = pd.DataFrame([*rows, (0.5, 0.25)], columns=["a", "b"])
    frame = read(written.to_csv(sep=marks[0], decimal=marks[1], index=False))
    np.testing.assert_array_equal(frame.to_numpy(float), written)


def test_a_name_that_starts_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~draft.csv").write_text(CLEAN)
    assert len(read_table("~draft.csv", notes=Notes())) == len(EXPECTED)
