"""From the user's ensemble, observations and options to a validated problem."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, listing
from discrepant.core.names import texts
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions, stated_options
from discrepant.core.settings import as_settings
from discrepant.ensemble.data import members
from discrepant.ensemble.data.coverage import settle_cells, without_empty_members
from discrepant.ensemble.data.groups import find_groups
from discrepant.ensemble.data.mistakes.changes import parse_correction
from discrepant.ensemble.data.mistakes.correcting import corrected
from discrepant.ensemble.data.mistakes.refusal import refuse_gross_slips
from discrepant.ensemble.data.problem import Block, Problem
from discrepant.ensemble.data.sources import form_of, read_sources
from discrepant.ensemble.errors.correlation import stated_correlation
from discrepant.fields.sources.members import ONE_RUN
from discrepant.io.joining import join


def prepare(
    ensemble: Any,
    observations: Any,
    *,
    design: pd.DataFrame | None = None,
    workers: int | None = None,
    notes: Notes | None = None,
    **options: Unpack[ComparisonOptions],
) -> Problem:
    """Read both sides once, and bring them to the same cells.

    `design` comes from `design_table`. Members without a row in it are left out, and its columns
    can weigh the others. The problem's notes start with any `notes` that are passed.
    """
    form, notes = form_of(ensemble), Notes() if notes is None else notes
    stated = stated_options(options, form)
    corrections = [parse_correction(text) for text in texts(options.get("corrections"))]
    reading = read_sources(ensemble, observations, options, notes, workers)
    read = corrected(reading.blocks, corrections, notes)
    refuse_gross_slips(read, corrections, notes)
    count, labels = reading.blocks[0].members.shape[0], reading.labels
    traits = reading.traits.reset_index(drop=True).reindex(range(count))
    input_labels = pd.RangeIndex(count) if labels is None else labels
    kept = np.full(count, True)
    if design is not None:
        rows, design = join(design, input_labels, notes, traits)
        traits = traits.drop(columns=design.columns, errors="ignore").join(design.set_axis(rows))
        kept = np.isin(np.arange(count), rows)
    if "exclude" in stated:
        gone = members.excluded(options["exclude"], labels, count)
        if gone.all():
            raise InputError("Every member was excluded.")
        notes.add(f"Left out member {listing(input_labels[gone]) or 'none'}, as asked.")
        kept &= ~gone
    weights = np.zeros(count)
    weights[kept] = members.member_weights(
        options.get("weights"), labels, traits, notes, among=kept
    )

    blocks, known = _correlated(read, options.get("error_correlation"))
    problem = Problem(
        blocks=blocks,
        outputs=reading.outputs,
        labels=labels,
        positions=np.arange(count),
        weights=weights / (weights.sum() or 1),
        correlation_known=known,
        traits=traits,
        settings=as_settings(stated),
    )
    problem = problem.take(np.flatnonzero(kept))
    if design is not None:
        problem = replace(problem, design=design.iloc[np.flatnonzero(kept[rows])])
    problem = without_empty_members(problem, notes)
    problem = settle_cells(problem, log="log" in stated, notes=notes)
    groups = find_groups(problem, options.get("group_by"), notes)
    return replace(problem, groups=groups, notes=tuple(notes))


def read_run(run: Any, observations: Any, options: ComparisonOptions, notes: Notes) -> list[Block]:
    """A run from outside the ensemble, brought to the observations as the members are."""
    form = form_of(run)
    alone: ComparisonOptions = {"member_dim": ONE_RUN if form == "a grid" else None}
    return read_sources(run, observations, options | alone, notes, workers=1).blocks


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
