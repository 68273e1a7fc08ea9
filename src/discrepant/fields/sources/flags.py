"""Values that their quality flags rule out: sections 3.4 and 3.5 of the CF conventions.

CF leaves the meanings to each file. Those that plainly say good or bad are honoured, and for any
other the user must choose, by `--missing FLAG=CODE` or `FLAG=not CODE`.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from discrepant.core.arrays import Booleans, Floats, Variable
from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.fields import cf
from discrepant.fields.labels import as_text
from discrepant.io.missing import Missing

_OF_QUALITY = re.compile(r"q[ac]\b|qc_|quality|qartod")
_BAD = re.compile(
    r"bad|fail(ed|ure)?|invalid|missing|reject(ed)?|unusable|erroneous|nonfunctional"
    r"|no_data|out(side)?_(of|valid)_range|not_(good|valid|ok|acceptable|usable)"
)
_GOOD = re.compile(
    r"good|best|excellent|acceptable|pass(ed)?|ok|valid|nominal"
    r"|no_qc|not_(evaluated|checked|performed)|unknown|unchecked"
)


def ruled_out(
    name: str, flag: Variable, known: Booleans, missing: Missing, notes: Notes
) -> Booleans:
    """Which of the `known` values, shaped like the flag, it marks as unfit."""
    stated, meanings = missing.by_name(), cf.attribute(flag, "flag_meanings").lower()
    called = f"{name} {cf.attribute(flag, 'standard_name')} {cf.attribute(flag, 'long_name')}"
    of_quality = _OF_QUALITY.search(called.lower()) or _says(_BAD, meanings)
    unfit, doubtful = np.zeros(known.shape, bool), {}
    for code, meaning, is_set in _conditions(flag):
        if not (is_set & known).any():
            continue
        if stated.settles(name, code):
            is_bad = np.isnan(stated.marked(np.array([code]), name, "", Notes())).item()
        else:
            is_bad = _says(_BAD, meaning)
            if of_quality and not (is_bad or _says(_GOOD, meaning)):
                doubtful[f"{code:.0f}"] = meaning or "no stated meaning"
        if is_bad:
            unfit |= is_set
            notes.add(
                f"Left out the values that {name} flags as {code:.0f} {meaning}".strip() + "."
            )
    if doubtful:
        found = listing(f"{code} ({meaning})" for code, meaning in doubtful.items())
        raise InputError(
            f"{name} flags some values as {found}. To leave those out, give --missing "
            f"{name}={','.join(doubtful)}. To keep one, write it as '{name}=not {min(doubtful)}'."
        )
    return unfit


def _says(words: re.Pattern[str], meaning: str) -> bool:
    return bool(re.search(rf"(?<![a-z])(?<!not_)(?<!no_)(?:{words.pattern})(?![a-z])", meaning))


def _conditions(flag: Variable) -> Iterator[tuple[float, str, Booleans]]:
    """Each code, its meaning, and where it is set."""
    values = _numbers(flag.values)
    masks, codes = (_listed(flag, key) for key in ("flag_masks", "flag_values"))
    meanings = cf.attribute(flag, "flag_meanings").lower().split()
    stated = codes if len(codes) else masks
    words = dict(zip(stated.tolist(), meanings, strict=False))
    if not len(masks):
        for code in np.unique(values[~np.isnan(values)]).tolist():
            yield code, words.get(code, ""), values == code
    bits = np.nan_to_num(values).astype(int)
    for mask, code in zip(masks.astype(int), stated.tolist(), strict=False):
        yield code, words.get(code, ""), (bits & mask == code) & ~np.isnan(values)


def _listed(flag: Variable, key: str) -> Floats:
    given = flag.attrs.get(key, [])
    return _numbers(re.findall(r"-?\d+", given) if isinstance(given, str) else np.ravel(given))


def _numbers(values: ArrayLike) -> Floats:
    """Argo and others write their flags as characters."""
    values = np.asarray(values)
    if values.dtype.kind in "iufb":
        return values.astype(float)
    return np.asarray(pd.to_numeric(as_text(values), "coerce"), float).reshape(values.shape)
