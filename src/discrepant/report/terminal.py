"""A result in the terminal. Every string goes in as `Text`, so no name is read as markup."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from discrepant.core.errors import counted
from discrepant.core.result import Result
from discrepant.core.text import printable
from discrepant.report.outline import Column, Table
from discrepant.report.overview import outline_of

_WIDTH = 100
_ROWS = 12
_GAP = 2
_NAME_SHARE = 0.3  # of the width; longer text may wrap
_COLOURS = {"found": "red", "clear": "blue", "unsure": "yellow"}


def show(result: Result, *, notes: bool = True, steps: bool = True) -> None:
    """Print a result's verdict, its main tables, what to do next and its notes."""
    console = Console()
    console.width = min(console.width, _WIDTH)
    console.print(_render(result, console, notes=notes, steps=steps), soft_wrap=True, end="")


def as_text(result: Result) -> str:
    """What `show` prints, without colour."""
    console = Console(file=io.StringIO(), width=_WIDTH, force_jupyter=False)
    return _render(result, console, notes=True, steps=True).plain.rstrip()


def _render(result: Result, console: Console, *, notes: bool, steps: bool) -> Text:
    """The summary, laid out for this console, without the blanks that pad its lines."""
    page = Text()
    for part in _parts(result, console.width, notes=notes, steps=steps):
        if isinstance(part, str):  # to be copied, so the terminal may fold it but we may not
            page.append(f"  {printable(part)}\n")
            continue
        for segments in console.render_lines(part, pad=False):
            line = Text.assemble(*((piece.text, piece.style or "") for piece in segments))
            line.rstrip()
            page.append(line).append("\n")
    return page


def _parts(result: Result, width: int, *, notes: bool, steps: bool) -> Iterator[RenderableType]:
    outline = outline_of(result)
    yield _text(outline.headline, f"bold {_COLOURS[outline.tone]}")
    if outline.explanation:
        yield _text(outline.explanation)
    for table in filter(None, outline.tables):
        yield Text()
        yield _table(table, width)
        if len(table) > _ROWS:
            yield Text(f"and {counted(len(table) - _ROWS, 'more row')}", "dim")
    if steps and outline.steps:
        yield Text("\nWhat to do next", "bold")
        for step in outline.steps:
            yield _bullets([_text(f"{step.action} {step.detail}")])
            yield from filter(None, [step.code])
    if notes and result.notes:
        yield Text("\nNotes", "bold")
        yield _bullets(_text(note, "dim") for note in result.notes)


def _table(table: Table, width: int) -> Grid:
    """A number is never broken: headings and names wrap, then asides go, then the last numbers."""
    columns = [replace(column, cells=column.cells[:_ROWS]) for column in table.columns]
    numbers = [column for column in columns if not (column.is_text or column.is_aside)]
    spare = [*numbers[1:], *(column for column in columns if column.is_aside)]
    while spare and sum(_least_width(each, width) + _GAP for each in columns) - _GAP > width:
        columns.remove(spare.pop())
    crowded = sum(_widest([each.heading, *each.cells]) + _GAP for each in columns) - _GAP > width
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        grid.add_column(
            _text(column.heading),
            justify="left" if column.is_text else "right",
            overflow="fold",
            width=_least_width(column, width) if crowded else None,
        )
    for marked, cells in replace(table, columns=columns).rows(_ROWS):
        grid.add_row(*(_text(cell, "bold" if marked else "") for cell in cells))
    return grid


def _least_width(column: Column, width: int) -> int:
    cells = (
        min(_widest(column.cells), int(_NAME_SHARE * width))
        if column.is_text
        else _widest(column.cells)
    )
    return max(cells, _widest(column.heading.split()))


def _widest(texts: Iterable[str]) -> int:
    return max((_text(text).cell_len for text in texts), default=0)


def _bullets(items: Iterable[Text]) -> Grid:
    grid = Grid.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for item in items:
        grid.add_row("-", item)
    return grid


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
