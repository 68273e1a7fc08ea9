"""Choosing the reader that suits the form in which an ensemble and its observations come."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import pandas as pd

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions, Form
from discrepant.ensemble.data.from_arrays import read_arrays
from discrepant.ensemble.data.from_grids import read_grids
from discrepant.ensemble.data.from_tables import read_tables
from discrepant.ensemble.data.from_targets import Specs, read_with_targets
from discrepant.ensemble.data.reading import Reading
from discrepant.ensemble.data.stations.dataset import table_as_dataset
from discrepant.ensemble.errors.specs import error_specs
from discrepant.io.gridded import is_gridded
from discrepant.io.missing import Missing
from discrepant.io.stacking import table_files


def form_of(ensemble: Any) -> Form:
    if is_gridded(ensemble):
        return "a grid"
    if isinstance(ensemble, list | tuple):
        is_array = not any(isinstance(item, str | PathLike | Mapping) for item in ensemble[:1])
    else:
        is_array = hasattr(ensemble, "__array__") and not hasattr(
            ensemble, "columns" if ensemble.ndim > 1 else "index"
        )
    return "an array" if is_array else "a table"


def read_sources(
    ensemble: Any, observations: Any, options: ComparisonOptions, notes: Notes, workers: int | None
) -> Reading:
    form = form_of(ensemble)

    def read(observed: Any, own: ComparisonOptions, specs: Specs) -> Reading:
        if form == "a table":
            return read_tables(ensemble, observed, own, specs, notes)
        if form == "an array":
            if _is_table(observed):
                raise InputError(
                    "The ensemble is an array without names, so give the observations so."
                )
            return read_arrays(ensemble, observed, specs, Missing.stated(own.get("missing")), notes)
        if not is_gridded(observed) and _is_table(observed):
            errors = [spec.size for spec in specs.values() if isinstance(spec.size, str)]
            observed = table_as_dataset(observed, ensemble, own, errors, notes)
        elif options.get("stations") is not None and options.get("targets") is None:
            raise InputError("--stations gives the places of observations that are in a table.")
        return read_grids(ensemble, observed, own, specs, notes, workers)

    if options.get("targets") is not None:
        return read_with_targets(ensemble, observations, form, options, notes, read)
    if observations is None:
        raise InputError("Give the observations with --obs, or a table of targets with --targets.")
    return read(observations, options, error_specs(options.get("error")))


def _is_table(source: Any) -> bool:
    return isinstance(source, Mapping | pd.DataFrame) or bool(table_files(source))
