import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.io.missing import Missing
from discrepant.io.tables import read_table, without_codes


def gaps(values, given=None, name="flow", precision=float, beside=None):
    """The values that were taken as missing, and the notes."""
    values, notes = np.array(values, precision), Notes()
    rule, beside = Missing.stated(given), None if beside is None else beside[:, None]
    marked = rule.marked_columns(values[:, None], [name], "it", notes, beside=beside).ravel()
    return values[np.isnan(marked)], " ".join(notes)


@pytest.mark.parametrize("precision", ["f4", "f8"])
@pytest.mark.parametrize(
    "codes", [[-999], [-999999, -9999], [-99.9, 9999.9], [999, -7777, -8888], [1e20, np.inf]]
)
def test_customary_codes_however_many(codes, precision):
    found, notes = gaps([-20, 0, *codes, 35], precision=precision)
    assert_array_equal(found, np.array(codes, precision))
    assert "taken as missing" in notes


@pytest.mark.parametrize(
    "values",
    [[-999, -1200, 3], [999, 1013], [999, 999], [1e15, 1e13], [1, 1e7], [1, -1e4], [1, 99]],
)
def test_what_could_be_a_measurement_stays(values):
    assert not gaps(values)[0].size


def test_a_code_that_could_be_real_is_pointed_out():
    found, notes = gaps([-99, -70, 20])
    assert not found.size
    assert "--missing=-99." in notes


def test_an_observation_is_judged_beside_the_members():
    assert gaps([-999], beside=np.array([3.0, -9999]))[0].size
    assert not gaps([-999], beside=np.array([-900.0]))[0].size


@pytest.mark.parametrize("given", [0, [0], "0", "Flow=0", {"flow": [0]}, "ice=5, flow=7,0"])
def test_stated_codes_add_to_the_customary_ones(given):
    assert_array_equal(gaps([0, 5, -999], given)[0], [0, -999])


def test_a_statement_holds_for_its_variable_alone_and_can_keep_a_code():
    assert not gaps([0, 5], "sst=0")[0].size
    assert_array_equal(gaps([-999, 5, -9999], "not -999")[0], [-9999])
    with pytest.raises(InputError, match="Did you mean 'sst'"):
        Missing.stated("ssst=0").check_names(["sst"], "the data")


@pytest.mark.parametrize("given", ["", "a=", "not M", True, [None]])
def test_a_statement_that_cannot_be_read(given):
    with pytest.raises(InputError, match="code for missing"):
        Missing.stated(given)


def test_codes_and_words_in_a_table(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c\nM,-999,-999\n2,oops,1\n-9999,3,2\n4,4,3\n")
    missing, notes = Missing.stated("M"), Notes()
    frame = read_table(tmp_path / "t.csv", notes=notes, missing=missing)
    frame = without_codes(frame, missing, ["a", "b"], "the data", notes)
    assert pd.isna(frame).sum().tolist() == [2, 1, 0]
