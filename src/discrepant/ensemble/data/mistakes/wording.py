"""The table of mistakes in a result, and what the verdict says of it."""

import shlex
from collections.abc import Iterable

import pandas as pd

from discrepant.core.errors import counted
from discrepant.core.text import percent

_MOST_TOLD = 3
_COLUMNS = {
    "variable": str,
    "kind": str,
    "finding": str,
    "correction": str,
    "explained": float,
    "likely": bool,
}


def mistake_table(rows: Iterable[tuple[str, str, str, str, float, bool]] = ()) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=list(_COLUMNS)).astype(_COLUMNS)


def as_option(corrections: Iterable[str]) -> str:
    return " ".join(f"--correct {shlex.quote(correction)}" for correction in corrections)


def about_mistakes(mistakes: pd.DataFrame) -> list[str]:
    """The sentences that lead a verdict, or none."""
    if mistakes.empty:
        return []
    distinct = mistakes.drop_duplicates("finding").sort_values(
        "likely", ascending=False, kind="stable"
    )
    first, *others = distinct["finding"]
    if distinct["likely"].any():
        sentences = [f"This looks like a mistake in the files: {first}."]
    else:
        sentences = [f"First rule out a mistake in the files: {first}."]
    sentences += [f"Also, {finding}." for finding in others[: _MOST_TOLD - 1]]
    if rest := len(others[_MOST_TOLD - 1 :]):
        sentences.append(f"The table of mistakes has {counted(rest, 'more')}.")
    if not distinct["likely"].all():
        sentences.append("A uniform miss can also be a real bias of the model.")
    told = mistakes[mistakes["finding"].isin(distinct["finding"].head(_MOST_TOLD))]
    share = percent(told["explained"].min())
    return [
        *sentences,
        f"That accounts for {share} of the miss there. Check the files, and if it is so, give "
        f"{as_option(told['correction'])}.",
    ]
