"""The columns of a table that keep track of runs, and are neither parameters nor outputs."""

import re

from discrepant.io.columns import name_key

FROM_PRIOR = "from_prior"
BOOKKEEPING = "run", "batch", FROM_PRIOR
"""The columns that `design` adds."""

_LABEL = re.compile(
    r"index|(full)?id|(run|member|ens|ensemble|case|reali[sz]ation)\.?(id|no|num|number)?"
)


def is_label_name(name: str) -> bool:
    """Whether a column of this name, such as "Run ID", labels the runs."""
    return bool(_LABEL.fullmatch(name_key(name)))
