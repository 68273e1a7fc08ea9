import math
import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from discrepant.core.errors import InputError
from discrepant.core.formula import MAX_CHARACTERS, Formula, quoted_name, quoted_text, replaced
from discrepant.core.operations import FUNCTIONS

TIMES = pd.to_datetime(["1969-12-31 23:59:30", "2024-02-29 11:45:00", "2024-12-31 00:00:00"])
VALUES = {
    "x": np.array([1.0, 2.0, 4.0]),
    "n": np.array([10, 11, 12]),
    "site": np.array(["north", None, "a^b & c"], object),
    "t": TIMES.to_numpy(),
}
fuzz = settings(max_examples=200, deadline=None, derandomize=True, database=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + x^2 * 3", [4, 13, 49]),
        ("-x^2", [-1, -4, -16]),
        ("2^x^2", [2, 16, 65536]),
        ("n ** -1", [1 / 10, 1 / 11, 1 / 12]),
        ("n ^ (n + n)", [1e20, 11.0**22, 12.0**24]),
        ("n % 2", [0, 1, 0]),
        ("(x > 1) + (x > 2)", [0, 1, 2]),
        ("sin(pi / x)", [0, 1, math.sqrt(0.5)]),
        ("where(x > 1, max(x, 3), clip(n, 0, 5))", [5, 3, 4]),
        (" 1e-1 *\n x \N{MINUS SIGN} .1", [0, 0.1, 0.3]),
        ("log(x - 2)", [np.nan, -np.inf, math.log(2)]),
        ("9 ^ 9 ^ 9 ^ 9 * x", [np.inf] * 3),
        ("9" * 400 + " * x", [np.inf] * 3),
    ],
)
def test_arithmetic(text, expected):
    np.testing.assert_allclose(Formula(text).evaluate(VALUES), expected, atol=1e-15)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 < x <= 2", [0, 1, 0]),
        ("x > 1 & n < 12", [0, 1, 0]),
        ("x == 1 | n == 12", [1, 0, 1]),
        ("not (x > 1 and n > 0)", [1, 0, 0]),
        ("site == 'a^b & c'", [0, 0, 1]),
        ('site in ["north", "south"]', [1, 0, 0]),
        ("n not in (10, 12)", [0, 1, 0]),
        ('"2024-01-01" <= t < "2024-02-29 12:00"', [0, 1, 0]),
        ('date(t) == "2024-02-29"', [0, 1, 0]),
    ],
)
def test_conditions(text, expected):
    result = Formula(text).evaluate(VALUES)
    assert result.dtype == bool
    assert result.tolist() == expected


@pytest.mark.parametrize(
    "part", ["year", "month", "day", "hour", "minute", "day_of_year", "day_of_week"]
)
def test_parts_of_a_date_agree_with_pandas(part):
    times = TIMES.insert(3, pd.NaT)
    result = Formula(f"{part.replace('_', '')}(t)").evaluate({"t": times.to_numpy()})
    np.testing.assert_array_equal(result, getattr(times, part))


def test_fractions_of_days():
    assert Formula("timeofday(t)").evaluate(VALUES)[1] == 11.75
    assert Formula("days(t)").evaluate(VALUES)[0] == pytest.approx(-30 / 86400)


def test_awkward_names_come_in_order():
    formula = Formula("lambda * `wind speed (m/s)` / air.density + µ + lambda + exp(`pi`)")
    assert formula.names == ("lambda", "wind speed (m/s)", "air.density", "µ", "pi")
    assert formula.evaluate(dict(zip(formula.names, (2, 3, 4, 5, 0), strict=True))) == 9.5


def test_survives_pickling():
    assert pickle.loads(pickle.dumps(Formula("x^2"))).evaluate({"x": 3}) == 9


