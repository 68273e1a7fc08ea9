"""The unknowns of the statistical model, and where each sits in an array.

Each part of the model has a switch, and owns some coordinates that matter only while it is on.
Arrays hold a batch: their first axis is the member.
"""

from typing import Any, NamedTuple

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.screening.model.problem import ScreeningProblem

# The switches that follow those of the inputs and of the sources of the noise's size.
OFFSET, SHARED, SERIAL, OUTLIERS = range(-4, 0)
# The coordinates that follow the inputs' log rates and the features' slopes. All are logarithms.
WHITE_VARIANCE, SIGNAL_VARIANCE, SHARED_VARIANCE, SERIAL_VARIANCE, SERIAL_RANGE = range(-5, 0)
VARIANCES = slice(WHITE_VARIANCE, SERIAL_RANGE)

INFLATIONS = 4.0 ** np.arange(9)
"""What multiplies a row's noise, by its grade. An ordinary row has grade 0."""


class Layout:
    def __init__(self, problem: ScreeningProblem) -> None:
        count, sources = len(problem.kinds), np.array(problem.feature_sources, int)
        self.inputs = slice(count)
        """Of the switches, and of the coordinates too."""
        self.sizes = slice(count, OFFSET)
        self.slopes = slice(count, WHITE_VARIANCE)
        self.switches = count + len(set(sources)) + 4
        self.owners = np.r_[:count, count + sources, 0, 0, SHARED, SERIAL, SERIAL] % self.switches
        """Each coordinate's switch. The variances of the white noise and the signal have none."""
        self.coordinates = len(self.owners)

    def has_discrepancy(self, on: Booleans) -> Booleans:
        return np.asarray(on[..., self.inputs].any(axis=-1))

    def live(self, on: Booleans) -> Booleans:
        """The coordinates that matter."""
        live = on[..., self.owners]
        live[..., WHITE_VARIANCE], live[..., SIGNAL_VARIANCE] = True, self.has_discrepancy(on)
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
