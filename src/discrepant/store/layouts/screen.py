"""The layouts of the results of `screen` and `compare`."""

from typing import Any

import numpy as np

from discrepant.io.ranges import Range, range_of
from discrepant.screening.repairs.repair import Repair, Specification, specification
from discrepant.screening.results.compare import Comparison
from discrepant.screening.results.grouped import GroupedScreenResult
from discrepant.screening.results.joint import JointScreenResult
from discrepant.screening.results.ranking import Ranking
from discrepant.screening.results.result import ScreenResult
from discrepant.store.labelled import ArvizGroups, Columns, Matrix, Vector
from discrepant.store.layouts.common import RANGE, ResultLayout, layout
from discrepant.store.parts import (
    Array,
    Compound,
    Converted,
    Each,
    Scalar,
    Text,
    TextList,
    in_order,
    pure,
)

_SIZE = ", in the output's units"
_INTERVAL = {
    "mean": "posterior mean",
    "lower": "lower end of the 95% interval",
    "upper": "upper end of the 95% interval",
}
_SHARE = pure("effect squared over the discrepancy's variance")
_THRESHOLD = Scalar(pure("inclusion probability above which an input is flagged"))
_CONVERGED = Scalar("whether the chains met the stopping rule")
_ACCURACY = Columns(
    {
        "error": f"leave-one-out root mean square error{_SIZE}",
        "coverage": pure("coverage of the 95% intervals"),
    }
)

_FIT: Compound[dict[str, Any]] = Compound(
    dict,
    {
        "points": Array(["row", "input"], pure("the inputs, scaled to [0, 1]")),
        "kinds": Converted(
            Array(["input"], "0 for a number, 1 for a category, 2 for an angle"),
            save=np.asarray,
            load=lambda kinds: tuple(kinds.tolist()),
        ),
        "exponent": Scalar(pure("power of the distance in the correlation")),
        "has_offset": Scalar("whether a constant is added to the discrepancy"),
        "tail": Scalar(pure("standard deviations that hold 95% of the white noise")),
        "block_rows": Array(["block", "place"], "the rows of each block of the likelihood"),
        "block_own": Array(["block", "place"], "whether the block scores that row"),
        "times": Array(["row"], "each row's time, for serial noise"),
        "settings": Array(["row"], "the setting that each row replicates"),
        "features": Array(["row", "feature"], pure("what the noise's size may vary with")),
        "shuffled": Array(["row"], "the rows in a random order"),
        "rates": Array(["draw", "input"], pure("minus the log of rho")),
        "envelopes": Array(
            ["draw", "input", "shape"], pure("slopes of the discrepancy's log size")
        ),
        "has_signal": Array(["draw"], "whether there is a discrepancy"),
        "variances": Array(["draw"], "the unit of variance, in the output's units squared"),
        "levels": Array(["draw", "level"], "white, shared and serial variance; serial range"),
        "white": Array(["draw", "row"], pure("white-noise variance over the unit")),
        "slopes": Array(["draw", "part", "slope"], pure("slopes of each noise's log size")),
        "residuals": Array(["draw", "row"], f"observed minus model{_SIZE}"),
        "parameters": Each(Array(["draw"], "value of the parameter")),
    },
)
_SCALE: Compound[dict[str, Any]] = Compound(
    dict,
    {
        "kind": Scalar("0 for a number, 1 for a category, 2 for an angle"),
        "levels": Array(["level"], "the input's distinct values"),
        "places": Array(["level"], pure("where each lies in [0, 1]")),
        "period": Scalar("one turn of an angle"),
    },
)
_MODEL = Compound(
    lambda **recipe: {
        name: part for name, part in recipe.items() if part is not None and len(part)
    },
    {
        "formula": Text(),
        "changes": TextList(),
        "inputs": Each(Array(["run"], "each run's value of this input or parameter")),
        "outputs": Array(["run"], "each run's output"),
    },
)
_FITTED: Compound[dict[str, Any]] = Compound(
    dict,
    {
        "fit": _FIT,
        "scales": Each(_SCALE),
        "model": _MODEL,
        "columns": Each(Array(["call_row"], "a column that the model reads")),
        "best_fit": Each(Scalar("least-squares value of the parameter")),
        "predicted": Array(["row"], f"the model at its best fit{_SIZE}"),
        "uncertainty": Text(),
        "uncertainties": Array(["row"], f"stated uncertainty{_SIZE}"),
        "prior": Compound(
            dict,
            {
                "chances": Array(["input"], pure("stated prior probability of being active")),
                "decay": Scalar(pure("prior odds of one more active input")),
                "first": Scalar(pure("further factor on the odds of the first")),
            },
        ),
        "active": Array(["chain", "step", "input"], pure("probability of being active")),
        "compared": Array(["row"], "each row's place in those columns"),
        "projected": Each(Array(["setting"], "a value to run the model with")),
        "reach": Scalar(pure("usual distance from a row to its nearest neighbour")),
        "error": Scalar(f"root mean square error of the best fit{_SIZE}"),
        "utc_offset": Scalar("hours by which the data's clock is ahead of UTC; NaN if not known"),
    },
)


