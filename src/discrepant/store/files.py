"""Writing files so that a fault leaves each one whole, and nobody else's file is lost.

A hidden list in the folder holds the checksum of each file that we wrote. A file is ours to replace
or remove only while it matches, so a table that the user has since edited is theirs.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from discrepant.core.errors import InputError

_LIST = ".discrepant.json"


def check_writable(folder: Path) -> None:
    """Refuse a folder that could not be made or written in. Nothing is created."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"Cannot write in {folder}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write in {folder}: there is no permission to change {nearest}.")


def is_foreign(path: Path) -> bool:
    """Whether something is there that we did not write, or that has changed since we did."""
    if not os.path.lexists(path):
        return False
    known = _read_list(path.parent).get(path.name)
    return not known or path.is_symlink() or not path.is_file() or _checksum(path) not in known


def replace_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Replace our files in a folder by these. The caller has seen that no name is foreign.

    Everything is written aside first, so until all of it is safely on disk nothing changes.
    """
    with _staging(folder) as stage:
        for name, content in contents.items():
            _write(stage / name, content)
        old = _read_list(folder)
        new = {name: [_checksum(stage / name)] for name in contents}
        # While the files move, either version of each is ours, so a kill here can be written over.
        either = {name: [*old.get(name, []), *new.get(name, [])] for name in old | new}
        _write(stage / ".during", json.dumps(either).encode())
        _write(stage / ".after", json.dumps(new).encode())

        (stage / ".during").replace(folder / _LIST)
        for name in contents:
            (stage / name).replace(folder / name)
        for path in list(folder.iterdir()):
            if path.name in old and path.name not in new and not is_foreign(path):
                path.unlink()
        (stage / ".after").replace(folder / _LIST)


def create_file(path: Path, content: bytes) -> None:
    """Write a new file, whole or not at all. One that is there, and differs, is never replaced."""
    check_writable(path.parent)
    if os.path.lexists(path):
        if path.is_file() and path.read_bytes() == content:
            return
        raise InputError(
            f"{path} already exists, and was left as it is. Move it or choose another."
        )
    with _staging(path.parent) as stage:
        _write(stage / path.name, content)
        (stage / path.name).replace(path)


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A scratch folder on the same disk. After a failure, any folder made for it goes too."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".discrepant-unfinished-", dir=folder) as stage:
            yield Path(stage)
    except BaseException as error:
        with suppress(OSError):
            for path in made:
                path.rmdir()
        if isinstance(error, OSError):
            raise OSError(f"Cannot write in {folder}: {error.strerror or error}.") from error
        raise


def _read_list(folder: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((folder / _LIST).read_bytes()))
    except OSError, TypeError, ValueError:
        return {}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
