"""The moves of a chain. Each leaves the posterior unchanged."""

import math
from collections.abc import Sequence

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.axes import Axes
from discrepant.screening.proposals import Gaussian, JointProposal, LinearGuide, Sketch
from discrepant.screening.target import (
    DEGREES_OF_FREEDOM,
    NOISE,
    PARAMETERS,
    RATES,
    WEIGHTS,
    Point,
    Target,
)

_NEW_RATE = -3.0, 3.0  # the mean and sd of a newborn log rate, where nothing better is known
_SKETCHED_SHARE = 0.75  # of births, once a sketch exists


class Walker:
    """A point that moves. Each method makes one attempt and says whether it was accepted."""

    def __init__(
        self,
        target: Target,
        point: Point,
        rng: np.random.Generator,
        sketch: Sketch | None,
        anchor: Floats,
        axes: Axes,
    ) -> None:
        self.target, self.point, self.rng, self.sketch = target, point, rng, sketch
        self.last_chance = 0.0
        """The probability with which the latest switch was to be accepted."""
        self._layout, self._axes = target.layout, axes
        self._changes: list[int] = target.layout.changes.tolist()
        self._of_noise = target.layout.changes == NOISE
        self._guide = LinearGuide(target.problem, anchor) if len(anchor) else None
        self._joint: dict[bytes, JointProposal] = {}
        self._joint_density: tuple[Floats | None, float] = None, 0.0
        if sketch is not None:
            self._usual = sketch.known & (sketch.share_on > 0.3)
            if target.robust:  # there the guide moves the parameters, and does it better
                self._usual[self._layout.parameters] = False

    def flip(self, inputs: Sequence[int], *, carry: bool = False) -> bool:
        """Switch inputs on or off. With `carry`, redraw the parameters to suit."""
        position, on = self.point.position.copy(), self.point.on.copy()
        log_odds = 0.0
        for j in inputs:
            if on[j]:
                log_odds += self._log_birth_density(j, position[j])
            else:
                position[j] = self._birth(j)
                log_odds -= self._log_birth_density(j, position[j])
            on[j] = not on[j]
        return self._switch(position, on, RATES, log_odds, carry)

    def swap(self, pair: tuple[int, int] | None = None, *, carry: bool) -> bool:
        """Exchange an active input for an inert one, which half the time inherits its rate.

        Without a `pair` the two are chosen at random.
        """
        active, rng = self.point.on[self._layout.rates], self.rng
        if pair is None:
            sides = active.nonzero()[0], (~active).nonzero()[0]
            if not all(map(len, sides)):
                return False
            leaver, heir = (side[int(rng.random() * len(side))] for side in sides)
        elif active[pair[0]] == active[pair[1]]:
            return False
        else:
            leaver, heir = pair if active[pair[0]] else pair[::-1]
        if rng.random() < 0.5:
            return self.flip([leaver, heir], carry=carry)
        position, on = self.point.position.copy(), self.point.on.copy()
        position[heir], on[leaver], on[heir] = position[leaver], False, True
        return self._switch(position, on, RATES, 0.0, carry)

    def flip_slope(self, j: int) -> bool:
        """Switch a slope of the noise on or off, while the rest of the noise makes way."""
        old, on = self.point, self.point.on.copy()
        on[j] = False
        direction, spread = self._axes.along(j, on & self._of_noise)
        value = old.position[j] if old.on[j] else self._birth(j, spread)
        sign = -1 if old.on[j] else 1
        position = old.position + sign * value * direction
        position[j], on[j] = value, not old.on[j]
        log_odds = -sign * self._log_birth_density(j, value, spread)
        return self._switch(position, on, NOISE, log_odds, carry=False)

    def step(self, j: int, size: float) -> bool:
        """A random-walk step in one coordinate, for which the noise's earlier ones make way."""
        old = self.point
        direction, spread = self._axes.along(j, old.on[:j] & self._of_noise[:j])
        position = old.position + size * spread * self.rng.standard_normal() * direction
        return self._accept(self.target.point(position, old.on, old.weights, old, self._changes[j]))

    def stretch(self, size: float) -> bool:
        """Scale g and every rate together, which a smooth discrepancy hardly feels."""
        old, position, rates = self.point, self.point.position.copy(), self._layout.rates
        shift = size * self.rng.standard_normal()
        position[rates] += shift * old.on[rates]
        position[self._layout.white] += shift
        return self._accept(self.target.point(position, old.on, old.weights, old, RATES | NOISE))

    def leap(self) -> bool:
        """Redraw at once all the coordinates that the sketch knows well."""
        assert self.sketch is not None
        old = self.point
        chosen = old.on & self._usual
        proposal = self._joint.get(key := chosen.tobytes())
        if proposal is None:
            proposal = self._joint[key] = JointProposal(self.sketch, chosen.nonzero()[0])
        coordinates = proposal.coordinates
        if not len(coordinates):
            return False
        if self._joint_density[0] is not old.position:
            self._joint_density = old.position, proposal.log_density(old.position[coordinates])
        position = old.position.copy()
        position[coordinates], density = proposal.draw(self.rng)
        changed = RATES | NOISE | self._changes[coordinates[-1]]
        new = self.target.point(position, old.on, old.weights, old, changed)
        accepted = self._accept(new, self._joint_density[1] - density)
        if accepted:
            self._joint_density = position, density
        return accepted

    def step_parameters(self, size: float | None) -> bool:
        """Move the parameters: a random walk shaped by the guide, or with None a draw from it."""
        old, forward = self.point, self._guided(self.point)
        step, scores = forward.step(self.rng), self._scores(old)
        new = self._with_parameters(
            old, forward.mean + step if size is None else scores + size * step
        )
        if new is None:
            return False
        back = self._guided(new)
        step_back = scores - back.mean if size is None else step
        return self._accept(new, back.log_density(step_back) - forward.log_density(step))

    def reweigh(self) -> bool:
        """Redraw the Student-t weights, by way of s^2, the offset and the white noise."""
        old, target, rng = self.point, self.target, self.rng
        rest = target.factor(old.signal, old.noise, old.misfit, 0 * old.weights)
        if rest is None or old.offset_direction is None:
            return False
        residual = old.misfit.residual / math.sqrt(target.draw_variance(old, rng))
        precision = old.offset_direction.dot(old.offset_direction)
        residual -= rng.normal(
            old.factor.whiten(residual).dot(old.offset_direction) / precision, precision**-0.5
        )
        white = old.factor.draw_white_noise(residual, old.noise.white * old.weights, rest, rng)
        weights = DEGREES_OF_FREEDOM + white * white / old.noise.white
        weights /= rng.chisquare(DEGREES_OF_FREEDOM + 1, len(weights))
        new = target.point(old.position, old.on, weights, old, WEIGHTS)
        self.point = new or old
        return new is not None

    def _switch(
        self, position: Floats, on: Booleans, changed: int, log_odds: float, carry: bool
    ) -> bool:
        old, self.last_chance = self.point, 0.0
        new = self.target.point(position, on, old.weights, old, changed)
        if new is None or not carry or self._guide is None:
            return self._accept(new, log_odds)

        forward = self._guided(new)
        step = forward.step(self.rng)
        new = self._with_parameters(new, forward.mean + step)
        halfway: Point | None = old
        if new is not None and old.misfit.emulator is not None:
            halfway = self._with_parameters(old, self._scores(new))
        if new is None or halfway is None:
            return False
        back = self._guided(halfway)
        log_odds += back.log_density(self._scores(old) - back.mean) - forward.log_density(step)
        return self._accept(new, log_odds)

    def _accept(self, new: Point | None, log_proposal_odds: float = 0.0) -> bool:
        if new is None:
            return False
        gain = new.log_density - self.point.log_density + log_proposal_odds
        self.last_chance = math.exp(min(gain, 0.0))
        if gain > -self.rng.standard_exponential():
            self.point = new
            return True
        return False

    def _births(self, j: int, spread: float | None) -> list[tuple[float, float, float]]:
        """The normal mixture that a newborn coordinate is drawn from: weights, means, sds.

        A slope comes with the `spread` of its axis.
        """
        broad = _NEW_RATE if spread is None else (0.0, 2 * spread)
        if self.sketch is None or not self.sketch.known[j]:
            return [(1.0, *broad)]
        sketched = self.sketch.centre.item(j), 1.2 * self.sketch.scale.item(j)
        return [(_SKETCHED_SHARE, *sketched), (1 - _SKETCHED_SHARE, *broad)]

    def _birth(self, j: int, spread: float | None = None) -> float:
        births = self._births(j, spread)
        _, mean, sd = births[self.rng.random() >= births[0][0]]
        return mean + sd * self.rng.standard_normal()

    def _log_birth_density(self, j: int, value: float, spread: float | None = None) -> float:
        density = 1e-300
        for weight, mean, sd in self._births(j, spread):
            density += weight / sd * math.exp(-0.5 * ((value - mean) / sd) ** 2)
        return math.log(density / math.sqrt(2 * math.pi))

    def _guided(self, point: Point) -> Gaussian:
        assert self._guide is not None
        return self._guide.given(point.factor, point.offset_direction)

    def _scores(self, point: Point) -> Floats:
        return point.position[self._layout.parameters]

    def _with_parameters(self, point: Point, scores: Floats) -> Point | None:
        position = point.position.copy()
        position[self._layout.parameters] = scores
        return self.target.point(position, point.on, point.weights, point, PARAMETERS)
