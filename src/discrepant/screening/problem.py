"""A screening problem as plain arrays: all that the chains know of the user's data."""

from dataclasses import dataclass, replace
from typing import Any

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.gp.likelihood import KnownCovariance
from discrepant.screening.model import Predictor


@dataclass(frozen=True, kw_only=True)
class NoiseParts:
    """The kinds of noise that apply, besides white noise. None means that one does not."""

    times: Floats | None = None
    """For serial noise: each row's time, in typical steps."""
    settings: Integers | None = None
    """For an effect shared by replicates: each row's setting."""
    setting_inputs: Booleans | None = None
    """The inputs that make up a setting."""
    features: Floats | None = None
    """(row, feature): what the logarithm of the noise's size may follow."""
    feature_sources: tuple[str, ...] = ()
    """What each feature is a shape of, in words."""
    known_variances: Floats | None = None
    """Each row's stated measurement variance, in units of `Problem.scale` squared."""
    typical_known: float = 0.0
    """The usual size of the stated and the emulator's variance together, in the same units."""

    def among(self, rows: Integers) -> NoiseParts:
        by_row = "times", "settings", "features", "known_variances"
        parts: dict[str, Any] = {name: getattr(self, name) for name in by_row}
        return replace(self, **{name: at[rows] for name, at in parts.items() if at is not None})


@dataclass(frozen=True, kw_only=True)
class Problem:
    points: Floats
    """(row, input), scaled to [0, 1]."""
    kinds: tuple[int, ...]
    observed: Floats
    predictor: Predictor
    scale: float
    """The unit in which residuals are measured."""
    noise: NoiseParts
    rows: Integers
    """Which of the predictor's rows these are."""

    def residual(self, scores: Floats) -> Floats:
        """Observed minus predicted, at these standardised parameter values."""
        return (self.observed - self.predictor.predict(scores)[self.rows]) / self.scale

    def emulator_covariance(self, scores: Floats) -> KnownCovariance:
        """Each block is computed once, since most moves leave the parameters alone."""
        blocks: dict[bytes, Floats] = {}

        def among(rows: Integers) -> Floats:
            if (key := rows.tobytes()) not in blocks:
                blocks[key] = self.predictor.covariance(scores, self.rows[rows]) / self.scale**2
            return blocks[key]

        return among

    def among(self, rows: Integers) -> Problem:
        return replace(
            self,
            points=self.points[rows],
            observed=self.observed[rows],
            noise=self.noise.among(rows),
            rows=self.rows[rows],
        )
