"""A photovoltaic plant whose model ignores panel temperature.

Real panels lose power as they warm. What the model misses is a product of sunlight and panel
temperature, so both are mishandled. The air and the wind act only by way of the panels.
"""

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.seeds import Seed
from discrepant.examples.drift import drift

INPUTS = ["sun", "diffuse", "air_temperature", "panel_temperature", "wind"]
MODEL = "rating * sun / 1000"
PARAMETERS = {"rating": (2000.0, 4000.0)}
RATING = 3000.0
"""The true rating, in watts."""
PLANTED = "hot panels lose power, so the error depends on panel_temperature and on sun"

_LOSS_PER_KELVIN = 0.0045
_NOISE = 8.0  # watts


def measure(days: int = 7, *, minutes: int = 60, seed: Seed = 0) -> pd.DataFrame:
    """The plant's daylight record, a row every `minutes`.

    The columns are `time`, `sun` and `diffuse` (W/m2), `air_temperature` and `panel_temperature`
    (degrees Celsius), `wind` (m/s) and `power` (W).
    """
    rng = np.random.default_rng(seed)
    time = pd.date_range("2024-08-01", periods=days * 1440 // minutes, freq=f"{minutes}min")
    hours = np.arange(len(time)) * minutes / 60

    def wander(memory_hours: float) -> Floats:
        return drift(len(time), np.exp(-minutes / 60 / memory_hours), rng)

    height = np.clip(1.05 * np.cos(2 * np.pi * (hours - 12) / 24) + 0.1, 0, None) / 1.15
    cloud = 1 / (1 + np.exp(1.2 - wander(12) - wander(0.5)))
    sun = 1000 * height * (1 - 0.75 * cloud)
    air = 21 + 5 * np.cos(2 * np.pi * (hours - 15) / 24) + 4 * wander(36) + 0.5 * wander(0.5)
    wind = 2.5 * np.exp(0.4 * wander(8) + 0.4 * wander(0.3))
    panel = air + sun / (20 + 6 * wind) + 1.5 * wander(0.3)
    power = RATING * sun / 1000 * (1 - _LOSS_PER_KELVIN * (panel - 25))
    record = pd.DataFrame(
        {
            "sun": sun,
            "diffuse": sun * (0.12 + 0.7 * cloud) * np.exp(0.1 * wander(0.5)),
            "air_temperature": air,
            "panel_temperature": panel,
            "wind": wind,
            "power": power + _NOISE * (0.8 * wander(0.01) + 0.6 * wander(1)),
        },
        time.rename("time"),
    )
    return record[height > 0.05].round(2).reset_index()
