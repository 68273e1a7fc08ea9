"""Numbers and users' names as text for people to read."""

import re

# Control characters other than the line feed, and the marks that reverse the direction of text.
_INVISIBLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Text with its control characters spelt out, so that a name cannot drive a terminal."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], str(text))
