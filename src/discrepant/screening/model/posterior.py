"""The statistical model, stated once.

    reading - simulator(parameters) = offset + discrepancy(inputs) + noise,    in units of `scale`

Given the unknowns the right-hand side is Gaussian, and its covariance between two rows is the sum
of these parts. Each but the white noise can be off.

    offset        offset_size^2
    discrepancy   signal variance x size x size' x exp(-sum over active inputs of rate x distance)
    shared        shared variance, if the rows have one setting
    serial        serial variance x exp(-time apart / range)
    emulator      the covariance of its error
    white         on the diagonal:
                  inflation^2 x (white variance x exp(2 features . slopes) + stated variance)

The discrepancy's size is 1 unless it is uneven. Then its log is a parabola in each active input,
and its mean square is 1. A row's inflation is 1 unless it is an outlier. A censored reading is an
unknown beyond its limit. `priors` holds the rest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.gp.blocks import Blocks
from discrepant.gp.kernel import EXPONENT, envelope_shapes
from discrepant.gp.likelihood import Factors, Pairs, Score
from discrepant.screening.model.priors import NOISE_FLOOR, Prior, log_grade_probability
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.model.unknowns import (
    INFLATIONS,
    OFFSET,
    OUTLIERS,
    SERIAL_RANGE,
    SERIAL_VARIANCE,
    SHARED_VARIANCE,
    SIGNAL_VARIANCE,
    WHITE_VARIANCE,
    States,
)

JITTER = 1e-9  # of the correlated variance; keeps repeated rows factorisable
_LOG_LIMIT = 50.0  # beyond it the priors are negligible, and exp would overflow
_BATCH_BYTES = 2e8


class OffsetFit(NamedTuple):
    """The offset's distribution given all else, and the likelihood with it integrated out."""

    mean: Floats
    sd: Floats
    log_likelihood: Floats


