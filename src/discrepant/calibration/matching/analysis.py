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
    treatment = flaws.Treatment.of(targets, predicts, structural)
    in_use = treatment.weight > 0
    used = targets.count(in_use) > 0
    plain = _matcher(emulator, targets)
    survey = Survey.of(space, plain, count, rng)
    if cut is None:
        cut = plain.weighted(treatment.weight).calibrated_cut(lambda x: targets.observe(x, rng))
    report(0.2)

    tolerance, misses = treatment.tolerance(targets, survey, plain)
    tolerant = replace(plain, allowed=plain.allowed + tolerance)
    matcher = tolerant.weighted(treatment.weight)
    # An output that was set aside is still followed, to show what it would have left.
    followed = tolerant.weighted(np.where(used[targets.output], treatment.weight, predicts))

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
    influence = findings.influence(space, survey.points, surveyed[:, used], cut)
    known = targets.count(predicts) > 0
    outputs = {
        "status": treatment.status(targets, predicts, misses > cut),
        "cells": targets.count(np.ones_like(in_use)),
        "cells_used": targets.count(in_use),
        "weight": targets.total(treatment.weight) / np.maximum(targets.count(in_use), 1),
        "plausible_alone": np.where(known, alone, np.nan),
        "overlap": np.where(known, overlap, np.nan),
        "tolerance": np.sqrt(targets.total(tolerance) / np.maximum(targets.count(in_use), 1)),
    }
    if_kept = region.share
    if region.share and treatment.doubt.any():
        scores = plain.only(predicts).implausibility(space.inputs_at(region.points))
        if_kept *= float(np.mean(scores <= cut))
    conflicts = []
    if not region.share:
        conflicts = find_conflicts(survey, matcher, targets.output[in_use], surveyed, region, cut)
    return {
        "plausible_fraction": region.share,
        "plausible_if_kept": if_kept if treatment.doubt.any() else None,
        "cut": cut,
        "least_implausibility": region.least_score,
        "parameters": findings.parameter_table(space, region, misfits),
        "samples": space.settings(region.points),
        "next_wave": findings.next_wave(space, region, misfits, next_runs),
        "outputs": pd.DataFrame(outputs, names).join(
            skill.skill_table(emulator.validation, targets.output, names)
        ),
        "influence": pd.DataFrame(influence, names[used], space.names),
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
        weight=np.ones(len(targets.observed)),
        floor=variance_floor(emulator.validation.error, targets.variable),
    )
