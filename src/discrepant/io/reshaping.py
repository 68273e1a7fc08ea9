"""Tables of runs, long or wide.

A wide table has a row a run and a column an output. A long one has several rows a run, which its
keys tell apart: the name of an output, say, or the conditions at which it was computed.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from discrepant.core.errors import listing
from discrepant.core.notes import Notes
from discrepant.io.columns import mostly_numbers, name_key
from discrepant.io.labels import is_label_name


@dataclass(frozen=True, eq=False)
class LongTable:
    frame: pd.DataFrame
    run: str
    """The column that labels the runs."""
    keys: list[str]
    values: list[str]

    def traits(self) -> pd.DataFrame:
        """A row a run, with the columns that are constant in each, such as its parameters."""
        by_run = self.frame.groupby(self.run, sort=False)
        return by_run.first().loc[:, by_run.nunique(dropna=False).max() == 1].reset_index()

    def widened(self, notes: Notes, *, what: str) -> pd.DataFrame:
        """The traits, and then the outputs."""
        traits = self.traits().set_index(self.run)
        parts = [
            self.frame[[self.run, value]].assign(**{"": self.output_names(self.frame, value)})
            for value in self.values
        ]
        outputs = [
            part.pivot(index=self.run, columns="", values=value)[part[""].unique()]
            for part, value in zip(parts, self.values, strict=True)
        ]
        notes.add(
            f"Read {what} as a long table: {listing(map(repr, self.values))} for each "
            f"{self.run!r} and {listing(map(repr, self.keys))}."
        )
        return pd.concat([traits, *outputs], axis=1).rename_axis(columns=None).reset_index()

    def output_names(self, rows: pd.DataFrame, value: str) -> pd.Series:
        """Such as "amazon", or "time height=2.5", for rows that have the keys as columns."""
        parts = [
            rows[key].map(lambda x, key=key: f"{key}={_spelt(x)}")
            if mostly_numbers(self.frame[key])
            else rows[key].map(str)
            for key in self.keys
        ]
        names = pd.concat(parts, axis=1).agg(" ".join, axis=1)
        named_by_keys = len(self.values) == 1 and not mostly_numbers(self.frame[self.keys[0]])
        return names if named_by_keys else f"{value} " + names


def as_long(frame: pd.DataFrame, run: str | None = None) -> LongTable | None:
    """The table as a long one, if its runs repeat and some other columns tell their rows apart.

    A wide table of numbered replicates looks the same, so the caller must have further evidence.
    """
    run = run or next(
        (c for c in frame.columns if is_label_name(c) and frame[c].duplicated().any()), None
    )
    if run is None or frame[run].is_unique or frame[run].hasnans:
        return None
    by_run = frame.groupby(run, sort=False)
    varying = [str(name) for name, most in by_run.nunique(dropna=False).max().items() if most > 1]
    recurring = [
        name
        for name in varying
        if 2 * frame[name].nunique() <= len(frame) and not frame[name].hasnans
    ]
    keys: list[str] = []
    numeric = {name: mostly_numbers(frame[name]) for name in varying}
    for name in sorted(recurring, key=numeric.__getitem__):
        if frame.duplicated([run, *keys, name]).sum() < frame.duplicated([run, *keys]).sum():
            keys.append(name)
    if frame.duplicated([run, *keys]).any():
        return None
    distinct = frame.groupby(keys).nunique().max()  # a column that the keys fix only describes them
    values = [n for n in varying if n not in keys and distinct[n] > 1 and numeric[n]]
    return LongTable(frame, run, keys, values) if values else None


def lengthened(runs: pd.DataFrame, data: pd.DataFrame, output: str, notes: Notes) -> pd.DataFrame:
    """Wide runs as long ones, if their headings are the values of a column of the data."""
    headings = {_key(name): name for name in runs.columns}
    for key in data.columns:
        held = {headings.get(_key(value)): value for value in data[key].dropna().unique()}
        if len(held) > 1 and None not in held:
            others = [name for name in runs.columns if name not in held]
            long = runs.melt(others, var_name=key, value_name=output)
            notes.add(
                f"Read the runs as a wide table, with a column of {output!r} for each {key!r}."
            )
            return long.assign(**{key: long[key].map(held)})
    return runs


def shares_names(names: Iterable[object], table: pd.DataFrame) -> bool:
    """Whether any of these names heads a column of the table, or is one of its cells of text."""
    words = table.select_dtypes(exclude="number").to_numpy().ravel()
    return not set(map(_key, names)).isdisjoint(map(_key, [*table.columns, *words]))


def _spelt(value: object) -> str:
    """A number in one way, whether it was read as 2, 2.0 or "2"."""
    try:
        return f"{float(str(value)):.12g}"
    except ValueError:
        return str(value)


def _key(value: object) -> str:
    return name_key(_spelt(value))
