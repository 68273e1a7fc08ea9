"""Paths as users type them."""

import os
import re
from itertools import takewhile
from pathlib import Path

WORD_BREAKS = re.compile(r"([/\\._ -])")


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with `~` as the home folder. A name such as "~draft.csv" stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  (pathlib raises on that name)


def distinct_names(paths: list[str]) -> list[str]:
    """The words in which paths differ. A number keeps the word before it, as in run_007."""
    words = [WORD_BREAKS.split(path) for path in paths]
    start = _alike_for(words)
    after = _alike_for([each[start:][::-1] for each in words])
    numbers = all("".join(each[start : start + 1]).isdigit() for each in words)
    if numbers and start >= 2 and words[0][start - 1] in "_-" and words[0][start - 2].isalpha():
        start -= 2
    return ["".join(each[start : len(each) - after]) for each in words]


def _alike_for(lists: list[list[str]]) -> int:
    """The number of words with which all the lists begin."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))
