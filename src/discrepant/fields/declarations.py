"""What the files declare of a variable's values, held against what would be done to them."""

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.fields.unit_matching import SideUnits

type Sides = tuple[SideUnits, SideUnits]


def check_declarations(sides: Sides, notes: Notes, *, regridded: bool, interpolated: bool) -> None:
    """A total or an extreme over a cell says nothing of a cell of another size."""
    declared = [(side, side.declared.methods) for side in sides if side.declared]
    for side, methods in declared:
        if methods.by_history:
            name = side.expression.text
            notes.add(
                f"By CDO's record in its history, {name} in {side.place} is a {methods.words}."
            )
        if method := (regridded and methods.over_area) or (interpolated and methods.over_other):
            name = side.expression.text
            raise InputError(
                f"By its cell_methods, {name} in {side.place} is a {method} over each cell, and "
                "the other side's cells are not the same. Give it as a mean or, if the label is "
                f"wrong, set that aside with brackets, as in '({name})'."
            )
    if len({methods.over_area for _, methods in declared} - {None}) > 1:
        said = " and ".join(f"a {each.over_area} in {side.place}" for side, each in declared)
        raise InputError(f"By their cell_methods, the values are {said}.")
    names = [side.declared.standard_name for side in sides if side.declared]
    if len(set(filter(None, names))) > 1:
        notes.add(f"The ensemble holds {names[0]}, and the observations {names[1]}.")
    if len({methods.where for _, methods in declared if methods.of_time}) > 1:
        said = " and ".join(f"{e.where or 'all'} in {side.place}" for side, e in declared)
        notes.add(f"The part of each cell that counts is {said}.")


def is_direction(name: str, sides: Sides, *, averaged: bool) -> bool:
    """Whether to compare on the circle. Means of directions are refused."""
    bearings = {side.declared.bearing for side in sides if side.declared} - {None}
    if {"from", "to"} <= bearings:
        raise InputError(
            f"{name} is the direction from which on one side, and to which on the other. Turn "
            "one with a formula, as in 'NAME + 180'."
        )
    if bearings and averaged:
        raise InputError(
            f"{name} is a direction, so it cannot be averaged, regridded or interpolated as a "
            "number. Compare its components, or its sine and cosine."
        )
    return bool(bearings)
