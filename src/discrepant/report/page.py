"""A result as HTML: the self-contained report, and the fragment that a notebook shows."""

from functools import cache

import jinja2
from markupsafe import Markup

from discrepant.core.result import Result
from discrepant.core.text import printable
from discrepant.report.overview import evidence_of, outline_of


def report_html(result: Result) -> str:
    """The whole of `report.html`. It has no script and asks for nothing outside itself."""
    template = _templates().get_template("report.html")
    evidence = evidence_of(result)
    key = next((exhibit for exhibit in evidence if exhibit.gist and exhibit.panels), None)
    return template.render(result=result, outline=outline_of(result), evidence=evidence, key=key)


def notebook_fragment(result: Result) -> str:
    template = _templates().get_template("notebook.html")
    return template.render(result=result, outline=outline_of(result))


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("discrepant.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
