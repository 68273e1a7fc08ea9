from dataclasses import replace

import pytest
from rich.text import Text

from discrepant.report.terminal import show


def test_the_summary_opens_with_the_verdict(kind, result_of):
    result = result_of(kind)
    assert " ".join(repr(result).split()).startswith(result.verdict)
    assert max(map(len, repr(result).splitlines())) <= 100


@pytest.mark.parametrize("kind", ["screen", "table", "constrain"])
@pytest.mark.parametrize("colour", [False, True])
def test_names_stay_text_with_or_without_colour(kind, colour, result_of, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(colour)))
    monkeypatch.setenv("TERM", "xterm")
    show(result_of(kind))
    printed = capsys.readouterr().out
    assert ("\x1b[" in printed) == colour
    assert {"<b>x</b>", "$a_$", "[red]", "=1+1"} <= set(Text.from_ansi(printed).plain.split())


@pytest.mark.parametrize("width", [50, 60, 80])
def test_a_narrow_terminal_breaks_no_number(width, result_of, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    result = result_of("map")
    outputs = result.outputs.assign(observed=1.23e-5, mean=4.56e-5, spread=7.89e-6)
    show(replace(result, outputs=outputs), notes=False, steps=False)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= width
    assert "mm/day" in printed
    numbers = {word for word in printed.split() if "e-" in word}
    assert numbers <= {"1.23e-05", "4.56e-05", "7.89e-06"}
    assert len(numbers) == 3 or width < 80


def test_a_note_cannot_drive_the_terminal(result_of):
    assert r"a\x1b[2Jb" in repr(replace(result_of("screen"), notes=("a\x1b[2Jb",)))
