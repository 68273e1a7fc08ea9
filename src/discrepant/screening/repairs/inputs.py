"""A screened input as the search takes it, and as a formula must spell it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.formula import Formula, quoted_text, replaced
from discrepant.gp.kernel import Kind
from discrepant.io.columns import find_column
from discrepant.io.quantities import Quantity, values_by_name
from discrepant.screening.data.scaling import Scale
from discrepant.screening.repairs.shapes import MOST_CATEGORIES, Regressor


def regressors(
    quantities: Sequence[Quantity], scales: Mapping[str, Scale], frame: pd.DataFrame
) -> tuple[list[Regressor], dict[str, str]]:
    """The values are those that a formula would see, so a pasted repair is the one fitted."""
    found, spellings = [], {}
    for j, quantity in enumerate(quantities):
        scale = scales[quantity.name]
        text = f"({quantity.name})" if quantity.is_formula else quantity.as_formula()
        values, spellings[f"x{j}"] = _seen(text, frame), text
        if scale.kind == Kind.CATEGORY:
            labels, codes, counts = np.unique(
                values.astype(str) if values.dtype.kind == "O" else values,
                return_inverse=True,
                return_counts=True,
            )
            order = np.argsort(-counts, kind="stable")
            found.append(Regressor(np.argsort(order)[codes] * 1.0, categories=len(labels)))
            for k, label in enumerate(labels[order[:MOST_CATEGORIES]]):
                spellings[f"x{j}_{k}"] = f"({text} == {_literal(label)})"
            continue
        if values.dtype.kind == "M":
            spellings[f"x{j}"] = replaced("days(x)", {"x": quantity.as_formula()})
            values = _seen(spellings[f"x{j}"], frame)
        found.append(Regressor(values.astype(float), period=scale.period))
    return found, spellings


def _seen(text: str, frame: pd.DataFrame) -> Any:
    formula = Formula(text)
    columns = {name: find_column(frame, name, place="the data") for name in formula.names}
    return formula.evaluate(values_by_name(frame, columns))


def _literal(label: np.generic) -> str:
    if isinstance(label, np.str_ | np.datetime64):
        return quoted_text(str(label))
    return repr(float(label.item())).removesuffix(".0")
