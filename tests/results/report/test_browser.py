"""The reports in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

LAYOUT_FAULTS = """() => [
    ...[...document.images].filter(img => !img.naturalWidth).map(img => `broken ${img.alt}`),
    ...(document.documentElement.scrollWidth > innerWidth ? ["too wide"] : []),
]"""


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)


def faults_of(page, path):
    """Errors, requests for anything else, broken images and overflow: on a desk and a phone."""
    faults, address = [], path.as_uri()
    page.on("console", lambda message: faults.append(f"console {message.text}"))
    page.on("pageerror", lambda error: faults.append(f"error {error}"))
    page.on("request", lambda asked: asked.url == address or faults.append(f"request {asked.url}"))
    page.goto(address)
    for width in 1280, 360:
        page.set_viewport_size({"width": width, "height": 800})
        faults += page.evaluate(LAYOUT_FAULTS)
    return list(faults)


def test_a_report_opens_cleanly(page, kind, result_of, folder_of):
    assert faults_of(page, folder_of(kind) / "report.html") == []
    assert page.locator("img").count() >= 2
    assert " ".join(page.locator("h1, .explanation").all_inner_texts()) == result_of(kind).verdict
    assert page.locator("h2").all_inner_texts() == [
        "What to do next",
        "The evidence",
        "Assumed, converted or dropped",
        "To reproduce this",
    ]


def test_a_faulty_page_is_caught(page, tmp_path):
    path = tmp_path / "faulty.html"
    path.write_text('<img src="beside.png"><script>fail()</script><hr style="width: 500px">')
    kinds = {fault.split()[0] for fault in faults_of(page, path)}
    assert kinds == {"console", "error", "request", "broken", "too"}


@pytest.mark.parametrize("kind", ["screen", "table", "constrain", "calibrate"])
def test_names_stay_text_on_the_page_and_in_a_notebook(page, kind, result_of, folder_of):
    for html in (folder_of(kind) / "report.html").read_text("utf-8"), result_of(kind)._repr_html_():
        page.set_content(html)
        assert {"<b>x</b>", "$a_$", "[red]", "=1+1"} <= set(page.locator("td").all_inner_texts())
        assert page.locator("b:text-is('x')").count() == 0
