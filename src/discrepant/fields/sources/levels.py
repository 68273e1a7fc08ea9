"""Taking the ensemble's levels to the observed ones."""

from dataclasses import dataclass, replace

import numpy as np

from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields import cf
from discrepant.fields.labels import shared_positions
from discrepant.fields.sources.layouts import FieldLayout, shown_labels
from discrepant.fields.space.interpolation import GIVEN, Interpolation
from discrepant.fields.space.vertical import Vertical


@dataclass(frozen=True, eq=False)
class LevelPair:
    """Both sides' vertical coordinates, where they measure one thing."""

    ours: Vertical
    theirs: Vertical

    def cut(
        self, ensemble: FieldLayout, observed: FieldLayout, notes: Notes
    ) -> tuple[FieldLayout, FieldLayout, bool]:
        """Both layouts with only the levels that count, and whether any is to be interpolated."""
        ours, theirs = self.ours, self.theirs
        how = "the logarithm of pressure" if ours.is_pressure else "height"
        said = f"Interpolated the ensemble's {ours.name} to the observed {theirs.name}, in {how}."
        if self._has_thick_layers(ensemble, observed):
            said += " An observed layer that holds several levels took their mean, by thickness."
            if ours.formula is None:
                order = np.argsort(ensemble.labels(ours.name) * ours.factor)
                notes.add(said)
                return ensemble.keeping(ours.dim, order), observed, True
        if ours.formula is not None:
            notes.add(f"{said} Beyond its top and bottom levels it has no value.")
            return ensemble, observed, True
        levels, targets = ensemble.labels(ours.name) * ours.factor, self._targets(observed)
        if len(np.unique(levels)) < len(levels):
            raise InputError(f"{ours.name} repeats a value, so the sides cannot be matched by it.")
        here, exact = shared_positions(levels, targets)
        inside = (targets > levels.min()) & (targets < levels.max())
        inside[exact] = True
        if not inside.any():
            raise self._apart(ensemble, observed)
        order = np.argsort(levels)
        if theirs.dim is None and len(targets) > 1:
            notes.add(f"{said} Beyond its top and bottom levels it has no value.")
            return ensemble.keeping(ours.dim, order), observed, True
        # Where the observations merely fill in between a few levels, the model has nothing to say.
        spanned = (levels >= targets.min()) & (levels <= targets.max())
        far_finer = len(exact) >= max(spanned.sum(), 2) and inside.sum() > 2 * len(exact)
        if len(exact) == inside.sum() or far_finer:
            if len(exact) < len(targets):
                why = "would be mere interpolation" if far_finer else "lie beyond the ensemble's"
                notes.add(
                    f"Compared the {counted(len(exact), 'level')} that both sides have. The other "
                    f"{len(targets) - len(exact)} observed {why}."
                )
            return ensemble.keeping(ours.dim, here), observed.keeping(theirs.dim, exact), False
        if beyond := int((~inside).sum()):
            said += f" Left out the {counted(beyond, 'level')} beyond the ensemble's."
        if inside.sum() > 2 * (spanned.sum() + 1):
            said += " They are far finer than its own, so a miss may be the interpolation's."
        notes.add(said)
        above = np.clip(np.searchsorted(levels[order], targets[inside]), 1, len(levels) - 1)
        needed = order[np.unique([above - 1, above])]
        kept = observed.keeping(theirs.dim, np.flatnonzero(inside))
        return ensemble.keeping(ours.dim, needed), kept, True

    def interpolation(self, ensemble: FieldLayout, observed: FieldLayout) -> Interpolation:
        """For the layouts as they are finally read. The terms' factors are left to be filled in."""
        ours, targets = self.ours, self._targets(observed)
        found = Interpolation(
            lengths=tuple(len(ensemble.kept[dim]) for dim in ensemble.others),
            axis=ensemble.others.index(ours.dim),
            targets=targets[None] if self.theirs.dim is None else targets[:, None],
            is_pressure=ours.is_pressure,
            layers=_layers(self.theirs, observed) if self.theirs.is_mean else None,
        )
        if ours.formula is None:
            fixed = ensemble.labels(ours.name) * ours.factor
            return replace(found, fixed=fixed, own_layers=_layers(ours, ensemble))
        from_surface = self.theirs.datum == "the surface"
        factors = {"level": ours.factor} if ours.formula == GIVEN else {}
        return replace(
            found,
            formula=ours.formula,
            terms=ours.terms,
            factors=factors,
            from_surface=from_surface,
        )

    def _has_thick_layers(self, ensemble: FieldLayout, observed: FieldLayout) -> bool:
        """Whether an observed value may be a mean over several of the ensemble's levels."""
        layers = _layers(self.theirs, observed)
        if layers is None or not self.theirs.is_mean or self.ours.formula is not None:
            return self.theirs.is_mean
        levels = ensemble.labels(self.ours.name) * self.ours.factor
        return bool((((levels >= layers[:, :1]) & (levels <= layers[:, 1:])).sum(axis=1) > 1).any())

    def _targets(self, observed: FieldLayout) -> np.ndarray:
        return observed.labels(self.theirs.name).astype(float) * self.theirs.factor

    def _apart(self, ensemble: FieldLayout, observed: FieldLayout) -> InputError:
        ours, theirs = (
            shown_labels(layout.labels(each.name), cf.units_of(layout.coords[each.name]))
            for layout, each in ((ensemble, self.ours), (observed, self.theirs))
        )
        return InputError(
            f"The observed levels, {theirs}, all lie beyond the ensemble's, {ours}. Levels are "
            "never extrapolated."
        )


def _layers(vertical: Vertical, layout: FieldLayout) -> np.ndarray | None:
    return None if vertical.layers is None else vertical.layers[layout.kept.get(vertical.dim, [0])]


def _signed(own: Vertical, layout: FieldLayout, other: Vertical, theirs: FieldLayout) -> Vertical:
    """Lengths that do not say which way they count lie on the other side's side of the surface."""
    if own.is_signed or own.formula or not other.is_signed:
        return own
    if other.formula is None:
        is_below = np.nansum(theirs.labels(other.name)) * other.factor < 0
    else:
        is_below = other.formula.startswith("ocean") or other.factor < 0
    is_turned = is_below and np.nansum(layout.labels(own.name)) > 0
    return replace(own, factor=-own.factor, datum="the surface") if is_turned else own


def level_pair(ensemble: FieldLayout, observed: FieldLayout) -> LevelPair | None:
    """If the ensemble has several levels, of a kind that the observations have too."""
    columns = [e for e in ensemble.verticals if e.dim and len(ensemble.kept[e.dim]) > 1]
    targets = sorted(observed.verticals, key=lambda each: each.dim is None)
    if any(each.formula for each in targets):
        return None
    pairs = [
        LevelPair(_signed(a, ensemble, b, observed), _signed(b, observed, a, ensemble))
        for b in targets
        for a in columns
        if a.is_pressure == b.is_pressure
    ]
    for pair in pairs:
        if len({pair.ours.datum, pair.theirs.datum} - {None}) < 2:
            return pair
    if pairs:
        ours, theirs = pairs[0].ours, pairs[0].theirs
        raise InputError(
            f"{ours.name} in the ensemble counts from {ours.datum}, and {theirs.name} in the "
            f"observations from {theirs.datum}. Give both from one datum."
        )
    return None
