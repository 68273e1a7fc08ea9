"""Write reference.md from the commands' help and the public docstrings.

Run `python docs/make_reference.py` after changing either. A test fails until you do.
"""

import ast
import dataclasses
import inspect
import itertools
import re
import textwrap
from annotationlib import Format
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import typer

import discrepant
from discrepant.cli.app import app
from discrepant.core.options import declared
from discrepant.core.result import Result

PAGE = Path(__file__).with_name("reference.md")

OPENING = """# Command and API reference

`python docs/make_reference.py` writes this page from the code."""

COMMANDS = """## Commands

| exit status | meaning |
|---|---|
| 0 | The analysis ran, whatever it found. |
| 2 | The input could not be used, or the result could not be written. One message says why. |
| 130 | The run was interrupted. |

With `--json`, standard output holds one JSON object, the result's `summary()`, with `null` for a
number that is not finite. Progress and notes go to standard error."""

RESULTS = """## Results

A result is a frozen dataclass. Each has the members of `Result`, and its own."""

TAKES_OPTIONS = "It also takes the [options of comparison](#options-of-comparison)."

NO_DEFAULT = None, "", (), []
FIRST = "check", "screen", "constrain", "calibrate", "design", "compare", "load"


def reference() -> str:
    commands = typer.main.get_command(app).commands
    names = dict.fromkeys([*(n for n in FIRST if n in discrepant.__all__), *discrepant.__all__])
    public = {name: getattr(discrepant, name) for name in names}
    modules = {name: each for name, each in public.items() if inspect.ismodule(each)}
    classes = {name: each for name, each in public.items() if inspect.isclass(each)}
    results = {name: each for name, each in classes.items() if issubclass(each, Result)}
    functions = {name: each for name, each in public.items() if name not in modules | classes}
    parts = [
        COMMANDS,
        *itertools.starmap(command, commands.items()),
        comparison_options(),
        "## Functions",
        *itertools.starmap(function, functions.items()),
        RESULTS,
        *itertools.starmap(class_, ({"Result": Result} | results).items()),
        "## Other classes",
        *(class_(name, each) for name, each in classes.items() if name not in results),
        *itertools.starmap(module, modules.items()),
    ]
    body = "\n\n".join(parts)
    return f"{OPENING}\n\n{contents(body)}\n\n{body}\n"


def contents(body: str) -> str:
    def link(heading: str) -> str:
        return f"[{heading}](#{re.sub(r'[^a-z_ -]', '', heading.lower()).replace(' ', '-')})"

    lines = []
    for section in re.split(r"^## ", body, flags=re.MULTILINE)[1:]:
        entries = ", ".join(map(link, re.findall(r"^### (.*)", section, flags=re.MULTILINE)))
        lines.append(f"- {link(section.splitlines()[0])}{entries and ': '}{entries}")
    return "\n".join(lines)


def command(name: str, verb: Any) -> str:
    rows, shared = [], declared() if compares(verb.callback) else ()
    for option in (each for each in verb.params if each.name not in shared):
        is_flag = getattr(option, "is_flag", False)
        flags = option.opts if option.param_type_name == "option" else []
        usage = " ".join([*flags, *([] if is_flag else [option.metavar or option.name.upper()])])
        remarks = [
            getattr(option, "help", None),
            option.required and "Required.",
            getattr(option, "multiple", False) and "May be repeated.",
            not is_flag and option.default not in NO_DEFAULT and f"Default: {option.default}.",
        ]
        rows.append((f"`{usage}`", " ".join(filter(None, remarks))))
    text = inspect.cleandoc(verb.help).replace("\b\n", "")
    options = table("argument or option", rows)
    return paragraphs(f"### discrepant {name}", text, options, TAKES_OPTIONS * bool(shared))


def comparison_options() -> str:
    rows = [
        (
            f"`{each.usage}`, `{name}=`",
            each.help
            + " May be repeated." * (each.typed == list[str])
            + f" In Python it may also be {each.in_python}." * bool(each.in_python),
        )
        for name, each in declared().items()
    ]
    return paragraphs("## Options of comparison", table("option and keyword", rows))


def parameters_of(value: Any) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(value, annotation_format=Format.STRING).parameters


def compares(value: Any) -> bool:
    return inspect.isfunction(value) and set(declared()) <= set(parameters_of(value))


def function(name: str, value: Any) -> str:
    call = "\n".join(textwrap.wrap(name + signature(value), 96, subsequent_indent="    "))
    shared = TAKES_OPTIONS * compares(value)
    return paragraphs(f"### {name}", f"```text\n{call}\n```", docstring(value), shared)


def class_(name: str, value: type) -> str:
    members = [(f"`{field}`", text) for field, text in fields(value)]
    for member, each in vars(value).items():
        if not member.startswith("_") and (value is Result or not hasattr(Result, member)):
            if isinstance(each, property):
                members.append((f"`{member}`", each.__doc__ or ""))
            elif inspect.isfunction(each):
                members.append((f"`{member}{signature(each)}`", each.__doc__ or ""))
    entries = (entry(member, inspect.cleandoc(text)) for member, text in members)
    return paragraphs(f"### {name}", docstring(value), "\n".join(entries))


def module(name: str, value: ModuleType) -> str:
    listed = getattr(value, "__all__", None)
    entries = [
        entry(f"`{member}{signature(each)}`", docstring(each))
        for member, each in vars(value).items()
        if callable(each) and not member.startswith("_")
        if (member in listed if listed else getattr(each, "__module__", "") == value.__name__)
    ]
    return paragraphs(f"## discrepant.{name}", docstring(value), "\n".join(entries))


def fields(value: type) -> Iterator[tuple[str, str]]:
    """A dataclass's own public fields, each with the string that follows it in the source."""
    if not dataclasses.is_dataclass(value):
        return
    shown = {each.name for each in dataclasses.fields(value) if each.metadata.get("saved", True)}
    body = ast.parse(inspect.getsource(value)).body[0].body
    for node, following in itertools.pairwise([*body, None]):
        if isinstance(node, ast.AnnAssign) and node.target.id in shown:
            yield node.target.id, following.value.value if isinstance(following, ast.Expr) else ""


def signature(value: Any) -> str:
    """Without annotations, whose spelling changes with the versions of the libraries."""
    parameters = list(parameters_of(value).values())
    if compares(value):
        parameters[-len(declared()) :] = [
            inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)
        ]
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(plain)))


def docstring(value: Any) -> str:
    """A docstring as Markdown, with its Args section as a table."""

    def section(match: re.Match[str]) -> str:
        text = textwrap.dedent(match[2])
        if match[1] != "Args":
            return f"{match[1]}: {text}"
        items = (item.split(": ", 1) for item in re.split(r"\n(?=\S)", text))
        rows = [(f"`{name}`", meaning) for name, meaning in items if name not in shared]
        return table("argument", rows) + "\n"

    shared = declared() if compares(value) else ()
    text = inspect.getdoc(value) + "\n"
    return re.sub(r"^(\w+):\n((?: {4}.*\n)+)", section, text, flags=re.MULTILINE).strip()


def entry(name: str, text: str) -> str:
    return f"- {name}{text and ': '}{textwrap.indent(text, '  ').lstrip()}"


def table(heading: str, rows: list[tuple[str, str]]) -> str:
    lines = (" | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) for row in rows)
    return f"| {heading} | meaning |\n|---|---|\n" + "\n".join(f"| {line} |" for line in lines)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
