"""Notes on what the fit made of the noise, and on how it was computed."""

from collections.abc import Iterator

import numpy as np

from discrepant.core.errors import counted, listing
from discrepant.core.text import number
from discrepant.io.columns import describe_row
from discrepant.screening.field_data import FieldData
from discrepant.screening.fit import Fit
from discrepant.screening.methods import Outcome
from discrepant.screening.request import Options
from discrepant.screening.sampler import Sample


def on_noise(data: FieldData, sample: Sample, fit: Fit) -> Iterator[str]:
    outliers = np.flatnonzero(sample.outliers)
    if len(outliers):
        worst = outliers[np.argsort(sample.precisions[outliers])]
        yield (
            f"Down-weighted {counted(len(worst), 'outlier')}: "
            f"{listing(describe_row(data.frame, row) for row in worst)}. "
            "If these rows are right, the model has a flaw there that no input explains."
        )
    if feature_sources := sample.target.problem.noise.feature_sources:
        on, sources = sample.draws.on[..., sample.target.layout.slopes], np.array(feature_sources)
        if on.any(axis=-1).mean() > 0.9:
            chances = {s: on[..., sources == s].any(axis=-1).mean() for s in feature_sources}
            likely = [s for s in chances if chances[s] >= min(0.5, max(chances.values()))]
            yield f"The size of the noise varies with {listing(likely)}. That is not a discrepancy."
    variances = fit.levels[:, :3]
    _, replicate, serial = (variances / variances.sum(axis=1, keepdims=True)).T
    if np.quantile(replicate, 0.25) > 0.5:
        yield (
            "Most of the noise is shared by rows at one setting. It may be an error in setting "
            "them up, or a flaw too irregular for these settings to show."
        )
    if np.quantile(serial * np.exp(-1 / fit.levels[:, 3]), 0.25) > 0.5:
        yield (
            "The noise is strongly correlated in time. A drift in something that was not measured "
            "looks the same."
        )


def on_method(data: FieldData, options: Options, outcome: Outcome, fit: Fit) -> Iterator[str]:
    if rival := outcome.rival:
        parameters = data.predictor.parameters
        values = parameters.values(rival.scores)
        setting = listing(f"{name} = {number(values[name])}" for name in parameters.calibrated)
        blamed, other = data.names[rival.blamed], data.names[rival.other]
        yield (
            f"There is an alternative explanation: with {setting}, a flaw along {other} fits "
            f"nearly as well as one along {blamed}. The odds between two such explanations are "
            f"unreliable, so one chain in four was run with {blamed} ruled out."
        )
    blocks, size = fit.block_rows.shape
    if blocks > 1:
        yield (
            f"All {len(fit.points):,} rows were used, through a nearest-neighbour likelihood "
            f"with blocks of {size}."
        )
    if (weighted := outcome.ratio_estimate) is not None:
        yield (
            f"The full model's {weighted.weights.size:,} draws have an effective size of "
            f"{weighted.effective_size():,.0f} under the ratio estimator's weights. It can miss a "
            "mode unseen, so inclusion comes from further draws of the posterior that it estimates."
        )
    if options.method == "rdvs":
        yield (
            "rdvs gives a decision, not a probability: inclusion is 1 for an input whose median "
            f"rho is below percentile {options.published.percentile:g} of "
            f"{options.published.fictitious_inputs} fictitious inputs', and otherwise 0."
        )
