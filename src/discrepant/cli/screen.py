"""`discrepant screen`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from discrepant.cli.common import (
    JsonOption,
    OutOption,
    SchedulerOption,
    SeedOption,
    WorkersOption,
    option,
    run_analysis,
)
from discrepant.core.errors import InputError
from discrepant.core.names import split_names


def screen(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="Field data: CSV, TSV, Excel or Parquet.")
    ],
    observed: Annotated[
        list[str],
        option("--observed", "COLUMN", "The measurements. Repeat it for several outputs."),
    ],
    inputs: Annotated[
        list[str] | None,
        option("--inputs", "A,B,C", "Default: every column but outputs, identifiers and times."),
    ] = None,
    predicted: Annotated[
        list[str] | None, option("--predicted", "COLUMN", "The model, as its predictions.")
    ] = None,
    model: Annotated[
        list[str] | None,
        option("--model", "FORMULA", "The model, as a formula or FILE.py:FUNCTION."),
    ] = None,
    runs: Annotated[
        Path | None, option("--runs", "FILE", "The model, as a table of its runs.")
    ] = None,
    repair: Annotated[
        list[str] | None,
        option("--repair", "NAME=FORMULA", "Change a parameter, or the output, named 'model'."),
    ] = None,
    parameter: Annotated[
        list[str] | None,
        option(
            "--parameter",
            "NAME=LOW:HIGH",
            "A parameter to calibrate. Add :log for a log scale. NAME=VALUE fixes it.",
        ),
    ] = None,
    ranges: Annotated[
        Path | None, option("--ranges", "FILE", "A table of the parameters, as for design.")
    ] = None,
    where: Annotated[
        list[str] | None, option("--where", "CONDITION", "Use only these rows, as in 'sun > 200'.")
    ] = None,
    time: Annotated[
        str | None, option("--time", "COLUMN", "The time, along which noise may be correlated.")
    ] = None,
    by: Annotated[
        str | None, option("--by", "COLUMN", "Screen each group or day on its own.")
    ] = None,
    uncertainty: Annotated[
        list[str] | None, option("--uncertainty", "COLUMN", "Known errors, as standard deviations.")
    ] = None,
    noise: Annotated[
        list[str] | None,
        option(
            "--noise",
            "A,B",
            "The parts of the noise to allow: white, varying, outliers, shared, serial. "
            "Default: chosen from the design.",
        ),
    ] = None,
    censored: Annotated[
        list[str] | None,
        option(
            "--censored", "[OUTPUT=]LOW:HIGH", "The instrument's limits. Either may be left out."
        ),
    ] = None,
    missing: Annotated[
        list[str] | None, option("--missing", "[NAME=]CODE", "A code that stands for no value.")
    ] = None,
    categorical: Annotated[
        list[str] | None, option("--categorical", "A,B", "Inputs whose numbers are labels.")
    ] = None,
    circular: Annotated[
        list[str] | None,
        option("--circular", "NAME=PERIOD", "An input that wraps round, as in direction=360."),
    ] = None,
    method: Annotated[
        str, option("--method", "exact|pips|rdvs", "The default, or a published method.")
    ] = "exact",
    prior_inclusion: Annotated[
        list[str] | None,
        option("--prior-inclusion", "[NAME=]P", "The prior probability that an input is active."),
    ] = None,
    threshold: Annotated[
        float, option("--threshold", "P", "Flag inputs above this probability.")
    ] = 0.5,
    precision: Annotated[
        float, option("--precision", "ERROR", "Sample until the Monte Carlo error is below this.")
    ] = 0.02,
    min_draws: Annotated[
        int | None, option("--min-draws", "N", "The least draws of each of the four chains.")
    ] = None,
    max_draws: Annotated[
        int | None, option("--max-draws", "N", "The draws after which a chain gives up.")
    ] = None,
    max_calls: Annotated[
        float | None,
        option("--max-calls", "N", "The most calls of a Python model. With inf, no surrogate."),
    ] = None,
    scale_output: Annotated[
        bool, typer.Option("--scale-output", help="For pips and rdvs: scale the output to [0, 1].")
    ] = False,
    published: Annotated[
        list[str] | None,
        option(
            "--published",
            "NAME=VALUE",
            "A setting of pips or rdvs: alpha, exponent, noise_prior=SHAPE:SCALE, "
            "discrepancy_prior=SHAPE:SCALE, fictitious_inputs or percentile.",
        ),
    ] = None,
    seed: SeedOption = 0,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find which inputs a model mishandles, and by how much.

    Give the model in one way: --predicted, --model or --runs. Wherever a column is asked for, a
    formula of columns will do, such as 'N % 2' or 'hour(time)'. For several outputs, repeat
    --predicted, --uncertainty or a formula's --model in their order.
    """
    from discrepant.screening import api
    from discrepant.screening.published.settings import Published

    arguments: dict[str, Any] = {
        "inputs": None if inputs is None else split_names(inputs),
        "parameters": assignments(parameter, "--parameter"),
        "noise": None if noise is None else split_names(noise),
        "censored": None if censored is None else _censoring(censored),
        "missing": missing,
        "repair": repair or (),
        "categorical": split_names(categorical),
        "circular": assignments(circular, "--circular"),
        "prior_inclusion": _chances(prior_inclusion),
        "published": Published.of(assignments(published, "--published"), scale_output=scale_output),
    }
    run_analysis(
        lambda: api.screen(
            data,
            observed=observed[0] if len(observed) == 1 else observed,
            predicted=_one_or_all(predicted),
            model=_one_or_all(model),
            runs=runs,
            ranges=ranges,
            where=_all_of(where),
            time=time,
            by=by,
            uncertainty=_one_or_all(uncertainty),
            method=method.lower(),
            threshold=threshold,
            precision=precision,
            min_draws=min_draws,
            max_draws=max_draws,
            max_calls=max_calls,
            seed=seed,
            workers=workers,
            **arguments,
        ),
        out=out,
        as_json=as_json,
        scheduler=scheduler,
    )


