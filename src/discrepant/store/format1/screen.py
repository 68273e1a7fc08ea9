"""The fields of a screening that have changed since format 1, whose predictions must not.

Its default method had a free offset and Student-t noise with 4 degrees of freedom, and every part
of the noise followed the same features. What it did not record is NaN or empty.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from discrepant.core.arrays import Floats
from discrepant.screening.summary.fit import Fit
from discrepant.screening.summary.settings import with_parameters


def screen_fields(old: dict[str, Any]) -> dict[str, Any]:
    state, parameters = old["state"], old["parameters"]
    names, means = tuple(parameters.index), parameters["mean"].to_numpy(float)[None]
    modes = pd.DataFrame({"probability": 1.0}, pd.RangeIndex(1, 2, name="mode"))
    rivals = pd.DataFrame(columns=["blamed", "instead", "odds"]).set_index("blamed")
    unknown = dict.fromkeys(["projected", "projected_lower", "projected_upper"], np.nan)
    additions = {
        "fit": _fit(state["fit"]),
        "prior": state["prior"] | {"first": 1.0},
        "compared": np.arange(len(state["predicted"])),
        "projected": {name: np.array([state["best_fit"][name]]) for name in names},
        "reach": np.inf,
        "error": 0.0,
        "utc_offset": np.nan,
    }
    return {
        "assumptions": _assumptions(state["fit"], old["any_discrepancy"]),
        "unexplained": {},
        "rivals": with_parameters(rivals, names, means[:0]),
        "modes": with_parameters(modes, names, means),
        "parameters": parameters.assign(**unknown),
        "state": state | additions,
    }


def _assumptions(fit: dict[str, Any], any_discrepancy: float) -> pd.DataFrame:
    allowed = {
        "discrepancy": True,
        "offset": fit["robust"],
        "white": True,
        "varying": fit["features"] is not None,
        "outliers": fit["robust"],
        "shared": fit["settings"] is not None,
        "serial": fit["times"] is not None,
    }
    table = pd.DataFrame({"allowed": allowed}).rename_axis("part")
    table["probability"] = table["allowed"].astype(float)
    table.loc["discrepancy", "probability"] = any_discrepancy
    table.loc[["varying", "outliers"], "probability"] = np.nan
    return table.assign(share=np.nan, reason="as release 0.1.0 chose")


def _fit(old: dict[str, Any]) -> dict[str, Any]:
    fit, slopes = dict(old), old["slopes"]
    robust, slow = fit.pop("robust"), slopes
    if old["times"] is not None and old["features"] is not None:
        memories = _memories(old["features"], old["times"])
        slow = slopes * memories / (memories + old["levels"][:, 3:])
    fit |= {
        "has_offset": robust,
        "tail": float(stdtrit(4, 0.975) if robust else ndtri(0.975)),
        "envelopes": np.zeros((*old["rates"].shape, 2)),
        "has_signal": np.ones(len(slopes), dtype=bool),
        "slopes": np.stack([slopes, slopes, slow], axis=1),
    }
    return dict(vars(Fit(**fit)))


def _memories(features: Floats, times: Floats) -> Floats:
    """The steps over which each feature keeps its value. Serial noise followed only slower ones."""
    changes = np.mean(np.diff(features[np.argsort(times, kind="stable")], axis=0) ** 2, axis=0)
    return np.minimum(2 * features.var(axis=0) / (changes + 1e-300), np.ptp(times) / 4)
