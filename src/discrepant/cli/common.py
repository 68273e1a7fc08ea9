"""The options that every verb takes, and the steps around an analysis."""

import json
import math
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from distributed import Client

from discrepant.core.errors import InputError
from discrepant.core.text import printable
lazy from discrepant.core.result import Result
lazy from discrepant.report.terminal import show
lazy from discrepant.store.folder import REPORT, check_folder


def option(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help)


SeedOption = Annotated[int, option("--seed", "N", "The same seed gives the same answer.")]
OutOption = Annotated[
    Path | None, option("--out", "DIR", "Write report.html, result.nc and CSV tables here.")
]
JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON object in place of the summary.")
]
SchedulerOption = Annotated[
    str | None, option("--scheduler", "ADDRESS", "Run on this dask.distributed cluster.")
]
WorkersOption = Annotated[
    int | None, option("--workers", "N", "Processes to use. The default is one a core.")
]

_CONNECT_SECONDS = 10


def run_analysis(
    analysis: Callable[[], Result], *, out: Path | None, as_json: bool, scheduler: str | None
) -> None:
    """Run an analysis, save its result if asked, and print it."""

    if out is not None:
        check_folder(out)  # a refusal is cheap now and dear after an hour's work
    with _printing_to_stderr(), _cluster(scheduler):
        result = replace(analysis(), command=command_line())
    try:
        if not as_json:
            show(result)
    finally:  # the result is kept even if nobody reads the summary
        if out is not None:
            tell(f"\nThe report is {result.save(out) / REPORT}")
    if as_json:
        for note in result.notes:
            tell(f"Note: {note}")
        print_json(result.summary())


def command_line() -> str:
    """The command that is running, quoted for a shell."""
    return shlex.join(["discrepant", *sys.argv[1:]])


def tell(message: str) -> None:
    """Say something on standard error."""
    typer.echo(printable(message), err=True)


def print_json(value: dict[str, Any]) -> None:
    """Print one JSON object. JSON has no NaN or infinity, so they become null."""
    typer.echo(json.dumps(_finite(value), indent=2, allow_nan=False))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keep what a user's model prints, from Python, C or a worker, off standard output."""
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()

    try:
        return Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No dask scheduler answers at {address!r}: {error}") from error
