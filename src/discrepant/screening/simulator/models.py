"""The user's model, whatever form it comes in, as one kind of callable."""

import importlib.util
import inspect
import sys
from abc import ABC, abstractmethod
from annotationlib import Format
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, unknown_name
from discrepant.core.formula import Formula
from discrepant.core.paths import expanded
from discrepant.io.columns import match_names


class Model(ABC):
    description: str
    names: tuple[str, ...]
    """The columns and parameters that it must be given."""
    optional: tuple[str, ...] = ()
    """Those that it takes if they exist."""
    takes_any_parameter = False
    emulated = False
    elementwise = False
    """Whether rows are computed apart, and parameters may be arrays that broadcast against them."""

    @abstractmethod
    def __call__(self, values: Mapping[str, Any]) -> Any: ...

    def every_output(self, values: Mapping[str, Any]) -> Any:
        """All that one call gives: the output, or a dict of several."""
        return self(values)

    def own_output(self, every: Any) -> Any:
        return every

    def covariance(self, values: Mapping[str, Any]) -> Floats:
        """The covariance of an emulated model's error among the rows."""
        raise NotImplementedError

    def recipe(self) -> dict[str, Any]:
        """Plain values from which the model can be rebuilt; none for Python code."""
        return {}


class FormulaModel(Model):
    elementwise = True

    def __init__(self, text: str) -> None:
        self._formula = Formula(text)
        self.description, self.names = text, self._formula.names

    def __call__(self, values: Mapping[str, Any]) -> Any:
        return self._formula.evaluate(values)

    def recipe(self) -> dict[str, Any]:
        return {"formula": self.description}


class FunctionModel(Model):
    """A Python function whose arguments are matched by name, and which gets whole columns.

    If it returns a mapping or a table, `output` names the entry that is wanted.
    """

    def __init__(self, function: Callable[..., Any], output: str = "") -> None:
        self._function, self._output = function, output
        self.description = getattr(function, "__name__", type(function).__name__)
        try:
            arguments = inspect.signature(function, annotation_format=Format.STRING).parameters
        except TypeError, ValueError:
            raise InputError(
                f"The model must be a formula or a function with named arguments, not {function!r}."
            ) from None
        named = [a for a in arguments.values() if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)]
        self.names = tuple(a.name for a in named if a.default is a.empty)
        self.optional = tuple(a.name for a in named if a.default is not a.empty)
        self.takes_any_parameter = any(a.kind == a.VAR_KEYWORD for a in arguments.values())

    def __call__(self, values: Mapping[str, Any]) -> Any:
        return self.own_output(self.every_output(values))

    def every_output(self, values: Mapping[str, Any]) -> Any:
        # Copies, so that a model which works in place cannot alter the data.
        given = self._function(
            **{name: v.copy() if isinstance(v, np.ndarray) else v for name, v in values.items()}
        )
        is_table = isinstance(given, pd.DataFrame) and given.shape[1] > 1
        if is_table or isinstance(given, Mapping):
            return {str(name): given[name] for name in given}
        return given

    def own_output(self, every: Any) -> Any:
        if not isinstance(every, dict):
            return every
        if not (found := match_names([self._output], list(every))):
            raise unknown_name(self._output, every, kind="output", place="what the model returns")
        return every[found[self._output]]


class FileModel(FunctionModel):
    """A function in a Python file. Each worker loads the file for itself."""

    def __init__(self, path: Path, name: str, output: str = "") -> None:
        self._source = path.resolve(), name, output
        try:
            module = _load(path.resolve(), path.stat().st_mtime_ns)
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load {str(path)!r}: {described(error)}") from error
        if name not in vars(module):
            functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
            raise unknown_name(name, functions, kind="function", place=path.name)
        super().__init__(vars(module)[name], output)
        self.description = f"{path.name}:{name}"

    def __reduce__(self) -> tuple[type[FileModel], tuple[Path, str, str]]:
        return FileModel, self._source


@cache
def _load(path: Path, modified: int) -> Any:
    """Import a file, which may import its neighbours. An edited file is loaded anew."""
    spec: Any = importlib.util.spec_from_file_location(f"_model_{path.stem}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    spec.loader.exec_module(module)
    return module


def as_model(model: str | Callable[..., Any], output: str = "") -> Model:
    """A formula, "FILE.py:FUNCTION" or a function, as a model of one output."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str):
        return FunctionModel(model, output)
    file, _, function = model.strip().rpartition(":")
    if file.endswith(".py"):
        return FileModel(expanded(file), function, output)
    if function.endswith(".py"):
        raise InputError(f"Name the function in that file, as in {function}:my_model.")
    return FormulaModel(model)


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".rstrip(".")
