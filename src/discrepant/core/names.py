"""Options that take one text or several, in the same way for every verb."""

import re
from collections.abc import Container, Iterable

type Texts = str | Iterable[str]
"""One text, or several."""


def texts(given: Texts | None) -> list[str]:
    if isinstance(given, str):
        return [given]
    return [] if given is None else [str(each) for each in given]


def names(given: Texts | None) -> list[str]:
    """Names in a list, which are taken as they are, or in one text with commas between them."""
    return split_names(given) if isinstance(given, str) else texts(given)


def split_names(given: Texts | None, *, whole: Container[str] = ()) -> list[str]:
    """Split each text at its commas, unless it is among the names to keep `whole`."""
    parts = (part for text in texts(given) for part in ([text] if text in whole else _parts(text)))
    return [part.strip() for part in parts if part.strip()]


def _parts(text: str) -> list[str]:
    """A comma within brackets, backticks or double quotes belongs to a formula."""
    parts, depth = [""], 0
    for piece in re.findall(r'`[^`]*`|"[^"]*"|.', text, re.DOTALL):
        depth += (piece in "([") - (piece in ")]")
        if piece == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += piece
    return parts
