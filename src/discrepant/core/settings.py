"""The arguments of a call as short texts, which a result keeps."""

from collections.abc import Mapping

_MOST_ITEMS = 20
_MOST_CHARACTERS = 200


def as_settings(arguments: Mapping[str, object]) -> dict[str, str]:
    """Those that are None are left out."""
    return {name: _text(value) for name, value in arguments.items() if value is not None}


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value[:_MOST_ITEMS])) + ", ..." * (len(value) > _MOST_ITEMS)
    if isinstance(value, Mapping):
        return _text([f"{key}={_text(item)}" for key, item in value.items()])
    words = str(value)
    is_short = len(words) < _MOST_CHARACTERS and "\n" not in words
    return words if is_short else f"({type(value).__name__})"
