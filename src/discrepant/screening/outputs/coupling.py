"""The posterior of several outputs, and how each is told of the others.

Each output k has the whole model of `model/posterior.py` to itself, with unknowns u_k: switches,
rates, variances and grades. Only the simulator's parameters are shared:

    p(parameters, u_1 ... u_K | data)  ~  p(parameters) x product of p(u_k) L_k(parameters, u_k)

So one output's marginal is its usual posterior times a message from each other output j, the
integral of p(u_j) L_j over u_j. A message is exact in the parameters. The approximation is that the
integral becomes a sum over the modes of u_j, with Laplace's weights.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
from scipy.special import softmax

from discrepant.core.arrays import Floats
from discrepant.screening.inference.landscape import DENSE_ROWS, Landscape
from discrepant.screening.inference.laplace import Mode
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.unknowns import SIGNAL_VARIANCE, States

_MODES = 4  # from each search
_GAUSS_HERMITE = (0.0, 2 / 3), (-(3**0.5), 1 / 6), (3**0.5, 1 / 6)
_REMEMBERED = 5_000


class Message:
    """One output's likelihood of the parameters, with its own unknowns summed out."""

    def __init__(self, landscapes: Sequence[Landscape]) -> None:
        """They are of one output, under different beliefs about the parameters, the latest last."""
        posterior, seen, nodes = landscapes[-1].posterior, list[Mode](), []
        for landscape in reversed(landscapes):
            for mode in landscape.modes[:_MODES]:
                if not any(_alike(posterior, mode, other) for other in seen):
                    seen.append(mode)
                    nodes.append(_nodes(landscape.posterior, mode))
        states = States.joined(*(states for states, _ in nodes))
        self._heights = np.concatenate([heights for _, heights in nodes])
        self._posterior, self._readings = posterior, states.readings
        self._factors, self._offsets = posterior.factors(states), posterior.offset_sizes(states.on)
        constant = self._offsets[:, None, None] * np.ones_like(states.readings[:, None])
        self._constant = self._factors.whiten(constant)
        self._least = self._squares(states.predicted[:, None])

    def log_terms(self, scores: Floats) -> Floats:
        """(node, setting)"""
        return self._terms(self._squares(self._posterior.simulator(scores)[None]))[0]

    def chance_of_no_flaw(self, scores: Floats) -> Floats:
        return softmax(self.log_terms(scores), axis=0)[self._offsets == 0].sum(axis=0)

    def least_squares(self, scores: Floats) -> Floats:
        """(equation, parameter and residual): its Gauss-Newton form about one setting."""
        simulator, scale = self._posterior.simulator, self._posterior.problem.scale
        predicted = simulator(scores[None])
        if np.isnan(predicted).any():
            return np.zeros((1, len(scores) + 1))
        slopes = simulator.slopes(scores[None], predicted).repeat(len(self._heights), axis=0)
        white = self._white(np.hstack([slopes, (self._readings - predicted)[:, None]]) / scale)
        terms, precisions = self._terms(np.vecdot(white[:, -1:], white[:, -1:]))
        white *= np.sqrt(softmax(terms, axis=0) * precisions)[..., None]
        return np.concatenate(white.mT)

    def _terms(self, squares: Floats) -> tuple[Floats, Floats]:
        """Each node's log density, and the factor on its precision.

        The variances' common scale is integrated out, unless a part of them is known.
        """
        if self._posterior.problem.typical_known:
            return self._heights[:, None] - (squares - self._least) / 2, np.ones_like(squares)
        rows = self._readings.shape[1]
        return self._heights[:, None] - rows / 2 * np.log(squares / self._least), rows / squares

    def _squares(self, predicted: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            white = self._white(
                (self._readings[:, None] - predicted) / self._posterior.problem.scale
            )
            return np.nan_to_num(np.vecdot(white, white), nan=np.inf, posinf=np.inf) + 1e-12

    def _white(self, vectors: Floats) -> Floats:
        """(node, vector, row) as innovations, with the offset integrated out."""
        white, constant = self._factors.whiten(vectors), self._constant
        offsets = (np.vecdot(constant, white) / (1 + np.vecdot(constant, constant)))[..., None]
        return np.concatenate([white - offsets * constant, offsets], axis=-1)


class Messages:
    """All that one output is told. Most moves leave the parameters alone, so it remembers."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._messages = messages
        self._densities: dict[bytes, Floats] = {}
        self._equations: dict[bytes, Floats] = {}

    def log_likelihood(self, scores: Floats) -> Floats:
        return _recalled(self._densities, self._log_likelihood, scores)

    def equations(self, scores: Floats) -> Floats:
        return _recalled(self._equations, partial(map, self._reduced), scores)

    def chance_of_no_flaw(self, scores: Floats) -> Floats:
        return np.prod([each.chance_of_no_flaw(scores) for each in self._messages], axis=0)

    def _log_likelihood(self, scores: Floats) -> Floats:
        return np.sum([np.logaddexp.reduce(each.log_terms(scores)) for each in self._messages], 0)

    def _reduced(self, scores: Floats) -> Floats:
        parts = [each.least_squares(scores) for each in self._messages]
        padding = np.zeros((len(scores), len(scores) + 1))
        return np.linalg.qr(np.concatenate([*parts, padding]), "r")[: len(scores)].T


def _recalled(
    known: dict[bytes, Floats], compute: Callable[[Floats], Iterable[Floats]], scores: Floats
) -> Floats:
    if len(known) > _REMEMBERED:
        known.clear()
    keys = [row.tobytes() for row in scores]
    if new := {key: index for index, key in enumerate(keys) if key not in known}:
        known.update(zip(new, compute(scores[list(new.values())]), strict=True))
    return np.array([known[key] for key in keys])


def _nodes(posterior: Posterior, mode: Mode) -> tuple[States, Floats]:
    """States that stand for a mode, and their log weights at its parameters.

    How far a flawed output can be trusted turns on the size of its flaw, which is known only
    roughly. So that direction gets a quadrature rule.
    """
    live, scores = np.flatnonzero(posterior.prior.live(mode.on)), mode.state.scores
    is_spread = posterior.layout.has_discrepancy(mode.on) and len(mode.errors) <= DENSE_ROWS
    places, weights = np.transpose(_GAUSS_HERMITE if is_spread else [(0.0, 1.0)])
    states = mode.state.at([0] * len(places))
    if is_spread:
        signal = live.tolist().index(posterior.layout.coordinates + SIGNAL_VARIANCE)
        way = mode.covariance[signal] / np.sqrt(mode.covariance[signal, signal])
        states.positions[:, live] += np.outer(places, way)
    densities = posterior.log_density(states, posterior.factors(states))
    height = mode.log_evidence + np.linalg.slogdet(mode.parameter_root)[1]
    height -= (posterior.parameters.log_prior(scores) + posterior.log_others(scores))[0]
    heights = height + densities - densities[0] + places**2 / 2 + np.log(weights)
    return states.at(np.isfinite(heights)), heights[np.isfinite(heights)]


def _alike(posterior: Posterior, mode: Mode, other: Mode) -> bool:
    """Whether two searches found the same mode, which must then be counted once."""
    if not np.array_equal(mode.on, other.on):
        return False
    if not posterior.layout.has_discrepancy(mode.on) and not posterior.problem.typical_known:
        return True  # they differ in scale, which is integrated out
    gap = (mode.state.positions - other.state.positions)[0, posterior.prior.live(mode.on)]
    return bool(gap @ np.linalg.solve(other.covariance, gap) < 9)
