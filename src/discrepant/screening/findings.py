"""From the chains' draws to a labelled result."""

import numpy as np
import pandas as pd
from scipy.special import chdtri

from discrepant.core.arrays import Floats
from discrepant.core.notes import Notes
from discrepant.screening import intervals, remarks
from discrepant.screening.explanations import group_table, model_table
from discrepant.screening.field_data import FieldData
from discrepant.screening.fit import Fit
from discrepant.screening.identification import parameter_table, sums_with_offset
from discrepant.screening.methods import Outcome
from discrepant.screening.posterior import parameter_draws, posterior_tree, rho_draws
from discrepant.screening.prediction import saved_state
from discrepant.screening.priors import InclusionPrior
from discrepant.screening.proposals import residual_slopes
from discrepant.screening.request import Options, Request
from discrepant.screening.result import ScreenResult
from discrepant.screening.shapes import Shapes


class Findings:
    def __init__(
        self,
        data: FieldData,
        outcome: Outcome,
        options: Options,
        fitted: Floats,
        rng: np.random.Generator,
        workers: int | None,
    ) -> None:
        """`fitted` holds the least-squares parameter scores."""
        self._data, self._outcome, self._options = data, outcome, options
        self._sample = sample = outcome.sample
        self._fitted, self._rng = fitted, rng
        self._target = target = sample.target
        self._fit = Fit.of(target, sample.snapshots, rng)
        self._shapes = Shapes(data, self._fit, sample.activity.inclusion(), workers)

    def result(
        self,
        request: Request,
        prior: InclusionPrior,
        feature_sources: tuple[str, ...],
        notes: Notes,
        *,
        fits_exactly: bool,
    ) -> ScreenResult:
        data, sample, shapes, fit = self._data, self._sample, self._shapes, self._fit
        target, reference = self._target, self._outcome.reference
        activity, problem = sample.activity, target.problem
        scores = sample.draws.positions[..., target.layout.parameters]
        values = parameter_draws(target, sample.draws)
        interactions, surfaces = shapes.interactions()
        rows, accuracy = self._leave_one_out()
        parameters = parameter_table(problem, scores, self._fitted, notes, offset=fit.robust)
        if not fits_exactly:
            notes.add(*remarks.on_noise(data, sample, fit, self._target.layout, feature_sources))
            notes.add(*remarks.on_method(self._options, self._outcome, fit))
        return ScreenResult(
            notes=tuple(notes),
            seed=0,
            settings={},
            method=self._options.method,
            observed=request.observed.name,
            threshold=self._options.threshold,
            inputs=self._inputs(),
            any_discrepancy=activity.at_least_one(np.ones(len(data.names), dtype=bool)),
            groups=group_table(activity, data.names, problem.points, problem.kinds),
            models=model_table(activity, data.names, prior, values, self._rng),
            parameters=parameters,
            sums=sums_with_offset(problem, fit, [d.offset for d in shapes.by_draw], self._fitted),
            offset=pd.Series(
                intervals.of_estimate(shapes.effects.offset), intervals.COLUMNS, float
            ),
            noise=self._noise(),
            curves=shapes.curves(),
            interactions=interactions,
            surfaces=surfaces,
            values=pd.DataFrame(data.values, data.frame.index),
            partial_residuals=shapes.partial_residuals(),
            rows=rows,
            accuracy=accuracy,
            reference=None if reference is None else pd.Series(reference, name="median_rho"),
            posterior=posterior_tree(target, self._outcome.full_model or sample.draws, data.names),
            converged=sample.diagnosis.shortfall <= 1,
            fits_exactly=fits_exactly,
            state=saved_state(data, request, fit, self._fitted)
            | {"prior_inclusion": prior.chances, "active": activity.chances},
            simulator=request.model,
        )

    def _inputs(self) -> pd.DataFrame:
        columns = {
            "inclusion": self._sample.activity.inclusion(),
            "error": self._sample.diagnosis.errors,
            **self._shapes.sizes(),
        }
        if (weighted := self._outcome.ratio_estimate) is not None:
            columns["ratio_estimate"] = weighted.inclusion()
        if (reference := self._outcome.reference) is not None:
            rho = rho_draws(self._target, self._sample.draws)
            columns["median_rho"] = medians = np.median(rho, axis=(0, 1))
            cut = np.percentile(reference, self._options.published.percentile)
            columns["inclusion"] = (medians < cut).astype(float)
        return pd.DataFrame(columns, pd.Index(self._data.names, name="input"))

    def _noise(self) -> pd.Series:
        """The size of what the fit leaves over, with the sampling error of a standard deviation."""
        rows, left = len(self._data.observed), []
        for residual, draw in zip(self._fit.residuals, self._shapes.by_draw, strict=True):
            left.append(np.mean((residual - draw.on_rows.mean) ** 2 + draw.on_rows.variance))
        size = np.sqrt(np.mean(left))
        spread = np.log(chdtri(rows, 0.025) / chdtri(rows, 0.975)) / 4
        reach = np.exp(np.hypot(spread, np.log(np.add(left, 1e-300)).std()))
        return pd.Series([size, size / reach, size * reach], intervals.COLUMNS)

    def _leave_one_out(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        data, fit, predictor = self._data, self._fit, self._data.predictor
        best = predictor.parameters.values(self._fitted)
        # Refitting the parameters without a row, to first order, stretches that row's residual.
        slopes = residual_slopes(self._target.problem, self._fitted)
        leverage = np.einsum("ji,ij->i", slopes, np.linalg.pinv(slopes, 1e-8))
        alone = (data.observed - predictor.at(best)) / np.maximum(1 - leverage, 0.05)
        left_out = self._shapes.effects.left_out
        corrected = fit.residuals.mean(axis=0) - left_out.mean

        noise = fit.noise_sizes(fit.features, data.uncertainties, len(alone))
        emulator = predictor.variances_at(best)
        spreads = np.var(fit.residuals - [d.left_out.mean for d in self._shapes.by_draw], axis=0)
        variance = spreads + np.mean([d.left_out.variance for d in self._shapes.by_draw], axis=0)
        cases = {"model": (alone, emulator), "corrected": (corrected, variance + emulator)}
        rows = pd.DataFrame({"observed": data.observed}, data.frame.index)
        accuracy = pd.DataFrame(index=pd.Index(cases, name="prediction"))
        for name, (errors, variance) in cases.items():
            rows[name] = data.observed - errors
            accuracy.loc[name, "error"] = np.sqrt(np.mean(errors**2))
            half = intervals.half_width(variance, noise, robust=fit.robust)
            accuracy.loc[name, "coverage"] = np.mean(np.abs(errors) <= half)
        rows["weight"] = self._sample.precisions
        return rows, accuracy
