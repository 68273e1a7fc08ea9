"""A screening problem as plain arrays: all that inference knows of the user's data."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.screening.simulator.simulator import Simulator

_BY_ROW = "points", "observed", "censored", "times", "settings", "features", "stated_variances"


class OtherOutputs(Protocol):
    """What the model's other outputs say of its parameters, at (setting, parameter) scores."""

    def log_likelihood(self, scores: Floats) -> Floats: ...

    def equations(self, scores: Floats) -> Floats:
        """(setting, parameter and residual, equation): the same, as linear least squares."""

    def chance_of_no_flaw(self, scores: Floats) -> Floats: ...


@dataclass(frozen=True, kw_only=True)
class ScreeningProblem:
    """What is None is not part of the model."""

    points: Floats
    """(row, input), scaled to [0, 1]."""
    kinds: tuple[int, ...]
    observed: Floats
    censored: Integers
    """-1 where the true reading is this or less, 1 where it is this or more, otherwise 0."""
    simulator: Simulator
    scale: float
    """The unit of the residuals, and of every variance below."""
    offset_size: float = 0.0
    """The prior standard deviation of an offset. With 0 there is none."""
    times: Floats | None = None
    """For serial noise: each row's time, in typical steps."""
    settings: Integers | None = None
    """For noise that replicates share: each row's setting."""
    setting_inputs: Booleans | None = None
    """The inputs that make up a setting."""
    features: Floats | None = None
    """(row, feature): what the logarithm of the white noise's size may follow."""
    feature_sources: tuple[int, ...] = ()
    """Which quantity each feature is a shape of, numbered from 0."""
    slope_sds: tuple[float, ...] = ()
    """The prior standard deviation of each feature's slope."""
    stated_variances: Floats | None = None
    emulated_at: dict[str, float] | None = None
    """The parameters at which the covariance of an emulator's error is taken."""
    typical_known: float = 0.0
    """The usual size of the stated and the emulator's variance together."""
    others: OtherOutputs | None = None

    def among(self, rows: Integers) -> ScreeningProblem:
        parts: dict[str, Any] = {name: getattr(self, name) for name in _BY_ROW}
        parts = {name: values[rows] for name, values in parts.items() if values is not None}
        return replace(self, simulator=self.simulator.among(rows), **parts)
