"""A table of targets: a row a variable, with what it is compared with, where and how closely."""

import difflib
import re
from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from discrepant.core.errors import InputError, listing, refuse_above, unknown_name
from discrepant.core.notes import Notes
from discrepant.core.paths import expanded
from discrepant.io.columns import describe_row, mostly_numbers, name_key
from discrepant.io.tables import TableSource, read_table

MAX_TARGETS = 10_000

_HEADINGS = frozendict(
    variable=("variable", "var", "name", "target", "output"),
    formula=("formula", "model", "expression"),
    file=("file", "obs_file", "obs", "observations", "path"),
    obs_variable=("obs_variable", "obs_var", "obs_name"),
    value=("value", "observed"),
    seasons=("seasons", "season"),
    period=("period", "years"),
    regions=("regions", "region", "bands", "box", "boxes", "mask", "masks"),
    levels=("levels", "level", "select"),
    error=("error", "uncertainty", "sd"),
    floor=("floor", "error_floor"),
    units=("units",),
    obs_units=("obs_units",),
    missing=("missing",),
    stations=("stations",),
)
_DECIMAL_COMMA = re.compile(r"^(-?\d+),(\d{1,2}|\d{4,})(?!\d)")


@dataclass(frozen=True, kw_only=True)
class Target:
    """One row, as text. An empty cell leaves the matter to the options."""

    where: str
    """Its line, for messages."""
    folder: Path
    """What its files are relative to."""
    name: str
    """Unlike that of any other row."""
    variable: str
    formula: str = ""
    file: str = ""
    obs_variable: str = ""
    value: str = ""
    seasons: str = ""
    period: str = ""
    regions: str = ""
    levels: str = ""
    error: str = ""
    units: str = ""
    obs_units: str = ""
    missing: str = ""
    stations: str = ""

    def path(self, name: str) -> str:
        return str(self.folder / expanded(name))


def read_targets(source: TableSource, notes: Notes) -> list[Target]:
    roles = {name_key(heading): role for role, each in _HEADINGS.items() for heading in each}
    table = read_table(source, notes=notes, labels=roles, what="the targets")
    refuse_above(MAX_TARGETS, len(table), "targets")
    columns = [name for name in table.columns if name_key(name) in roles]
    for name in (others := table.columns.drop([*columns, "index"], errors="ignore")):
        # Words are remarks, but a misspelt heading or a column of weights is meant to count.
        if mostly_numbers(table[name]) or difflib.get_close_matches(name_key(name), roles, 1, 0.75):
            raise unknown_name(name, _HEADINGS, kind="heading", place="a table of targets")
    if len(others):
        notes.add(f"In the targets, nothing was taken from {listing(map(repr, others))}.")
    folder = expanded(source).parent if isinstance(source, str | PathLike) else Path()
    rows = []
    for at, cells in enumerate(table[columns].astype(object).fillna("").to_numpy()):
        where, row = f"{describe_row(table, at)} of the targets", dict[str, str]()
        for column, cell in zip(columns, cells, strict=True):
            role = roles[name_key(column)]
            if cell and role in row and role not in ("regions", "levels"):
                raise InputError(f"On {where}, more than one column gives the {role}.")
            if cell:
                row[role] = f"{row[role]};{cell}" if role in row else cell
        rows.append((where, _settled(row, where)))
    names = _distinct([row for _, row in rows], notes)
    return [
        Target(where=where, folder=folder, name=name, **row)
        for name, (where, row) in zip(names, rows, strict=True)
    ]


def _settled(row: dict[str, str], where: str) -> dict[str, str]:
    for role in row.keys() & {"value", "error", "floor"}:
        row[role] = _DECIMAL_COMMA.sub(r"\1.\2", row[role])
    if "variable" not in row:
        raise InputError(f"There is no variable on {where}.")
    name, equals, formula = row["variable"].partition("=")
    if equals and "formula" not in row:
        row |= {"variable": name.strip(), "formula": formula.strip()}
    if "value" in row and (both := row.keys() & {"file", "obs_variable"}):
        raise InputError(f"On {where}, give a value or its {min(both)}, but not both.")
    if floor := row.pop("floor", ""):
        if not re.search(r"% ?obs", row.get("error", ""), re.IGNORECASE):
            raise InputError(f"On {where}, a floor needs an error such as 10%obs.")
        row["error"] = f"max({row['error']}, {floor})"
    return row


def _distinct(rows: list[dict[str, str]], notes: Notes) -> list[str]:
    """A variable with several rows is told apart by its levels, or else by number."""
    counts = Counter(row["variable"] for row in rows)
    names, seen = [], Counter[str]()
    for row in rows:
        name, levels = row["variable"], row.get("levels", "")
        if counts[name] > 1 and re.fullmatch(r"[\w. ]+", levels):
            name = f"{name} {levels}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    if len(set(names)) < len(names):
        raise InputError("Give each row of the targets a variable of its own, with its formula.")
    if made := [name for name, row in zip(names, rows, strict=True) if name != row["variable"]]:
        notes.add(f"Targets that share a variable were named {listing(made)}.")
    return names
