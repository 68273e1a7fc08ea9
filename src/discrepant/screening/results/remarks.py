"""Notes on what the fit made of the noise, and on how it was computed."""

from collections.abc import Iterator

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import counted, listing
from discrepant.core.text import number
from discrepant.io.columns import describe_row
from discrepant.screening.inference.activity import Activity
from discrepant.screening.inference.solution import Solution
from discrepant.screening.model.unknowns import WHITE_VARIANCE
from discrepant.screening.posing.field_data import FieldData
from discrepant.screening.posing.pose import Posed
from discrepant.screening.posing.request import Options
from discrepant.screening.results.verdict import OUTLIER_WEIGHT


def on_noise(data: FieldData, posed: Posed, solution: Solution, weights: Floats) -> Iterator[str]:
    outliers, draws = np.flatnonzero(weights < OUTLIER_WEIGHT), solution.sample.draws
    if len(outliers):
        worst = outliers[np.argsort(weights[outliers])]
        yield (
            f"Down-weighted {counted(len(worst), 'outlier')}: "
            f"{listing(describe_row(data.frame, row) for row in worst)}. "
            "If these rows are right, the model has a flaw there that no input explains."
        )
    on = draws.on[..., solution.landscape.posterior.layout.sizes]
    if on.any(axis=-1).mean() > 0.9:
        chances = on.mean(axis=(0, 1))
        likely = np.array(posed.size_sources)[chances >= min(0.5, chances.max())]
        yield f"The size of the noise varies with {listing(likely)}. That is not a discrepancy."
    if data.uncertainties is not None and posed.problem.typical_known:
        excess = np.exp(draws.positions[..., WHITE_VARIANCE]) / posed.problem.typical_known
        if np.quantile(excess, 0.05) > 1:
            ratio = number(float(np.sqrt(1 + np.median(excess))), 2)
            yield f"The rows scatter {ratio} times as much as their stated uncertainty says."


def on_method(options: Options, solution: Solution, weighted: Activity | None) -> Iterator[str]:
    posterior = solution.landscape.posterior
    tally, (blocks, size) = posterior.simulator.tally, posterior.pairs.blocks.rows.shape
    failed, tried = tally["failed"], tally["tried"]
    if (calls := posterior.simulator.calls) is not None:  # which counts no setting twice
        failed, tried = len(calls.failed), calls.made
    if failed:
        yield (
            f"The model gave no finite output at {failed:,} of the {tried:,} "
            "settings tried. Those have no likelihood."
        )
    if blocks > 1:
        laplace = "" if solution.is_sampled else ", and Laplace's approximation to the posterior"
        yield (
            f"All {len(posterior.problem.observed):,} rows were used, through a nearest-neighbour "
            f"likelihood with blocks of {size}{laplace}."
        )
    if weighted is not None:
        yield (
            f"The full model's {weighted.weights.size:,} draws have an effective size of "
            f"{weighted.effective_size():,.0f} under the ratio estimator's weights. It can miss a "
            "mode unseen, so inclusion comes from further draws of the posterior that it estimates."
        )
    if solution.reference is not None:
        yield (
            "rdvs gives a decision, not a probability: inclusion is 1 for an input whose median "
            f"rho is below percentile {options.published.percentile:g} of "
            f"{options.published.fictitious_inputs} fictitious inputs', and otherwise 0."
        )
