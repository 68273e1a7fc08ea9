"""`discrepant compare`."""

from pathlib import Path
from typing import Annotated

import typer

from discrepant.cli.common import JsonOption, OutOption, run_analysis
from discrepant.core.errors import InputError
lazy from discrepant.core.paths import expanded
lazy from discrepant.core.result import Result
lazy from discrepant.screening.results import compare as comparing
lazy from discrepant.screening.results.result import ScreenResult
lazy from discrepant.store.folder import RESULT, load


def compare(
    results: Annotated[
        list[str],
        typer.Argument(
            metavar="[NAME=]RESULT...",
            help="Folders that screen wrote with --out. A model goes by its folder's name.",
        ),
    ],
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rank rival models of the same observations, from their saved screenings.

    Two results without names are taken as before and after a change.
    """

    def analysis() -> Result:
        paths = _by_name(results)
        if out is not None and any(
            _folder(path).resolve() == expanded(out).resolve() for path in paths.values()
        ):
            raise InputError(
                f"The comparison would replace the screening in {out}. Choose another folder."
            )
        screenings = {name: _screening(path) for name, path in paths.items()}
        if len(results) == 2 and not any(map(_stated_name, results)):
            return comparing.compare(*screenings.values())
        return comparing.compare(screenings)

    run_analysis(analysis, out=out, as_json=as_json, scheduler=None)


def _stated_name(text: str) -> str:
    """A path may hold "=" too."""
    return "" if "=" not in text or expanded(text).exists() else text.partition("=")[0]


def _by_name(texts: list[str]) -> dict[str, Path]:
    stated = list(map(_stated_name, texts))
    paths = [
        expanded(text.removeprefix(f"{name}=") if name else text)
        for name, text in zip(stated, texts, strict=True)
    ]
    short = [name or _short_name(path) for name, path in zip(stated, paths, strict=True)]
    names = [
        each if name or short.count(each) == 1 else str(path)
        for each, name, path in zip(short, stated, paths, strict=True)
    ]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{repeated[0]!r} is given twice.")
    return dict(zip(names, paths, strict=True))


def _short_name(path: Path) -> str:
    return _folder(path).resolve().name if path.is_dir() or path.name == RESULT else path.stem


def _folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _screening(path: Path) -> ScreenResult:
    if not isinstance(result := load(path), ScreenResult):
        raise InputError(f"{path} does not hold a result of screen, made without groups.")
    return result
