import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.io.joining import join
from discrepant.io.tables import read_table

NUMBERS = [1, 2, 10, 11]
UNLABELLED = pd.RangeIndex(4)


def joined(design, members, **traits):
    """The kept members' positions, their value of `x`, and the notes."""
    notes = Notes()
    traits = read_table(traits, notes=Notes()) if traits else None
    kept, rows = join(read_table(pd.DataFrame(design), notes=Notes()), members, notes, traits)
    return kept.tolist(), rows["x"].tolist(), " ".join(notes)


@pytest.mark.parametrize(
    ("labels", "members"),
    [
        (NUMBERS, NUMBERS),
        (NUMBERS, [f"run_{n:03}" for n in NUMBERS]),
        ([f"r{n}i1p1" for n in NUMBERS], np.array(NUMBERS, float)),
        (["tdA", "tda", "tdB", "tdb"], [b"tdA", b"tda", b"tdB", b"tdb"]),
        (["01", "02", "10", "base"], ["1", "2", "10", "base"]),
        (["A", "B", "C", "D"], ["a", "b", "c", "d"]),
    ],
)
def test_labels_join_whatever_the_order(labels, members):
    design = pd.DataFrame({"level": [4, 1, 7, 3], "job": labels, "x": [0.1, 0.2, 0.3, 0.4]})
    for shuffled in design.iloc[[2, 0, 3, 1]], design.set_index("job").rename_axis(None)[::-1]:
        assert joined(shuffled, pd.Index(members))[:2] == ([0, 1, 2, 3], [0.1, 0.2, 0.3, 0.4])


def test_a_frame_that_was_filtered_or_reversed_keeps_its_row_labels():
    design = {"x": [0.1, 0.2, 0.3, 0.4]}
    assert joined(design, UNLABELLED[::-1])[1] == [0.4, 0.3, 0.2, 0.1]
    assert joined(design, pd.Index([0, 1, 3]))[1] == [0.1, 0.2, 0.4]


def test_a_column_of_labels_beats_a_leftover_index():
    design = pd.DataFrame({"run": ["default", "r1", "r2", "r3"], "x": [0.1, 0.2, 0.3, 0.4]})
    kept, x, _ = joined(design[::-1], pd.Index(["r0", "r1", "r2", "r3"]))
    assert (kept, x) == ([1, 2, 3], [0.2, 0.3, 0.4])


def test_what_has_no_partner_is_named():
    design = {"run": ["c", "b", "a", "spare"], "x": [0.3, 0.2, 0.1, 0.9]}
    kept, x, notes = joined(design, pd.Index(["default", "a", "b", "c"]))
    assert (kept, x) == ([1, 2, 3], [0.1, 0.2, 0.3])
    assert "design: default." in notes
    assert "ensemble: spare." in notes


@pytest.mark.parametrize(
    ("labels", "members"),
    [
        ({}, UNLABELLED),
        ({"run": NUMBERS}, UNLABELLED),
        ({"layers": [40, 31, 55, 20]}, pd.Index(NUMBERS, name="member")),
        ({"layers": [2, 1, 2, 10]}, pd.Index(NUMBERS, name="member")),
    ],
)
def test_without_shared_labels_the_order_joins_and_that_is_said(labels, members):
    _, x, notes = joined(labels | {"x": [0.4, 0.3, 0.2, 0.1]}, members)
    assert x == [0.4, 0.3, 0.2, 0.1]
    assert "by order" in notes


@pytest.mark.parametrize(
    ("labels", "members", "cause"),
    [
        ({"run": list("abcd")}, pd.Index(list("wxyz")), "labelled w, x, y, .* labelled a, b, c"),
        ({"run": [0, 1, 2, 3]}, pd.Index([1, 2, 3, 4]), "one out of step"),
        ({"layers": [5, 3, 6, 4]}, pd.Index([1, 2, 3, 4], name="member"), "or be a parameter"),
        ({"run": list("abca")}, pd.Index(list("abc")), "more than one run a"),
        ({"run": [2, 0, 1, 3]}, UNLABELLED, "out of order"),
        ({}, pd.Index(["run1", "run10", "run2", "run3"]), "out of order"),
        ({}, pd.Index(["lot1:1", "lot10:1", "lot10:2", "lot2:1"]), "out of order"),
        ({"sim": [2, 4, 1, 3]}, UNLABELLED, "in 'sim', and those are out of order"),
        ({}, pd.RangeIndex(5), "4 runs and the ensemble 5 members"),
    ],
)
def test_a_doubtful_join_is_refused(labels, members, cause):
    with pytest.raises(InputError, match=cause):
        joined(labels | {"x": [0.1, 0.2, 0.3, 0.4]}, members)


@pytest.mark.parametrize("name", ["Job", "trial"])
@pytest.mark.parametrize("labels", [[1, 2, 3, 4], [4821, 5007, 77, 9], ["0", "1", "2", "base"]])
def test_labels_in_a_column_of_any_name(name, labels):
    design = {"job": labels, "x": [0.1, 0.2, 0.3, 0.4]}
    assert joined(design, UNLABELLED, **{name: labels[::-1]})[1] == [0.4, 0.3, 0.2, 0.1]


@pytest.mark.parametrize(
    ("traits", "cause"),
    [({"sim": [2, 1, 3, 4]}, "in 'sim'"), ({"X": [0.2, 0.1, 0.3001, 0.4]}, "for different runs")],
)
def test_the_members_other_columns_can_forbid_a_join_by_order(traits, cause):
    design = {"x": [0.1, 0.2, 0.3, 0.4]}
    with pytest.raises(InputError, match=cause):
        joined(design, UNLABELLED, **traits)
    assert joined(design, UNLABELLED, **{name: sorted(traits[name]) for name in traits})


LABELS = st.lists(st.text("rR019._- ²", max_size=3) | st.just("9" * 30), min_size=3, max_size=3)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(LABELS, LABELS)
def test_any_labels_give_a_join_or_a_message(labels, members):
    with contextlib.suppress(InputError):
        kept, x, _ = joined({"run": labels, "x": [0.1, 0.2, 0.3]}, pd.Index(members))
        assert len(kept) == len(x) >= 2
