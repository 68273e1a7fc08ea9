"""The user's model, whatever form it comes in, as one kind of callable."""

import importlib.util
import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, listing, unknown_name
from discrepant.core.formula import Formula
from discrepant.core.paths import expanded
from discrepant.screening.parameters import Parameters


class Model(ABC):
    description: str
    names: tuple[str, ...]
    """The columns and parameters that it must be given."""
    optional: tuple[str, ...] = ()
    """Those that it takes if they exist."""
    takes_any_parameter = False
    emulated = False

    @abstractmethod
    def __call__(self, values: Mapping[str, Any]) -> Any: ...

    def covariance(self, values: Mapping[str, Any]) -> Floats:
        """The covariance of an emulated model's error among the rows."""
        raise NotImplementedError

    def recipe(self) -> dict[str, Any]:
        """Plain values from which the model can be rebuilt; none for Python code."""
        return {}


class FormulaModel(Model):
    def __init__(self, text: str) -> None:
        self._formula = Formula(text)
        self.description, self.names = text, self._formula.names

    def __call__(self, values: Mapping[str, Any]) -> Any:
        return self._formula.evaluate(values)

    def recipe(self) -> dict[str, Any]:
        return {"formula": self.description}


class FunctionModel(Model):
    """A Python function whose arguments are matched by name, and which gets whole columns."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.description = getattr(function, "__name__", type(function).__name__)
        try:
            arguments = inspect.signature(function).parameters.values()
        except TypeError, ValueError:
            raise InputError(
                f"The model must be a formula or a function with named arguments, not {function!r}."
            ) from None
        named = [a for a in arguments if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)]
        self.names = tuple(a.name for a in named if a.default is a.empty)
        self.optional = tuple(a.name for a in named if a.default is not a.empty)
        self.takes_any_parameter = any(a.kind == a.VAR_KEYWORD for a in arguments)

    def __call__(self, values: Mapping[str, Any]) -> Any:
        # Copies, so that a model which works in place cannot alter the data.
        return self._function(
            **{name: v.copy() if isinstance(v, np.ndarray) else v for name, v in values.items()}
        )


class FileModel(FunctionModel):
    """A function in a Python file. Each worker loads the file for itself."""

    def __init__(self, path: Path, name: str) -> None:
        self._source = path.resolve(), name
        try:
            module = _load(path.resolve(), path.stat().st_mtime_ns)
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load {str(path)!r}: {_described(error)}") from error
        if name not in vars(module):
            functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
            raise unknown_name(name, functions, kind="function", place=path.name)
        super().__init__(vars(module)[name])
        self.description = f"{path.name}:{name}"

    def __reduce__(self) -> tuple[type[FileModel], tuple[Path, str]]:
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


def as_model(model: str | Callable[..., Any]) -> Model:
    """A formula, "FILE.py:FUNCTION" or a function, as a model."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str):
        return FunctionModel(model)
    file, _, function = model.strip().rpartition(":")
    if file.endswith(".py"):
        return FileModel(expanded(file), function)
    if function.endswith(".py"):
        raise InputError(f"Name the function in that file, as in {function}:my_model.")
    return FormulaModel(model)


@dataclass(frozen=True)
class Predictor:
    """A model on the rows of a table, with only its parameters left open."""

    model: Model
    parameters: Parameters
    columns: dict[str, Any]
    row_word: str
    row_labels: Any

    @property
    def emulated(self) -> bool:
        return self.model.emulated

    def predict(self, scores: Floats) -> Floats:
        return self.at(self.parameters.values(scores))

    def covariance(self, scores: Floats, rows: Integers) -> Floats:
        return self.covariance_at(self.parameters.values(scores), rows)

    def covariance_at(self, parameters: dict[str, float], rows: Integers) -> Floats:
        columns = {name: values[rows] for name, values in self.columns.items()}
        return self.model.covariance(columns | parameters)

    def variances_at(self, parameters: dict[str, float]) -> Floats:
        """The variance of the emulator's error on each row; zero for any other model."""
        rows = np.arange(len(self.row_labels))
        if not self.emulated:
            return np.zeros(len(rows))
        parts = np.array_split(rows, 1 + len(rows) // 200)
        return np.concatenate([self.covariance_at(parameters, part).diagonal() for part in parts])

    def at(self, parameters: dict[str, float]) -> Floats:
        """The model's output at these parameter values: a finite number for every row."""
        try:
            output = np.asarray(self.model(self.columns | parameters))
            if output.dtype.kind not in "fiub":
                raise TypeError(f"it returned {output.dtype} values, not real numbers")
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            message = f"{_setting(parameters)} failed: {_described(error)}."
            if "scalar" in str(error) or "ambiguous" in str(error):
                message += " It is given whole columns, so write it with NumPy's functions."
            raise InputError(message) from error
        if output.shape != self.row_labels.shape:
            output = self._reshaped(output, parameters)
        if not np.isfinite(output).all():
            row = np.isfinite(output).argmin()
            given = listing(f"{name} = {values[row]}" for name, values in self.columns.items())
            raise InputError(
                f"{_setting(parameters)} gives {output[row]} on {self.row_word} "
                f"{self.row_labels[row]}{given and ', where '}{given}."
            )
        return output

    def _reshaped(self, output: Floats, parameters: dict[str, float]) -> Floats:
        rows = len(self.row_labels)
        if output.shape in ((rows, 1), (1, rows)) or (output.shape == () and not self.columns):
            return np.broadcast_to(output.ravel(), rows)
        raise InputError(
            f"{_setting(parameters)} returned an array of shape {output.shape}, "
            f"not one value for each of the {rows:,} rows."
        )


def _setting(parameters: dict[str, float]) -> str:
    values = listing((f"{name} = {value:.6g}" for name, value in parameters.items()), most=30)
    return f"The model, with {values}," if values else "The model"


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".rstrip(".")