def _by_kind(given: Specification) -> dict[str, Any]:
    prior = range_of("", given) if isinstance(given, tuple) else given
    return {"range" if isinstance(prior, Range) else "fixed": prior}


_PRIOR = Converted(
    Compound(lambda fixed, range: range or fixed, {"fixed": Scalar("the value"), "range": RANGE}),
    save=_by_kind,
    load=specification,
)
_REPAIR = Compound(
    Repair,
    {
        "term": Text(),
        "error": Scalar(f"root mean square error on held-out rows{_SIZE}"),
        "error_before": Scalar(f"the same for the model as it was{_SIZE}"),
        "inputs": TextList(),
        "left": TextList(),
        "parameters": Each(_PRIOR),
        "values": Each(Scalar("best value of the parameter")),
        "changes": TextList(),
        "residuals": Vector(f"observed minus mended model{_SIZE}"),
        "recipe": _MODEL,
    },
    saved_as={"recipe": "model"},
)
_RANKS = Columns(
    {
        "score": pure("leave-one-out log score"),
        "difference": pure("score less that of the first model"),
        "standard_error": pure("standard error of the difference"),
        "level": "whether the data cannot tell it from the first model",
        "error": f"leave-one-out root mean square error{_SIZE}",
        "outcome": "the outcome of the model's screening",
    }
)

