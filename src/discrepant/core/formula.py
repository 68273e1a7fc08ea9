"""Formulas and conditions typed by users: parsed once, and able only to compute.

Python's parser reads the text, but Python never runs it. Each node of an allowed kind becomes a
call to NumPy on floating-point numbers, so there is no attribute, import or unbounded power.
"""

import ast
import re
import warnings
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from discrepant.core.errors import InputError, counted, refuse_above, unknown_name
from discrepant.core.operations import (
    ARITHMETIC,
    COMPARISONS,
    FUNCTIONS,
    as_number,
    as_truth,
    compare,
)

MAX_CHARACTERS = 10_000
MAX_DEPTH = 200

type _Step = Callable[[Mapping[str, Any]], Any]

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<text>"(?:[^"]|"")*"|'(?:[^']|'')*')
      | (?P<quoted>`(?:[^`]|``)+`)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<word>[^\W\d]\w*(?:\.\w+)*)
      | (?P<symbol>\*\*|//|[<>=!]=|&&|\|\||\S)
    )""",
    re.VERBOSE,
)
_SYMBOLS = (
    {symbol: symbol for symbol in (*"+-*/%<>()[],", "**", "//", "<=", ">=", "==", "!=")}
    | {"^": "**", "&": "and", "&&": "and", "|": "or", "||": "or", "~": "not", "!": "not"}
    | {"\N{MINUS SIGN}": "-", "\N{MULTIPLICATION SIGN}": "*", "≤": "<=", "≥": ">="}
)
_WORDS = {word: word for word in ("and", "or", "not", "in", "True", "False")} | {"pi": repr(np.pi)}


class Formula:
    """Arithmetic, comparisons and the usual functions of named values.

    `^` is a power, `&` and `|` bind as `and` and `or`, and backticks quote an awkward name.
    """

    def __init__(self, text: str) -> None:
        refuse_above(MAX_CHARACTERS, len(text), "characters in a formula")
        self.text = text
        try:
            compiler = _Compiler(text)
            self._run = compiler.step(compiler.tree, 0)
        except InputError as error:
            raise InputError(f"The formula {_shown(text)} cannot be read. {error}") from None
        self.names: tuple[str, ...] = tuple(compiler.names)
        """The free names, in the order in which they first appear."""

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """The formula's value: an array, or an xarray object if that is what went in.

        What has no value, such as the logarithm of a negative number, is NaN.
        """
        try:
            with np.errstate(all="ignore"):
                result = self._run(values)
        except KeyError as error:
            place = f"what the formula {_shown(self.text)} is given"
            raise unknown_name(error.args[0], values, kind="name", place=place) from None
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The formula {_shown(self.text)} cannot be computed: {error}"
            ) from None
        return result if hasattr(result, "dims") else np.asarray(result)

    def __reduce__(self) -> tuple[type[Formula], tuple[str]]:
        return Formula, (self.text,)

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"


def quoted_name(name: str) -> str:
    """A name as a formula must spell it."""
    token = _TOKEN.fullmatch(name)
    plain = token and token["word"] == name and name not in _WORDS
    return name if plain else f"`{name.replace('`', '``')}`"


def quoted_text(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def replaced(text: str, parts: Mapping[str, str]) -> str:
    """A formula with others in place of some names, in brackets only where they need them."""
    for token in reversed(list(_TOKEN.finditer(text))):
        kind, after = str(token.lastgroup), text[token.end() :]
        is_name = kind == "quoted" or (kind == "word" and token[kind] not in _WORDS)
        if is_name and _spelling(token) in parts and not after.lstrip().startswith("("):
            before, part = text[: token.start(kind)], parts[_spelling(token)].strip()
            bare, safe = f"{before}{part}{after}", f"{before}({part}){after}"
            text = bare if _parse_alike(bare, safe) else safe
    return text


def _parse_alike(text: str, other: str) -> bool:
    try:
        first, second = _Compiler(text), _Compiler(other)
    except InputError:
        return False
    return ast.compare(first.tree, second.tree) and first.spellings == second.spellings


def _spelling(token: re.Match[str]) -> str:
    """A token without its quotes. Between them, a quote is written twice."""
    spelt = token[str(token.lastgroup)]
    is_quoted = token.lastgroup in ("text", "quoted")
    return spelt[1:-1].replace(2 * spelt[0], spelt[0]) if is_quoted else spelt


def _shown(text: str) -> str:
    return repr(text if len(text) <= 200 else text[:200] + "...")


class _Compiler:
    """Turns text into nested functions of the named values."""

    def __init__(self, text: str) -> None:
        self.names: dict[str, None] = {}
        self.spellings: list[str] = []
        source = " ".join(self._translate(token) for token in _TOKEN.finditer(text.strip()))
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(source, mode="eval").body
        except SyntaxError, ValueError, RecursionError, MemoryError:
            raise InputError(
                "Look for a missing operator or bracket. Put backticks around a name that has "
                "spaces or signs in it, and quotes around text and dates."
            ) from None

    def _translate(self, token: re.Match[str]) -> str:
        """A token as Python. Names become placeholders, so `lambda` and `air.density` are names."""
        kind = str(token.lastgroup)
        spelling = _spelling(token)
        if kind == "text":
            return repr(spelling)
        if kind == "number":
            return spelling
        if kind == "symbol":
            if spelling not in _SYMBOLS:
                hint = " Write == to compare, and give a model without its left-hand side."
                raise InputError(f"{spelling!r} is not allowed.{hint if spelling == '=' else ''}")
            return _SYMBOLS[spelling]
        if kind == "word" and spelling in _WORDS:
            return _WORDS[spelling]
        self.spellings.append(spelling)
        return f"_{len(self.spellings) - 1}"

    def _name(self, node: ast.Name) -> str:
        return self.spellings[int(node.id[1:])]

    def step(self, node: ast.expr, depth: int) -> _Step:
        refuse_above(MAX_DEPTH, depth, "nested operations")
        depth += 1
        match node:
            case ast.Constant(value=str() | bool() as value):
                return lambda values: value
            case ast.Constant(value=int() | float() as value):
                number = float(str(value))  # through text, a huge integer becomes infinity
                return lambda values: number
            case ast.Name():
                name = self._name(node)
                self.names[name] = None
                return lambda values: values[name]
            case ast.BinOp() if type(node.op) in ARITHMETIC:
                operate = ARITHMETIC[type(node.op)]
                left, right = self.step(node.left, depth), self.step(node.right, depth)
                return lambda values: operate(as_number(left(values)), as_number(right(values)))
            case ast.UnaryOp(op=ast.Not()):
                operand = self.step(node.operand, depth)
                return lambda values: np.logical_not(as_truth(operand(values)))
            case ast.UnaryOp():
                operate, operand = ARITHMETIC[type(node.op)], self.step(node.operand, depth)
                return lambda values: operate(as_number(operand(values)))
            case ast.BoolOp():
                join = np.logical_and if isinstance(node.op, ast.And) else np.logical_or
                return _joined(join, [self.step(part, depth) for part in node.values])
            case ast.Compare():
                return self._comparison(node, depth)
            case ast.Call(func=ast.Name() as function, keywords=[]):
                return self._call(self._name(function), node.args, depth)
            case ast.Tuple():
                raise InputError("A comma only separates arguments. Write decimals with a point.")
        raise InputError("It can hold only arithmetic, comparisons and functions such as sqrt(x).")

    def _comparison(self, node: ast.Compare, depth: int) -> _Step:
        first = self.step(node.left, depth)
        match node.ops, node.comparators:
            case [ast.In() | ast.NotIn() as test], [ast.Tuple(elts=items) | ast.List(elts=items)]:
                return _membership(test, first, [self.step(item, depth) for item in items])
        if any(type(test) not in COMPARISONS for test in node.ops):
            raise InputError('"in" takes a list, as in: site in ["north", "south"].')
        tests = [COMPARISONS[type(test)] for test in node.ops]
        sides = [first, *(self.step(side, depth) for side in node.comparators)]

        def chain(values: Mapping[str, Any]) -> Any:
            known = [side(values) for side in sides]
            return reduce(np.logical_and, map(compare, tests, known[:-1], known[1:], strict=True))

        return chain

    def _call(self, name: str, nodes: list[ast.expr], depth: int) -> _Step:
        if name not in FUNCTIONS:
            raise unknown_name(name, FUNCTIONS, kind="function", place="the formula language")
        function, count = FUNCTIONS[name]
        if len(nodes) != count:
            raise InputError(f"{name} takes {counted(count, 'argument')}, not {len(nodes)}.")
        arguments = [self.step(node, depth) for node in nodes]
        return lambda values: function(*[argument(values) for argument in arguments])


def _joined(join: np.ufunc, parts: list[_Step]) -> _Step:
    return lambda values: reduce(join, [as_truth(part(values)) for part in parts])


def _membership(test: ast.cmpop, subject: _Step, items: list[_Step]) -> _Step:
    def member(values: Mapping[str, Any]) -> Any:
        value = subject(values)
        matches = (compare(np.equal, value, item(values)) for item in items)
        found = reduce(np.logical_or, matches, np.zeros(np.shape(value), bool))
        return found if isinstance(test, ast.In) else np.logical_not(found)

    return member
