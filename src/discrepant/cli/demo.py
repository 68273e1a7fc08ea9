"""`discrepant demo`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from discrepant.cli.common import JsonOption, SeedOption, command_line, option, print_json, tell
lazy from discrepant.core.seeds import seed_number
lazy from discrepant.examples.demo import DEMONSTRATIONS
lazy from discrepant.report.terminal import show
lazy from discrepant.store.folder import REPORT, check_folder


def demo(
    out: Annotated[
        Path | None, option("--out", "DIR", "Save each verb's result in DIR/VERB.")
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Find the flaws planted in two small simulators, and calibrate one in spite of its flaw."""

    if out is not None:
        for verb in DEMONSTRATIONS:
            check_folder(out / verb)
    summaries = {}
    for verb, demonstrate in DEMONSTRATIONS.items():
        subject, planted, found, result = demonstrate(seed_number(seed))
        summaries[verb] = {"planted": planted, "found": found} | result.summary()
        if not as_json:
            typer.secho(f"discrepant {verb}: {subject}", bold=True)
            typer.echo(f"Planted: {planted}.\nFound:   {found}.\n")
            show(result, notes=False, steps=False)
            typer.echo()
        if out is not None:
            saved = replace(result, command=command_line()).save(out / verb)
            tell(f"The report is {saved / REPORT}\n")
    if as_json:
        print_json(summaries)
    elif out is None:
        tell("For the reports, with their maps and curves: discrepant demo --out DIR")
