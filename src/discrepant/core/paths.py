"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with `~` as the home folder. A name such as "~draft.csv" stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  (pathlib raises on that name)
