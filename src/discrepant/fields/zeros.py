"""Zeros that stand for no value, as an ocean model may write on land."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.fields.sources.reading import Reader, Recipe
from discrepant.fields.sources.records import Record
from discrepant.fields.space.grids import is_map
from discrepant.fields.streaming import Job
from discrepant.fields.units import Conversion, measures


def refuse_suspect_zeros(job: Job) -> None:
    """Zero may be a real value, so the user must say. Only each side's first step is looked at."""
    runs = next(record for record, _ in job.records if record.timeline in job.time.weights)
    sides = (runs, job.recipe, job.space.ensemble), (*job.observed, job.space.observed)

    def first_step(record: Record, recipe: Recipe) -> Floats:
        """As it is written, in the file's own units."""
        name = next(iter(recipe.conversions))
        labels = {name: dict.fromkeys(recipe.conversions[name], Conversion())}
        written = replace(recipe, conversions=labels, formula=None)
        with closing(Reader(record, written, slice(0, 1), Notes())) as read:
            return read(job.time.weights[record.timeline].indices[:1])

    for at, (record, recipe, space) in enumerate(sides):
        name, labels = next(iter(recipe.conversions.items()))
        if not is_map(recipe.layout.grid) or recipe.missing.settles(name, 0):
            continue
        stored = first_step(record, replace(recipe, levels=None, sampling=None))
        if not _look_like_gaps(stored, next(iter(labels))):
            continue
        fields = ((first_step(*side[:2]), side[2]) for side in sides)
        shares = [way.regrid(np.where(np.isnan(each), np.nan, each == 0)) for each, way in fields]
        if ((shares[at] > 0) & space.carried(shares[1 - at] == 0)).any():
            raise InputError(
                f"{name} in {recipe.place} is exactly zero in {(stored == 0).sum():,} cells, "
                f"unlike the rest. If those stand for no value, as on land, give --missing "
                f"{name}=0. If they are real, give --missing '{name}=not 0'."
            )


def _look_like_gaps(values: Floats, units: str) -> bool:
    if not (zeros := np.count_nonzero(values == 0)):
        return False
    others, counts = np.unique(values[abs(values) > 0], return_counts=True)
    if len(others) < 3:
        return False
    # Rain is often zero, but nothing makes a temperature or a salinity exactly that.
    is_smooth = measures(units, "K") or units.lower() in ("psu", "1e-3", "0.001")
    return bool(others[0] > np.ptp(others) or (is_smooth and zeros > 5 * np.quantile(counts, 0.95)))
