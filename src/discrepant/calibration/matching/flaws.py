"""What to do about the structural error that `check` finds.

Nothing here turns on a threshold: an output fades out of the match as the doubt about it grows.
Otherwise the output nearest to being dropped would decide the answer, and chance would decide that.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from discrepant.calibration.matching.implausibility import Matcher
from discrepant.calibration.matching.survey import Survey
from discrepant.calibration.matching.targets import Targets
from discrepant.calibration.matching.verdict import Status
from discrepant.core.arrays import Booleans, Floats

TREATMENTS = "drop", "tolerate", "keep"

_FEWEST_CELLS = 100  # for a flaw to be called local


@dataclass(frozen=True, eq=False)
class Treatment:
    structural: str
    weight: Floats
    """What multiplies each cell's implausibility. It is 0 in the cells that are not in use."""
    doubt: Floats
    """For each output, from 0 to 1."""

    @classmethod
    def of(cls, targets: Targets, predicts: Booleans, structural: str) -> Self:
        found, output = targets.doubts, targets.output
        if structural == "keep":
            return cls(structural, predicts.astype(float), np.zeros(len(targets.flawed)))
        cells = np.maximum(targets.count(np.ones_like(predicts)), 1)
        own = np.maximum(found.out_of_reach, found.conflicting)
        # A flaw seldom keeps to one output, and matching on it costs more than leaving a sound one.
        precaution = own.max() * _widespread(targets.total(found.suspect) / cells, cells)
        weight = predicts.astype(float)
        if structural == "drop":
            local = found.out_of_reach * (cells >= _FEWEST_CELLS)
            whole = np.where(local > 0, found.conflicting * (1 - local), own)
            weight *= ((1 - precaution) * (1 - whole))[output] * (1 - local[output] * found.suspect)
        return cls(structural, weight, np.maximum(own, precaution))

    def tolerance(
        self, targets: Targets, survey: Survey, matcher: Matcher
    ) -> tuple[Floats, Floats]:
        """For each cell, its further variance, and its implausibility without that at the best fit.

        A flaw reaches further than the cells where it stands out from the whole ensemble. So in a
        flawed model, each cell in use is brought within two standard deviations at the setting
        that fits best, or within one if its output is in doubt.
        """
        in_use, (tolerance, misses) = self.weight > 0, np.zeros((2, len(self.weight)))
        if self.doubt.any() and in_use.any():
            within = (2 - self.doubt)[targets.output[in_use]]
            best = survey.best_fit(matcher.weighted(self.weight), within)
            squares, variances = matcher.only(in_use).at(best)
            tolerance[in_use] = (
                self.doubt.max() * np.maximum(squares / within**2 - 1, 0) * variances
            )
            misses[in_use] = np.sqrt(squares)
        return tolerance, misses

    def status(self, targets: Targets, predicts: Booleans, excused: Booleans) -> np.ndarray:
        """How each output takes part. The `excused` cells pass only because of their tolerance."""
        usable, used = targets.count(predicts) > 0, targets.count(self.weight > 0) > 0
        flawed = targets.flawed & (self.structural != "keep")
        conditions = {
            Status.FLAWED: flawed & ~used & (self.structural == "drop"),
            Status.INCOMPLETE: targets.count(np.ones_like(predicts)) == 0,
            Status.UNPREDICTABLE: ~usable,
            Status.SUSPECT: ~used,
            Status.PARTLY_USED if self.structural == "drop" else Status.TOLERATED: flawed,
            Status.CAUTIOUS: (self.doubt > 0) | (targets.count(excused) > 0),
        }
        return np.select([*conditions.values()], [*conditions], Status.USED)


def _widespread(share: Floats, cells: np.ndarray) -> Floats:
    """From 0 to 1, as the share of an output's cells that are suspect passes a third.

    For an output of one cell, it is that share.
    """
    least, most = (1 - 1 / cells) / 4, (5 + 7 / cells) / 12
    return np.clip((share - least) / (most - least), 0, 1)
