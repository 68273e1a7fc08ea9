"""What the result of every verb has and can do."""

import platform
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy from matplotlib.figure import Figure

lazy from discrepant.report.overview import main_figure
lazy from discrepant.report.page import notebook_fragment
lazy from discrepant.report.terminal import as_text
lazy from discrepant.store.folder import save

_version = cache(version)  # each look-up parses a package's whole description


def _versions() -> dict[str, str]:
    packages = "discrepant", "numpy", "scipy", "pandas", "xarray"
    return {"python": platform.python_version()} | {name: _version(name) for name in packages}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """The findings of one analysis, with what it takes to reproduce them."""

    notes: tuple[str, ...]
    """Everything that was dropped, converted or assumed."""
    seed: int
    settings: dict[str, str]
    """The options of the call, as text."""
    command: str | None = None
    """The command line, if the result came from one."""
    versions: dict[str, str] = field(default_factory=_versions)

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The finding in plain words. Its first sentence can stand alone as a headline."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The headline numbers as plain Python values: what `--json` prints."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """The findings as tables by file stem, the main one first."""

    def plot(self) -> Figure:
        """Draw the main figure."""
        return main_figure(self)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write `result.nc`, `report.html` and the tables as CSV into a folder."""
        return save(self, folder)

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return notebook_fragment(self)
