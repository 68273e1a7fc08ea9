"""History matching, from the runs and the observations to the tables of the result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from discrepant.calibration.emulation import skill
from discrepant.calibration.matching import findings, flaws
from discrepant.calibration.matching.conflicts import find_conflicts
from discrepant.calibration.matching.implausibility import Matcher, variance_floor
from discrepant.calibration.matching.survey import Survey
from discrepant.calibration.matching.targets import Targets
from discrepant.calibration.matching.verdict import Status
from discrepant.calibration.parameters.space import Space
from discrepant.core.arrays import Floats
from discrepant.gp.emulator_field import FieldEmulator
from discrepant.io.tables import TableSource

_MOST_SAMPLES = 4_000


@dataclass(frozen=True)
class Judge:
    """Gives the implausibility of any settings."""

    space: Space
    matcher: Matcher

    def __call__(self, settings: TableSource) -> pd.Series:
        inputs, index = self.space.read(settings)
        return pd.Series(self.matcher.implausibility(inputs), index, name="implausibility")


def history_match(
    space: Space,
    emulator: FieldEmulator,
    targets: Targets,
    names: pd.Index,
    *,
    cut: float | None,
    structural: str,
    next_runs: int,
    rng: np.random.Generator,
    report: Callable[[float], None],
) -> dict[str, Any]:
    """The fields of a `ConstrainResult` that the match decides. `names` are the outputs'."""
    predicts, count = emulator.validation.predicts, len(names)
    status = flaws.output_status(targets, predicts, structural)
    in_use = flaws.cells_in_use(targets, predicts, status)
    used = targets.count(in_use) > 0
    everything = _matcher(emulator, targets)
    survey = Survey.of(space, everything, count, rng)
    if cut is None:
        cut = everything.only(in_use).calibrated_cut(lambda runs: targets.observe(runs, rng))
    report(0.5)

    tolerance = np.zeros(len(in_use))
    flawed = np.isin(status, [Status.TOLERATED, Status.PARTLY_USED])[targets.output]
    tolerance[in_use] = flaws.tolerance(survey, everything.only(in_use), flawed[in_use])
    everything = replace(everything, allowed=everything.allowed + tolerance)
    matcher = everything.only(in_use)
    # An output that was set aside is still followed, to show what it would have left.
    followed = everything.only(in_use | predicts & ~used[targets.output])

    def by_output(points: Floats) -> Floats:
        return followed.by_output(space.inputs_at(points), targets.output[followed.cells], count)

    surveyed = by_output(survey.points)
    report(0.7)
    region = survey.region(matcher, surveyed[:, used].max(axis=1, initial=0), cut)
    region = region.thinned(_MOST_SAMPLES, rng)
    report(0.9)

    misfits = matcher.misfit(space.inputs_at(region.nearest)) if used.any() else None
    in_region = by_output(region.points) if region.share else surveyed[:0]
    alone, overlap = findings.shares_alone(surveyed, in_region, used, region.share, cut)
    influence = findings.influence(space, survey.points, surveyed, cut)
    known = targets.count(predicts) > 0
    outputs = {
        "status": status.astype(str),
        "cells": targets.count(np.ones_like(in_use)),
        "cells_used": targets.count(in_use),
        "plausible_alone": np.where(known, alone, np.nan),
        "overlap": np.where(known, overlap, np.nan),
        "tolerance": np.sqrt(targets.total(tolerance) / np.maximum(targets.count(in_use), 1)),
    }
    conflicts = []
    if not region.share:
        conflicts = find_conflicts(survey, matcher, targets.output[in_use], surveyed, region, cut)
    return {
        "plausible_fraction": region.share,
        "cut": cut,
        "least_implausibility": region.least_score,
        "parameters": findings.parameter_table(space, region, misfits),
        "samples": space.settings(region.points),
        "next_wave": findings.next_wave(space, region, misfits, next_runs),
        "outputs": pd.DataFrame(outputs, names).join(
            skill.skill_table(emulator.validation, targets.output, names)
        ),
        "influence": pd.DataFrame(influence, names, space.names).where(
            pd.Series(known, names), axis=0
        ),
        "validation": skill.validation_table(emulator.validation, targets.output, names),
        "conflicts": tuple(names[conflicts]),
        "judge": Judge(space, matcher),
    }


def _matcher(emulator: FieldEmulator, targets: Targets) -> Matcher:
    return Matcher(
        emulator,
        cells=np.arange(len(targets.observed)),
        observed=targets.observed,
        allowed=targets.absolute_variance,
        relative=targets.relative_variance,
        floor=variance_floor(emulator.validation.error, targets.variable),
    )
