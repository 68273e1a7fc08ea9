"""Which variables to compare, and what each side calls them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from discrepant.core.errors import InputError, counted, listing, unknown_name
from discrepant.core.formula import Formula
from discrepant.core.names import Texts, split_names, texts
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS, Ancillary
from discrepant.fields.sources.headers import Header
from discrepant.io.gridded import UNNAMED

_NAMED = re.compile(r"\s*([^=<>!()]+?)\s*=(?!=)(.+)", re.DOTALL)
_SUM = re.compile(r"(?:\s*(?:[-+()]|`[^`]+`|[^\W\d][\w.]*+(?!\s*\()))*+\s*")


@dataclass(frozen=True, eq=False)
class Expression:
    """A variable of the files, or a formula of several."""

    text: str
    formula: Formula | None = None

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.text,) if self.formula is None else self.formula.names

    @property
    def keeps_units(self) -> bool:
        """Whether it only adds and subtracts. A product may hide a conversion."""
        return self.formula is None or bool(_SUM.fullmatch(self.text))


@dataclass(frozen=True, eq=False)
class Pair:
    name: str
    ensemble: Expression
    observed: Expression


def choose_variables(
    ensemble: Sequence[Header],
    observed: Sequence[Header],
    options: ComparisonOptions,
    notes: Notes,
    ancillary: Sequence[Ancillary] = (),
) -> list[Pair]:
    ours, theirs = _Names(ensemble, ENSEMBLE), _Names(observed, OBSERVATIONS)
    errors = {each.name for each in ancillary}
    on_offer = [name for name in theirs.fields if name not in errors]
    wanted, counterparts = (
        ours.split(options.get("variables")),
        theirs.split(options.get("obs_variables")),
    )
    if not wanted and len(counterparts) == 1 and len(ours.fields) == 1:
        wanted = ours.fields
    wanted = wanted or counterparts or _in_common(ours, theirs, on_offer, notes)
    if counterparts and len(counterparts) != len(wanted):
        raise InputError(
            f"There are {counted(len(wanted), 'variable')} but {len(counterparts)} of the "
            "observations'. Give one --obs-var for each --var, in the same order."
        )
    pairs: dict[str, Pair] = {}
    for at, text in enumerate(wanted):
        name, expression = ours.named(text)
        if counterparts:
            counterpart = theirs.named(counterparts[at])[1]
        else:
            counterpart = _counterpart(name, expression, theirs, on_offer, len(wanted), notes)
        if name == UNNAMED:
            name = counterpart.text
        if name in pairs:
            raise InputError(f"The variable {name} is given twice.")
        pairs[name] = Pair(name, expression, counterpart)
    return list(pairs.values())


class _Names:
    """The variables of one side's files."""

    def __init__(self, headers: Sequence[Header], place: str) -> None:
        self.place = place
        distinct = {id(header.entries): header.entries for header in headers}.values()
        self.entries = {name: entry for entries in distinct for name, entry in entries.items()}
        self.fields = list(dict.fromkeys(name for header in headers for name in header.fields))
        self.extras = list(dict.fromkeys(name for header in headers for name in header.extras))

    def find(self, name: str) -> str | None:
        alike = [other for other in self.entries if other.casefold() == name.casefold()]
        return name if name in self.entries else alike[0] if len(alike) == 1 else None

    def split(self, given: Texts | None) -> list[str]:
        """The texts, with lists such as `T,U` taken apart."""
        return split_names(given, whole=[text for text in texts(given) if self.find(text)])

    def named(self, text: str) -> tuple[str, Expression]:
        named = None if self.find(text) else _NAMED.fullmatch(text)
        expression = self.expression(named[2].strip() if named else text)
        return named[1] if named else expression.text, expression

    def expression(self, text: str) -> Expression:
        found = self.find(text)
        expression = Expression(found) if found else Expression(text, Formula(text))
        if not expression.inputs:
            raise InputError(f"{text!r} names no variable of {self.place}.")
        for name in expression.inputs:
            if name not in self.entries:
                raise unknown_name(name, self.fields, kind="variable", place=self.place)
            if self.entries[name].dtype.kind not in "iufb":
                raise InputError(f"{name} in {self.place} does not hold real numbers.")
            if len(set(dims := self.entries[name].dims)) < len(dims):
                raise InputError(f"{name} in {self.place} has a dimension twice. Rename one.")
        if found and self.entries[found].is_flag:
            raise InputError(
                f"{found} in {self.place} holds flags, whose numbers are not amounts. To compare "
                f"how often one is set, give a formula such as '{found} == 1'."
            )
        return expression


def _in_common(ours: _Names, theirs: _Names, on_offer: list[str], notes: Notes) -> list[str]:
    """The variables of both sides, less any that are constants of the model or the grid."""
    offered = [*on_offer, *theirs.extras]
    both = {n: other for n in (*ours.fields, *ours.extras) if (other := theirs.find(n)) in offered}
    ranks = {name: len(ours.entries[name].dims) for name in both}
    varying = [
        name for name, other in both.items() if ranks[name] > len(theirs.entries[other].dims)
    ]
    shared = [name for name in both if name in ours.fields or name in varying]
    if not shared and len(ours.fields) == len(on_offer) == 1:
        return ours.fields
    if not shared:
        raise InputError(
            f"The ensemble has {listing(ours.fields) or 'no variable'}, and the observations have "
            f"{listing(on_offer) or 'none'}. Say which to compare, with --var and --obs-var."
        )
    used = {*shared, *(both[name] for name in shared)}
    if rest := [
        name for name in dict.fromkeys([*on_offer, *ours.fields, *both]) if name not in used
    ]:
        notes.add(f"Compared {listing(shared)}, and left out {listing(rest)}.")
    return shared


def _counterpart(
    name: str, ours: Expression, theirs: _Names, on_offer: list[str], count: int, notes: Notes
) -> Expression:
    if found := theirs.find(name):
        return theirs.expression(found)
    if all(each in theirs.entries for each in ours.inputs):
        return theirs.expression(ours.text)
    if count == 1 and len(on_offer) == 1:
        if UNNAMED not in (name, on_offer[0]):
            notes.add(f"Compared {name} with {on_offer[0]}, the observations' only variable.")
        return theirs.expression(on_offer[0])
    missing = unknown_name(name, on_offer, kind="variable", place=OBSERVATIONS)
    raise InputError(f"{missing} Name it with --obs-var.")
