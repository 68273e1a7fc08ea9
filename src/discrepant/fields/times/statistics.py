"""Making one side's statistic over time, such as a daily maximum, from the other side's steps."""

from dataclasses import dataclass

import numpy as np

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.fields.cell_methods import LINEAR, CellMethods
from discrepant.fields.times.resampling import METHODS, Resampling, resampling
from discrepant.fields.times.timelines import Series, Timeline, step_length

_EXTREMES = "maximum", "minimum"


@dataclass(frozen=True, eq=False)
class Statistic:
    """What one side's values are of their time steps."""

    name: str
    place: str
    methods: CellMethods
    line: Timeline

    @property
    def step(self) -> float:
        return step_length(self.line) or np.inf

    @property
    def over_step(self) -> str | None:
        """The method over a step that is not a day, unless it is a mean or the like."""
        method = self.methods.over_step
        return None if method in LINEAR or 0.9 < self.step < 1.1 else method

    @property
    def daily(self) -> str | None:
        """The method over each day. A month's maximum is the greatest of the daily ones."""
        within, over = self.methods.within_days, self.methods.over_step
        if within is not None:
            return within if within not in LINEAR else "mean" if self.over_step else None
        is_daily = 0.9 < self.step < 1.1 and over not in LINEAR
        return over if is_daily or (self.step > 1 and over in _EXTREMES) else None


def stages_towards(own: Statistic, wanted: Statistic, notes: Notes) -> tuple[Resampling, ...]:
    """What takes this side's steps to the other's statistic. Means are left to the time plan."""
    line, step, stages = own.line, own.step, list[Resampling]()
    by_step = own.methods.over_step

    def resample(method: str, over: Series | None) -> None:
        """Over the steps of another record, or else over days."""
        nonlocal line, step
        if not isinstance(line, Series) or method not in METHODS:
            raise _unlike(own, wanted)
        days = np.arange(np.floor(line.bounds.min()), line.bounds.max())[:, None] + [0, 1]
        dates = line.calendar.dates(days) if over is None else over.calendar.dates(over.bounds)
        if (stage := resampling(line, method, dates)) is None:
            raise InputError(f"No whole step of {wanted.place} lies in the times of {own.place}.")
        notes.add(
            f"Took the {method.replace('_', '-')} of {own.name} in {own.place} over each "
            f"{'day' if over is None else f'time step of {wanted.place}'}, from steps of "
            f"{24 * step:.3g} hours."
        )
        stages.append(stage)
        line, step = stage.timeline, stage.timeline.step

    def assume_alike() -> None:
        if own.methods.of_time:
            raise _unlike(own, wanted)
        notes.add(
            f"{wanted.name} in {wanted.place} is a {wanted.methods.words}. The files of "
            f"{own.place} do not say, and were taken to agree."
        )

    if wanted.daily not in (None, own.daily):
        if step < 0.9 and (own.over_step is None or by_step == wanted.daily in _EXTREMES):
            resample(str(wanted.daily), None)
        elif not (wanted.daily == "mean" and own.daily is None):
            assume_alike()
    if (method := wanted.over_step) is not None:
        if step >= 0.8 * wanted.step:
            if method not in (own.over_step, own.daily):
                assume_alike()
        elif isinstance(wanted.line, Series) and (
            own.over_step is None or by_step == method in _EXTREMES
        ):
            resample(method, wanted.line)
            if own.daily == method:
                notes.add(
                    f"If {wanted.name} in {wanted.place} is really a mean of daily values, which "
                    f"kept their cell_methods, write it as '({wanted.name})'."
                )
        else:
            raise _unlike(own, wanted)
    if wanted.methods.over_years not in (None, *LINEAR, own.methods.over_years):
        if isinstance(own.line, Series):
            raise _unlike(own, wanted)
        assume_alike()
    return tuple(stages)


def _unlike(own: Statistic, wanted: Statistic) -> InputError:
    return InputError(
        f"By its {'history' if wanted.methods.by_history else 'cell_methods'}, {wanted.name} in "
        f"{wanted.place} is a {wanted.methods.words}, and "
        f"that cannot be made from the {own.methods.words} that each step of {own.place} holds. "
        f"If a label is wrong, set it aside with brackets, as in '({wanted.name})'."
    )
