"""The unknowns of the statistical model, and where each sits in an array.

Each part of the model has a switch, and owns some coordinates that matter only while it is on.
Arrays hold a batch: their first axis is the member.
"""

from typing import Any, NamedTuple

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.gp.kernel import Kind
from discrepant.screening.model.problem import ScreeningProblem

# The switches that follow those of the inputs and of the sources of the noise's size.
UNEVEN, OFFSET, SHARED, SERIAL, OUTLIERS = range(-5, 0)
# The coordinates that follow the log rates, the envelopes and the slopes. All are logarithms.
WHITE_VARIANCE, SIGNAL_VARIANCE, SHARED_VARIANCE, SERIAL_VARIANCE, SERIAL_RANGE = range(-5, 0)
VARIANCES = slice(WHITE_VARIANCE, SERIAL_RANGE)

INFLATIONS = 4.0 ** np.arange(9)
"""What multiplies a row's noise, by its grade. An ordinary row has grade 0."""


class Layout:
    def __init__(self, problem: ScreeningProblem) -> None:
        count, sources = len(problem.kinds), np.array(problem.feature_sources, int)
        self.inputs = slice(count)
        """Of the switches, and of the coordinates too."""
        self.sizes = slice(count, UNEVEN)
        self.envelopes = slice(count, 3 * count)
        """Two for each input."""
        self.slopes = slice(3 * count, WHITE_VARIANCE)
        self.linear = slice(count, WHITE_VARIANCE)
        """The coordinates that are no logarithms."""
        self.switches = count + len(set(sources)) - UNEVEN
        self.shaped = np.repeat(np.equal(problem.kinds, Kind.NUMBER), 2)
        """The envelopes that can be live. Only a number has an order to follow."""
        twice = np.repeat(range(count), 2)
        owners = np.r_[:count, twice, count + sources, 0, 0, SHARED, SERIAL, SERIAL]
        self.owners = owners % self.switches
        """Each coordinate's switch. The variances of the white noise and the signal have none."""
        self.coordinates = len(self.owners)

    def has_discrepancy(self, on: Booleans) -> Booleans:
        return np.asarray(on[..., self.inputs].any(axis=-1))

    def live(self, on: Booleans) -> Booleans:
        """The coordinates that matter."""
        live = on[..., self.owners]
        live[..., WHITE_VARIANCE], live[..., SIGNAL_VARIANCE] = True, self.has_discrepancy(on)
        live[..., self.envelopes] &= on[..., UNEVEN, None] & self.shaped
        return live


class States(NamedTuple):
    """Values of every unknown."""

    on: Booleans
    positions: Floats
    scores: Floats
    """The simulator's parameters, standardised."""
    grades: Integers
    """Each row's index into `INFLATIONS`."""
    readings: Floats
    """The observations, with a value in place of each censored one."""
    predicted: Floats
    """The simulator's output at the scores."""

    def at(self, index: Any) -> States:
        return States(*(np.asarray(values)[index] for values in self))

    @classmethod
    def joined(cls, *batches: States) -> States:
        return cls(*map(np.concatenate, zip(*batches, strict=True)))