def assignments(texts: list[str] | None, flag: str) -> dict[str, Any]:
    """NAME=VALUE as a number, and NAME=A:B as a pair."""
    values: dict[str, Any] = {}
    for text in texts or []:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name:
            raise InputError(f"{flag} takes a name, '=' and a value, not {text!r}.")
        if name in values:
            raise InputError(f"{flag} gives {name!r} twice.")
        is_log = flag == "--parameter" and value.lower().endswith(":log")
        ends = value.rpartition(":")[0] if is_log else value
        numbers = tuple(_number(part, f"{flag} {text}") for part in ends.split(":"))
        values[name] = (*numbers, "log") if is_log else numbers[0] if len(numbers) == 1 else numbers
    return values


def _all_of(conditions: list[str] | None) -> str | None:
    if not conditions:
        return None
    return conditions[0] if len(conditions) == 1 else " and ".join(f"({c})" for c in conditions)


def _one_or_all(texts: list[str] | None) -> str | list[str] | None:
    return texts[0] if texts and len(texts) == 1 else texts


def _censoring(texts: list[str]) -> Any:
    if len(texts) == 1 and "=" not in texts[0]:
        return _limits(texts[0])
    return {name.strip(): _limits(ends) for name, _, ends in (t.rpartition("=") for t in texts)}


def _limits(text: str) -> tuple[float | None, ...]:
    if len(ends := text.split(":")) != 2:
        raise InputError(f"--censored takes LOW:HIGH, LOW: or :HIGH, not {text!r}.")
    return tuple(_number(end, "--censored") if end.strip() else None for end in ends)


def _chances(texts: list[str] | None) -> Any:
    if texts and len(texts) == 1 and "=" not in texts[0]:
        return _number(texts[0], "--prior-inclusion")
    return assignments(texts, "--prior-inclusion") or None


def _number(text: str, place: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(
            f"In {place}, {text!r} is not a number. Write 0.5 for a value and 0.5:2 for a pair."
        ) from None
