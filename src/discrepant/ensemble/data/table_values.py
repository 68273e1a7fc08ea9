"""The numbers that two tables are compared on: without codes for missing, and in one unit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions
from discrepant.ensemble.data.table_units import bare_name, converted, units_of
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS
from discrepant.fields.unit_matching import check_overrides, parse_overrides
from discrepant.io.columns import mostly_numbers
from discrepant.io.missing import Missing
from discrepant.io.quantities import Quantity
from discrepant.io.tables import without_codes


def paired_values(
    pairs: Mapping[str, tuple[str, str]],
    runs: pd.DataFrame,
    row: pd.DataFrame,
    options: ComparisonOptions,
    notes: Notes,
) -> tuple[dict[str, str], Floats, Floats]:
    """Each output's units, members and observation, from its column or formula on either side."""
    missing = Missing.stated(options.get("missing"))
    ours = {name: Quantity(own, runs, place=ENSEMBLE) for name, (own, _) in pairs.items()}
    theirs = {name: Quantity(its, row, place=OBSERVATIONS) for name, (_, its) in pairs.items()}
    old = _units(ours, runs, parse_overrides(options.get("units")), ENSEMBLE)
    new = _units(theirs, row, parse_overrides(options.get("obs_units")), OBSERVATIONS)

    inputs = [column for each in ours.values() if each.is_formula for column in each.columns]
    runs = without_codes(runs, missing, inputs, ENSEMBLE, notes)
    members = _numbers(ours, runs, missing, ENSEMBLE, notes)
    for at, name in enumerate(pairs):
        members[:, at] = converted(members[:, at], name, old[name], new[name], notes)

    for at, each in enumerate(theirs.values()):
        for column in [
            name for name in each.columns if each.is_formula and mostly_numbers(row[name])
        ]:
            term = {column: Quantity(column, row)}
            (value,) = _numbers(term, row, missing, OBSERVATIONS, notes, members[:, [at]])
            row = row.assign(**{column: value})
    (observed,) = _numbers(theirs, row, missing, OBSERVATIONS, notes, members)
    return {name: new[name] or old[name] for name in pairs}, members, observed


def _numbers(
    quantities: Mapping[str, Quantity],
    table: pd.DataFrame,
    missing: Missing,
    place: str,
    notes: Notes,
    beside: Floats | None = None,
) -> Floats:
    """A column for each. A formula's terms are marked already, and its result is no code."""
    values = np.column_stack([each.numbers(table) for each in quantities.values()])
    plain = np.array([not each.is_formula for each in quantities.values()])
    names = [each.columns[0] for each in quantities.values() if not each.is_formula]
    values[:, plain] = missing.marked_columns(
        values[:, plain], names, place, notes, beside=None if beside is None else beside[:, plain]
    )
    return np.where(np.isinf(values), np.nan, values)


def _units(
    quantities: Mapping[str, Quantity],
    table: pd.DataFrame,
    overrides: Mapping[str | None, str],
    place: str,
) -> dict[str, str]:
    """What the user says, or else the table. A formula has none, for it may hold a conversion."""
    spellings = {name: (name, bare_name(name), each.name) for name, each in quantities.items()}
    check_overrides(overrides, [*names for names in spellings.values()], place)
    return {
        name: next(
            (overrides[key] for key in (*spellings[name], None) if key in overrides),
            "" if each.is_formula else units_of(table, each.columns[0]),
        )
        for name, each in quantities.items()
    }
