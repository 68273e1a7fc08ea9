"""A best-first search among the sets of switches, for all the modes that carry any mass.

The neighbours of a mode are ranked by one likelihood each, and only the hopeful ones are climbed.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.special import ndtri

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.inference.laplace import Mode, find_mode
from discrepant.screening.inference.linearisation import LinearFit, Tangent
from discrepant.screening.inference.rows import grade_chances
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.unknowns import (
    OFFSET,
    OUTLIERS,
    SERIAL,
    SERIAL_RANGE,
    SERIAL_VARIANCE,
    SHARED,
    SHARED_VARIANCE,
    SIGNAL_VARIANCE,
    UNEVEN,
    VARIANCES,
    WHITE_VARIANCE,
    States,
)

RIVAL_MARGIN, RIVAL_DISTANCE = 14.0, 6.0
"""A rival is within so much log evidence of the best, and so many standard deviations from it."""
_EXPANDED_MARGIN, _CLIMBED_MARGIN, _TRACK_MARGIN = 2.5, 6.0, 40.0
_EXPANSIONS, _FEWEST_CLIMBS, _MOST_CLIMBS, _MOST_SWAPS = 14, 3, 10, 60
_INERT_RATE = -5.0

type Start = tuple[Booleans, Floats]
"""Switches and a position."""


class Search:
    """`regrade` says whether each mode finds its own outliers, or keeps those of its start."""

    def __init__(self, posterior: Posterior, *, regrade: bool) -> None:
        self._posterior, self._layout, self._regrade = posterior, posterior.layout, regrade
        self._found: dict[bytes, list[Mode]] = {}
        self._expanded: set[bytes] = set()

    @property
    def modes(self) -> list[Mode]:
        """The best first."""
        every = (mode for modes in self._found.values() for mode in modes)
        return sorted(every, key=lambda mode: -mode.log_evidence)

    def climb(self, state: States, tangent: Tangent | None = None) -> Mode | None:
        wanted = self.modes[0].log_evidence - RIVAL_MARGIN if tangent and self._found else -np.inf
        tangent = tangent or Tangent.of(self._posterior, state)
        mode = find_mode(self._posterior, state, tangent, regrade=self._regrade, wanted=wanted)
        if mode is None or not np.isfinite(mode.log_evidence):
            return None
        alike = self._found.setdefault(mode.on.tobytes(), [])
        for index, other in enumerate(alike):
            gap = other.parameter_root @ (mode.state.scores - other.state.scores)[0]
            if gap @ gap < 16:
                alike[index] = max(mode, other, key=lambda each: each.log_evidence)
                return alike[index]
        alike.append(mode)
        return mode

    def explore(self, starts: list[States]) -> None:
        for mode in filter(None, map(self.climb, starts)):
            self._expand(mode)
        for _ in range(_EXPANSIONS):
            if (best := next(self._frontier(), None)) is None:
                break
            self._expand(best)

    def _frontier(self) -> Iterator[Mode]:
        """Modes near the best, and the best with each kind of noise, which may be hiding a flaw."""
        modes, seen = self.modes, set[bytes]()
        for mode in modes:
            if self._regrade and mode.on[OUTLIERS] and not mode.state.grades.any():
                continue  # its twin without outliers has the same neighbours
            behind, track = modes[0].log_evidence - mode.log_evidence, mode.on[SHARED:].tobytes()
            margin = _EXPANDED_MARGIN if track in seen or mode.on[SHARED:].any() else _TRACK_MARGIN
            first_without_outliers = not (mode.on[OUTLIERS] or any(not key[-1] for key in seen))
            seen.add(track)
            if mode.on.tobytes() not in self._expanded and (
                behind < margin or first_without_outliers
            ):
                yield mode

    def _expand(self, mode: Mode) -> None:
        if mode.on.tobytes() in self._expanded:
            return
        self._expanded.add(mode.on.tobytes())
        starts = [each for each in self._neighbours(mode) if each[0].tobytes() not in self._found]
        if not starts:
            return
        states, gains, wanted = self._ranked(mode, starts)
        chosen: dict[bytes, int] = {}
        for index in np.argsort(-gains).tolist():
            chosen.setdefault(states.on[index].tobytes(), index)

        # With many inputs, one change at a time would take too many steps.
        helpful = states.at([index for index in chosen.values() if gains[index] > 0])
        helpful = helpful.at((helpful.on != mode.on).sum(axis=1) == 1)
        if len(helpful.on) > 2 and self._layout.has_discrepancy(mode.on):
            on, position = mode.on.copy(), mode.state.positions[0].copy()
            for switches, values in zip(helpful.on, helpful.positions, strict=True):
                on[changed := (switches != mode.on).argmax()] ^= True
                position[self._layout.owners == changed] = values[self._layout.owners == changed]
            on[UNEVEN] = mode.on[UNEVEN] & self._layout.has_discrepancy(on)
            position[VARIANCES][:2] = mode.state.positions[0, VARIANCES][:2]
            self.climb(mode.state._replace(on=on[None], positions=position[None]), mode.tangent)

        for rank, index in enumerate(chosen.values()):
            behind = self.modes[0].log_evidence - mode.log_evidence - gains[index]
            margin = _CLIMBED_MARGIN if rank < _MOST_CLIMBS else -np.inf
            if behind < (_TRACK_MARGIN if rank < _FEWEST_CLIMBS or wanted[index] else margin):
                self.climb(states.at([index]), mode.tangent)
        if self._regrade and self._posterior.prior.free[OUTLIERS]:
            other = self._with_other_tails(mode)
            if other.on.tobytes() not in self._found:
                self.climb(other)

    def _ranked(self, mode: Mode, starts: list[Start]) -> tuple[States, Floats, Booleans]:
        """The starts with their variances scaled to suit, their gains, and which to try anyway."""
        posterior, heights, shifts = self._posterior, [], []
        on, positions = map(np.array, zip((mode.on, mode.state.positions[0]), *starts, strict=True))
        states = mode.state.at([0] * len(on))._replace(on=on, positions=positions)
        freedom = max(len(mode.errors) - mode.state.scores.size, 1)
        for part in np.array_split(np.arange(len(on)), -(-len(on) // posterior.batch)):
            batch = states.at(part)
            linear = LinearFit(
                posterior, batch, posterior.factors(batch), mode.tangent.at(0 * part), bounded=False
            )
            growth = np.maximum(linear.squares / freedom, 1e-6)
            if posterior.problem.typical_known:  # which cannot be scaled
                growth[:] = 1.0
            positions[part, VARIANCES] += np.log(growth)[:, None]
            shifts.append((linear.mean - batch.scores) @ mode.parameter_root.T)
            heights.append(
                linear.log_volume - (freedom * np.log(growth) + linear.squares / growth) / 2
            )
        height = np.concatenate(heights) + posterior.prior.log_density(on, positions)
        shift, inputs = np.concatenate(shifts), self._layout.inputs
        far = np.linalg.norm(shift - shift[0], axis=1) > RIVAL_DISTANCE
        swapped = (on != mode.on)[:, inputs].sum(axis=1) == 2
        return (
            states.at(np.s_[1:]),
            height[1:] - height[0],
            ((far & swapped) | (on & ~mode.on)[:, UNEVEN])[1:],
        )

    def _neighbours(self, mode: Mode) -> Iterator[Start]:
        """Each switch changed, and each active input or correlated noise swapped for an input."""
        here, free = (mode.on, mode.state.positions[0]), self._posterior.prior.free
        inputs = range(self._layout.inputs.stop)
        for switch in np.flatnonzero(free[:OUTLIERS]).tolist():
            if mode.on[switch]:
                yield self._without(here, switch)
            elif switch - len(free) != (
                OFFSET if self._layout.has_discrepancy(mode.on) else UNEVEN
            ):
                yield from self._with(here, switch, mode)
        idle = [j for j in inputs if free[j] and not mode.on[j]]
        for leaver, heir in list(product([j for j in inputs if mode.on[j]], idle))[:_MOST_SWAPS]:
            on, position = self._without(here, leaver)
            on[heir], position[heir] = True, here[1][leaver]
            yield on, position
        for noise in SHARED, SERIAL:
            if mode.on[noise]:
                for heir in idle[:_MOST_SWAPS]:
                    yield from self._with(self._without(here, noise), heir, mode)
        if mode.on[self._layout.inputs].sum() == 1 and free[OFFSET]:
            on, position = self._without(here, int(mode.on.argmax()))
            on[OFFSET] = True
            yield on, position

    def _without(self, start: Start, switch: int) -> Start:
        on, position = start[0].copy(), start[1].copy()
        on[switch] = False
        if 0 <= switch < self._layout.inputs.stop:
            position[self._layout.envelopes][2 * switch : 2 * switch + 2] = 0
            position[switch] = _INERT_RATE
            on[UNEVEN] &= self._layout.has_discrepancy(on)
        return on, position

    def _with(self, start: Start, switch: int, mode: Mode) -> Iterator[Start]:
        """A few guesses at the coordinates that a switch brings."""
        on, position, layout = start[0].copy(), start[1], self._layout
        on[switch], white = True, position[WHITE_VARIANCE]
        guesses: list[dict[int, float]] = [{}]
        if switch < layout.inputs.stop:
            on[OFFSET] = False
            if self._posterior.prior.live(start[0])[SIGNAL_VARIANCE]:
                largest = float(position[layout.inputs][start[0][layout.inputs]].max(initial=-1))
                guesses = [{switch: largest - less} for less in (0.5, 3.0, 6.0)]
            else:
                shapes = (-1.5, 1.0), (0.5, 0.0), (0.5, 3.0), (3.0, 1.5)
                guesses = [{switch: rate, SIGNAL_VARIANCE: white + more} for rate, more in shapes]
        elif switch == layout.switches + UNEVEN:
            # From the size of the residuals, which is then mostly the discrepancy's.
            own = np.flatnonzero(self._posterior.prior.live(on)[layout.envelopes])
            shown = self._posterior.envelope_shapes[:, own]
            gaps = self._posterior.residuals(mode.state)[0]
            sizes = np.log((gaps - np.median(gaps)) ** 2 + np.exp(white)) / 2
            slopes = np.linalg.lstsq(shown - shown.mean(axis=0), sizes, rcond=1e-2)[0]
            own += layout.envelopes.start
            guesses = [dict(zip(own, share * slopes, strict=True)) for share in (0.3, 1.0)]
        elif switch == layout.switches + SHARED:
            guesses = [{SHARED_VARIANCE: white + more} for more in (-1.0, 1.5)]
        elif switch == layout.switches + SERIAL:
            spans = (-1.0, 1.0), (1.0, 0.5), (1.5, 2.5)
            guesses = [{SERIAL_VARIANCE: white + more, SERIAL_RANGE: log} for more, log in spans]
        elif (features := self._posterior.problem.features) is not None:
            # One scoring step, from the rows' squared errors.
            own = np.flatnonzero(layout.owners[layout.slopes] == switch)
            shown, squares = features[:, own], mode.errors**2 / mode.error_variances
            precision = 2 * shown.T @ shown + np.diag(
                np.take(self._posterior.problem.slope_sds, own) ** -2
            )
            slopes = np.linalg.solve(precision, (squares.clip(max=9) - 1) @ shown)
            guesses = [dict(zip(layout.slopes.start + own, slopes, strict=True))]
        for guess in guesses:
            moved = position.copy()
            moved[list(guess)] = list(guess.values())
            yield on, moved

    def _with_other_tails(self, mode: Mode) -> States:
        """With outliers or without. They are first told by the median error, which none masks."""
        state = mode.state.at([0])
        state.on[0, OUTLIERS] ^= True
        state.grades[:] = 0
        if state.on[0, OUTLIERS]:
            errors = mode.errors / np.sqrt(mode.error_variances)
            errors -= np.median(errors)
            variance = max((np.median(np.abs(errors)) / ndtri(0.75)) ** 2, 1e-8)
            chances = grade_chances(errors, np.full(len(errors), variance), 0.0, 0.02)
            state.grades[0] = chances.argmax(axis=1)
        return state
