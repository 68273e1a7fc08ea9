"""An independence proposal for every unknown: a mixture with a component at each mode.

A component keeps its mode's switches on and draws their coordinates about the mode. Now and then it
turns on others too, so that the mixture covers every set of switches. A faint or rough discrepancy
has mass but no mode, so defensive components (Hesterberg, 1995) go looking for one.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.screening.inference.laplace import Mode
from discrepant.screening.inference.linearisation import Tangent
from discrepant.screening.inference.rows import draw_labels
from discrepant.screening.inference.student import Births, log_student, student_scales
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.priors import LOG_RATE, Prior
from discrepant.screening.model.unknowns import (
    INFLATIONS,
    OFFSET,
    SERIAL_RANGE,
    SIGNAL_VARIANCE,
    UNEVEN,
    VARIANCES,
    WHITE_VARIANCE,
    States,
)

_MOST_COMPONENTS = 40
_EXTRA_SWITCHES = 0.2  # a draw, on average
_DEFENDED, _DEFENSIVE_INPUTS = 3, 1.7  # components; inputs that a draw turns on
_FEWEST_DRAWS = 12
_MOST_HOLDS, _LONG_HOLD = 5, 14


@dataclass(frozen=True)
class Component:
    weight: float
    on: Booleans
    centre: Floats
    covariance: Floats
    """Of the live coordinates."""
    mode: Mode
    tangent: Tangent
    grade_chances: Floats | None
    """(row, grade). With None there are no outliers."""
    defensive: bool = False
    """Whether it turns on inputs freely, with coordinates nearly as vague as their prior."""


class Proposal:
    def __init__(self, prior: Prior, components: list[Component]) -> None:
        self.prior, self.components = prior, components
        weights = np.array([each.weight for each in components])
        self.weights = weights / weights.sum()
        self._on = np.array([each.on for each in components])
        self._live = prior.live(self._on)
        self._centres = np.array([each.centre for each in components])
        self._used = np.flatnonzero(self._live.any(axis=0))
        self._roots = np.tile(np.eye(len(self._used)), (len(components), 1, 1))
        for root, live, each in zip(
            self._roots, self._live[:, self._used], components, strict=True
        ):
            root[np.ix_(live, live)] = np.linalg.cholesky(each.covariance)
        self._whiteners = np.linalg.inv(self._roots)
        self._log_roots = np.log(np.einsum("ijj->ij", self._roots)).sum(axis=1)

        share = self.weights @ self._on
        extra = _EXTRA_SWITCHES * (1 / max(int(prior.free.sum()), 2) + share * (1 - share))
        self._defensive = np.array([each.defensive for each in components])
        self._extra = np.tile(extra, (len(components), 1))
        inputs = prior.layout.inputs
        self._extra[self._defensive, inputs] = min(0.7, _DEFENSIVE_INPUTS / inputs.stop)
        self._extra[self._defensive, UNEVEN] = 0.2
        self._extra[:, ~prior.free] = 1e-300
        self._births, self._vague = self._birth_distributions()

        modes = [each.mode for each in components]
        self.tangents = Tangent(
            *map(np.concatenate, zip(*(each.tangent for each in components), strict=True))
        )
        self._mode_scores = np.concatenate([mode.state.scores for mode in modes])
        roots = np.linalg.inv([mode.parameter_root for mode in modes])
        self._mode_spreads = np.linalg.norm(roots, axis=-1)
        graded = enumerate(each.grade_chances for each in components)
        self._grade_chances = {label: chances for label, chances in graded if chances is not None}

    @classmethod
    def at_modes(cls, prior: Prior, modes: list[Mode]) -> Proposal:
        """The weights are flattened, since Laplace's approximation may understate a mode."""
        modes = modes[:_MOST_COMPONENTS]
        weights = softmax([0.85 * mode.log_evidence for mode in modes])
        components = [
            Component(
                weight,
                mode.on,
                mode.state.positions[0],
                mode.covariance,
                mode,
                mode.tangent,
                mode.grade_chances,
            )
            for weight, mode in zip(weights, modes, strict=True)
            if weight > 1e-4
        ]
        if not prior.live(prior.simplest)[SIGNAL_VARIANCE]:
            components += [_defensive(prior, each) for each in components[:_DEFENDED]]
        return cls(prior, components)

    def refitted(self, draws: States, posterior: Posterior) -> Proposal:
        """With components for the draws, and the present ones as a safeguard.

        Each group of like draws gets one. So does each place where a chain was long held, since
        that is where the proposal falls shortest (Hoogerheide, Kaashoek and van Dijk, 2007).
        """
        labels, total = self.log_joint(draws).argmax(axis=1), len(draws.on)
        groups, group = np.unique(np.c_[labels, draws.on], axis=0, return_inverse=True)
        left, learnt = np.zeros(len(self.weights)), []
        for index, (label, *switches) in enumerate(groups):
            parent = self._widened(label, np.array(switches, dtype=bool))
            live = self.prior.live(parent.on)
            seen = draws.positions[group == index][:, live]
            if (distinct := len(np.unique(seen, axis=0))) < _FEWEST_DRAWS:
                left[label] += len(seen) / total
                continue
            parent = _regraded(parent, draws.grades[group == index], distinct / (distinct + 20))
            trust, centre = distinct / (distinct + 10 + 3 * live.sum()), parent.centre.copy()
            centre[live] += trust * (seen.mean(axis=0) - centre[live])
            gaps = seen - centre[live]
            covariance = trust * 0.8 * gaps.T @ gaps / len(gaps) + (1 - trust) * parent.covariance
            learnt.append(
                replace(
                    parent, weight=0.7 * len(seen) / total, centre=centre, covariance=covariance
                )
            )

        _, first, holds = np.unique(draws.positions[:, WHITE_VARIANCE], True, False, True)
        for held in np.argsort(-holds, kind="stable")[:_MOST_HOLDS]:
            if holds[held] >= _LONG_HOLD:
                state = draws.at([first[held]])
                parent = _regraded(
                    self._widened(labels[first[held]], state.on[0]), state.grades, 0.7
                )
                tangent = Tangent.of(posterior, state)
                learnt.append(
                    replace(parent, weight=0.02, centre=state.positions[0], tangent=tangent)
                )

        weights = np.where(self._defensive, self.weights, 0.3 * self.weights + 0.7 * left)
        kept = [replace(each, weight=w) for each, w in zip(self.components, weights, strict=True)]
        ranked = sorted(learnt + kept, key=lambda each: -each.weight)
        return Proposal(self.prior, ranked[:_MOST_COMPONENTS])

    def _widened(self, label: int, on: Booleans) -> Component:
        """A component with further switches on."""
        parent, live = self.components[label], self.prior.live(on)
        both = self._live[label] & live
        covariance = np.diag(self._births.sizes[live] ** 2)
        inherited = parent.covariance[np.ix_(*[both[self._live[label]]] * 2)]
        covariance[np.ix_(both[live], both[live])] = inherited
        centre = np.where(both, parent.centre, self._births.centres)
        return replace(parent, on=on, centre=centre, covariance=covariance, defensive=False)

    def draw(self, labels: Integers, rng: np.random.Generator) -> tuple[Booleans, Floats]:
        """Switches and positions, from these components."""
        on = self._on[labels] | (rng.random(self._extra[labels].shape) < self._extra[labels])
        flawed = self.prior.layout.has_discrepancy(on)
        on[:, OFFSET] &= ~flawed
        on[:, UNEVEN] &= flawed
        white = rng.standard_normal((len(labels), len(self._used)))
        white *= student_scales(self._live[labels].sum(axis=1), labels.shape, rng)[:, None]
        about = self._centres[labels]
        about[:, self._used] += np.matvec(self._roots[labels], white)
        born = (each.draw(len(labels), rng) for each in (self._vague, self._births))
        return on, np.where(
            self._live[labels], about, np.where(self._defensive[labels, None], *born)
        )

    def draw_grades(self, labels: Integers, rng: np.random.Generator) -> Integers:
        grades = np.zeros((len(labels), self.tangents.predicted.shape[1]), np.int8)
        for label in self._grade_chances.keys() & set(labels.tolist()):
            mine, chances = labels == label, self._grade_chances[label]
            grades[mine] = draw_labels(np.broadcast_to(chances, (mine.sum(), *chances.shape)), rng)
        return grades

    def newborn(self, count: int, rng: np.random.Generator) -> Floats:
        """Values for coordinates that have just come to matter."""
        return self._births.draw(count, rng)

    def log_newborn(self, positions: Floats) -> Floats:
        return self._births.log_density(positions)

    def nearest(self, on: Booleans) -> Integers:
        """The component whose switches are most like these."""
        return ((on[:, None] != self._on).sum(axis=-1) - self.weights).argmin(axis=1)

    def steps(self, on: Booleans, rng: np.random.Generator) -> Floats:
        """Steps of a random walk. They depend on `on` alone, so they are symmetric."""
        labels = self.nearest(on)
        white = rng.standard_normal((len(on), len(self._births.sizes)))
        steps = white * self._births.sizes
        shaped = np.matvec(self._roots[labels], white[:, self._used])
        steps[:, self._used] = np.where(
            self._live[labels][:, self._used], shaped, steps[:, self._used]
        )
        return steps

    def log_joint(self, states: States) -> Floats:
        """(state, component): the log density of each with each."""
        on, live, positions = states.on, self.prior.live(states.on), states.positions
        gaps = (positions[:, self._used] - self._centres[:, None, self._used]) @ self._whiteners.mT
        about = log_student(np.matvec(gaps**2, self._live[:, self._used]).T, self._live.sum(axis=1))
        about -= self._log_roots
        each = (self._vague, self._births)
        born = np.where(
            self._defensive, *((e.log_density(positions) * live) @ ~self._live.T for e in each)
        )
        counted, flawed = np.ones_like(on), self.prior.layout.has_discrepancy(on)
        counted[:, OFFSET], counted[:, UNEVEN] = ~flawed, flawed
        extras = (on & counted) @ (np.log(self._extra) * ~self._on).T
        extras += (~on & counted) @ (np.log1p(-self._extra) * ~self._on).T
        lacking = (~on & counted) @ self._on.T
        return np.where(lacking, -np.inf, about + born + extras) + self.log_others(states)

    def log_others(self, states: States) -> Floats:
        """The same for the parameters and the grades alone."""
        densities = np.log(self.weights) + self.log_nearness(states.scores)
        plain, rows = ~states.grades.any(axis=1), np.arange(states.grades.shape[1])
        for_grades = np.tile(np.where(plain, 0.0, -np.inf)[:, None], len(self.weights))
        for label, chances in self._grade_chances.items():
            for_grades[:, label] = np.log(chances[rows, states.grades] + 1e-300).sum(axis=1)
        return densities + for_grades

    def log_nearness(self, scores: Floats) -> Floats:
        """A loose stand-in for the parameters' density, just enough to tell distant modes apart."""
        gaps = (scores[:, None] - self._mode_scores) / self._mode_spreads
        return -3 * np.log1p(np.vecdot(gaps, gaps) / (9 * scores.shape[1] + 1))

    def _birth_distributions(self) -> tuple[Births, Births]:
        """Each coordinate as it is among the components that have it; and as vague as can be."""
        inputs, white = self.prior.layout.inputs, self.weights @ self._centres[:, WHITE_VARIANCE]
        vague, sizes = np.zeros(self._live.shape[1]), np.full(self._live.shape[1], 0.15)
        vague[inputs], sizes[inputs] = -2.5, 2.5
        sizes[self.prior.layout.envelopes] = 1.0
        vague[WHITE_VARIANCE:], sizes[WHITE_VARIANCE:] = white, 1.5
        vague[SIGNAL_VARIANCE] += 1.0
        vague[SERIAL_RANGE] = 1.0
        variances = np.zeros(self._live.shape)
        variances[:, self._used] = np.vecdot(self._roots, self._roots)
        weights = np.vstack(
            [
                self._live * np.sqrt(self.weights * ~self._defensive)[:, None],
                np.full_like(vague, 3e-3),
            ]
        )
        centres, variances = np.vstack([self._centres, vague]), np.vstack([variances, sizes**2])
        centre = np.average(centres, axis=0, weights=weights)
        seen = Births(centre, np.sqrt(np.average(variances + (centres - centre) ** 2, 0, weights)))
        vague[inputs], sizes[inputs] = LOG_RATE[0], 0.8 * LOG_RATE[1]
        sizes[self.prior.layout.envelopes] = 2.0
        total = self.weights @ (np.exp(self._centres[:, VARIANCES]) * self._live[:, VARIANCES])
        vague[SIGNAL_VARIANCE], sizes[SIGNAL_VARIANCE] = np.log(total.sum()) + 0.2, 0.9
        return seen, Births(vague, sizes)


def _regraded(component: Component, grades: Integers, trust: float) -> Component:
    """With its chances of each grade moved towards their shares among these (draw, row) grades."""
    if not grades.any():
        return component
    each = np.arange(len(INFLATIONS))
    before = each == 0 if component.grade_chances is None else component.grade_chances
    seen = (grades[..., None] == each).mean(axis=0)
    return replace(component, grade_chances=trust * seen + (1 - trust) * before)


def _defensive(prior: Prior, component: Component) -> Component:
    """A discrepancy that comes to a mode without one takes over some of its noise."""
    if prior.layout.has_discrepancy(component.on):
        return replace(component, weight=0.1 * component.weight, defensive=True)
    live, shift = prior.live(component.on), np.zeros(len(component.centre))
    shift[VARIANCES] = 0.8
    return replace(
        component,
        weight=0.7 * component.weight,
        centre=component.centre - shift,
        covariance=component.covariance + np.outer(shift[live], shift[live]),
        defensive=True,
    )
