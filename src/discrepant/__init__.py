"""Find out whether a simulator is structurally wrong, where, and along which inputs."""

lazy from discrepant import figures
lazy from discrepant.calibration.bayesian.api import calibrate
lazy from discrepant.calibration.bayesian.result import CalibrateResult
lazy from discrepant.calibration.emulation.api import Emulator, emulate
lazy from discrepant.calibration.matching.api import constrain
lazy from discrepant.calibration.matching.result import ConstrainResult
lazy from discrepant.calibration.parameters.designs import design
lazy from discrepant.core.errors import InputError
lazy from discrepant.ensemble.api import check
lazy from discrepant.ensemble.errors.models import (
    Covariance,
    Gaussian,
    LogNormal,
    Relative,
    Sampler,
    Uniform,
)
lazy from discrepant.ensemble.published.api import diagnostic_test, distances, resample, scalar_test
lazy from discrepant.ensemble.published.diagnostic import Diagnostic
lazy from discrepant.ensemble.result import CheckResult
lazy from discrepant.screening.api import screen
lazy from discrepant.screening.published.settings import Published
lazy from discrepant.screening.repairs.repair import Repair
lazy from discrepant.screening.results.compare import Comparison, compare
lazy from discrepant.screening.results.grouped import GroupedScreenResult
lazy from discrepant.screening.results.joint import JointScreenResult
lazy from discrepant.screening.results.ranking import Ranking
lazy from discrepant.screening.results.result import ScreenResult
lazy from discrepant.store.folder import load

__all__ = [
    "CalibrateResult",
    "CheckResult",
    "Comparison",
    "ConstrainResult",
    "Covariance",
    "Diagnostic",
    "Emulator",
    "Gaussian",
    "GroupedScreenResult",
    "InputError",
    "JointScreenResult",
    "LogNormal",
    "Published",
    "Ranking",
    "Relative",
    "Repair",
    "Sampler",
    "ScreenResult",
    "Uniform",
    "calibrate",
    "check",
    "compare",
    "constrain",
    "design",
    "diagnostic_test",
    "distances",
    "emulate",
    "figures",
    "load",
    "resample",
    "scalar_test",
    "screen",
]
