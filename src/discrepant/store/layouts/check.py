"""The layout of a result of `check`."""

from typing import Any

from discrepant.ensemble.result import VERDICTS, CheckResult
from discrepant.store.labelled import Arrays, Columns, Matrix
from discrepant.store.layouts.common import ResultLayout, layout
from discrepant.store.parts import Each, Part, Scalar, Text, TextList, pure

_P_ADJUSTED = pure("p-value, adjusted for the number of cells")

_CELLS = Arrays(
    {
        "observed": "observed value",
        "error": "standard deviation of the observation error",
        "members_used": pure("members that have a value"),
        "members": "each member's value",
        "mean": "mean of the members",
        "spread": "standard deviation of the members",
        "lowest": "lowest member",
        "highest": "highest member",
        "miss": "mean of the members minus observed",
        "z": pure("miss over spread and error together"),
        "outside": "whether the observation lies beyond every member",
        "p_value": pure("p-value of this cell alone"),
        "p_adjusted": _P_ADJUSTED,
        "p_published": pure("p-value of Algorithm 2"),
        "p_absolute": pure("p-value of Algorithm 3 with T_ABS"),
        "verdict": "verdict on the cell",
        "emd": "earth mover's distance",
        "kl": pure("Kullback-Leibler divergence"),
        "bhattacharyya": pure("Bhattacharyya distance"),
        "depends_on_product": "whether the verdict differs among the observation products",
    },
    flags={"verdict": VERDICTS},
)
_OUTPUTS = Columns(
    {
        "decision": "keep, drop or uninformative",
        "reason": "why",
        "p_adjusted": _P_ADJUSTED,
        "cells": pure("cells tested"),
        "cells_inconsistent": pure("cells out of reach"),
        "observed": "area mean of the observations, in the row's units",
        "mean": "area mean of the members, in the row's units",
        "spread": "root mean square of the members' spread, in the row's units",
        "error": "root mean square of the observation error, in the row's units",
        "detectable_miss": "miss in one cell that would be seen, in the row's units",
        "extra_error": "further standard deviation that makes it plausible, in the row's units",
    }
)
_SAMPLES = Arrays(
    {
        "members": "each member's value, in the cell's units",
        "members_with_error": "each member's value with a draw of observation error",
        "observed_with_error": "the observation with a draw of its error",
        "observed": "observed value, in the cell's units",
        "p_adjusted": _P_ADJUSTED,
        "weight": pure("weight of the member"),
    }
)
_DIAGNOSTIC = Arrays(
    {
        "observed": "the statistic of Algorithm 3 for the observations",
        "p_value": pure("p-value of Algorithm 3"),
        "null": "draws of the statistic for a member taken as the observations",
    }
)
_ONE_PRODUCT: dict[str, Part[Any]] = {
    "p_value": Scalar(pure("p-value of the cell, field and joint tests as one")),
    "cell_p_value": Scalar(pure("least adjusted p-value of any cell")),
    "field_p_value": Scalar(pure("p-value of the distance from the members")),
    "joint_p_value": Scalar(pure("p-value of the relations between cells")),
    "p_value_if_independent": Scalar(pure("p_value if the observation errors are independent")),
    "level": Scalar(pure("level of the tests")),
    "least_p_value": Scalar(pure("least p-value that this many members can give")),
    "members": Scalar(pure("members used")),
    "distinct_settings": Scalar(pure("groups of members that share a setting")),
    "blind": TextList(),
    "error": Text(),
    "conflicts": TextList(),
    "conflict_pair": TextList(),
    "fields": Each(_CELLS),
    "outputs": _OUTPUTS,
    "output_members": Matrix("each member's area mean, in the output's units"),
    "samples": _SAMPLES,
    "diagnostic": _DIAGNOSTIC,
    "mistakes": Columns({"explained": pure("share of the miss that the correction removes")}),
    "p_value_if_corrected": Scalar(pure("p_value with the mistakes corrected")),
}

CHECK: ResultLayout[CheckResult] = layout(
    "check",
    CheckResult,
    _ONE_PRODUCT | {"products": Each(layout("check", CheckResult, _ONE_PRODUCT))},
)
