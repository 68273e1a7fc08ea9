"""Fitting an emulator's covariance, and conditioning on the runs.

    output = constant + process(x),   covariance s² (R + trend Z Z' + nugget I)

R is one of three correlations and Z the centred inputs. The constant and s² integrate out.
The other hyperparameters, as logarithms, are a rate for each input, the nugget and the trend.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from discrepant.core.arrays import Floats, Integers
from discrepant.gp.emulator_validation import RunGroups
from discrepant.gp.kernel import Kind, distance

# Above this many runs, the likelihood is a product over a few blocks of them.
_BLOCK_RUNS = 300
_MOST_BLOCKS = 4


@dataclass(frozen=True)
class Smoothness:
    """How correlation falls with the sum over the inputs of rate times distance."""

    exponent: float
    matern: bool = False

    def correlation(self, total: Floats) -> Floats:
        if not self.matern:
            return np.exp(-total)
        root = np.sqrt(6 * total)  # so that every shape starts to fall as 1 - total
        return (1 + root + 2 * total) * np.exp(-root)

    def fall(self, total: Floats, correlation: Floats) -> Floats:
        """Minus the derivative of the correlation."""
        if not self.matern:
            return correlation
        root = np.sqrt(6 * total)
        return correlation * (1 + root) / (1 + root + 2 * total)


SHAPES = Smoothness(2.0), Smoothness(2.0, matern=True), Smoothness(1.8)
"""From smooth to rough: Gaussian, Matérn 5/2, power-exponential. The likelihood chooses."""


def distances(points: Floats, others: Floats, kinds: Integers, exponent: float) -> Floats:
    """Each input's distance between each pair of rows: inputs by points by others."""
    stack = np.empty((len(kinds), len(points), len(others)))
    for j, kind in enumerate(kinds):
        stack[j] = distance(points[:, j, None], others[:, j], kind, exponent)
    return stack


def trend_basis(points: Floats, kinds: Integers) -> Floats:
    """The numeric inputs, centred, for a linear trend with random slopes."""
    return (2 * points - 1) * (kinds == Kind.NUMBER) / np.sqrt(len(kinds))


@dataclass(frozen=True)
class Conditioned:
    """The runs' covariance K, factorised, with the constant projected out."""

    whitener: Floats
    """The inverse of K's lower Cholesky factor."""
    precision: Floats
    """K⁻¹ less its component along the constant."""
    averager: Floats
    """The weights of the outputs in the estimate of the constant."""
    constant_precision: float
    weights: Floats
    """`precision` times the outputs."""
    misfit: float
    """The outputs' squared length under `precision`."""

    @classmethod
    def of(cls, covariance: Floats, outputs: Floats) -> Conditioned:
        factor, failed = lapack.dpotrf(np.asarray(covariance.T, float), lower=1, overwrite_a=1)
        if failed:
            raise np.linalg.LinAlgError("The emulator's covariance is not positive definite.")
        whitener = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
        precision = whitener.T @ whitener
        sums = precision.sum(axis=1)
        averager = sums / sums.sum()
        precision -= np.outer(sums, averager)
        white = whitener @ (outputs - averager @ outputs)  # `precision` would lose more digits
        misfit = float(white @ white)
        return cls(whitener, precision, averager, sums.sum(), white @ whitener, misfit)

    def left_out(self, groups: RunGroups) -> tuple[Floats, Floats]:
        """Each output's error when predicted from the other groups, and the variance expected."""
        errors, variances = np.empty((2, len(self.weights)))
        for rows in groups.batches:
            blocks = np.linalg.inv(self.precision[rows[:, :, None], rows[:, None]])
            errors[rows] = np.matvec(blocks, self.weights[rows])
            own = np.sum(errors[rows] * self.weights[rows], axis=1, keepdims=True)
            misfits = np.maximum(self.misfit - own, 1e-12 * self.misfit)
            variances[rows] = misfits / (len(errors) - rows.shape[1] - 1) * blocks.diagonal(0, 1, 2)
        return errors, variances


class Runs:
    """Runs on the unit cube with standardised outputs, and their stored distances."""

    def __init__(self, points: Floats, outputs: Floats, kinds: Integers, shape: Smoothness) -> None:
        self.outputs, self.shape = outputs, shape
        self.distances = distances(points, points, kinds, shape.exponent).reshape(len(kinds), -1)
        basis = trend_basis(points, kinds)
        self.trend = basis @ basis.T

    def cost(self, logs: Floats) -> tuple[float, Floats]:
        """Minus the log marginal likelihood, and its gradient."""
        scales = np.exp(logs)
        total = (scales[:-2] @ self.distances).reshape(self.trend.shape)
        correlation = self.shape.correlation(total)
        runs = condition(correlation, self.trend, scales, self.outputs)
        freedom = len(self.outputs) - 1
        cost = 0.5 * (freedom * np.log(runs.misfit) + np.log(runs.constant_precision))
        cost -= np.log(runs.whitener.diagonal()).sum()
        slope = runs.precision - np.outer(runs.weights * (freedom / runs.misfit), runs.weights)
        by_rate = -(self.distances @ (slope * self.shape.fall(total, correlation)).ravel())
        gradient = np.append(by_rate, (slope.trace(), np.vdot(slope, self.trend)))
        return cost, 0.5 * scales * gradient


def condition(correlation: Floats, trend: Floats, scales: Floats, outputs: Floats) -> Conditioned:
    covariance = correlation + scales[-1] * trend
    covariance.flat[:: len(outputs) + 1] += scales[-2]
    return Conditioned.of(covariance, outputs)


def best_shape(points: Floats, outputs: Floats, kinds: Integers) -> tuple[Smoothness, Floats]:
    """The most probable shape, and its hyperparameters."""
    fits: dict[Smoothness, tuple[float, Floats]] = {}
    start = None
    for shape in SHAPES:
        fits[shape] = most_probable(points, outputs, kinds, shape, start)
        if len(outputs) > _BLOCK_RUNS:  # with few runs, fresh starts are cheap and find other peaks
            start = fits[shape][1]
    best = min(fits, key=lambda shape: fits[shape][0])
    return best, fits[best][1]


def most_probable(
    points: Floats, outputs: Floats, kinds: Integers, shape: Smoothness, start: Floats | None = None
) -> tuple[float, Floats]:
    """The least cost and the hyperparameters that reach it, under a wide log-normal prior."""
    count = -(-len(outputs) // _BLOCK_RUNS)
    blocks = [
        Runs(points[i::count], outputs[i::count], kinds, shape)
        for i in range(min(count, _MOST_BLOCKS))
        if np.ptp(outputs[i::count]) > 0
    ]
    inputs = len(kinds)
    centre = np.append(np.full(inputs, -2 - np.log(inputs)), (-4, -1))
    spread = np.append(np.full(inputs, 3.0), (4, 2.5))

    def cost(logs: Floats) -> tuple[float, Floats]:
        standard = (logs - centre) / spread
        total, gradient = 0.5 * float(standard @ standard), standard / spread
        for block in blocks:
            value, slope = block.cost(logs)
            total, gradient = total + value, gradient + slope
        return total, gradient

    # The nugget's floor and the trend's ceiling keep the Cholesky factorisation safe.
    bounds = [(-16.0, 6.0)] * inputs + [(-19.0, 8.0), (-12.0, 5.0)]
    first = centre if start is None else np.log(start)
    best = minimize(cost, first, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5)
    return best.fun, np.exp(best.x)
