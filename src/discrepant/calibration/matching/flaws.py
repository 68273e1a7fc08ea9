"""What to do with the outputs in which `check` finds structural error."""

import numpy as np

from discrepant.calibration.matching.implausibility import Matcher
from discrepant.calibration.matching.survey import Survey
from discrepant.calibration.matching.targets import Targets
from discrepant.calibration.matching.verdict import Status
from discrepant.core.arrays import Booleans, Floats

TREATMENTS = "drop", "tolerate", "keep"

LOCAL_SHARE = 1 / 3
"""A flaw is local if no more than this share of an output's cells are suspect or inconsistent."""
_FEWEST_CELLS = 100


def output_status(targets: Targets, predicts: Booleans, structural: str) -> np.ndarray:
    """How each output takes part in the match."""
    cells, usable = targets.count(np.ones_like(predicts)), targets.count(predicts) > 0
    widespread = targets.count(targets.suspect) > LOCAL_SHARE * cells
    # A flaw seldom keeps to one output, and to match on it costs more than to leave a sound one.
    suspect = widespread & targets.flawed.any() & usable
    status = np.select(
        [usable, cells > 0], [Status.USED, Status.UNPREDICTABLE], Status.INCOMPLETE
    ).astype("O")
    if structural == "tolerate":
        status[(targets.flawed | suspect) & usable] = Status.TOLERATED
    elif structural == "drop":
        located = (targets.count(targets.inconsistent) > 0) & (cells >= _FEWEST_CELLS)
        status[suspect] = Status.SUSPECT
        status[targets.flawed] = Status.FLAWED
        status[targets.flawed & located & ~widespread & usable] = Status.PARTLY_USED
    return status


def cells_in_use(targets: Targets, predicts: Booleans, status: np.ndarray) -> Booleans:
    aside = np.isin(status, [Status.FLAWED, Status.SUSPECT])[targets.output]
    aside |= (status == Status.PARTLY_USED)[targets.output] & targets.suspect
    return predicts & ~aside


def tolerance(survey: Survey, matcher: Matcher, flawed: Booleans) -> Floats:
    """The further variance that the flawed cells need, at the setting that suits the rest.

    A flaw reaches further than the cells where it stands out from the whole ensemble, so a partly
    used output needs this too.
    """
    if not flawed.any():
        return np.zeros(len(flawed))
    return flawed * matcher.shortfall(survey.best_fit(matcher, flawed))
