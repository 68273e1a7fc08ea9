"""The columns of a table that keep track of runs, and when two labels name the same run."""

import re
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from discrepant.core.arrays import Integers
from discrepant.io.columns import as_label, mostly_numbers, name_key
from discrepant.io.spellings import is_meant_as_number

FROM_PRIOR = "from_prior"
BOOKKEEPING = "run", "batch", FROM_PRIOR
"""The columns that `design` adds."""

_LABEL = re.compile(
    r"index|(full)?id|(run|member|ens|ensemble|case|reali[sz]ation)\.?(id|no|num|number)?"
)
_DIGITS = re.compile(r"[0-9]{1,18}")


def is_label_name(name: str) -> bool:
    """Whether a column of this name, such as "Run ID", labels the runs."""
    return bool(_LABEL.fullmatch(name_key(name)))


def is_bookkeeping(frame: pd.DataFrame, column: str) -> bool:
    """Whether a column keeps track of runs, and so is not an output."""
    named_so = name_key(column) in map(name_key, BOOKKEEPING) or is_label_name(column)
    return named_so and frame[column].dtype.kind != "f"


def could_label(column: pd.Series) -> bool:
    """Whether a column holds names or whole numbers, or both, as in 0, 1, 2 and "base"."""
    if column.dtype.kind != "O" or not mostly_numbers(column):
        return column.dtype.kind in "iuOM"
    cells = map(str, column.dropna().iloc[:1000])
    return all(cell.isdecimal() or not is_meant_as_number(cell) for cell in cells)


def counts_runs(column: pd.Series) -> bool:
    """Whether a column numbers the rows, in any order and with few gaps."""
    if not (could_label(column) and mostly_numbers(column) and column.is_unique):
        return False
    counts = pd.to_numeric(column, errors="coerce").dropna()
    return bool(counts.max() - counts.min() < 1.25 * len(counts))


def label_texts(labels: Iterable[object]) -> list[str]:
    return [re.sub(r"^(\d+)\.0$", r"\1", as_label(label).strip()) for label in labels]


def label_numbers(labels: Iterable[object]) -> list[int]:
    """The one number in which labels such as `r7i1p1` differ, or nothing."""
    texts = label_texts(labels)
    if len({_DIGITS.sub("0", text) for text in texts}) > 1:
        return []
    places = zip(*(map(int, _DIGITS.findall(text)) for text in texts), strict=True)
    varying = [list(numbers) for numbers in places if len(set(numbers)) > 1]
    return varying[0] if len(varying) == 1 else []


def in_order(labels: Iterable[object]) -> bool:
    """Whether the labels of the commonest pattern, such as `batch2:7`, count upwards."""
    by_pattern: dict[str, list[list[int]]] = {}
    for text in label_texts(labels):
        numbers = list(map(int, _DIGITS.findall(text)))
        by_pattern.setdefault(_DIGITS.sub("0", text), []).append(numbers)
    counts = max(by_pattern.values(), key=len, default=[])
    return counts == sorted(counts)


def positions(
    wanted: Iterable[object], known: Iterable[object], *, by_number: bool = True
) -> Integers:
    """Each wanted label's position among the known ones, or -1.

    Letter case and leading zeros, and `by_number` all but the number in `run_007`, are ignored
    only where that finds more of them and confuses none.
    """
    sides = label_texts(wanted), label_texts(known)
    best = _look_up(*sides)
    for loosened in (_plain, label_numbers)[: 1 + by_number]:
        if (best >= 0).all():
            break
        keys = [loosened(side) for side in sides]
        if all(len(set(new)) == len(set(old)) for new, old in zip(keys, sides, strict=True)):
            best = max(best, _look_up(*keys), key=lambda rows: int(np.sum(rows >= 0)))
    return best


def _plain(texts: Iterable[str]) -> list[str]:
    return [re.sub(r"(?<!\d)0+(?=\d)", "", text.casefold()) for text in texts]


def _look_up(wanted: Sequence[Hashable], known: Sequence[Hashable]) -> Integers:
    rows = {key: row for row, key in enumerate(known)}
    return np.array([rows.get(key, -1) for key in wanted], int)
