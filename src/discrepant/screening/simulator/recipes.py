"""A model from the plain values that are saved of it."""

from collections.abc import Mapping
from typing import Any

from discrepant.core.errors import InputError
from discrepant.screening.simulator.emulated import EmulatedModel
from discrepant.screening.simulator.mended import mended
from discrepant.screening.simulator.models import FormulaModel, Model


def rebuilt(recipe: Mapping[str, Any], advice: str) -> Model:
    """`advice` says what to do where the model was Python code, which is never saved."""
    if "formula" in recipe:
        return FormulaModel(recipe["formula"])
    if "outputs" not in recipe:
        raise InputError(f"A Python model is not saved with its result. {advice}")
    return mended(EmulatedModel(recipe["inputs"], recipe["outputs"]), recipe.get("changes", ()))
