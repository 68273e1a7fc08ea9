"""The outcomes of `constrain`, and the parts that an output can play in it, as values."""

from enum import StrEnum


class ConstrainOutcome(StrEnum):
    """What `constrain` concludes. Each is equal to its text."""

    NOTHING_TO_MATCH = "nothing to match"
    EMPTY = "no plausible setting"
    FLAWED = "constrained, with structural error"
    CONSTRAINED = "constrained"
    LITTLE = "little ruled out"


class Status(StrEnum):
    """How an output takes part in the match."""

    USED = "used"
    CAUTIOUS = "used with caution"
    PARTLY_USED = "partly used"
    TOLERATED = "tolerated"
    FLAWED = "structural error"
    SUSPECT = "suspect"
    UNPREDICTABLE = "not predictable"
    INCOMPLETE = "incomplete"
