"""The layout of an `Emulator`: each Gaussian process is kept as its runs and hyperparameters."""

from typing import Any

import numpy as np
import pandas as pd

from discrepant.calibration.emulation.api import Emulator
from discrepant.calibration.emulation.shapes import Container, Shape
from discrepant.calibration.parameters.space import Space
from discrepant.gp.emulator import GaussianProcess
from discrepant.gp.emulator_field import Components, FieldPredictor
from discrepant.gp.emulator_fit import Smoothness
from discrepant.io.ranges import Choices, Range
from discrepant.store.labelled import Arrays, Columns, Vector
from discrepant.store.layouts.common import RANGE
from discrepant.store.layouts.constrain import SKILL, VALIDATION
from discrepant.store.parts import (
    Array,
    Compound,
    Converted,
    Part,
    Scalar,
    Text,
    TextList,
    in_order,
    number_list,
    pure,
)


def _by_kind(axis: Range | Choices) -> dict[str, Any]:
    return {"range" if isinstance(axis, Range) else "choices": axis}


_CHOICES = Compound(
    Choices,
    {
        "name": Text(),
        "levels": Converted(Vector("a level"), save=pd.Series, load=pd.Index),
        "ordered": Scalar("whether the levels are quantities"),
        "probabilities": number_list("level", "prior probability; none if they are equal"),
    },
)
_EITHER: Part[dict[str, Any]] = Compound(dict, {"range": RANGE, "choices": _CHOICES})
_AXIS = Converted(_EITHER, save=_by_kind, load=lambda saved: saved["range"] or saved["choices"])


def _stacked(processes: tuple[GaussianProcess, ...]) -> dict[str, Any]:
    return {
        "inputs": processes[0].inputs,
        "kinds": processes[0].kinds,
        "outputs": np.array([each.outputs for each in processes]),
        "exponent": np.array([each.smoothness.exponent for each in processes]),
        "matern": np.array([each.smoothness.matern for each in processes]),
        "scales": np.array([each.scales for each in processes]),
        "inflation": np.array([each.inflation for each in processes]),
    }


def _conditioned(saved: dict[str, Any]) -> tuple[GaussianProcess, ...]:
    rows = (saved[name] for name in ("outputs", "exponent", "matern", "scales", "inflation"))
    return tuple(
        GaussianProcess(saved["inputs"], outputs, saved["kinds"], Smoothness(power, matern), *rest)
        for outputs, power, matern, *rest in zip(*rows, strict=True)
    )


_PROCESSES: Part[dict[str, Any]] = Compound(
    dict,
    {
        "inputs": Array(["run", "input"], pure("position in the range, level, or category's code")),
        "kinds": Array(["input"], pure("0 for a quantity, 1 for a category")),
        "outputs": Array(["score", "run"], "a cell's value, or a principal component's score"),
        "exponent": Array(["score"], pure("power of the distance")),
        "matern": Array(["score"], "whether the correlation is Matern 5/2, and not exponential"),
        "scales": Array(["score", "scale"], pure("each input's rate, the nugget and the trend")),
        "inflation": Array(["score"], pure("factor on the variance")),
    },
)
_COMPONENTS = Compound(
    Components,
    {
        "loadings": Array(["score", "cell"], "change in the cell for a unit of the score"),
        "centre": Array(["cell"], "mean of the runs"),
        "truncation": Array(["cell"], "variance that the scores leave out"),
        "inflation": Array(["cell"], pure("factor on the variance")),
    },
)
_PREDICTOR = Compound(
    FieldPredictor,
    {
        "processes": Converted(_PROCESSES, save=_stacked, load=_conditioned),
        "components": _COMPONENTS,
    },
)
_SHAPE = Compound(
    Shape,
    {
        "patterns": in_order(Arrays()),
        "dim": Text(),
        "container": Converted(Text(), save=str, load=Container),
    },
)
_PRIVATE: dict[str, Part[Any]] = {
    "_space": Compound(Space, {"axes": in_order(_AXIS)}),
    "_predictors": in_order(_PREDICTOR),
    "_shape": _SHAPE,
    "_cells": Array(["emulated"], pure("position among the cells of the patterns")),
    "_logged": Array(["emulated"], "whether the cell's logarithm is emulated"),
}

EMULATOR = Compound(
    Emulator,
    {
        "outputs": Columns(
            SKILL | {"cells": pure("cells"), "cells_predicted": pure("cells that are predictable")}
        ),
        "validation": VALIDATION,
        "notes": TextList(),
        **_PRIVATE,
    },
    {name: name.removeprefix("_") for name in _PRIVATE},
)
