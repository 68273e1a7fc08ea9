"""Writing files so that a fault leaves each one whole, and nobody else's file is lost."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from discrepant.core.errors import InputError
from discrepant.core.ownership import LIST, checksum, is_foreign, list_bytes, read_list


def check_writable(folder: Path) -> None:
    """Refuse a folder that could not be made or written in. Nothing is created."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"Cannot write in {folder}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write in {folder}: there is no permission to change {nearest}.")


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def replace_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Replace our files in a folder by these. The caller has seen that no name is foreign.

    Everything is written aside first, so until all of it is safely on disk nothing changes.
    """
    with _staging(folder) as stage:
        for name, content in contents.items():
            _write(stage / name, content)
        old = read_list(folder)
        new = {name: [checksum(stage / name)] for name in contents}
        # While the files move, either version of each is ours, so a kill here can be written over.
        either = {name: [*old.get(name, []), *new.get(name, [])] for name in old | new}
        _write(stage / ".during", list_bytes(either))
        _write(stage / ".after", list_bytes(new))

        (stage / ".during").replace(folder / LIST)
        for name in contents:
            (stage / name).replace(folder / name)
        for path in list(folder.iterdir()):
            if path.name in old and path.name not in new and not is_foreign(path):
                path.unlink()
        (stage / ".after").replace(folder / LIST)


def create_file(path: Path, content: bytes) -> None:
    """Write a new file, whole or not at all. One that is there, and differs, is never replaced."""
    check_writable(path.parent)
    if os.path.lexists(path):
        if holds(path, content):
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


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
