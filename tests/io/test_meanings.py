"""What a table declares is honoured, and what it leaves open is settled only if it can be."""

import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.io.columns import numbers
from discrepant.io.dates import on_clock, utc_offset
from discrepant.io.quantities import Quantity
from discrepant.io.tables import read_table


@pytest.fixture
def read(tmp_path):
    def read(source, **options):
        if isinstance(source, str):
            (tmp_path / "table.csv").write_text(source)
            source = tmp_path / "table.csv"
        return read_table(source, notes=Notes(), **options)

    return read


def values(text, frame):
    return Quantity(text, frame).values(frame).tolist()


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2021-12-31 24:00", "2022-01-01"),
        ("31.12.2021 24:00:00", "2022-01-01"),
        ("2016-12-31T23:59:60Z", "2017-01-01T00:00Z"),
        ("20210701T0630+0530", "2021-07-01T01:00Z"),
        ("2021-07-01T06", "2021-07-01 06:00"),
        ("2021/7/1 6:30:15,25", "2021-07-01 06:30:15.25"),
        ("7/13/2021 12:05 am -07", "2021-07-13T07:05Z"),
        ("13 Jul 2021 3 PM", "2021-07-13 15:00"),
        ("13 Jul 2021 15:00 GMT+2", "2021-07-13T13:00Z"),
        ("2021-07-01T06:00+02:00[Europe/Paris]", "2021-07-01T04:00Z"),
        ("0850-01-01", "0850-01-01"),
    ],
)
def test_spellings_of_a_time(read, written, meant):
    assert read(f"t;x\n{written};1\n;2\n").t.iloc[0] == pd.Timestamp(meant)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("2021-07-01 24:30Z", "not a date"),
        ("2021-07-01 13:00 PM", "not a date"),
        ("2021-07-01 10:00 IST", "not a date"),
        ("2021-07-01 10:00", "no time zone"),
    ],
)
def test_times_that_cannot_be_settled(read, second, cause):
    with pytest.raises(InputError, match=f"line 3 .*{cause}"):
        read(f"t,x\n2021-07-01 09:00Z,1\n{second},2\n")


def test_a_table_has_one_clock_whatever_its_order(read):
    rows = ["2021-03-28 01:00+01:00,2021-03-28 01:00Z", "2021-03-28 03:00+02:00,2021-03-28 02:00Z"]
    for order in rows, rows[::-1]:
        frame = read("\n".join(["start,end", *order]))
        assert sorted(values("hour(start)", frame)) == [1, 2]
        assert values("hour(end) - hour(start)", frame) == [1, 1]


def test_other_times_are_brought_to_that_clock(read):
    times = pd.DataFrame({"t": pd.date_range("2021-07-01", periods=2, tz="Asia/Kolkata")})
    elsewhere = read(times.assign(t=times.t.dt.tz_convert("America/Lima")))
    assert values("timeofday(t)", on_clock(elsewhere, utc_offset(read(times)))) == [0, 0]
    with pytest.raises(InputError, match="have a zone"):
        on_clock(elsewhere, None)


@pytest.mark.parametrize("kind", [pa.date32(), pa.date64(), pa.timestamp("s", "UTC")])
def test_arrows_dates(read, kind):
    table = pa.table({"t": pa.array(["2020-02-29", None]).cast(pa.date32()).cast(kind)})
    for source in table, table.to_pandas(types_mapper=pd.ArrowDtype):
        assert values("day(t)", read(source))[0] == 29


def test_code_numbers_keep_their_digits_and_still_count(read):
    frame = read("gauge,hour,serial\n01013500,00,90071992547409931\n12345678,10,90071992547409932")
    assert frame.gauge.tolist() == ["01013500", "12345678"]
    assert frame.serial.nunique() == 2
    assert values("hour + 1", frame) == [1, 11]
    assert values("gauge == '01013500'", frame) == [1, 0]


@pytest.mark.parametrize(
    "labels", [["3a", "1", "2"], ["none", "None", "NA"], ["1.1", "1.10", "1e3"], ["a", "b", "sum"]]
)
def test_declared_labels_are_text(read, labels):
    frame = read("kind,x\n" + "".join(f"{label},1\n" for label in labels), labels=["Kind"])
    assert values("kind", frame) == labels


def test_labels_that_are_numbers_serve_in_formulas_and_sort_as_numbers(read):
    for frame in read("n\n10\n2\n", labels=["n"]), read({"n": pd.Categorical([10.0, 2.0])}):
        assert values("n", frame) == ["10", "2"]
        assert values("2 * n", frame) == [20, 4]
        assert list(frame.n.cat.categories) == ["2", "10"]


def test_none_is_missing_only_as_python_writes_it(read):
    frame = read("a,b\n1,1\nNone,none\n2,2\n")
    assert frame.a.count() == 2
    with pytest.raises(InputError, match="'none' on line 3"):
        numbers(frame, "b")


def test_true_and_false(read):
    frame = read("lid,x\nTRUE,1\nfalse,2\n,3\n")
    for condition in "lid", "lid == True", "lid == 'True'":
        assert Quantity(condition, frame).holds(frame).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("last", "rows"),
    [
        ("Total,7,0.60", 3),
        ("mean,2.33,0.2\nSD,1.53,0.1\nMax,4,", 3),
        ("average,3,0.7", 4),
        ("sd,1,0.1", 4),
        ("total,9,9\nmean,4,2.4", 4),
    ],
)
def test_totals_are_known_by_their_arithmetic(read, last, rows):
    assert len(read(f"kind,a,b\nlow,1,0.1\nhigh,2,0.2\nx,4,0.3\n{last}\n")) == rows


def test_parquet_in_partitions(read, tmp_path):
    table = pd.DataFrame({"site": ["007", "a b"], "year": [2020, 2021], "x": [0.5, 1.5]})
    table.to_parquet(tmp_path / "data", partition_cols=["site", "year"])
    assert read(tmp_path / "data")[table.columns].to_dict("list") == table.to_dict("list")


def test_a_sheet_is_chosen_only_if_no_other_could_be_meant(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for year in 2020, 2021:
            pd.DataFrame({"x": [year, 1]}).to_excel(book, sheet_name=f"Year {year}")
    with pytest.raises(InputError, match=r"book\.xlsx:Year 2020"):
        read(tmp_path / "book.xlsx", expected=["x"])
    assert read(tmp_path / "book.xlsx:year 2021").x.tolist() == [2021, 1]


def test_a_far_cell_is_refused_before_the_sheet_is_loaded(read, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ALL3000"] = "x", "note"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="3,000 rows and 1,000 columns"):
        read(tmp_path / "book.xlsx")


@pytest.mark.parametrize(("gap", "rows"), [(1, 3), (1500, None)])
def test_a_far_cell_in_an_open_document(read, tmp_path, gap, rows):
    cell = '<table:table-cell office:value-type="float" office:value="1.5"/>'
    blank = f'<table:table-cell table:number-columns-repeated="{gap}"/>'
    lines = [(2, cell), (gap, blank), (1, blank + cell), (1_000_000, blank)]
    sheet = "".join(
        f'<table:table-row table:number-rows-repeated="{count}">{cells}</table:table-row>'
        for count, cells in lines
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{sheet}</table:table>')
    if rows:
        assert len(read(tmp_path / "book.ods")) == rows
    else:
        with pytest.raises(InputError, match="1,503 rows and 1,501 columns"):
            read(tmp_path / "book.ods")
