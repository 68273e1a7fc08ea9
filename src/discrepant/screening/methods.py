"""The three methods, each from a problem to its draws."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.gp.blocks import Blocks, nearest_neighbour_blocks
from discrepant.screening.activity import Activity
from discrepant.screening.chain import Draws, Snapshot
from discrepant.screening.chains import Chains
from discrepant.screening.default_target import DefaultTarget
from discrepant.screening.diagnostics import Diagnosis
from discrepant.screening.priors import InclusionPrior
from discrepant.screening.problem import Problem
from discrepant.screening.published_targets import AveragedTarget, PublishedTarget
from discrepant.screening.rdvs import reference_medians
from discrepant.screening.request import Options
from discrepant.screening.rivals import Rival, find_rival, with_rival_chain
from discrepant.screening.sampler import Effort, Sample, sample
from discrepant.screening.starts import guess
from discrepant.screening.target import Target
from discrepant.screening.warm_up import warm_up

DEFAULT_CHANCE = {"exact": np.nan, "pips": 0.5, "rdvs": 0.25}
"""An input's prior chance of being active. NaN stands for the prior on the number of inputs."""

_WARM_UP_SHARE, _SAMPLING_SHARE = 0.35, 0.6  # of the progress bar


class Outcome(NamedTuple):
    sample: Sample
    fits_exactly: bool = False
    rival: Rival | None = None
    """The explanation that the last chain was held to, if any."""
    full_model: Draws | None = None
    """For `pips`, the draws with every input active."""
    ratio_estimate: Activity | None = None
    """For `pips`, the published estimator on those draws."""
    reference: Floats | None = None
    """For `rdvs`, the median rho of each fictitious input."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """One method on one problem."""

    problem: Problem
    start: Floats
    """Parameter scores that fit well."""
    options: Options
    prior: InclusionPrior
    workers: int | None
    report: Callable[[float], None]
    rng: np.random.Generator

    def outcome(self) -> Outcome:
        return {"exact": self._exact, "pips": self._pips, "rdvs": self._rdvs}[self.options.method]()

    def _exact(self) -> Outcome:
        drawn = self._with_indicators(partial(DefaultTarget, inclusion=self.prior))
        if (rival := find_rival(drawn)) is None:
            return Outcome(drawn)
        chances, length = self.prior.chances.copy(), drawn.draws.variances.shape[1]
        chances[rival.blamed] = 1e-300
        without = replace(
            self,
            start=rival.scores,
            options=replace(self.options, min_draws=length, max_draws=length),
            report=lambda share: None,
        )._with_indicators(
            partial(DefaultTarget, inclusion=InclusionPrior(chances, self.prior.decay))
        )
        inclusion = without.activity.inclusion()
        if inclusion[rival.blamed] > 0 or inclusion[rival.other] < 0.5:
            return Outcome(drawn)
        return Outcome(with_rival_chain(drawn, without), rival=rival)

    def _rdvs(self) -> Outcome:
        settings = self.options.published
        drawn = self._with_indicators(
            partial(PublishedTarget, inclusion=self.prior, settings=settings)
        )
        return Outcome(drawn, reference=reference_medians(drawn, settings, self.workers, self.rng))

    def _pips(self) -> Outcome:
        settings, chances = self.options.published, self.prior.chances

        def weighted(draws: Draws) -> Activity:
            rates = np.exp(draws.positions[..., : len(chances)])
            return Activity.of_full_model(rates, settings.alpha, chances)

        full_target = partial(PublishedTarget, inclusion=None, settings=settings)
        chains = self._warmed_up(full_target, rounds=(24, 40, 60))
        full_model = chains.draw(self._effort(10).least_draws)
        chains.target_of = partial(AveragedTarget, chances=chances, settings=settings)
        for sweeps in 24, 50, 80:
            chains.warm(sweeps)
        effort = self._effort(4)  # beyond a few hundred draws, only the precision asks for more
        effort = replace(effort, least_draws=min(effort.least_draws, 200))
        drawn = self._sampled(chains, lambda draws: weighted(draws).chances, effort)
        return Outcome(drawn, full_model=full_model, ratio_estimate=weighted(full_model))

    def _with_indicators(self, target_of: Callable[[Problem, Blocks], Target]) -> Sample:
        chains, inputs = self._warmed_up(target_of, rounds=(30, 30, 45)), len(self.problem.kinds)
        return self._sampled(chains, lambda draws: draws.on[..., :inputs] * 1.0, self._effort(1))

    def _warmed_up(
        self, target_of: Callable[[Problem, Blocks], Target], rounds: tuple[int, ...]
    ) -> Chains:
        return warm_up(
            self.problem,
            target_of,
            guess(self.problem, self.start),
            rounds,
            workers=self.workers,
            report=lambda share: self.report(_WARM_UP_SHARE * share),
            rng=self.rng,
        )

    def _sampled(
        self, chains: Chains, chances_of: Callable[[Draws], Floats], effort: Effort
    ) -> Sample:
        def report(share: float) -> None:
            self.report(_WARM_UP_SHARE + _SAMPLING_SHARE * share)

        return sample(chains, chances_of, effort, report)

    def _effort(self, cheapness: int) -> Effort:
        """The budget is counted in draws, not seconds, so that it cannot change the answer."""
        options, rows = self.options, len(self.problem.observed)
        cost = max(1.0, min(rows / 150, 2) ** 2, rows / 600)  # larger problems get fewer draws
        least = cheapness * (100 if rows < 10_000 else 40)
        least = options.min_draws or min(least, options.max_draws or least)
        most = options.max_draws or max(int(cheapness * 6_000 / cost), 2 * least)
        return Effort(precision=options.precision, least_draws=least, most_draws=most)


def exact_fit(
    problem: Problem, scores: Floats, prior: InclusionPrior, rng: np.random.Generator
) -> Outcome:
    """The posterior where nothing is left to explain: all of it on one point, no input active."""
    blocks = nearest_neighbour_blocks(problem.points[:, :1], None, rng)
    target = DefaultTarget(problem, blocks, prior)
    layout, rows = target.layout, len(problem.observed)
    position = np.zeros(layout.size)
    position[layout.parameters] = scores
    on = np.arange(layout.size) >= layout.switchable
    variance = max(float(problem.residual(scores).var()), 1e-30)
    draws = Draws(*(np.array([[value]]) for value in (position, on, variance, 0.0)))
    point_mass = Sample(
        target,
        draws,
        [Snapshot(position, on, np.ones(rows), variance)],
        np.ones(rows),
        Activity.of_chances(draws.on[..., layout.rates]),
        Diagnosis(np.zeros(len(problem.kinds)), 0.0, np.zeros(len(scores))),
    )
    return Outcome(point_mass, fits_exactly=True)
