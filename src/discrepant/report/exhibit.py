"""One piece of a report's evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from discrepant.report.outline import Table
from discrepant.report.plots.panel import Panel


@dataclass(frozen=True)
class Exhibit:
    title: str
    caption: str
    """How to read it, for someone who is not a statistician."""
    panels: Sequence[Panel] = ()
    tables: Sequence[Table] = ()
    most: int = 12
    """The number of panels that the page shows."""
    gist: str = ""
    """A short caption, which offers the first panel for the top of the page."""

    def __bool__(self) -> bool:
        return bool(self.panels) or any(self.tables)

    @property
    def shown(self) -> Sequence[Panel]:
        return self.panels[: self.most]
