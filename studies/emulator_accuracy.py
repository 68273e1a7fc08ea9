"""The emulator's accuracy and honesty, beside scikit-learn's Gaussian process.

On the real ensembles, every prediction of a run comes from a fit that never saw it, by either
package. Needs scikit-learn and the data sets in ../shared/data.
"""

import time
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import qmc

from discrepant.core.executor import one_thread
from discrepant.gp.emulator import ScalarEmulator, predict
from discrepant.gp.emulator_field import FieldEmulator
from studies._common import DATA, print_table

FORESTS = [f"{name}_MOD_FRAC" for name in ("AMAZ", "SEASIA", "CONGO", "NAMERICA")]
PEER_COMPONENTS = 12


def ours(inputs: np.ndarray, outputs: np.ndarray) -> Callable:
    return FieldEmulator(inputs, outputs, workers=1).predict


def peer(inputs: np.ndarray, outputs: np.ndarray) -> Callable:
    """scikit-learn: Matérn 5/2 with a length scale an input, white noise, and PCA for fields."""
    from sklearn.decomposition import PCA
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels
    from sklearn.preprocessing import MinMaxScaler, StandardScaler

    unit, standard = MinMaxScaler().fit(inputs), StandardScaler().fit(outputs)
    targets = standard.transform(outputs)
    basis, left = np.eye(min(outputs.shape[1], PEER_COMPONENTS)), 0.0
    if outputs.shape[1] > PEER_COMPONENTS:
        basis = PCA(PEER_COMPONENTS, random_state=0).fit(targets).components_
        left = np.var(targets - targets @ basis.T @ basis, axis=0)
    shape = kernels.Matern(np.ones(inputs.shape[1]), nu=2.5)
    kernel = kernels.ConstantKernel() * shape + kernels.WhiteKernel(0.1)
    with warnings.catch_warnings(action="ignore"):
        fits = [
            GaussianProcessRegressor(kernel, normalize_y=True).fit(unit.transform(inputs), column)
            for column in basis @ targets.T
        ]

    def moments(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        each = [fit.predict(unit.transform(points), return_std=True) for fit in fits]
        means, sds = np.transpose(each, (1, 2, 0))
        return standard.inverse_transform(means @ basis), (sds**2 @ basis**2 + left) * standard.var_

    return moments


def real_cases() -> Iterator[tuple[str, np.ndarray, np.ndarray, int]]:
    """Name, inputs, outputs and the number of folds."""
    weld = pd.read_csv(DATA / "spot-weld" / "spotweldmodel.csv").to_numpy()
    yield "spot-weld", weld[:, :4], weld[:, 4:], len(weld)

    design = pd.read_csv(DATA / "famous-ppe" / "design.csv", index_col=0)
    regional = pd.read_csv(DATA / "famous-ppe" / "ensemble_regional.csv", index_col=0)
    forests = regional.loc[design.index, FORESTS].to_numpy()
    yield "famous-ppe, four forests", design.to_numpy(), forests, len(design)
    with xr.open_dataset(DATA / "famous-ppe" / "ensemble_maps.nc") as maps:
        rain = _varying(maps["precip"].sel(member=design.index.to_numpy(str)).values)
    yield "famous-ppe, rain map", design.to_numpy(), rain, 10

    with xr.open_dataset(DATA / "e3sm-v2-ppe" / "lat_plev_10yr_24x48_DJF.nc") as e3sm:
        inputs = e3sm["lhs"].values
        mean = e3sm["T"].sel(plev=50_000).weighted(e3sm["gw"]).mean("lat").values
        fields = np.hstack([_varying(e3sm[name].values) for name in ("T", "U", "RELHUM")])
    yield "e3sm-v2-ppe, mean T at 500 hPa", inputs, mean[:, None].astype(float), len(inputs)
    yield "e3sm-v2-ppe, three fields", inputs, fields, 5


def _varying(field: np.ndarray) -> np.ndarray:
    cells = field.reshape(len(field), -1).astype(float)
    return cells[:, np.ptp(cells, axis=0) > 0]


def cross_validate(fit: Callable, inputs: np.ndarray, outputs: np.ndarray, folds: int) -> dict:
    """Error as a share of the outputs' spread, coverage of 95% intervals, and seconds a fit."""
    means, variances = np.empty((2, *outputs.shape))
    seconds = 0.0
    for fold in range(folds):
        held = np.arange(len(inputs)) % folds == fold
        start = time.process_time()
        moments = fit(inputs[~held], outputs[~held])
        seconds += time.process_time() - start
        means[held], variances[held] = moments(inputs[held])
    squares = (outputs - means) ** 2
    return {
        "folds": "leave-one-out" if folds == len(inputs) else folds,
        "error": f"{np.sqrt(np.mean(squares / outputs.var(axis=0))):.3f}",
        "coverage": np.mean(squares <= 1.96**2 * variances),
        "seconds a fit": f"{seconds / folds:.2g}",
    }


FUNCTIONS = {
    "smooth product": (4, lambda x, noise: (1 + x[0]) * x[1] * (1 - 0.3 * x[2])),
    "Friedman": (
        5,
        lambda x, noise: np.sin(np.pi * x[0] * x[1]) + 2 * (x[2] - 0.5) ** 2 + x[3] + x[4] / 2,
    ),
    "kink and root": (4, lambda x, noise: np.abs(x[0] - 0.4) + np.sqrt(x[1]) * x[2]),
    "exponential": (6, lambda x, noise: np.exp(np.array([1.5, 1, 0.6, 0.3, 0.2, 0.1]) @ x)),
    "noisy": (4, lambda x, noise: np.sin(3 * x[0]) + x[1] * x[2] + 0.2 * noise),
    "pure noise": (5, lambda x, noise: noise),
}


def few_runs(inputs: int, function: Callable, rng: np.random.Generator) -> dict:
    """Over 100 designs of 35 runs: coverage of fresh points, and how often it claims to predict."""
    rows = []
    for _ in range(100):
        design = qmc.LatinHypercube(inputs, rng=rng).random(35)
        points = np.vstack([design, rng.random((400, inputs))])
        outputs = function(points.T, rng.standard_normal(len(points)))
        emulator = ScalarEmulator(design, outputs[:35])
        means, variances = predict([emulator], points[35:])
        other = peer(design, outputs[:35, None])(points[35:])
        covered = [
            (outputs[35:, None] - m) ** 2 <= 1.96**2 * v for m, v in [(means, variances), other]
        ]
        rows.append([*np.mean(covered, axis=(1, 2)), emulator.predicts])
    columns = "coverage", "scikit-learn's coverage", "said to predict"
    return dict(zip(columns, np.mean(rows, axis=0), strict=True))


def main() -> None:
    rng = np.random.default_rng(0)
    with one_thread():
        rows = ({"function": name} | few_runs(*case, rng) for name, case in FUNCTIONS.items())
        print_table("From 35 runs", rows)
        if not DATA.is_dir():
            print("\nThe real ensembles are not in ../shared/data.")
            return
        rows = (
            {"data": name, "emulator": label} | cross_validate(fit, *case)
            for name, *case in real_cases()
            for label, fit in {"discrepant": ours, "scikit-learn": peer}.items()
        )
        print_table("Real ensembles", rows)
