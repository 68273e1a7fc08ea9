"""The members' parameter settings, where they lie inside the ensemble's own files."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.fields.labels import as_text
from discrepant.fields.sources.headers import Header, read_headers
from discrepant.fields.sources.members import Members, find_members
from discrepant.io.gridded import GriddedSource, opened, origins

_MATRIX_NAMES = {"design", "lhs", "params", "parameters", "inputs", "settings"}


def read_design(
    source: GriddedSource, notes: Notes, *, member_dim: str | None = None
) -> pd.DataFrame:
    """A row a member and a column a parameter, with known ranges in `attrs["ranges"]`.

    The parameters are the columns of a matrix of members by names or, without one, the numeric
    variables that have one value a member.
    """
    headers = read_headers(origins(source))
    named = [dim for dim, labels in headers[0].labels.items() if labels.dtype.kind in "OSU"]
    worded = named if len(headers[0].sizes) == 2 and len(named) == 1 else []
    names = list(dict.fromkeys(name for header in headers for name in header.fields))
    if not names:
        raise InputError(f"{headers[0].name} holds no numbers.")
    members = find_members(headers, names, member_dim, worded, Notes())
    if matrix := _matrix_name(members):
        frame = _matrix(members, matrix)
        notes.add(f"Took the design from {matrix} in {headers[0].name}.")
        return frame
    frame = members.traits.select_dtypes("number")
    frame = frame.loc[:, frame.nunique() > 1]
    if frame.empty:
        raise InputError(
            f"{headers[0].name} holds no design: no variable has one number a member, and none is "
            "a matrix of members by parameter names. Give the design as a table."
        )
    notes.add(f"Took the design from the variables {listing(frame.columns)}.")
    return frame


def _matrix_name(members: Members) -> str | None:
    header = members.groups[0][0]
    found = [name for name in header.entries if _names_dim(header, name, members.dim)]
    preferred = [name for name in found if name.lower() in _MATRIX_NAMES]
    if preferred or (len(found) == 1 and members.traits.select_dtypes("number").empty):
        return (preferred or found)[0]
    return None


def _names_dim(header: Header, name: str, member_dim: Hashable | None) -> Hashable | None:
    """The dimension of parameter names, if the variable has only that and the members."""
    entry = header.entries[name]
    others = [dim for dim in entry.dims if dim != member_dim]
    if entry.dtype.kind not in "iuf" or len(entry.dims) != len(others) + (member_dim is not None):
        return None
    labels = header.labels.get(others[0]) if len(others) == 1 else None
    return others[0] if labels is not None and labels.dtype.kind in "OSU" else None


def _matrix(members: Members, name: str) -> pd.DataFrame:
    frames, ranges = [], {}
    for header, *_ in members.groups:
        dim = _names_dim(header, name, members.dim) if name in header.entries else None
        if dim is None:
            raise InputError(f"{header.name} lacks the design {name} that other files have.")
        columns = as_text(header.labels[dim])
        with opened(header.origin) as dataset:
            values = dataset.variables[name].transpose(..., dim).values
            frames.append(pd.DataFrame(np.atleast_2d(values), columns=columns))
            ends = dataset.variables.get(f"{name}_bnds", dataset.variables.get(f"{name}_bounds"))
            if ends is not None and dim in ends.dims and ends.size == 2 * len(columns):
                pairs = np.sort(ends.transpose(dim, ...).values, axis=1).tolist()
                ranges = dict(zip(columns, map(tuple, pairs), strict=True))
    frame = pd.concat(frames).set_axis(members.labels)
    frame.attrs["ranges"] = ranges
    return frame
