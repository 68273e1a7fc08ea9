"""From a screening that found a flaw to the repairs that it offers."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from discrepant.core.arrays import Integers
from discrepant.io.ranges import Range
from discrepant.screening.posing.field_data import FieldData
from discrepant.screening.posing.request import Request
from discrepant.screening.repairs.inputs import regressors
from discrepant.screening.repairs.problem import RepairProblem
from discrepant.screening.repairs.repair import Repair, specification
from discrepant.screening.repairs.response import ModelResponse
from discrepant.screening.repairs.selection import SEARCH_ROWS, Offer, select_offers
from discrepant.screening.repairs.shapes import TermShape
from discrepant.screening.repairs.wording import worded
from discrepant.screening.results.result import ScreenResult
from discrepant.screening.results.verdict import ScreenOutcome, unresolved_groups
from discrepant.screening.simulator.calls import OutOfCalls
from discrepant.screening.simulator.mended import mended, output_name
from discrepant.screening.summary.blocks import noise_blocks, noise_variances
from discrepant.screening.summary.fit import Fit

_PARTNER = 0.1  # the least inclusion of an input that may join a flagged one in a term
_MOST_MOVED = 12  # beyond so many parameters, the fixed ones stay as they are
_BREADTH, _FRUGAL_BREADTH = 5, 3


def with_repairs(
    result: ScreenResult,
    data: FieldData,
    request: Request,
    censored: Integers,
    rng: np.random.Generator,
) -> ScreenResult:
    """Search for the missing term, on the rows that are not `censored`, if a flaw was found."""
    if not (suspects := _suspects(result)):
        return result
    read, notes = np.flatnonzero(censored == 0), result.notes
    mending = _Mending(result, data, request, read)
    try:
        repairs = tuple(map(mending.repair, select_offers(mending.problem(suspects), rng)))
    except OutOfCalls:
        cut = "The search for a repair ran out of calls, so none is offered. Raise max_calls."
        return replace(result, notes=(*notes, cut))
    if len(read) > SEARCH_ROWS:
        notes += (
            f"Repairs were sought, and their errors measured, on {SEARCH_ROWS:,} random rows.",
        )
    return replace(result, repairs=repairs, repairs_sought=True, notes=notes)


def _suspects(result: ScreenResult) -> list[str]:
    blamed = [*result.flagged, *(name for group in unresolved_groups(result) for name in group)]
    partners = result.inclusion[result.inclusion > _PARTNER].sort_values(
        ascending=False, kind="stable"
    )
    if not blamed and result.outcome == ScreenOutcome.BIASED and not result.fits_exactly:
        blamed = [str(result.inclusion.idxmax())]  # a constant then has rivals to beat
    return list(dict.fromkeys([*blamed, *partners.index])) if blamed else []


class _Mending:
    """Takes a screening's labelled data to the search's plain arrays, and its finds back."""

    def __init__(
        self, result: ScreenResult, data: FieldData, request: Request, read: Integers
    ) -> None:
        self._result, self._data, self._read = result, data, read
        parameters, self._best = data.simulator.parameters, result.state["best_fit"]
        self._priors = parameters.ranges() | parameters.fixed
        self._moved = parameters.names[: max(len(parameters.calibrated), _MOST_MOVED)]
        quantities = [each for each in request.inputs if each.name in data.scales]
        self._inputs, self._spellings = regressors(quantities, data.scales, data.frame.iloc[read])

    def problem(self, suspects: list[str]) -> RepairProblem:
        data, read, simulator = self._data, self._read, self._data.simulator
        response = ModelResponse(simulator.among(read), self._best, self._moved)
        most_levels = cache(response.most_levels)
        levels = [float(len(np.unique(each.values))) for each in self._inputs]

        def allowed(parameter: int, shape: TermShape) -> bool:
            return 1 < math.prod(levels[j] for j in shape.inputs) <= most_levels(parameter)

        fit = Fit(**self._result.state["fit"])
        variances = noise_variances(fit, data.uncertainties) + simulator.variances_at(self._best)
        trust = self._result.rows["weight"].to_numpy()[np.argsort(np.argsort(data.places))]
        bounds = [(self._best[name], *_ends(self._priors[name])) for name in self._moved]
        return RepairProblem(
            observed=data.observed[read],
            variances=variances[read],
            trust=trust[read],
            blocks=noise_blocks(fit)[read],
            regressors=self._inputs,
            suspects=list(map(data.names.index, suspects)),
            response=response.on,
            bounds=np.reshape(bounds, (-1, 3)).T,
            allowed=allowed,
            breadth=_BREADTH if simulator.model.elementwise else _FRUGAL_BREADTH,
        )

    def repair(self, offer: Offer) -> Repair:
        data, original = self._data, self._data.simulator.model
        taken = {*data.frame.columns, *self._priors, *original.names, *original.optional}
        term = worded(
            offer.fit,
            offer.standard_errors,
            parameters=self._moved,
            output=output_name(taken),
            spellings=self._spellings,
            taken=taken,
        )
        model = mended(original, term.changes)
        refitted = dict(zip(self._moved, offer.fit.point.unknowns.tolist(), strict=False))
        residuals = np.full(len(data.observed), np.nan)
        residuals[self._read] = offer.fit.residuals[0]
        return Repair(
            term=term.words,
            error=offer.error,
            error_before=offer.error_before,
            inputs=tuple(data.names[j] for j in sorted(offer.fit.inputs)),
            left=tuple(data.names[j] for j in sorted(offer.left)),
            parameters={n: specification(p) for n, p in self._priors.items()} | term.bounds,
            values=self._best | refitted | term.values,
            changes=model.recipe().get("changes", term.changes),
            residuals=data.by_row({"residual": residuals})["residual"],
            recipe=model.recipe(),
            kept=model,
        )


def _ends(prior: Range | float) -> tuple[float, float]:
    return (prior.low, prior.high) if isinstance(prior, Range) else (prior, prior)
