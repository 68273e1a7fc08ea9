"""What an analysis dropped, converted or assumed on the way."""

from collections.abc import Iterator


class Notes:
    """Whole sentences, in the order first said, each kept once."""

    def __init__(self) -> None:
        self._sentences: dict[str, None] = {}

    def add(self, *sentences: str) -> None:
        self._sentences.update(dict.fromkeys(sentences))

    def __iter__(self) -> Iterator[str]:
        return iter(self._sentences)
