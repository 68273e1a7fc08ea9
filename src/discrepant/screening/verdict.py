"""A screening's finding in plain words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from discrepant.core.errors import listing
from discrepant.core.text import number, probability
from discrepant.screening.explanations import inputs_in

if TYPE_CHECKING:
    from discrepant.screening.result import ScreenResult

SURE = 0.9


def in_words(result: ScreenResult) -> str:
    return " ".join([*_sentences(result), *_doubt(result)])


def is_biased(result: ScreenResult) -> bool:
    """Whether the observations are, on average, clearly off the model."""
    mean, lower, upper = result.offset
    observed = result.rows["observed"]
    if lower <= 0 <= upper or (observed - result.rows["model"]).mean() / mean < 0.5:
        return False  # none, or one that the best parameters take away
    rounding = 3 * result.noise["mean"] + 1e-12 * observed.abs().max()
    return not (result.fits_exactly and abs(mean) <= rounding)


def unresolved_groups(result: ScreenResult) -> list[list[str]]:
    """Groups that likely hold a mishandled input, with no telling which."""
    names, groups = list(result.inputs.index), []
    for group, chance in result.groups["at_least_one"].items():
        inside = inputs_in(str(group), names)
        likeliest = result.inclusion[inside].max()
        if likeliest < SURE and chance > max(result.threshold, likeliest + 0.1):
            groups.append([name for name in inside if result.inclusion[name] > 0.05] or inside)
    return [group for group in groups if not any(set(group) < set(other) for other in groups)]


def _sentences(result: ScreenResult) -> Iterator[str]:
    direction = "above" if result.offset["mean"] > 0 else "below"
    bias = f"the observations lie {number(abs(result.offset['mean']))} {direction} it on average"
    if result.fits_exactly:
        apart = f", except that {bias}" if is_biased(result) else ""
        yield f"The model fits the observations to rounding{apart}."
        yield "There is no discrepancy to screen. Check that the data are not its own output."
        return
    if not result.inputs_converged:
        yield "Screening has not converged, so do not rely on these probabilities."
        yield "The chains ran out of draws before they agreed. So far:"
    findings = list(_findings(result))
    yield from findings
    if findings:
        if is_biased(result):
            yield f"The model is also biased: {bias}."
        return
    chance = f"the probability that it depends on any is {probability(result.any_discrepancy)}"
    if result.any_discrepancy > 0.5 and result.method == "exact":
        yield f"The discrepancy may depend on an input, but none stands out: {chance}."
    elif is_biased(result):
        yield f"The model is biased, but no input was found to be the cause: {bias}."
    else:
        yield f"No discrepancy was found along {listing(result.inputs.index, 5)}."
    yield (
        f"A flaw much smaller than the noise, which is about {number(result.noise['mean'], 2)} "
        f"here, could go unseen in {result.rows_used:,} rows."
    )


def _doubt(result: ScreenResult) -> Iterator[str]:
    if result.unsettled_parameters:
        yield (
            "The chains agree on the inputs, but have not converged on "
            f"{listing(result.unsettled_parameters)}, so those intervals and the effects are rough."
        )


def _findings(result: ScreenResult) -> Iterator[str]:
    groups = unresolved_groups(result)
    alone = [name for name in result.flagged if not any(name in group for group in groups)]
    sure = [name for name in alone if result.inclusion[name] >= SURE]
    if sure:
        yield f"The model mishandles {listing(sure)}."
    for group in groups:
        chance = result.at_least_one(*group)
        yield (
            f"At least one of {listing(group)} is {'' if chance >= SURE else 'probably '}"
            f"mishandled (probability {probability(chance)}), but the data cannot tell which."
        )
    unsure = [name for name in alone if name not in sure]
    if doubtful := [f"{name} (probability {result.inclusion[name]:.2f})" for name in unsure]:
        also = "It may also mishandle" if sure or groups else "The model may mishandle"
        yield f"{also} {listing(doubtful)}, though the evidence is not strong."
    if alone:
        sizes = result.inputs["effect"]
        effects = listing(f"{number(sizes[name], 2)} along {name}" for name in alone)
        yield (
            f"The effect on {result.observed} is about {effects}, "
            f"beside noise of {number(result.noise['mean'], 2)}."
        )
