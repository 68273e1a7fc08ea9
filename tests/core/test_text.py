import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from discrepant.core.text import degrees, first_sentence, number, percent, probability, span


@pytest.mark.parametrize(
    ("value", "text"),
    [(1047.3, "1,047"), (0.12, "0.120"), (9.996, "10.0"), (-0.0, "0"), (2.5e-7, "2.5e-07")],
)
def test_a_number_reads_as_people_write_it(value, text):
    assert number(value) == text


@given(st.floats(-1e300, 1e300))
def test_a_number_keeps_three_digits(value):
    assert math.isclose(float(number(value).replace(",", "")), value, rel_tol=0.0051)


def test_the_ends_of_a_narrow_interval_differ():
    assert span(1e8 + 2, 1e8 + 7) == "100,000,002 to 100,000,007"


def test_an_estimate_is_never_shown_as_certain():
    assert [probability(0), probability(1)] == ["<0.01", ">0.99"]
    assert [percent(share) for share in (0, 0.0004, 0.999, 1)] == ["0%", "0.04%", ">99%", "100%"]


def test_a_stop_in_a_name_ends_no_sentence():
    parts = first_sentence("It misses Max. load. So there.", ["Max. load"])
    assert parts == ("It misses Max. load.", "So there.")


def test_degrees_take_their_side():
    longitudes = [degrees(value, "EW") for value in (0, 12.5, 180, 210, -180, 360)]
    assert longitudes == ["0°", "12.5°E", "180°", "150°W", "180°", "0°"]
    assert degrees(-90, "NS", sign="") == "90S"
