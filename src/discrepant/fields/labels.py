"""Coordinates as labels: their text, and where two sides have the same."""

import numpy as np

from discrepant.core.arrays import Integers

_ROUNDING = 1e-6


def shared_positions(
    these: np.ndarray, those: np.ndarray, *, tolerance: float | None = None
) -> tuple[Integers, Integers]:
    """Where the values that both arrays hold lie in each, in the order of `those`.

    Numbers are equal if they agree to single precision, and are far nearer than their neighbours.
    """
    if not (these.dtype.kind in "iuf" and those.dtype.kind in "iuf" and these.size):
        place = {label: at for at, label in enumerate(as_text(these))}
        pairs = [(place[label], at) for at, label in enumerate(as_text(those)) if label in place]
        here, there = np.array(pairs, int).reshape(-1, 2).T
        return here, there
    order = np.argsort(these, kind="stable")
    ordered, wanted = these[order].astype(float), those.astype(float)
    nearest = np.searchsorted((ordered[1:] + ordered[:-1]) / 2, wanted)
    allowed = (
        _ROUNDING * np.abs(wanted) + 1e-12 * np.ptp(ordered) if tolerance is None else tolerance
    )
    gaps = np.diff(ordered)
    allowed = np.minimum(allowed, 0.05 * gaps[gaps > 0].min(initial=np.inf))
    there = np.flatnonzero(np.abs(ordered[nearest] - wanted) <= allowed)
    return order[nearest[there]], there


def as_text(labels: np.ndarray) -> list[str]:
    """Labels without the bytes and padding that classic NetCDF files give them."""
    decoded = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in labels.ravel())
    return [str(label).strip() for label in decoded]


def is_count(labels: np.ndarray) -> bool:
    """Whether labels only number their positions, from 0 or from 1."""
    if labels.dtype.kind not in "iuf" or not labels.size:
        return False
    return labels[0] in (0, 1) and bool((np.diff(labels) == 1).all())
