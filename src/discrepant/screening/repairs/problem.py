"""The search for a missing term, as plain arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from discrepant.core.arrays import Floats, Integers
from discrepant.screening.repairs.fitting import Regression, Response
from discrepant.screening.repairs.search import Allowed
from discrepant.screening.repairs.shapes import Regressor, variables


@dataclass(frozen=True, kw_only=True)
class RepairProblem:
    observed: Floats
    variances: Floats
    """The noise's, on each row."""
    trust: Floats
    """Near 1, or near 0 for an outlier."""
    blocks: Integers
    """Rows that are held out together."""
    regressors: Sequence[Regressor]
    suspects: Sequence[int]
    """The inputs that terms may use, the most suspect first."""
    response: Callable[[Integers], Response]
    """The model, on some of the rows."""
    bounds: Floats
    """(best or low or high, parameter)"""
    allowed: Allowed
    breadth: int

    def regression(self, rows: Integers, folds: Integers, misfit: float) -> Regression:
        """`misfit` is a variance that the weights allow for, on top of the noise."""
        start, low, high = self.bounds
        regressors = [replace(each, values=each.values[rows]) for each in self.regressors]
        return Regression(
            observed=self.observed[rows],
            weights=(self.trust / (self.variances + misfit))[rows],
            variables=variables(regressors),
            blocks=self.blocks[rows],
            folds=folds,
            response=self.response(rows),
            start=start,
            low=low,
            high=high,
        )
