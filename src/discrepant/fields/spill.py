"""A matrix too large for memory, written a row at a time and read a few columns at a time."""

import copy
import tempfile
import weakref
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError


class Spilled:
    """Values in a temporary file that has no name, so that no kind of exit leaves it behind.

    It is read and not mapped, because mapped pages count as the process's memory.
    """

    def __init__(self, shape: tuple[int, int], dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self._rows: Integers = np.arange(shape[0])
        self._width = shape[1]
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._owner: Spilled | None = None
        weakref.finalize(self, self._file.close)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._rows), self._width

    def __len__(self) -> int:
        return len(self._rows)

    def __setitem__(self, key: tuple[slice, slice], values: Floats) -> None:
        try:
            for row, part in zip(self._rows[key[0]], values, strict=True):
                self._seek(row, key[1].start or 0)
                self._file.write(np.ascontiguousarray(part, self.dtype).data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"The members do not fit in {Path(tempfile.gettempdir())}: {error.strerror}. "
                "Point TMPDIR at a larger disk, or compare means with --seasons or --bands."
            ) from None

    def __getitem__(self, key: tuple[slice, slice | Integers]) -> Floats:
        rows, columns = self._rows[key[0]], key[1]
        wanted = np.arange(*columns.indices(self._width)) if isinstance(columns, slice) else columns
        values = np.empty((len(rows), len(wanted)), self.dtype)
        if values.size:
            first = int(wanted.min())
            span = np.empty(wanted.max() - first + 1, self.dtype)
            picked = slice(None) if (np.diff(wanted) == 1).all() else wanted - first
            for at, row in enumerate(rows):
                self._seek(row, first)
                self._file.readinto(span.data)
                values[at] = span[picked]
        return values

    def take(self, rows: Integers, axis: int = 0) -> Self:
        """Some of the rows, sharing this file. The signature is that of an array's `take`."""
        assert axis == 0
        part = copy.copy(self)
        part._rows, part._owner = self._rows[rows], self
        return part

    def _seek(self, row: int, column: int) -> None:
        self._file.seek((int(row) * self._width + column) * self.dtype.itemsize)
