"""Where files spell a unit in a way that UDUNITS lacks, or reads as something that no one means."""

import re
from collections.abc import Callable

MEAN_MONTH = 365.25 / 12

_PRACTICAL = r"(?i:psu|pss(?:-?78)?)"
_DEGREES = r"(?:deg(?:ree)?s?[ _.]*|°\s*)"
_SUBSTANCE = re.compile(
    r"(?<![^\W\d])([PTGMkmunµμ]?(?:g|mol)|[GMk]?t)[ _]?"
    r"\(?(Chl|CO2|CH4|N2O|SO2|O2|O3|Fe|Si|C|N|P|S)\)?(?![\w^*-])"
)
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹\N{MINUS SIGN}", "-0123456789-")


def _word(pattern: str) -> str:
    return rf"(?<![^\W\d])(?:{pattern})(?![^\W\d])"


_ALIASES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    # Whole labels
    (r"(?i)^(-|none|frac(tion)?|unitless|dimensionless|non-?dimensional|\(?0 ?- ?1\)?)$", "1"),
    (r"(?i)^(c|centigrade)$", "degC"),
    (r"(?i)^f$", "degF"),
    (r"^k$", "K"),
    (r"(?i)^geopotential[ _]met(er|re)s?$", "m"),
    # Capitals, as in Fortran's and Ferret's files. UDUNITS would take S for the siemens.
    (
        r"^(?=.*[ /])(?:(?:[CMK]?M|K?G|GR|S|SEC|DAY|HR|W)[-\d^*]*(?:[ /]|$))+$",
        lambda m: m[0].lower(),
    ),
    # Notation
    (r"(?<=[a-z]) (-[123](?!\d)|[23]$)", r"\1"),  # km 2 is not two km
    (r"(?i) of water( equivalent)?| ?w\.e\.", ""),
    ("\N{MASCULINE ORDINAL INDICATOR}", "°"),
    (r"(?:\^|\*\*)[({]([-+]?\d+)[)}]", r"^\1"),
    # UDUNITS reads "mm 3h-1" as 3 mm an hour, and "mm/3h" as a third of a millimetre-hour.
    (r"(?<=[ /])(?<!\^)(\d+) ?-?(min|h|hr|hours?|hrs|d|days?)(?![^\W\d])", r"(\1 \2)"),
    (r"^(W|k?g|m|mm)(m-[23]|s-1|day-1)(s-1)?$", r"\1 \2 \3"),  # ms-1 is not per millisecond
    (r"/m\^?2 ?(s|K)$", r"/m2/\1"),
    # Words
    (_word(rf"(?i:{_DEGREES}(?:c|celsius|centigrade))|C"), "degC"),
    (_word(rf"(?i:{_DEGREES}(?:f|fahrenheit))"), "degF"),
    (_word(rf"(?i:{_DEGREES}(?:k|kelvins?))"), "K"),
    (_word("(?i:deg)"), "degree"),
    (_word(f"{_PRACTICAL}|(?i:per ?mille?|permil)|‰"), "(1e-3)"),
    (_word("(?i:ppmv)"), "(umol/mol)"),
    (_word("(?i:ppbv)"), "(nmol/mol)"),
    (_word("(?i:pptv)"), "(pmol/mol)"),
    (_word("(?i:months?|mon|mo)"), f"({MEAN_MONTH} day)"),
    (_word("y|([kMG])?a"), r"\1year"),  # not the are
    (_word("([munµμ])M"), r"(\1mol/L)"),
    (_word("cP"), "centipoise"),
    (_word("hrs"), "hr"),
    (_word("dy"), "day"),
    (_word("gr"), "g"),  # not the grain
    (_word("PPT"), "(1e-3)"),
    (_word("(?i:decades?)"), "(10 year)"),
    (_word("(?i:century|centuries)"), "(100 year)"),
    (_word("pct"), "percent"),
    (_word("([kMGT]?W)h"), r"(\1 hour)"),
    (_word("kn"), "knot"),
    (_word("million"), "1e6"),
    (_word("pentads?"), "(5 day)"),
    (_word("kph"), "(km/hour)"),
    (_word("cfs"), "(ft3/s)"),
    (_word("Sv"), "sverdrup"),  # not the sievert
    (_word("(?i:mb)"), "mbar"),  # not the millibarn
    (_word("(?i:mph)"), "(mile/hour)"),  # not the milliphot
    (_word("(?i:hpa)"), "hPa"),
    (_word("(?i:pa)"), "Pa"),
    (_word("(?i:kg)"), "kg"),
    (_word("(?i:gpm)"), "m"),
    (_word("w"), "W"),
    (_word("(?i:oktas?)"), "(0.125)"),
)


def in_udunits(label: str) -> str:
    """A label as UDUNITS spells it, less any substance that it names."""
    text = _SUBSTANCE.sub(r"\1", label.strip()).translate(_SUPERSCRIPTS)
    for pattern, replacement in _ALIASES:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def are_salinities(one: str, other: str) -> bool:
    """Whether they are two of the labels that files give the same numbers of salinity."""
    labels = sorted([one.strip(), other.strip()], key=lambda label: label not in ("1", "ppt"))
    partners = {"1": _PRACTICAL, "ppt": rf"{_PRACTICAL}|g ?/ ?kg|g kg-1|1e-0?3|0\.001"}
    return labels[0] in partners and bool(re.fullmatch(partners[labels[0]], labels[1]))


def substance(label: str) -> str | None:
    """What a mass or an amount is counted as: the C of `gC m-2`."""
    found = _SUBSTANCE.search(label)
    return found[2] if found else None
