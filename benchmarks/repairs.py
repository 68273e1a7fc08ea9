"""The search for a missing term, beside gplearn and PySINDy run on the residuals.

The flaws are those that the search was not tuned to.
The peers get the law's own inputs, without the idle one, and the model's prediction as one more.
They are told that the noise is in proportion to the output, which `screen` must find out.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from gplearn.genetic import SymbolicRegressor
from pysindy import STLSQ, PolynomialLibrary

import discrepant
from discrepant.core.arrays import Floats
from discrepant.core.executor import one_thread
from discrepant.core.text import number
from discrepant.screening import analysis
from studies import _planted_laws as laws
from studies._common import print_table
from studies.screen_repairs import FOLD, predicted_by, screen

CLEAR = "no discrepancy"


def main() -> None:
    with one_thread():
        trials = pd.DataFrame([*_trials(law) for law in laws.SECOND_HALF])
    trials["cut fivefold"] = trials["cut"] >= FOLD
    ours = trials.loc[trials["method"] == "screen", "seconds"].sum()
    print_table(
        "One data set a flaw",
        (_row(name, table, ours) for name, table in trials.groupby("method", sort=False)),
    )
    print(f"\nThe search adds {ours / trials['rest'].sum():.0%} to the time of the screenings.")


def _row(method: object, table: pd.DataFrame, ours: float) -> dict[str, Any]:
    return {
        "method": method,
        "success": f"{table['success'].sum()} of {len(table)}",
        "cut fivefold": f"{table['cut fivefold'].sum()} of {len(table)}",
        "time, relative": number(table["seconds"].sum() / ours, 2),
    }


def _trials(law: laws.Law) -> Iterator[dict[str, Any]]:
    rng = law.generator(np.random.default_rng(1))
    table, wider, searches = law.measure(rng), law.wider(rng), []

    def timed_search(*arguments: Any, search: Any = analysis.with_repairs) -> Any:
        found, seconds = _timed(search, *arguments)
        searches.append(seconds)
        return found

    with patch.object(analysis, "with_repairs", timed_search):
        result, whole = _timed(screen, table, law.model, law.bounds, rng)
    near, far = (result.predict(each)["model"].to_numpy() for each in (table, wider))
    cut, success = 0.0, False
    for repair in result.repairs[:1]:
        cut = laws.cut(wider, far, predicted_by(repair, wider))
        success = (
            cut >= FOLD and screen(table, repair.model, repair.parameters, rng).outcome == CLEAR
        )
    times = {"seconds": searches[0], "rest": whole - searches[0]}
    yield {"method": "screen", "cut": cut, "success": success} | times

    features = _features(law, table, near)
    sizes, residuals = np.abs(features).max(axis=0), table["y"].to_numpy() - near
    unit, weights = residuals.std(), table["y"].to_numpy() ** -2
    for name, learn in {"gplearn": _gplearn, "PySINDy": _pysindy}.items():
        term, seconds = _timed(learn, features / sizes, residuals / unit, weights / weights.mean())
        cut = laws.cut(wider, far, far + unit * term(_features(law, wider, far) / sizes))
        mended = table.assign(mended=near + unit * term(features / sizes))
        yield {
            "method": name,
            "seconds": seconds,
            "cut": cut,
            "success": cut >= FOLD and _is_cleared(mended, rng),
        }


def _is_cleared(table: pd.DataFrame, rng: np.random.Generator) -> bool:
    options = {"seed": rng, "workers": 1, "progress": False}
    return discrepant.screen(table, observed="y", predicted="mended", **options).outcome == CLEAR


def _features(law: laws.Law, table: pd.DataFrame, predicted: Floats) -> Floats:
    return np.c_[
        pd.get_dummies(table[list(law.inputs)], drop_first=True).to_numpy(float), predicted
    ]


def _gplearn(features: Floats, residuals: Floats, weights: Floats) -> Callable[[Floats], Floats]:
    """Its default population and generations, with the functions that the laws need."""
    functions = "add", "sub", "mul", "div", "sqrt", "log", "inv", "sin", "max"
    search = SymbolicRegressor(function_set=functions, metric="rmse", random_state=0)
    return search.fit(features, residuals, weights).predict


def _pysindy(features: Floats, residuals: Floats, weights: Floats) -> Callable[[Floats], Floats]:
    """Sparse cubic polynomials, with the threshold that five-fold cross-validation picks."""
    library, root = PolynomialLibrary(degree=3).fit(features), np.sqrt(weights)
    design, target = np.asarray(library.transform(features)) * root[:, None], residuals * root
    folds = np.arange(len(target)) % 5

    def fitted(threshold: float, rows: Any) -> Floats:
        with warnings.catch_warnings(action="ignore"):  # that a threshold leaves no term
            return STLSQ(threshold=threshold, alpha=1e-5).fit(design[rows], target[rows]).coef_[0]

    def error(threshold: float) -> float:
        misses = ((design @ fitted(threshold, folds != k) - target)[folds == k] for k in range(5))
        return sum(miss @ miss for miss in misses)

    coefficients = fitted(min(np.geomspace(0.03, 30, 7), key=error), folds >= 0)
    return lambda new: np.asarray(library.transform(new)) @ coefficients


def _timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start
