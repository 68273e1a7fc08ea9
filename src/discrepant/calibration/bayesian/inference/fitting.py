"""From the emulator and the observations to the posterior, in two passes.

The noise depends on where the parameters are: a relative error does, and so does the emulator's.
A pilot sample finds them, and the posterior is then stated with the noise to be expected there.
"""

from dataclasses import dataclass

import numpy as np

from discrepant.calibration.bayesian.data.parts import find_parts
from discrepant.calibration.bayesian.inference.sampler import pilot_sample
from discrepant.calibration.bayesian.model.assembly import assemble, spill_from
from discrepant.calibration.bayesian.model.posterior import SIZES, FlawPosterior
from discrepant.calibration.bayesian.model.summaries import EmulatedCells, Reduction, Summaries
from discrepant.calibration.emulation.training import Training
from discrepant.core.arrays import Booleans, Floats

_PILOT_POINTS = 128
_PILOT_SEED = 0  # fixed, so that every seed samples one and the same posterior


@dataclass(frozen=True, eq=False)
class Statement:
    evidence: EmulatedCells
    summaries: Summaries
    posterior: FlawPosterior
    noise: Floats
    """Each cell's variance."""
    spill: Floats
    """The size of discrepancy that each part has from its neighbours, even if it is sound."""


def state_posterior(training: Training, structural: str) -> Statement:
    evidence, space = _evidence(training), training.settings.space
    emulator, output = training.emulator, evidence.parts.output
    allowed = _allowed_sizes(training, structural)[output]
    rng = np.random.default_rng(_PILOT_SEED)

    summaries = Reduction(evidence, None, rng).summaries
    rough = assemble(summaries, space, emulator, allowed=allowed, spill=np.zeros(len(output)))
    pilot = pilot_sample(rough, rng)
    reduction = Reduction(
        evidence, space.inputs_at(rng.permutation(pilot.points)[:_PILOT_POINTS]), rng
    )
    spill = spill_from(pilot.sizes, output)
    posterior = assemble(reduction.summaries, space, emulator, allowed=allowed, spill=spill)
    return Statement(evidence, reduction.summaries, posterior, reduction.noise, spill)


def _evidence(training: Training) -> EmulatedCells:
    problem, cells = training.problem, training.cells
    stated = problem.settings.get("error_correlation", "independent").strip().lower()
    has_own = any(block.error and not block.error.divisible for block in problem.blocks)
    return EmulatedCells(
        emulator=training.emulator,
        observed=problem.observed[cells].astype(float),
        error=problem.error.take(cells),
        correlated=has_own or stated != "independent",
        parts=find_parts(problem, cells),
    )


def _allowed_sizes(training: Training, structural: str) -> Booleans:
    """Outputs by sizes."""
    allowed = np.full((len(training.problem.outputs), len(SIZES)), True)
    if structural == "keep":
        allowed[:, 1:] = False
    elif structural == "drop":
        allowed[training.checked.result.outputs["decision"].to_numpy() == "drop", :-1] = False
    return allowed