def test_xarray_stays_lazy():
    rain = xr.DataArray([1.0, -2.0], dims="lat").chunk()
    total = Formula("where(a > 0, a + b, 0) * 2").evaluate({"a": rain, "b": rain})
    assert total.chunks is not None
    assert total.values.tolist() == [4, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing operator"),
        ("2 x", "missing operator"),
        ("y = 2 * x", "left-hand side"),
        ("1,5 * x", "decimals with a point"),
        ("np.sqrt(x)", "Did you mean 'sqrt'"),
        ("sqrt(x, 2)", "takes 1 argument"),
        ("__import__('os')", "no function"),
        ("open('file')", "no function"),
        ("(x).real", "not allowed"),
        ("x[0]", "only arithmetic"),
        ("sqrt(*x)", "only arithmetic"),
        ("lambda: 1", "not allowed"),
        ("x" + "+x" * 300, "limit of 200"),
        ("x" * (MAX_CHARACTERS + 1), "limit of 10,000"),
        ("(" * 4000 + "x" + ")" * 4000, "cannot be read"),
        ("-" * 9000 + "x", "cannot be read"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_computation_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Formula(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("site * 1e9", "arithmetic on text"),
        ("site == 1", "compares text with a number"),
        ("t > 2024-11-12", "compares a date with a number"),
        ("t > '01/02/2024'", "write the date"),
        ("t > '20240102'", "write the date"),
        ("hour(x)", "date or time of a number"),
        ("sight", "Did you mean 'site'"),
        ("x.__class__", "no name"),
    ],
)
def test_what_cannot_be_computed_is_explained(text, cause):
    with pytest.raises(InputError, match=cause):
        Formula(text).evaluate(VALUES)


PIECES = [*VALUES, *FUNCTIONS, *"+-*/^%()[],<>&|~.`'\"", "==", "in", "not", "2", "1e999", "'2024'"]
WELL_FORMED = st.recursive(
    st.sampled_from([*VALUES, "2", "0", "1e999", "'2024-01-01'", "'a'", "True"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from([*"+-*/^%<&|", "==", "//"]), inner)
        | st.builds(
            lambda name, parts: f"{name}({', '.join(parts[: FUNCTIONS[name][1]])})",
            st.sampled_from(list(FUNCTIONS)),
            st.tuples(inner, inner, inner),
        )
    ),
    max_leaves=6,
)


@fuzz
@given(st.text(max_size=20) | st.lists(st.sampled_from(PIECES)).map(" ".join) | WELL_FORMED)
def test_any_text_gives_plain_values_or_a_message(text):
    try:
        result = Formula(text).evaluate(VALUES)
    except InputError:
        return
    assert result.dtype.kind in "fibMUO"
    assert result.shape in ((), (3,))


@fuzz
@given(
    st.lists(st.tuples(st.sampled_from("+-*/^"), st.sampled_from(["x", "2.", "0.5"])), max_size=5)
)
def test_precedence_is_that_of_python(terms):
    text = "x" + "".join(operator + operand for operator, operand in terms)
    with np.errstate(all="ignore"):
        try:
            expected = eval(text.replace("^", "**"), {"x": np.float64(1.25)})
        except OverflowError:
            return
    assert Formula(text).evaluate({"x": 1.25}) == pytest.approx(expected)


@given(st.text(min_size=1, max_size=8) | st.sampled_from(["pi", "and", "a`b", "`", " x", "exp"]))
def test_any_name_and_any_label_can_be_written(text):
    assert Formula(f"2 * {quoted_name(text)}").evaluate({text: 3.0}) == 6
    assert Formula(quoted_text(text)).evaluate({}) == np.asarray(text)


@pytest.mark.parametrize(
    ("text", "parts", "expected"),
    [
        ("V * S / (K + S)", {"K": "K + c * I"}, "V * S / (K + c * I + S)"),
        ("exp(-k * t)", {"k": "k + c"}, "exp(-(k + c) * t)"),
        ("exp * exp(exp)", {"exp": "exp + 1"}, "(exp + 1) * exp(exp + 1)"),
        ("u * (1 + x)", {"u": "x * a / 2", "x": "u"}, "x * a / 2 * (1 + u)"),
        ('`a b`^2 + (s == "a b")', {"a b": "-x"}, '(-x)^2 + (s == "a b")'),
        ("x and`y`", {"y": "z"}, "x and(z)"),
    ],
)
def test_replacing_names_keeps_the_meaning(text, parts, expected):
    assert replaced(text, parts) == expected
