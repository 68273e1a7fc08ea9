"""One question about several outputs, as a question about each."""

from collections.abc import Mapping
from typing import Any

from discrepant.core.errors import InputError, counted, listing, refuse_above, unknown_name
from discrepant.core.names import Texts, split_names, texts
from discrepant.core.notes import Notes
from discrepant.io.columns import match_names
from discrepant.io.tables import TableSource, read_table

MAX_OUTPUTS = 20


def output_names(observed: Texts, data: TableSource) -> list[str]:
    """Commas part the names, unless the table has a column of that very name."""
    outputs = texts(observed)
    if isinstance(observed, str) and len(parts := split_names(observed)) > 1:
        columns = read_table(data, notes=Notes(), expected=[observed, *parts]).columns
        outputs = outputs if match_names([observed], columns) else parts
    if not outputs:
        raise InputError("Name the column of measurements as observed.")
    if repeated := [name for name in outputs if outputs.count(name) > 1]:
        raise InputError(f"The output {repeated[0]!r} is named twice.")
    refuse_above(MAX_OUTPUTS, len(outputs), "outputs")
    return outputs


def by_output(given: Any, outputs: list[str], option: str) -> dict[str, Any]:
    """From a list in the outputs' order, or a mapping. An output that is left out gets None."""
    if isinstance(given, Mapping):
        spellings = match_names(given, outputs)
        for name in given.keys() - spellings.keys():
            raise unknown_name(name, outputs, kind="output", place="this screening")
        return dict.fromkeys(outputs) | {spellings[name]: each for name, each in given.items()}
    if given is None:
        return dict.fromkeys(outputs)
    each = split_names(given) if isinstance(given, str) and len(outputs) > 1 else texts(given)
    if len(each) != len(outputs):
        raise InputError(
            f"With {counted(len(outputs), 'output')} ({listing(outputs)}), {option} takes one for "
            f"each, in that order, not {len(each)}."
        )
    return {name: text or None for name, text in zip(outputs, each, strict=True)}


def models_by_output(model: Any, outputs: list[str]) -> dict[str, Any]:
    """One function serves them all. Otherwise each has a formula."""
    if isinstance(model, list | tuple) and len(model) == 1:
        model = model[0]
    is_code = callable(model) or (isinstance(model, str) and _names_file(model))
    if is_code or not isinstance(model, str | list | tuple | Mapping):
        return dict.fromkeys(outputs, model)
    given = (
        model.values() if isinstance(model, Mapping) else [] if isinstance(model, str) else model
    )
    if any(not isinstance(each, str) or _names_file(each) for each in given):
        raise InputError("Give a formula for each output, or one function that returns them all.")
    return by_output(model, outputs, "model")


def limits_by_output(censored: Any, outputs: list[str]) -> dict[str, Any]:
    if censored is None or isinstance(censored, Mapping):
        return by_output(censored, outputs, "censored")
    if len(outputs) > 1:
        raise InputError(
            f'Say whose limits they are, as in censored={{"{outputs[0]}": (0, None)}} or '
            f"--censored {outputs[0]}=0:"
        )
    return {outputs[0]: censored}


def _names_file(text: str) -> bool:
    return any(part.endswith(".py") for part in text.strip().split(":"))
