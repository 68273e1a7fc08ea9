"""The one error that users see, and the wording that its messages share."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and, where there is one, the fix."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names as prose: "a, b and c", cut to the first `most`."""
    words = [str(name) for name in names]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 row", "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unknown_name(name: str, known: Iterable[object], *, kind: str, place: str) -> InputError:
    """The error for a name that does not exist, with the nearest real ones."""
    names = {str(other).casefold(): repr(str(other)) for other in known}
    near = difflib.get_close_matches(name.casefold(), names, n=3)
    hint = (
        f"Did you mean {' or '.join(names[other] for other in near)}?"
        if near
        else f"It has {listing(names.values(), most=12) or 'none'}."
    )
    return InputError(f"There is no {kind} {name!r} in {place}. {hint}")


def refuse_above(limit: int, count: int, what: str) -> None:
    """Refuse input past a stated limit. Call it before allocating."""
    if count > limit:
        raise InputError(f"{count:,} {what} is more than the limit of {limit:,}.")
