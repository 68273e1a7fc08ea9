"""The sets of switches one step from a mode, each with guesses at where its own mode lies."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.special import ndtri

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.inference.laplace import Mode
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
    WHITE_VARIANCE,
    Layout,
    States,
)

_INERT_RATE = -5.0
_MOST_SWAPS = 60

type Start = tuple[Booleans, Floats]
"""Switches and a position."""


def neighbours(posterior: Posterior, mode: Mode) -> Iterator[Start]:
    """Each switch changed, and each active input or correlated noise swapped for an input."""
    here, free = (mode.on, mode.state.positions[0]), posterior.prior.free
    layout = posterior.layout
    inputs = range(layout.inputs.stop)
    for switch in np.flatnonzero(free[:OUTLIERS]).tolist():
        if mode.on[switch]:
            yield _without(layout, here, switch)
        elif switch - len(free) != (OFFSET if layout.has_discrepancy(mode.on) else UNEVEN):
            yield from _with(posterior, here, switch, mode)
    idle = [j for j in inputs if free[j] and not mode.on[j]]
    for leaver, heir in list(product([j for j in inputs if mode.on[j]], idle))[:_MOST_SWAPS]:
        on, position = _without(layout, here, leaver)
        on[heir], position[heir] = True, here[1][leaver]
        yield on, position
    for noise in SHARED, SERIAL:
        if mode.on[noise]:
            for heir in idle[:_MOST_SWAPS]:
                yield from _with(posterior, _without(layout, here, noise), heir, mode)
    if mode.on[layout.inputs].sum() == 1 and free[OFFSET]:
        on, position = _without(layout, here, int(mode.on.argmax()))
        on[OFFSET] = True
        yield on, position


def _without(layout: Layout, start: Start, switch: int) -> Start:
    on, position = start[0].copy(), start[1].copy()
    on[switch] = False
    if 0 <= switch < layout.inputs.stop:
        position[layout.envelopes][2 * switch : 2 * switch + 2] = 0
        position[switch] = _INERT_RATE
        on[UNEVEN] &= layout.has_discrepancy(on)
    return on, position


def _with(posterior: Posterior, start: Start, switch: int, mode: Mode) -> Iterator[Start]:
    """A few guesses at the coordinates that a switch brings."""
    on, position, layout = start[0].copy(), start[1], posterior.layout
    on[switch], white = True, position[WHITE_VARIANCE]
    guesses: list[dict[int, float]] = [{}]
    if switch < layout.inputs.stop:
        on[OFFSET] = False
        if posterior.prior.live(start[0])[SIGNAL_VARIANCE]:
            largest = float(position[layout.inputs][start[0][layout.inputs]].max(initial=-1))
            guesses = [{switch: largest - less} for less in (0.5, 3.0, 6.0)]
        else:
            shapes = (-1.5, 1.0), (0.5, 0.0), (0.5, 3.0), (3.0, 1.5)
            guesses = [{switch: rate, SIGNAL_VARIANCE: white + more} for rate, more in shapes]
    elif switch == layout.switches + UNEVEN:
        # From the size of the residuals, which is then mostly the discrepancy's.
        own = np.flatnonzero(posterior.prior.live(on)[layout.envelopes])
        shown = posterior.envelope_shapes[:, own]
        gaps = posterior.residuals(mode.state)[0]
        sizes = np.log((gaps - np.median(gaps)) ** 2 + np.exp(white)) / 2
        slopes = np.linalg.lstsq(shown - shown.mean(axis=0), sizes, rcond=1e-2)[0]
        own += layout.envelopes.start
        guesses = [dict(zip(own, share * slopes, strict=True)) for share in (0.3, 1.0)]
    elif switch == layout.switches + SHARED:
        guesses = [{SHARED_VARIANCE: white + more} for more in (-1.0, 1.5)]
    elif switch == layout.switches + SERIAL:
        spans = (-1.0, 1.0), (1.0, 0.5), (1.5, 2.5)
        guesses = [{SERIAL_VARIANCE: white + more, SERIAL_RANGE: log} for more, log in spans]
    elif (features := posterior.problem.features) is not None:
        # One scoring step, from the rows' squared errors.
        own = np.flatnonzero(layout.owners[layout.slopes] == switch)
        shown, squares = features[:, own], mode.errors**2 / mode.error_variances
        precision = 2 * shown.T @ shown + np.diag(np.take(posterior.problem.slope_sds, own) ** -2)
        slopes = np.linalg.solve(precision, (squares.clip(max=9) - 1) @ shown)
        guesses = [dict(zip(layout.slopes.start + own, slopes, strict=True))]
    for guess in guesses:
        moved = position.copy()
        moved[list(guess)] = list(guess.values())
        yield on, moved


def with_other_tails(mode: Mode) -> States:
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