SCREEN: ResultLayout[ScreenResult] = layout(
    "screen",
    ScreenResult,
    {
        "method": Text(),
        "observed": Text(),
        "threshold": _THRESHOLD,
        "inputs": Columns(
            {
                "inclusion": pure("probability that the discrepancy depends on the input"),
                "error": pure("Monte Carlo standard error of inclusion"),
                "effect": f"root mean square of all that the input does{_SIZE}",
                "main_effect": f"root mean square of its curve alone{_SIZE}",
                "share": _SHARE,
                "ratio_estimate": pure("the published estimate of inclusion"),
                "median_rho": pure("posterior median of rho"),
            }
        ),
        "any_discrepancy": Scalar(pure("probability that the discrepancy depends on any input")),
        "assumptions": Columns(
            {
                "allowed": "whether the statistical model has this part",
                "probability": pure("probability that it is there"),
                "share": pure("its share of the residual's mean square"),
                "reason": "why it is allowed or not",
            }
        ),
        "unexplained": Each(Scalar("what the model misses and no input explains")),
        "rivals": Columns(
            {
                "instead": "the input blamed instead",
                "odds": pure("posterior odds against the best"),
            },
            others="value of the parameter under this explanation",
        ),
        "modes": Columns(
            {"probability": pure("probability of this setting")}, "mean of the parameter there"
        ),
        "groups": Columns({"at_least_one": pure("probability that one or more is active")}),
        "models": Columns(
            {
                "probability": pure("probability of this set of active inputs"),
                "bayes_factor": pure("Bayes factor against the first set"),
            },
            others="mean of the parameter under this set",
        ),
        "parameters": Columns(
            _INTERVAL
            | {
                "best_fit": "least-squares value",
                "identified": "whether the data fix it",
                "projected": "value to run the model with",
                "projected_lower": "lower end of its 95% interval",
                "projected_upper": "upper end of its 95% interval",
            }
        ),
        "sums": Columns(_INTERVAL),
        "offset": Vector(f"the discrepancy averaged over the rows{_SIZE}"),
        "noise": Vector(f"standard deviation of the noise{_SIZE}"),
        "curves": Each(
            Columns(
                _INTERVAL | {"value": "the input", "effect": f"the discrepancy along it{_SIZE}"}
            )
        ),
        "interactions": Columns({"effect": f"root mean square{_SIZE}", "share": _SHARE}),
        "surfaces": Each(Columns({"effect": f"joint effect of the two inputs{_SIZE}"}, "an input")),
        "values": Columns(others="value of the input"),
        "partial_residuals": Matrix(f"the input's curve plus what is unexplained{_SIZE}", "input"),
        "rows": Columns(
            {
                "observed": "observed value",
                "model": "leave-one-out prediction of the model",
                "corrected": "leave-one-out prediction of the corrected model",
                "weight": pure("near 1, or near 0 for an outlier"),
            }
        ),
        "accuracy": _ACCURACY,
        "reference": Vector(pure("median rho of each fictitious input")),
        "posterior": ArvizGroups(
            {
                "rho": pure("correlation across the input's range; 1 if it is inert"),
                "parameter": "value of the calibrated parameter",
                "noise_scale": f"scale of the noise{_SIZE}",
                "noise_share": pure("the noise's share of the variance"),
                "lp": pure("log posterior density"),
            },
            repeated=("posterior",),
        ),
        "converged": _CONVERGED,
        "unsettled_parameters": TextList(),
        "fits_exactly": Scalar("whether the model matches to rounding, apart from an offset"),
        "repairs": in_order(_REPAIR),
        "repairs_sought": Scalar("whether a missing term was looked for"),
        "calls": Scalar("calls made of the Python function"),
        "state": _FITTED,
    },
    saved_as={"state": "fitted"},
)

GROUPED_SCREEN: ResultLayout[GroupedScreenResult] = layout(
    "grouped-screen",
    GroupedScreenResult,
    {
        "by": Text(),
        "threshold": _THRESHOLD,
        "results": Each(SCREEN),
        "failed": Each(Scalar("why the group could not be screened")),
    },
)

JOINT_SCREEN: ResultLayout[JointScreenResult] = layout(
    "joint-screen",
    JointScreenResult,
    {
        "results": Each(SCREEN),
        "failed": Each(Scalar("why the output could not be screened")),
        "lead": Text(),
        "conflict": Scalar("whether any one output may be right, but not all at once"),
    },
)

COMPARISON: ResultLayout[Comparison] = layout(
    "comparison",
    Comparison,
    {
        "observed": Text(),
        "inputs": Columns(
            {
                "inclusion_before": pure("inclusion probability before the change"),
                "inclusion_after": pure("inclusion probability after it"),
                "effect_before": f"effect before the change{_SIZE}",
                "effect_after": f"effect after it{_SIZE}",
                "change": "cleared, reduced, remains, worse, new or fine",
            }
        ),
        "accuracy": _ACCURACY,
        "ranking": _RANKS,
        "converged": _CONVERGED,
    },
)

RANKING: ResultLayout[Ranking] = layout(
    "ranking",
    Ranking,
    {
        "observed": Text(),
        "ranking": _RANKS,
        "gaps": Columns(
            {
                "gap": f"the model's prediction less the first model's{_SIZE}",
                "noise": f"standard deviation of the noise there{_SIZE}",
            }
        ),
        "where": Columns(others="value of the input where the gap is largest beside the noise"),
    },
)
