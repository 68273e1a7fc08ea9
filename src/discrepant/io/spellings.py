"""How people and spreadsheets spell numbers, dates and missing values.

The patterns are matched whole, and suit both Python's engine and Arrow's.
"""

import re
import unicodedata

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "<na>", "-", "--", "?", "."),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
)
"""In any letter case."""
PYTHONS_NONE = "None"
"""Only in this letter case, for "none" is as likely a level or a dose of zero."""
TRUTHS = "true", "false"

_EXPONENT = r"([eE][-+]?\d+)?"
PLAIN = rf"[-+]?((\d+(\.\d*)?|\.\d+){_EXPONENT}|(?i:inf|infinity))"
THOUSANDS_COMMAS = r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"
DECIMAL_COMMA = rf"[-+]?((\d+|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d+)?{_EXPONENT}|(?i:inf|infinity))"
EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
"""A number whose mark could set off decimals or thousands."""
SPACED = r"[-+]?[1-9]\d{0,2}([ ']\d{3})+([.,]\d+)?"
FORTRAN = r"^([-+]?(?:\d+\.\d*|\.\d+))[dD]([-+]?\d+)$"
"""A number such as 1.5D-3, with its two parts as groups."""

CODE_NUMBER = r"0\d+|\d{16,}"
"""Digits that a number would not keep: a gauge such as 01013500, or a long serial number."""

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
DAY = (
    rf"\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}|\d{{1,2}}[-/.]\d{{1,2}}[-/.]\d{{4}}"
    rf"|\d{{1,2}}/\d{{1,2}}/\d{{2}}|\d{{1,2}}[- ]{_MONTH}[- ]\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}},? \d{{4}}"
)
DATE = rf"({DAY})(,?[ T_]+\d{{1,2}}(:\d{{2}}.*| ?[AaPp][Mm]|Z)?)?|\d{{8}}T\d{{2}}[\d.:Z+-]*"

_NUMBER = re.compile("|".join((PLAIN, THOUSANDS_COMMAS, DECIMAL_COMMA, SPACED)))
_DIGITS = r"[-+]?\d[\d.,]*"
_DRESSED = re.compile(
    rf"\({_DIGITS}\)|{_DIGITS} ?[-%$€£]|-?[$€£] ?{_DIGITS}|[-+]?\d+[.,]\d+ \S{{1,8}}"
)
_FORTRAN = re.compile(FORTRAN)
_DATE = re.compile(DATE)


def plain(cell: str) -> str:
    """A cell without padding, typographic forms of digits and signs, or Fortran's exponent."""
    if not cell.isascii():
        cell = "".join(
            letter
            if unicodedata.category(letter) == "No"
            else unicodedata.normalize("NFKC", letter)
            for letter in cell  # a raised 2 or a half must not turn into digits
        ).replace("\N{MINUS SIGN}", "-")
    return _FORTRAN.sub(r"\1e\2", cell.strip())


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING or cell.strip() == PYTHONS_NONE


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(plain(cell)) is not None


def is_meant_as_number(cell: str) -> bool:
    """Whether a cell is a number, if need be in a dress such as `(9.5)`, `12%` or `3.5 mm`."""
    return is_number(cell) or _DRESSED.fullmatch(plain(cell)) is not None


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, as opposed to a name."""
    return is_number(cell) or _DATE.fullmatch(cell.strip()) is not None
