"""The competing explanations: likely sets of inputs, and inputs that stand in for each other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from discrepant.core.arrays import Booleans, Floats
from discrepant.gp.kernel import Kind
from discrepant.screening.inference.activity import Activity
from discrepant.screening.model.priors import InclusionPrior
from discrepant.screening.simulator.parameters import Parameters
from discrepant.screening.summary.settings import with_parameters

CORRELATED, ALTERNATIVES = "correlated", "alternative explanations"
_STRONG_CORRELATION = 0.75
_MODELS = 8


def model_table(
    activity: Activity,
    names: list[str],
    prior: InclusionPrior,
    parameters: Parameters,
    scores: Floats,
    rng: np.random.Generator,
) -> pd.DataFrame:
    models, probabilities = activity.most_probable(_MODELS, rng)
    table = pd.DataFrame(
        {
            "probability": probabilities,
            "bayes_factor": activity.bayes_factors(models, prior, against=0),
        },
        pd.Index([" + ".join(np.array(names)[model]) or "none" for model in models], name="model"),
    )
    values = parameters.table(scores)
    means = [activity.mean(activity.chance_of(model)[..., None] * values) for model in models]
    return with_parameters(table, parameters.calibrated, means / probabilities[:, None])


def group_table(
    activity: Activity, names: list[str], points: Floats, kinds: tuple[int, ...]
) -> pd.DataFrame:
    rows: dict[str, tuple[float, str]] = {}
    links = {CORRELATED: _correlated(points, kinds), ALTERNATIVES: _alternatives(activity)}
    for reason, linked in links.items():
        for group in _components(linked):
            name = " or ".join(np.array(names)[group])
            rows.setdefault(name, (activity.at_least_one(group), reason))
    table = pd.DataFrame.from_dict(rows, "index", columns=["at_least_one", "reason"])
    return table.rename_axis("group")


def inputs_in(group: str, names: list[str]) -> list[str]:
    """The inputs in a group's name."""
    return [name for name in names if f" or {name} or " in f" or {group} or "]


def _correlated(points: Floats, kinds: tuple[int, ...]) -> Booleans:
    ordered = np.array(kinds) == Kind.NUMBER
    strong = np.abs(np.atleast_2d(np.corrcoef(points.T))) > _STRONG_CORRELATION
    return strong & ordered & ordered[:, None]


def _alternatives(activity: Activity) -> Booleans:
    """Pairs of doubtful inputs of which one tends to be active when the other is not."""
    inclusion = activity.inclusion()
    centred = (activity.chances - inclusion).reshape(-1, len(inclusion))
    covariance = centred.T @ centred / len(centred)
    spread = np.sqrt(inclusion * (1 - inclusion))
    doubtful = (inclusion > 0.05) & (inclusion < 0.95)
    return (covariance < -0.3 * np.outer(spread, spread)) & doubtful & doubtful[:, None]


def _components(linked: Booleans) -> Iterator[Booleans]:
    count, labels = connected_components(linked, directed=False)
    return (labels == label for label in range(count) if (labels == label).sum() > 1)
