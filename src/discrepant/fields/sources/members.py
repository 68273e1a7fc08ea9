"""Which files belong to which members, and what the members are called."""

import os
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, counted, listing, refuse_above, unknown_name
from discrepant.core.notes import Notes
from discrepant.core.paths import WORD_BREAKS, distinct_names
from discrepant.fields import cf
from discrepant.fields.labels import as_text
from discrepant.fields.options import MAX_MEMBERS
from discrepant.fields.sources.headers import Header

ONE_RUN = ""
"""As the member dimension: the files may be a single run, which needs none."""


@dataclass(frozen=True, eq=False)
class Members:
    groups: list[list[Header]]
    """The files of each member or, with a member dimension, of each batch of members."""
    dim: Hashable | None
    labels: pd.Index

    def count(self, group: Sequence[Header]) -> int:
        return 1 if self.dim is None else _size(group, self.dim)

    @property
    def traits(self) -> pd.DataFrame:
        """The variables with one value a member, a row a member."""
        parts = defaultdict(list)
        for group in self.groups:
            found = {name: each for header in group[::-1] for name, each in header.traits.items()}
            for name, (dim, values) in found.items():
                if dim == self.dim:
                    parts[name].append(as_text(values) if values.dtype.kind == "S" else values)
        whole = {n: np.concatenate(p) for n, p in parts.items() if len(p) == len(self.groups)}
        return pd.DataFrame(whole, index=self.labels)


def find_members(
    headers: Sequence[Header],
    names: Collection[str],
    member_dim: str | None,
    observed_dims: Collection[Hashable],
    notes: Notes,
) -> Members:
    """`names` are the variables to be read. A member dimension is not among `observed_dims`."""
    groups, stems = _grouped(headers, names)
    dim = _member_dim(headers, names, member_dim, observed_dims, len(groups), notes)
    if any(dim in header.stamps for header in headers) and dim is not None:  # years as members
        groups = [[_untimed(header, dim) for header in group] for group in groups]
    sizes = [1 if dim is None else _size(group, dim) for group in groups]
    refuse_above(MAX_MEMBERS, sum(sizes), "members")
    if len(headers) > 1:
        notes.add(f"Read {counted(len(headers), 'file')} as {counted(sum(sizes), 'member')}.")
    return Members(groups, dim, _labels(groups, stems, sizes, dim))


def _untimed(header: Header, dim: Hashable) -> Header:
    return replace(header, stamps={key: each for key, each in header.stamps.items() if key != dim})


def clash(headers: Sequence[Header], names: Collection[str]) -> tuple[Header, Header, str] | None:
    """Two files that hold one variable at mostly the same times, and so are not one record."""
    for name in names:
        holders = [header for header in headers if name in header.entries]
        timed = any(np.isfinite(_span(header, name)).all() for header in holders)
        if not timed and any(_varies(header, names) for header in holders):
            continue  # a fixed field, such as a land fraction, repeated in every file
        seasons = {header.season for header in holders}
        for season in seasons if None not in seasons else [None]:
            if twice := _overlapping([e for e in holders if season in (None, e.season)], name):
                return *twice, name
    return None


def _overlapping(holders: Sequence[Header], name: str) -> tuple[Header, Header] | None:
    spans = sorted((_span(header, name), at) for at, header in enumerate(holders))
    for ((start, end), a), ((next_start, next_end), b) in pairwise(spans):
        if min(end, next_end) - next_start >= 0.5 * min(end - start, next_end - next_start):
            return holders[a], holders[b]
    return None


def _varies(header: Header, names: Collection[str]) -> bool:
    return any(np.isfinite(_span(header, n)).all() for n in names if n in header.entries)


def _span(header: Header, name: str) -> tuple[float, float]:
    stamps = header.stamps_of(name)
    return (-np.inf, np.inf) if stamps is None else stamps.span


