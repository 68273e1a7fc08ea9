"""A model with changes made to it from outside, such as "K = K + c * inhibitor"."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.core.formula import Formula, replaced
from discrepant.screening.simulator.models import FormulaModel, Model

_CHANGE = re.compile(r"\s*(?P<subject>`(?:[^`]|``)+`|[\w.]+)\s*=(?!=)(?P<formula>.*)", re.DOTALL)
_OUTPUT = re.compile("model_*")

type Call = Callable[[Mapping[str, Any]], Any]


def output_name(taken: Container[str]) -> str:
    """What a change calls the model's output: "model", unless that means something else."""
    name = "model"
    while name in taken:
        name += "_"
    return name


def mended(model: Model, changes: Iterable[str]) -> Model:
    """Each change applies to the model as the earlier ones left it. A formula stays a formula."""
    for change in changes:
        subject, formula, on_output = _parts(change, model)
        if isinstance(model, FormulaModel):
            old, new = model.description, formula.text.strip()
            model = FormulaModel(
                replaced(new, {subject: old}) if on_output else replaced(old, {subject: new})
            )
        else:
            model = MendedModel(model, change)
    return model


class MendedModel(Model):
    """A function or an emulator, with one change."""

    def __init__(self, model: Model, change: str) -> None:
        self._model, self._change = model, change
        self._subject, self._formula, self._on_output = _parts(change, model)
        self.description = f"{model.description}, with {change}"
        output = self._subject if self._on_output else None
        added = (name for name in self._formula.names if name != output)
        self.names = tuple(dict.fromkeys([*model.names, *added]))
        self._own = set(self.names) - {*model.names, *model.optional, self._subject}
        self.optional = tuple(name for name in model.optional if name not in self.names)
        self.takes_any_parameter = model.takes_any_parameter
        self.emulated, self.elementwise = model.emulated, model.elementwise

    def __call__(self, values: Mapping[str, Any]) -> Any:
        if self._on_output:
            return self._changed(self._output(values), values)
        if self.elementwise:
            return self._model(self._given(values))
        return call_by_row(self._model, self._given(values), [self._subject])

    def covariance(self, values: Mapping[str, Any]) -> Floats:
        covariance = self._model.covariance(self._given(values))
        if not self._on_output:
            return covariance
        output, step = self._output(values), 1e-3 * np.sqrt(covariance.diagonal()) + 1e-300
        gains = (self._changed(output + step, values) - self._changed(output, values)) / step
        return covariance * np.outer(gains, gains)

    def recipe(self) -> dict[str, Any]:
        recipe = self._model.recipe()
        return recipe | {"changes": (*recipe.get("changes", ()), self._change)}

    def _given(self, values: Mapping[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in values.items() if name not in self._own}
        return given if self._on_output else given | {self._subject: self._formula.evaluate(values)}

    def _output(self, values: Mapping[str, Any]) -> Any:
        output = np.asarray(self._model(self._given(values)))
        return output if self.elementwise else output.squeeze()

    def _changed(self, output: Any, values: Mapping[str, Any]) -> Any:
        return self._formula.evaluate({**values, self._subject: output})


def call_by_row(call: Call, values: Mapping[str, Any], varying: Iterable[str]) -> Any:
    """Call a function with parameters that differ between rows.

    One that takes only single numbers for them is called for each of their distinct settings.
    """
    varying = [name for name in varying if np.ndim(values[name])]
    if not varying:
        return call(values)
    rows = len(values[varying[0]])
    try:
        return np.reshape(call(values), rows)
    except Exception:  # whatever it is, the calls below raise it again if it has another cause
        table = np.transpose([values[name] for name in varying])
    settings, which = np.unique(table, axis=0, return_inverse=True)
    output = np.empty(rows)
    for index, setting in enumerate(settings.tolist()):
        whole = call({**values, **dict(zip(varying, setting, strict=True))})
        output[which == index] = np.broadcast_to(np.ravel(whole), rows)[which == index]
    return output


def _parts(change: str, model: Model) -> tuple[str, Formula, bool]:
    """What is changed, its new value, and whether that is the output."""
    found = _CHANGE.fullmatch(change)
    subjects = Formula(found["subject"]).names if found else ()
    if not found or len(subjects) != 1:
        raise InputError(
            f'A repair is written as in "model = model * (1 + c * x)" or "k = k + c * x", '
            f"not as {change!r}."
        )
    subject, formula = subjects[0], Formula(found["formula"])
    is_argument = subject in (*model.names, *model.optional)
    if not (is_argument or _OUTPUT.fullmatch(subject) or model.takes_any_parameter):
        raise InputError(
            f'The repair changes {subject!r}, which is neither "model" nor one of its names.'
        )
    if subject not in formula.names:
        raise InputError(f"The repair {change!r} must use {subject!r} on its right-hand side too.")
    return subject, formula, not is_argument and bool(_OUTPUT.fullmatch(subject))
