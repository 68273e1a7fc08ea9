"""The evidence in a report of `screen`."""

from collections.abc import Iterator

from discrepant.core.text import number, percent, probability, span
from discrepant.report.exhibit import Exhibit
from discrepant.report.outline import Table, figures, words
from discrepant.report.outlines.repairs import repair_table, value_table
from discrepant.report.outlines.screen import (
    estimate,
    group_table,
    input_table,
    mode_table,
    parameter_table,
)
from discrepant.report.plots.chains import posterior_panels, reference_panels, trace_panels
from discrepant.report.plots.effects import curve_panels, fit_panels, surface_panels
from discrepant.report.plots.inclusion import inclusion_panels
from discrepant.report.plots.panel import Panel
from discrepant.report.plots.rivals import repair_panels
from discrepant.screening.results.result import ScreenResult

_SMALLEST_INTERACTION = 0.02  # as a share of the discrepancy's variance


def main_panels(result: ScreenResult) -> list[Panel]:
    return _likeliest(result) + curve_panels(result, result.flagged[:2])


def exhibits(result: ScreenResult) -> Iterator[Exhibit]:
    yield Exhibit(
        "Which inputs",
        "The discrepancy is what the model misses, once noise is set aside. The inclusion "
        "probability is the chance that it depends on an input; the effect is how much. An input "
        "can be flagged for certain and still be too small to matter.",
        _likeliest(result) + reference_panels(result),
        [input_table(result), group_table(result)],
        gist="" if result.flagged else "The evidence against each input. None is flagged.",
    )
    if result.fits_exactly:
        return
    yield Exhibit(
        "Effect curves",
        "What should be added to the model along each input, with the others averaged out. Where "
        "a curve is above zero the model runs low, apart from any constant bias; a flat curve is "
        "an input that is handled well. The band is a 95% interval. The dots are the rows, less "
        "the other inputs' effects.",
        curve_panels(result),
        most=max(6, min(3 * -(-len(result.flagged) // 3), 24)),
        gist="What the model misses along the input with the largest effect. The line would be "
        "flat if the model were right; its shape is that of the missing term.",
    )
    yield Exhibit(
        "The missing term",
        "Short changes to the model that mend it, best first. The dots are the errors on each "
        "row, before and after the first. A term that fits need not be the true mechanism.",
        repair_panels(result),
        [repair_table(result), value_table(result)],
    )
    yield Exhibit(
        "Interactions",
        "The discrepancy over two inputs at once. Red is where the model runs high. Trust the "
        "surface only near the dots, which are the data.",
        surface_panels(result, _interacting(result)),
        most=4,
    )
    yield Exhibit(
        "What a correction would gain",
        "Each row is predicted from the other rows, by the model alone and by the model plus its "
        "discrepancy. The gap between the two is what a repair can win.",
        fit_panels(result),
        [_accuracy_table(result), _size_table(result)],
    )
    yield Exhibit(
        "Parameters",
        "The values that the data support once the model is allowed to be wrong. The bar is "
        "the table's 95% interval, and the dashed line is the least-squares fit.",
        posterior_panels(result),
        [parameter_table(result), mode_table(result)],
    )
    yield Exhibit(
        "Rival explanations",
        "The most probable sets of mishandled inputs. When several share the probability, the "
        "data do not choose between them.",
        tables=[_model_table(result)] * bool((result.models["probability"] >= 0.02).sum() > 1)
        + [_rival_table(result)] * bool(len(result.rivals)),
    )
    yield Exhibit(
        "What was assumed",
        "The parts of the statistical model. The design decides which are allowed, and the data "
        "which are there. The share is of the mean square of observed minus model.",
        tables=[_assumption_table(result)],
    )
    yield Exhibit(
        "The sampler",
        f"The chains {'converged' if result.converged else 'did not converge'}. Each has its own "
        "colour, and healthy ones overlap without drifting."
        + ("" if result.converged else " An input's rho is 1 while it is inert."),
        trace_panels(result),
        most=3 if result.converged else 12,
    )


def _likeliest(result: ScreenResult) -> list[Panel]:
    return inclusion_panels(result, most=max(12, len(result.flagged) + 2))


def _interacting(result: ScreenResult) -> list[str]:
    pairs = result.interactions
    flagged = pairs["first"].isin(result.flagged) & pairs["second"].isin(result.flagged)
    return list(pairs.index[flagged & (pairs["share"] >= _SMALLEST_INTERACTION)])


def _accuracy_table(result: ScreenResult) -> Table:
    return Table(
        title="Accuracy",
        caption="",
        columns=[
            words("prediction", result.accuracy.index),
            figures("root-mean-square error", result.accuracy["error"], number),
            figures("rows inside the 95% interval", result.accuracy["coverage"], percent),
        ],
    )


def _size_table(result: ScreenResult) -> Table:
    sizes = [result.offset, result.noise]
    return Table(
        title="Offset and noise",
        caption="",
        columns=[
            words("", ["offset (observed - model)", "noise (standard deviation)"]),
            figures("mean", sizes, lambda size: estimate(size, "mean")),
            figures("95% interval", sizes, lambda size: span(size["lower"], size["upper"])),
        ],
    )


def _model_table(result: ScreenResult) -> Table:
    models = result.models.head(6)
    return Table(
        title="Rival explanations",
        caption="The Bayes factor is against the first row. Parameters are means under each set.",
        columns=[
            words("mishandled inputs", models.index),
            figures("probability", models["probability"], probability),
            figures("Bayes factor", models["bayes_factor"], number),
            *(figures(n, models[n], number) for n in result.parameters.index[:6] if n in models),
        ],
    )


def _rival_table(result: ScreenResult) -> Table:
    rivals = result.rivals
    return Table(
        title="Parameters that move the blame",
        caption="The odds are against the best explanation, and rest mostly on the prior.",
        columns=[
            words("from", rivals.index),
            words("to", rivals["instead"]),
            *(figures(name, rivals[name], number) for name in rivals.columns[1:8]),
        ],
    )


def _assumption_table(result: ScreenResult) -> Table:
    parts = result.assumptions
    return Table(
        title="The statistical model",
        caption="",
        columns=[
            words("part", parts.index),
            figures("probability", parts["probability"].where(parts["allowed"]), probability),
            figures("share", parts["share"].where(parts["allowed"]).round(3), percent),
            words("why it is allowed, or not", parts["reason"]),
        ],
    )
