"""The code in the README and the manual runs, a page at a time, in an empty folder.

A page's `python` blocks share one namespace, and its `sh` blocks run in the shell. A block of any
other language, or under the line `<!-- not run -->`, is only shown.
"""

import os
import re
import subprocess
import sys
import types
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    """Each block to run: its language, and its code at the page's own line numbers."""
    text = page.read_text("utf-8")
    return [
        (match[2], "\n" * text.count("\n", 0, match.start(3)) + match[3])
        for match in BLOCK.finditer(text)
        if match[2] in ("python", "sh") and not match[1]
    ]


def name(page):
    return page.name


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=name)
def test_the_code_runs(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    plt.switch_backend("agg")
    request.addfinalizer(lambda: plt.close("all"))
    script = types.ModuleType("__main__")
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page, "exec"), vars(script))
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
