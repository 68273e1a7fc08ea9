"""A best-first search among the sets of switches, for all the modes that carry any mass.

The neighbours of a mode are ranked by one likelihood each, and only the hopeful ones are climbed.
With many rows few modes carry mass and each costs much, so there the search is greedy.
"""

from collections.abc import Iterator

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.inference.laplace import Mode, find_mode
from discrepant.screening.inference.linearisation import LinearFit, Tangent
from discrepant.screening.inference.neighbours import Start, neighbours, with_other_tails
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.unknowns import (
    OUTLIERS,
    SHARED,
    UNEVEN,
    VARIANCES,
    States,
)

RIVAL_MARGIN, RIVAL_DISTANCE = 14.0, 6.0
"""A rival is within so much log evidence of the best, and so many standard deviations from it."""
_EXPANDED_MARGIN, _CLIMBED_MARGIN, _TRACK_MARGIN = 2.5, 6.0, 40.0
_EXPANSIONS, _FEWEST_CLIMBS, _MOST_CLIMBS = 14, 3, 10


class Search:
    """`regrade` says whether each mode finds its own outliers, or keeps those of its start."""

    def __init__(self, posterior: Posterior, *, regrade: bool) -> None:
        self._posterior, self._layout, self._regrade = posterior, posterior.layout, regrade
        self._found: dict[bytes, list[Mode]] = {}
        self._expanded: set[bytes] = set()
        self._greedy = len(posterior.pairs.blocks.rows) > 1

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
        if self._greedy and self._found:
            self._try_other_tails(self.modes[0])

    def _frontier(self) -> Iterator[Mode]:
        """Modes near the best, and the best with each kind of noise, which may be hiding a flaw."""
        modes, seen = self.modes, set[bytes]()
        for mode in modes[:1] if self._greedy else modes:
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
        starts = [
            each
            for each in neighbours(self._posterior, mode)
            if each[0].tobytes() not in self._found
        ]
        if not starts:
            return
        states, gains, wanted = self._ranked(mode, starts)
        chosen: dict[bytes, int] = {}
        for index in np.argsort(-gains).tolist():
            chosen.setdefault(states.on[index].tobytes(), index)

        self._try_together(mode, states.at([i for i in chosen.values() if gains[i] > 0]))
        if self._greedy:  # a source of the noise's size that does not help at once moves no flag
            resized = (states.on != mode.on)[:, self._layout.sizes].any(axis=1)
            chosen = {key: i for key, i in chosen.items() if gains[i] > 0 or not resized[i]}
        for rank, index in enumerate(chosen.values()):
            lead = self.modes[0].log_evidence - mode.log_evidence
            if self._greedy and lead > _EXPANDED_MARGIN:
                break
            margin = _CLIMBED_MARGIN if rank < _MOST_CLIMBS else -np.inf
            margin = _TRACK_MARGIN if rank < _FEWEST_CLIMBS or wanted[index] else margin
            if lead - gains[index] < margin:
                self.climb(states.at([index]), mode.tangent)
        if not self._greedy:
            self._try_other_tails(mode)

    def _try_together(self, mode: Mode, helpful: States) -> None:
        """With many inputs, one change at a time would take too many steps."""
        helpful = helpful.at((helpful.on != mode.on).sum(axis=1) == 1)
        if len(helpful.on) > 2 and self._layout.has_discrepancy(mode.on):
            on, position = mode.on.copy(), mode.state.positions[0].copy()
            for switches, values in zip(helpful.on, helpful.positions, strict=True):
                on[changed := (switches != mode.on).argmax()] ^= True
                position[self._layout.owners == changed] = values[self._layout.owners == changed]
            on[UNEVEN] = mode.on[UNEVEN] & self._layout.has_discrepancy(on)
            position[VARIANCES][:2] = mode.state.positions[0, VARIANCES][:2]
            self.climb(mode.state._replace(on=on[None], positions=position[None]), mode.tangent)

    def _try_other_tails(self, mode: Mode) -> None:
        if self._regrade and self._posterior.prior.free[OUTLIERS]:
            other = with_other_tails(mode)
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
