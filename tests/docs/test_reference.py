import runpy
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


def test_the_reference_is_what_the_code_says():
    current = runpy.run_path(str(DOCS / "make_reference.py"))["reference"]()
    stored = (DOCS / "reference.md").read_text("utf-8")
    assert stored.splitlines() == current.splitlines(), "Run: python docs/make_reference.py"
