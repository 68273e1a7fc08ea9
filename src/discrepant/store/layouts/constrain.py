"""The layout of a result of `constrain`."""

from discrepant.calibration.matching.result import ConstrainResult
from discrepant.store.labelled import Columns, Matrix
from discrepant.store.layouts.check import CHECK
from discrepant.store.layouts.common import ResultLayout, layout
from discrepant.store.parts import About, Scalar, TextList, pure

SETTINGS: Columns = Columns(others="value of the parameter")
SKILL: dict[str, About] = {
    "skill": pure("share of variance that the emulator predicts"),
    "error": "root mean square error of the emulator",
    "coverage": pure("coverage of the emulator's 95% intervals"),
}
_PARAMETERS = Columns(
    {
        "scale": "linear, log, levels or category",
        "low": "lowest value explored",
        "high": "highest value explored",
        "lower": "lowest plausible value",
        "upper": "highest plausible value",
        "kept": pure("plausible share of the range or of the levels"),
        "best": "value at the setting that fits best",
        "presses": "the bound that the best settings crowd against",
    }
)
_OUTPUTS = Columns(
    {
        "status": "how the output was used",
        "cells": pure("cells"),
        "cells_used": pure("cells in the match"),
        "weight": pure("mean factor on the implausibility of the cells in the match"),
        "plausible_alone": pure("share of parameter space that it leaves by itself"),
        "overlap": pure("share of that which the other outputs leave too"),
        "tolerance": "extra standard deviation that it was given",
        **SKILL,
    }
)
VALIDATION: Columns = Columns(
    {
        "simulated": "a member's value",
        "predicted": "the emulator's prediction without that member",
        "sd": "standard deviation of the prediction",
    }
)

CONSTRAIN: ResultLayout[ConstrainResult] = layout(
    "constrain",
    ConstrainResult,
    {
        "plausible_fraction": Scalar(pure("share of parameter space that is plausible")),
        "plausible_if_kept": Scalar(pure("that share, were every output matched as it is")),
        "cut": Scalar(pure("implausibility above which a setting is ruled out")),
        "least_implausibility": Scalar(pure("least implausibility found")),
        "parameters": _PARAMETERS,
        "samples": SETTINGS,
        "next_wave": SETTINGS,
        "design": SETTINGS,
        "outputs": _OUTPUTS,
        "influence": Matrix(pure("how far the output alone moves the parameter"), "parameter"),
        "validation": VALIDATION,
        "conflicts": TextList(),
        "check": CHECK,
    },
)
