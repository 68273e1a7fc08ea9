"""The outcomes of `check`, which are values to branch on, and the words for its evidence."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np
import pandas as pd

from discrepant.core.errors import counted, listing
from discrepant.core.text import number

_MOST_NAMED = 3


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


def what_could_be_seen(outputs: pd.DataFrame) -> list[str]:
    """How large a miss the tests could have found. Results of release 0.1.0 do not say."""
    if outputs["detectable_miss"].isna().all():
        return []
    unit = "output" if outputs["cells"].max() == 1 else "cell"
    by_variable = outputs.groupby("variable", sort=False)
    if len(by_variable) <= _MOST_NAMED:
        sizes = listing(
            f"{number(rows['detectable_miss'].mean(), 2)} {rows['units'].iloc[0]}".strip()
            + f" for {name}" * (len(by_variable) > 1)
            for name, rows in by_variable
        )
    else:
        scale = np.hypot(outputs["spread"], outputs["error"])
        ratio = (outputs["detectable_miss"] / scale).where(scale > 0, 0).median()
        sizes = f"{number(ratio, 2)} times its spread and error together"
    return [f"In any one {unit}, it could have seen a miss of about {sizes}."]


def about_blindness(names: tuple[str, ...], error: str | None) -> list[str]:
    if not names:
        return []
    return [
        f"The error ({error}) is so large that the test is blind in {listing(names, most=4)}: "
        "even an observation of zero would pass."
    ]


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
