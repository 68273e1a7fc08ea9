"""The outcomes of `check`, which are values to branch on, and the words for its evidence."""

from collections.abc import Mapping
from enum import StrEnum

import pandas as pd

from discrepant.core.errors import counted, listing


class CheckOutcome(StrEnum):
    """What `check` concludes. Each is equal to its text."""

    TOO_FEW = "too few members"
    DEPENDS = "depends on the product"
    MISTAKE = "likely mistake"
    OUT_OF_REACH = "out of reach"
    CONFLICT = "outputs conflict"
    BORDERLINE = "borderline"
    NO_SIGN = "no sign"

    @property
    def rejects(self) -> bool:
        return self in (CheckOutcome.MISTAKE, CheckOutcome.OUT_OF_REACH, CheckOutcome.CONFLICT)


class Reason(StrEnum):
    """Why an output is dropped, uninformative or kept."""

    OUT_OF_REACH = "out of reach"
    CONFLICT = "conflicts with the rest"
    WRONG_PATTERN = "wrong pattern"
    CONSTANT = "the members do not differ"
    DROWNED = "the spread is small beside the error"
    TOO_FEW = "too few members to tell"
    WITHIN_REACH = "within reach"


def where_missed(outputs: pd.DataFrame) -> str:
    cells, missed = int(outputs["cells"].sum()), outputs.query("cells_inconsistent > 0")
    is_table = cells == len(outputs)
    worst = missed.sort_values(["cells_inconsistent", "p_adjusted"], ascending=[False, True])
    where = f"{':' if is_table else ', in'} {listing(worst.index, most=4)}" * (len(outputs) > 1)
    of_all = counted(cells, "output" if is_table else "cell")
    return f"It misses {missed['cells_inconsistent'].sum():,} of {of_all}{where}."


def across_products(outcomes: Mapping[str, CheckOutcome]) -> str:
    missed = [name for name, outcome in outcomes.items() if outcome.rejects]
    reached = [name for name in outcomes if name not in missed]
    if missed and reached:
        return (
            f"The verdict depends on the product: the ensemble misses {listing(missed)}, "
            f"but not {listing(reached)}."
        )
    if missed:
        return f"The ensemble reaches none of the {len(missed)} observation products."
    if close := [name for name, outcome in outcomes.items() if outcome is CheckOutcome.BORDERLINE]:
        return f"No product is out of reach, but the case of {listing(close)} is borderline."
    return f"None of the {len(reached)} observation products shows structural error."
