"""Several observation products at once."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import starmap
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.errors import InputError
from discrepant.core.names import texts
from discrepant.core.options import ComparisonOptions
from discrepant.ensemble.result import CheckResult
from discrepant.fields.sources.files import is_one_record
from discrepant.io.gridded import is_gridded

_SOURCES = str, PathLike, Mapping, pd.Series, pd.DataFrame, xr.DataArray, xr.Dataset


def named_products(observations: Any, ensemble: Any, options: ComparisonOptions) -> dict[str, Any]:
    """The products by name. A list or a mapping of files or labelled objects is several.

    But a list of gridded files that each hold other variables or seasons is one.
    """
    if isinstance(observations, Mapping) and not isinstance(observations, xr.Dataset):
        if _are_products(list(observations.values())):
            return {str(name): each for name, each in observations.items()}
    elif isinstance(observations, list | tuple) and _are_products(list(observations)):
        parts = len(observations) > 1 and all(map(is_gridded, [ensemble, *observations]))
        if parts and is_one_record(ensemble, observations, options):
            return {"": observations}
        return dict(zip(_names(list(observations)), observations, strict=True))
    return {"": observations}


def for_product(options: ComparisonOptions, number: int, products: list[str]) -> ComparisonOptions:
    """The options for one product. Each may have its own corrections, and names of variables."""
    count, own = len(products), f"{products[number]}: "
    others = tuple(f"{product}: " for product in products)
    stated = (text.removeprefix(own) for text in texts(options.get("corrections")))
    options = options | {"corrections": [text for text in stated if not text.startswith(others)]}
    names, variables = options.get("obs_variables"), options.get("variables")
    width = len(variables) if isinstance(variables, list | tuple) and variables else 1
    if count == 1 or not isinstance(names, list | tuple) or len(names) in (0, width):
        return options
    if len(names) == width * count:
        return options | {"obs_variables": names[number * width : (number + 1) * width]}
    if variables:
        raise InputError("Give --obs-var once for each --var, for all the products or for each.")
    return options


def combined(results: dict[str, CheckResult]) -> CheckResult:
    """The first product's result, with all the others and where they disagree."""
    first = next(iter(results.values()))
    fields, notes = dict(first.fields), list[str]()
    for name, cells in first.fields.items():
        verdicts = [each.fields[name].verdict for each in results.values() if name in each.fields]
        try:
            # A table's products may lack some outputs, but grids must be the same.
            verdicts = [*xr.align(*verdicts, join="left" if "output" in cells.dims else "exact")]
        except ValueError:
            notes.append(f"The products differ in their cells of {name}, so compare their outputs.")
            continue
        missed = sum(each == "inconsistent" for each in verdicts)
        reached = sum(each.isin(["consistent", "suspect"]) for each in verdicts)
        fields[name] = cells.assign(depends_on_product=(missed > 0) & (reached > 0))
    for product, result in results.items():
        for note in result.notes:
            common = all(note in other.notes for other in results.values())
            notes.append(note if common else f"For {product}: {note}")
    return replace(
        first,
        fields=fields,
        mistakes=pd.concat(starmap(_mistakes_of, results.items()), ignore_index=True),
        p_value_if_corrected=None,
        products=results,
        notes=tuple(dict.fromkeys(notes)),
    )


def _mistakes_of(product: str, result: CheckResult) -> pd.DataFrame:
    table = result.mistakes
    return table.assign(
        finding=f"in {product}, " + table["finding"],
        correction=f"{product}: " + table["correction"],
    )


def _are_products(sources: list[Any]) -> bool:
    """Whether each is a whole set of observations, and not a table's column or a field's row."""

    def is_whole(source: Any) -> bool:
        return isinstance(source, _SOURCES) or (isinstance(source, np.ndarray) and source.ndim > 1)

    return bool(sources) and all(map(is_whole, sources))


def _names(sources: list[Any]) -> list[str]:
    if all(isinstance(each, str | PathLike) for each in sources):
        for names in ([Path(each).stem for each in sources], [str(each) for each in sources]):
            if len(set(names)) == len(names):
                return names
    return [f"product {number}" for number in range(1, len(sources) + 1)]
