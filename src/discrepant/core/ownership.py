"""Which files we may replace or remove. All others are the user's.

A hidden list in a result's folder holds the checksum of each file that we wrote there. A file is
ours only while it is on the list and matches, so a table that the user has edited is theirs. So is
one that has served as input, for it is then the record of something: `hand_over` strikes it off.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

LIST = ".discrepant.json"


def is_foreign(path: Path) -> bool:
    """Whether something is there that is not ours to replace or remove."""
    if not os.path.lexists(path):
        return False
    known = read_list(path.parent).get(path.name)
    return not known or path.is_symlink() or not path.is_file() or checksum(path) not in known


def hand_over(path: Path) -> Path:
    """Make a file the user's for good, and return its path. Call it on every file that is input."""
    with suppress(OSError):  # where the list cannot be replaced, neither can the file
        folder = path.resolve().parent
        listed = read_list(folder)
        kept = {name: sums for name, sums in listed.items() if not _same(folder / name, path)}
        if kept != listed:
            draft = folder / f"{LIST}.{os.getpid()}"
            draft.write_bytes(list_bytes(kept))
            draft.replace(folder / LIST)
    return path


def read_list(folder: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((folder / LIST).read_bytes()))
    except OSError, TypeError, ValueError:
        return {}


def list_bytes(checksums: Mapping[str, list[str]]) -> bytes:
    return json.dumps(checksums).encode()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _same(listed: Path, path: Path) -> bool:
    """By the disk's own identity, which sees through letter case where the disk does."""
    return listed.exists() and listed.samefile(path)
