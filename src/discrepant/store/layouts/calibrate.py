"""The layout of a result of `calibrate`."""

import numpy as np

from discrepant.calibration.bayesian.result import CalibrateResult
from discrepant.store.labelled import Arrays, ArvizGroups, Columns, Matrix
from discrepant.store.layouts.check import CHECK
from discrepant.store.layouts.common import ResultLayout, layout
from discrepant.store.layouts.constrain import SETTINGS
from discrepant.store.layouts.emulator import EMULATOR
from discrepant.store.parts import Array, Converted, Each, Scalar, pure

_POSTERIOR = {
    "mean": "posterior mean",
    "lower": "lower end of the 95% interval",
    "upper": "upper end of the 95% interval",
    "best": "value at the best setting",
}
_FLAWED = {"probability_flawed": pure("probability of a discrepancy")}
_PARAMETERS = Columns(
    {
        "scale": "linear, log, levels or category",
        "low": "lowest value of the prior",
        "high": "highest value of the prior",
        **_POSTERIOR,
        "default": "value at the default",
        "kept": pure("the interval's share of the prior's"),
        "presses": "the bound that the posterior crowds against",
        "mcse": "Monte Carlo standard error of the mean",
        "ess": pure("effective sample size"),
        "rhat": pure("split R-hat"),
    }
)
_OUTPUTS = Columns(
    {
        "error_members": "root mean square error of a typical member",
        "error_default": "root mean square error at the default",
        "error_default_sd": "its standard deviation",
        "error_best": "root mean square error at the best setting",
        "error_best_sd": "its standard deviation",
        "chance_worse": pure("chance that the error at the best setting is the larger"),
        **_FLAWED,
        "discrepancy": "mean of reality minus the model",
        "discrepancy_rms": "root mean square of reality minus the model",
    }
)
_PARTS = Columns(
    {"cells": pure("cells"), **_FLAWED, "size": pure("discrepancy over the members' spread")}
)
_FIELDS = Arrays(
    {
        "observed": "the observation",
        "best": "the emulator's mean at the best setting",
        "discrepancy": "reality minus the model",
        **_FLAWED,
    }
)
_NARROWING = pure("share of the interval that a further observation would remove")
_PREDICTIONS = Columns(
    {
        **_POSTERIOR,
        "prior_mean": "mean before the observations",
        "prior_lower": "lower end of the 95% interval before the observations",
        "prior_upper": "upper end of the 95% interval before the observations",
        "narrowed_by": "the part that it would pay most to observe better",
        "narrowing": _NARROWING,
    }
)
_RATIO = Array(
    ["estimate"], pure("error at the best setting over the default's: median, lower, upper")
)
_DRAWS = {
    "parameter": "value of the parameter",
    "category": "level of the parameter",
    "prediction": "value of the predicted output",
}

CALIBRATE: ResultLayout[CalibrateResult] = layout(
    "calibrate",
    CalibrateResult,
    {
        "parameters": _PARAMETERS,
        "outputs": _OUTPUTS,
        "parts": _PARTS,
        "fields": Each(_FIELDS),
        "error_ratio": Converted(_RATIO, save=np.array, load=lambda ratio: tuple(ratio.tolist())),
        "spread_left": Scalar(pure("spread of the outputs over the posterior, over the prior's")),
        "predictions": _PREDICTIONS,
        "narrowing": Matrix(_NARROWING),
        "sensitivity": Matrix(pure("total Sobol index")),
        "next_wave": SETTINGS,
        "design": SETTINGS,
        "posterior": ArvizGroups(_DRAWS),
        "converged": Scalar("whether the sampler converged"),
        "emulator": EMULATOR,
        "check": CHECK,
    },
)
