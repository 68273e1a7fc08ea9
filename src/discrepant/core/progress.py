"""A progress bar on standard error, drawn only for a person who is watching."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)


@contextmanager
def progress_bar(label: str, *, show: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of the work done, from 0 to 1."""
    console = Console(stderr=True)  # its `is_terminal` would take a file for one under FORCE_COLOR
    if not (show and (console.file.isatty() or console.is_jupyter)):
        yield lambda share: None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    left = TimeRemainingColumn(), TextColumn("left")
    times = TimeElapsedColumn(), TextColumn("gone,"), *left
    with Progress(
        *columns, *times, console=console, transient=True, speed_estimate_period=math.inf
    ) as bar:
        task = bar.add_task(label, total=1.0)
        yield lambda share: bar.update(task, completed=share)
