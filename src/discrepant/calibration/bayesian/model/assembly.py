"""From the summaries to the posterior, in the units in which it is stated."""

import numpy as np
from scipy.special import ndtr

from discrepant.calibration.bayesian.model.noise import FactorNoise, inflation
from discrepant.calibration.bayesian.model.posterior import SIZES, FlawPosterior
from discrepant.calibration.bayesian.model.summaries import Summaries
from discrepant.calibration.parameters.space import Space
from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.gp.emulator_field import FieldEmulator

_SPILL = 0.25
_MOST_SPILT = 2.0


def assemble(
    summaries: Summaries,
    space: Space,
    emulator: FieldEmulator,
    *,
    allowed: Booleans,
    spill: Floats,
) -> FlawPosterior:
    """`allowed` marks the sizes that each part may have. Even a sound one has the size `spill`."""
    errors, independent = summaries.errors, summaries.independent
    groups, predictor = emulator.validation.groups.numbers, emulator.predictor
    noise = FactorNoise.fitted(errors, independent)
    noise = noise.scaled(inflation(errors, independent, summaries.signal, groups, len(space.axes)))
    flaw = summaries.flaw[..., np.newaxis] * np.eye(summaries.flaw.shape[1])

    # One rotation makes each part's own noise the identity, and its discrepancy diagonal.
    whitener = np.linalg.inv(np.linalg.cholesky(noise.blocks + spill[:, None, None] ** 2 * flaw))
    variances, axes = np.linalg.eigh(whitener @ flaw @ whitener.mT)
    rotation = axes.mT @ whitener
    slopes = rotation @ summaries.response

    def response(scores: Floats) -> Floats:
        return np.tensordot(slopes, predictor.score_means(space.inputs_at(ndtr(scores))), (2, 1))

    return FlawPosterior(
        dimension=len(space.axes),
        response=response,
        observed=np.matvec(rotation, summaries.observed),
        loadings=rotation @ noise.loadings,
        flaw=np.maximum(variances, 0),
        remainder=np.where(allowed, summaries.remainder, -np.inf),
    )


def spill_from(sizes: Integers, output: Integers) -> Floats:
    """A flaw does not stop at a part's edge, and next door the parameters might hide its tail.

    So each part gets a share of its neighbours' discrepancy. `sizes` is draws by parts.
    """
    typical = _SPILL * np.minimum(SIZES[sizes], _MOST_SPILT).mean(axis=0)
    adjacent = output[1:] == output[:-1]
    return np.maximum(np.append(0, adjacent * typical[:-1]), np.append(adjacent * typical[1:], 0))