class Posterior:
    """The density of batches of states. Without the switches on, it costs no factorisation."""

    def __init__(
        self, problem: ScreeningProblem, prior: Prior, blocks: Blocks, exponent: float = EXPONENT
    ) -> None:
        self.problem, self.prior, self.layout, self.exponent = (
            problem,
            prior,
            prior.layout,
            exponent,
        )
        self.simulator, self.parameters = problem.simulator, problem.simulator.parameters
        self.pairs = Pairs(
            blocks,
            problem.points,
            problem.kinds,
            exponent=exponent,
            times=problem.times,
            settings=problem.settings,
        )
        self.batch = max(1, int(_BATCH_BYTES / (16 * np.prod(self.pairs.shape))))
        """How many factors to hold at once."""
        rows = len(problem.observed)
        self._features = np.empty((rows, 0)) if problem.features is None else problem.features
        self.envelope_shapes = envelope_shapes(problem.points).reshape(rows, -1)
        stated = problem.stated_variances
        self._stated = NOISE_FLOOR + (np.zeros(rows) if stated is None else stated)
        self._emulator = None
        if (setting := problem.emulated_at) is not None:
            known = self.pairs.packed(lambda rows: self.simulator.covariance_at(setting, rows))
            self._emulator = known / problem.scale**2

    def log_density(self, states: States, factors: Factors) -> Floats:
        """Up to a constant. It is minus infinity where the simulator fails."""
        density = (
            self.offset_fit(states, factors).log_likelihood
            + self.prior.log_density(states.on, states.positions)
            + self.parameters.log_prior(states.scores)
            + self.log_others(states.scores)
            + log_grade_probability(states.on[:, OUTLIERS], states.grades)
        )
        return np.where(np.isnan(density), -np.inf, density)

    def log_others(self, scores: Floats) -> Floats:
        """The likelihood of the model's other outputs, if it has any."""
        others = self.problem.others
        return np.zeros(len(scores)) if others is None else others.log_likelihood(scores)

    def offset_fit(self, states: States, factors: Factors) -> OffsetFit:
        sizes, residuals = self.offset_sizes(states.on), self.residuals(states)
        vectors = np.stack([residuals, np.broadcast_to(sizes[:, None], residuals.shape)], axis=1)
        white, constant = factors.whiten(vectors).swapaxes(0, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            precision = 1 + np.vecdot(constant, constant)
            offset = np.vecdot(constant, white) / precision
            white -= offset[:, None] * constant
            squares = np.vecdot(white, white) + offset**2
        log_likelihood = -(squares + factors.log_determinants + np.log(precision)) / 2
        return OffsetFit(offset * sizes, sizes / np.sqrt(precision), log_likelihood)

    def residuals(self, states: States) -> Floats:
        return (states.readings - states.predicted) / self.problem.scale

    def offset_sizes(self, on: Booleans) -> Floats:
        return self.problem.offset_size * (on[..., OFFSET] | self.layout.has_discrepancy(on))

    def values(self, on: Booleans, positions: Floats) -> Floats:
        """The rates, slopes, variances and range themselves. Those that are off are 0."""
        values = np.exp(positions.clip(-_LOG_LIMIT, _LOG_LIMIT))
        values[..., self.layout.linear] = positions[..., self.layout.linear]
        return values * self.prior.live(on)

    def factors(self, states: States) -> Factors:
        """Of the covariance, less the offset's part."""
        values = self.values(states.on, states.positions)
        return self.factors_with(values, self.white_variances(values, states.grades))

    def factors_with(self, values: Floats, diagonals: Floats) -> Factors:
        correlated = values[:, SIGNAL_VARIANCE:SERIAL_RANGE].sum(axis=1)
        jitter = JITTER * (correlated + self.problem.typical_known + NOISE_FLOOR)
        return Factors(self.pairs.blocks, map(self._packed, values), diagonals + jitter[:, None])

    def white_variances(self, values: Floats, grades: Integers) -> Floats:
        return INFLATIONS[grades] ** 2 * (self._unstated(values) + self._stated)

    def raw_sizes(self, values: Floats) -> tuple[Floats, Floats]:
        """The discrepancy's sizes on the rows, and their root mean square, which divides them."""
        sizes = np.exp((values[..., self.layout.envelopes] @ self.envelope_shapes.T).clip(-99, 99))
        return sizes, np.sqrt(np.mean(sizes**2, axis=-1))

    def score(self, state: States, factors: Factors, vectors: Floats) -> Score:
        """`Factors.score` for one state, by its live coordinates in order."""
        live, values = self.prior.live(state.on)[0], self.values(state.on, state.positions)[0]
        parts, inputs = dict(self._parts(values)), self.layout.inputs
        active, pairs = np.flatnonzero(live[inputs]), self.pairs
        sizes, typical = self.raw_sizes(values)
        shapes = self.envelope_shapes.T[live[self.layout.envelopes]]
        shapes -= np.mean(shapes * (sizes / typical) ** 2, axis=1, keepdims=True)

        def packed(block: int) -> Floats:
            slopes = [part[block] for part in parts.values()]
            if live[SERIAL_RANGE]:
                slopes.append(slopes[-1] * pairs.time_gaps[block] / values[SERIAL_RANGE])
            if len(active):
                rates = pairs.distances[active, block] * -values[active, None] * slopes[0]
                slopes = [*rates, *(pairs.sums(shapes, block) * slopes[0]), *slopes]
            return np.reshape(slopes, (-1, pairs.shape[1]))

        white = INFLATIONS[state.grades[0]] ** 2 * self._unstated(values)
        diagonal = np.vstack([2 * self._features.T[live[self.layout.slopes]] * white, white])
        score = factors.score(vectors, packed, diagonal)
        # The diagonal ones come last, but belong before the correlated parts' variances.
        count, before = len(score.gradient), len(active) + len(shapes)
        first = count - len(diagonal)
        order = np.r_[:before, first:count, before:first]
        return score._replace(
            gradient=score.gradient[order], information=score.information[np.ix_(order, order)]
        )

    def _unstated(self, values: Floats) -> Floats:
        log_sizes = (values[..., self.layout.slopes] @ self._features.T).clip(-20, 20)
        return values[..., WHITE_VARIANCE, None] * np.exp(2 * log_sizes)

    def _parts(self, values: Floats) -> Iterator[tuple[int, Floats]]:
        """Each correlated part that is on, packed, with the coordinate of its variance."""
        signal, shared, serial, reach = values[SIGNAL_VARIANCE:].tolist()
        if signal:
            part = self.pairs.discrepancy(signal, values[self.layout.inputs])
            if values[self.layout.envelopes].any():
                part *= self.pairs.outer(np.divide(*self.raw_sizes(values)).clip(min=1e-9))
            yield SIGNAL_VARIANCE, part
        if shared:
            yield SHARED_VARIANCE, shared * self.pairs.same_setting
        if serial:
            yield SERIAL_VARIANCE, self.pairs.serial(serial, reach)

    def _packed(self, values: Floats) -> Floats | None:
        total = self._emulator
        for _, part in self._parts(values):
            total = part if total is None else np.add(part, total, out=part)
        return total
