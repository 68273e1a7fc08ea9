"""From the user's ensemble, observations and options to a validated problem."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.ensemble.data import members
from discrepant.ensemble.data.coverage import settle_cells, without_empty_members
from discrepant.ensemble.data.from_arrays import read_arrays
from discrepant.ensemble.data.from_grids import read_grids
from discrepant.ensemble.data.from_tables import read_tables
from discrepant.ensemble.data.problem import Block, Problem
from discrepant.ensemble.data.reading import Reading
from discrepant.ensemble.errors.specs import error_specs, stated_correlation
from discrepant.ensemble.options import FOR_GRIDS, Options, as_settings, given
from discrepant.io.gridded import is_gridded
from discrepant.io.joining import join
from discrepant.io.tables import TableSource, read_table


def prepare(
    ensemble: Any,
    observations: Any,
    *,
    design: TableSource | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> Problem:
    """Read both sides once, and bring them to the same cells.

    The columns of a `design` can weigh the members, or leave some out.
    """
    stated, notes = given(options), Notes()
    reading = _read(ensemble, observations, stated, notes, workers)
    count, labels = reading.blocks[0].members.shape[0], reading.labels
    traits = reading.traits.reset_index(drop=True).reindex(range(count))
    input_labels = pd.RangeIndex(count) if labels is None else labels
    kept = np.full(count, True)
    if design is not None:
        rows, table = join(read_table(design, notes=notes, what="the design"), input_labels, notes)
        traits = traits.drop(columns=table.columns, errors="ignore").join(table.set_axis(rows))
        kept = np.isin(np.arange(count), rows)
    if "exclude" in stated:
        gone = members.excluded(stated["exclude"], labels, count)
        if gone.all():
            raise InputError("Every member was excluded.")
        notes.add(f"Left out member {listing(input_labels[gone]) or 'none'}, as asked.")
        kept &= ~gone
    weights = np.zeros(count)
    weights[kept] = members.member_weights(stated.get("weights"), labels, traits, notes, among=kept)

    blocks, known = _correlated(reading.blocks, stated.get("error_correlation"))
    problem = Problem(
        blocks=blocks,
        outputs=reading.outputs,
        labels=labels,
        input_labels=input_labels,
        positions=np.arange(count),
        weights=weights / (weights.sum() or 1),
        correlation_known=known,
        settings=as_settings(stated),
    )
    problem = without_empty_members(problem.take(np.flatnonzero(kept)), notes)
    problem = settle_cells(problem, log=stated.get("log", False), notes=notes)
    return replace(problem, notes=tuple(notes))


def _read(
    ensemble: Any, observations: Any, options: Mapping[str, Any], notes: Notes, workers: int | None
) -> Reading:
    specs = error_specs(options.get("error"))
    if is_gridded(ensemble):
        return read_grids(ensemble, observations, options, specs, notes, workers)
    plain = _is_array(ensemble)
    unusable = (*FOR_GRIDS, *("variables", "obs_variables", "member_dim") * plain)
    if useless := [name for name in unusable if name in options]:
        raise InputError(
            f"The ensemble is {'an array' if plain else 'a table'}, "
            f"so {listing(useless)} cannot be used."
        )
    if plain:
        if isinstance(observations, str | PathLike | Mapping | pd.DataFrame):
            raise InputError("The ensemble is an array without names, so give the observations so.")
        return read_arrays(ensemble, observations, specs, notes)
    return read_tables(ensemble, observations, options, specs, notes)


def _is_array(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return not any(isinstance(item, str | PathLike | Mapping) for item in source[:1])
    return hasattr(source, "__array__") and not hasattr(
        source, "columns" if source.ndim > 1 else "index"
    )


def _correlated(blocks: list[Block], stated: str | float | None) -> tuple[tuple[Block, ...], bool]:
    """The blocks with the errors' correlation, and whether that is known."""
    open_to_it = [block.error is not None and block.error.divisible for block in blocks]
    if stated is None:
        return tuple(blocks), not any(open_to_it)
    if not any(open_to_it):
        raise InputError(
            "An error correlation needs an error, and not a covariance matrix or a sampler, "
            "which have their own."
        )
    return tuple(
        replace(b, error=b.error and b.error.correlated(stated_correlation(stated, b.layout, at)))
        for at, b in enumerate(blocks)
    ), True
