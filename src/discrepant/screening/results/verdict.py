"""A screening's one decision, and the same in plain words."""

from collections.abc import Iterator
from enum import StrEnum

from discrepant.core.errors import counted, listing
from discrepant.core.text import digits_to_part, number, probability
from discrepant.screening.results.evidence import Evidence
from discrepant.screening.summary.explanations import inputs_in

SURE, DOUBT = 0.9, 0.15
OUTLIER_WEIGHT = 0.15
PILES = "least", "greatest"


class ScreenOutcome(StrEnum):
    """What `screen` concludes. Each is equal to its text, and outranks those after it."""

    NOT_CONVERGED = "not converged"
    FLAWED = "flawed"
    UNEXPLAINED = "unexplained"
    BIASED = "biased"
    NO_DISCREPANCY = "no discrepancy"


def outcome_of(result: Evidence) -> ScreenOutcome:
    if not result.inputs_converged:
        return ScreenOutcome.NOT_CONVERGED
    return _finding(result)


def _finding(result: Evidence) -> ScreenOutcome:
    likely = result.method == "exact" and result.any_discrepancy > 0.5
    # A discrepancy that may well be flat, and has no input to name, is first of all a bias.
    if result.flagged or unresolved_groups(result) or (likely and not is_biased(result)):
        return ScreenOutcome.FLAWED
    if result.unexplained:
        return ScreenOutcome.UNEXPLAINED
    return ScreenOutcome.BIASED if is_biased(result) else ScreenOutcome.NO_DISCREPANCY


def is_biased(result: Evidence) -> bool:
    """Whether the observations are, on average, clearly off the model."""
    (mean, lower, upper), rows = result.offset, result.rows
    if lower <= 0 <= upper:
        return False
    if result.method == "exact" and result.inclusion.max() <= 0.5:
        chances = result.assumptions["probability"]
        # Setting aside the long tail of lopsided noise shifts the rest, but by less than its size.
        is_skew = chances["outliers"] > 0.5 and abs(mean) < result.noise["mean"]
        if chances["offset"] <= 0.5 or is_skew:
            return False
    elif (rows["observed"] - rows["model"]).mean() / mean < 0.5:
        return False  # the discrepancy's mean only trades against the parameters
    rounding = 3 * result.noise["mean"] + 1e-12 * rows["observed"].abs().max()
    return not (result.fits_exactly and abs(mean) <= rounding)


def unresolved_groups(result: Evidence) -> list[list[str]]:
    """Groups that likely hold a mishandled input, with no telling which."""
    names = list(result.inputs.index)
    rivals = ({blamed, other} for blamed, other in result.rivals["instead"].items())
    groups = [[name for name in names if name in pair] for pair in rivals]
    for group, chance in result.groups["at_least_one"].items():
        inside = inputs_in(str(group), names)
        likeliest = result.inclusion[inside].max()
        if likeliest < SURE and chance > max(result.threshold, likeliest + 0.1):
            groups.append([name for name in inside if result.inclusion[name] > 0.05] or inside)
    distinct = [list(group) for group in dict.fromkeys(map(tuple, groups))]
    return [group for group in distinct if not any(set(group) < set(other) for other in groups)]


def in_words(result: Evidence) -> str:
    return " ".join([*_sentences(result), *on_parameters(result), *_on_repairs(result)])


def on_output(result: Evidence) -> str:
    """The verdict, less what concerns the parameters."""
    return " ".join(_sentences(result))


def _sentences(result: Evidence) -> Iterator[str]:
    direction = "above" if result.offset["mean"] > 0 else "below"
    bias = f"the observations lie {number(abs(result.offset['mean']))} {direction} it on average"
    if result.fits_exactly:
        apart = f", except that {bias}" if is_biased(result) else ""
        yield f"The model fits the observations to rounding{apart}."
        yield from _unexplained(result, also=False)
        yield "There is no discrepancy to screen. Check that the data are not its own output."
        return
    if not result.inputs_converged:
        yield "Screening has not converged, so do not rely on these probabilities."
        yield "It ran out of steps before its answer had settled. So far:"
    match finding := _finding(result):
        case ScreenOutcome.FLAWED:
            yield from _flaws(result)
            yield from _unexplained(result, also=True)
        case ScreenOutcome.UNEXPLAINED:
            yield from _unexplained(result, also=False)
        case ScreenOutcome.BIASED:
            yield f"The model is biased, but no input was found to be the cause: {bias}."
        case _:
            yield f"No discrepancy was found along {listing(result.inputs.index, 5)}."
    if finding in (ScreenOutcome.FLAWED, ScreenOutcome.UNEXPLAINED):
        if is_biased(result):
            yield f"The model is also biased: {bias}."
        return
    if result.method == "exact" and result.any_discrepancy > DOUBT:
        yield (
            "These rows do not rule out a flaw along an input: its probability is still "
            f"{probability(result.any_discrepancy)}."
        )
    if outliers := int((result.rows["weight"] < OUTLIER_WEIGHT).sum()):
        yield f"That sets aside {counted(outliers, 'outlier')}, which the notes name."
    yield (
        f"A flaw much smaller than the noise, which is about {number(result.noise['mean'], 2)} "
        f"here, could go unseen in {result.rows_used:,} rows."
    )


def _unexplained(result: Evidence, *, also: bool) -> Iterator[str]:
    if noise := {part: words for part, words in result.unexplained.items() if part not in PILES}:
        missed = f"misses {', and '.join(noise.values())}; none of these inputs explains it."
        yield f"{'It also' if also else 'The model'} {missed}"
        yield f"If that is how the measurements err, name {listing(noise)} among the noise."
    if piles := [words for part, words in result.unexplained.items() if part in PILES]:
        yield f"{', and '.join(piles)}, where the model does not stop."
        yield (
            "If the instrument reads no further, give that limit as censored. If the system itself "
            "stops there, the model lacks that: add it."
        )


def on_parameters(result: Evidence) -> Iterator[str]:
    if len(result.modes) > 1:
        chances = listing(map(probability, result.modes["probability"]))
        yield (
            f"{len(result.modes)} distinct settings of the parameters fit, with probabilities "
            f"{chances}. The intervals are those of the first."
        )
    if result.unsettled_parameters:
        yield (
            "The chains agree on the inputs, but have not converged on "
            f"{listing(result.unsettled_parameters)}, so those intervals and the effects are rough."
        )


def _on_repairs(result: Evidence) -> Iterator[str]:
    if not result.repairs:
        if result.repairs_sought:
            yield "No short term was found that mends it."
        return
    repair = result.repairs[0]
    digits = max(2, digits_to_part(repair.error, repair.error_before) - 1)
    yield (
        f"To mend it, {repair.term}; the error falls from "
        f"{number(repair.error_before, digits)} to {number(repair.error, digits)}."
    )
    if repair.left:
        yield f"That leaves some discrepancy along {listing(repair.left, 5)}."
    else:
        yield "That leaves no discrepancy to be seen."


def _flaws(result: Evidence) -> Iterator[str]:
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
    for blamed, (instead, odds, *setting) in zip(
        result.rivals.index, result.rivals.to_numpy(), strict=True
    ):
        values = zip(result.parameters.index, map(number, setting), strict=True)
        yield (
            f"With {listing(map(' = '.join, values), 4)} the blame moves from {blamed} to "
            f"{instead}. The odds against that are {number(1 / odds, 2)} to 1, but they rest on "
            "the prior more than on the data."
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
    elif not groups:
        yield (
            "The discrepancy may depend on an input, but none stands out: the probability that it "
            f"depends on any is {probability(result.any_discrepancy)}."
        )