def _grouped(
    headers: Sequence[Header], names: Collection[str]
) -> tuple[list[list[Header]], list[str]]:
    """Group files by their paths, ignoring each word that only tells times or variables apart.

    From the end of the path, a word is ignored unless that would put two files that clash into one
    group. So no pattern of file names has to be known.
    """
    words = [WORD_BREAKS.split(header.name)[::-1] for header in headers]
    groups = [[at] for at in range(len(headers))]
    ignored: set[int] = set()
    for position in range(0, max(map(len, words)), 2):
        if len({tuple(each[position : position + 1]) for each in words}) == 1:
            continue
        merged = defaultdict(list)
        for at, each in enumerate(words):
            merged[_without(each, ignored | {position})].append(at)
        if not any(clash([headers[at] for at in group], names) for group in merged.values()):
            ignored.add(position)
            groups = list(merged.values())
    if len(groups) == len(headers):
        ignored = set()
    stems = [_without(words[group[0]], ignored) for group in groups]
    return [[headers[at] for at in group] for group in groups], stems


def _without(words: list[str], positions: set[int]) -> str:
    """The path from its reversed words, less some."""
    return "".join([word for at, word in enumerate(words) if at not in positions][::-1])


def _member_dim(
    headers: Sequence[Header],
    names: Collection[str],
    stated: str | None,
    observed_dims: Collection[Hashable],
    groups: int,
    notes: Notes,
) -> Hashable | None:
    header = next(header for header in headers if set(names) & set(header.entries))
    entries = [header.entries[name] for name in names if name in header.entries]
    dims = list(dict.fromkeys(dim for entry in entries for dim in entry.dims))
    if stated:
        if stated not in dims and groups == 1:
            raise unknown_name(stated, dims, kind="dimension", place="the ensemble")
        return stated if stated in dims else None
    known = [dim for dim in dims if str(dim).lower() in cf.MEMBER_NAMES]
    known = [dim for dim in known if header.sizes[dim] > 1] or known
    known = [dim for dim in known if dim not in observed_dims] or known
    if len(known) == 1 or ((groups > 1 or stated == ONE_RUN) and not known):
        return next(iter(known), None)
    spare = known or [
        dim
        for dim in dims
        if header.sizes[dim] > 1
        and dim not in (*observed_dims, *header.stamps, *header.horizontal, cf.LAYERS)
        and not cf.is_vertical(dim, None)
        and not (dim in header.entries and header.entries[str(dim)].units.startswith("deg"))
    ]
    if len(spare) == 1:
        notes.add(f"Took the dimension {spare[0]} to count the members.")
        return spare[0]
    held = "" if len(headers) == 1 else f" Its {len(headers):,} files are one run, split in time."
    raise InputError(
        f"It is not clear what counts the ensemble's members.{held} Its dimensions are "
        f"{listing(dims) or 'none'}. Give --member-dim, or a file a member."
    )


def _size(group: Sequence[Header], dim: Hashable) -> int:
    sizes = {header.sizes[dim] for header in group if dim in header.sizes}
    if len(sizes) != 1:
        raise InputError(
            f"{listing((header.name for header in group), most=3)} must have the dimension "
            f"{dim}, with one length."
        )
    return sizes.pop()


def _labels(
    groups: list[list[Header]], stems: list[str], sizes: list[int], dim: Hashable | None
) -> pd.Index:
    own = [_own_labels(group, dim) for group in groups]
    if all(each is not None for each in own):
        values = np.concatenate([each for each in own if each is not None])
        labels = pd.Index(as_text(values) if values.dtype.kind in "OSU" else values, name="member")
        if labels.is_unique or len(groups) == 1:
            return labels
    if len(groups) == 1 or not isinstance(groups[0][0].origin, os.PathLike):
        return pd.RangeIndex(sum(sizes))
    names = [
        stem if size == 1 else f"{stem}/{label}"
        for stem, size, each in zip(distinct_names(stems), sizes, own, strict=True)
        for label in (range(size) if each is None else as_text(each))
    ]
    return pd.Index(names, name="member")


def _own_labels(group: list[Header], dim: Hashable | None) -> np.ndarray | None:
    for header in group:
        if dim is not None and dim in header.labels:
            return header.labels[dim]
        for name, values in header.labels.items():
            dims = () if dim is None else (dim,)
            if str(name).lower() in cf.MEMBER_NAMES and header.entries[str(name)].dims == dims:
                return values
    return None
