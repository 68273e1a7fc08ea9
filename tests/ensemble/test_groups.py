"""Members that share a setting are found, and count once."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from discrepant import InputError
from discrepant.ensemble.data.groups import from_design, from_values


def response(settings, rng, noise=0.005):
    slopes = np.random.default_rng(1).normal(size=(np.shape(settings)[1], 30))
    values = np.sin(2 * np.asarray(settings) @ slopes + np.arange(30))
    return 5 + values + rng.normal(0, noise, values.shape)


def saltelli(rng, count=24, width=5):
    first, second = rng.random((2, count, width))
    crossed = (np.where(np.arange(width) == j, second, first) for j in range(width))
    return np.stack([first, *crossed, second], axis=1).reshape(-1, width)


def same_groups(found, expected):
    return np.array_equal(pd.factorize(found)[0], pd.factorize(expected)[0])


def test_a_design_shows_its_replicates_whatever_numbers_them(rng):
    setting = rng.permutation(np.arange(24).repeat(rng.integers(7, 11, 24)))
    design = pd.DataFrame(rng.random((24, 3))[setting])
    for table in design, design.round(3):
        assert same_groups(from_design(table), setting)
        assert same_groups(from_design(table.assign(seed=range(len(table)))), setting)


def test_a_design_shows_its_crossed_runs_in_any_order(rng):
    order = rng.permutation(24 * 7)
    assert same_groups(from_design(pd.DataFrame(saltelli(rng)[order])), order // 7)


def test_rounding_switches_and_factorials_make_no_groups(rng):
    designs = [pd.DataFrame(np.indices((4, 4, 4)).reshape(3, -1).T / 3)]
    for count in 20, 60, 300:
        table = pd.DataFrame(rng.random((count, 4)))
        designs += [
            table.round(2),
            table.round(3),
            table.assign(scheme=rng.choice(["a", "b"], count)),
        ]
    assert all(len(set(from_design(design))) == len(design) for design in designs)


def test_the_members_show_their_groups(rng):
    setting = rng.permutation(np.arange(24).repeat(10))
    assert same_groups(from_values(response(rng.random((24, 5))[setting], rng)), setting)
    assert same_groups(from_values(response(saltelli(rng, 40), rng)), np.arange(280) // 7)


def test_regimes_ties_and_sorting_are_not_groups(rng):
    members = response(rng.random((120, 5)), rng)
    collapsed = np.where(np.arange(120)[:, None] % 3, members, rng.normal(0, 1e-3, members.shape))
    regimes = members + 10 * rng.integers(3, size=(120, 1))
    for values in members, collapsed, regimes, members[:, :2].round(1), np.sort(members, axis=0):
        assert len(set(from_values(values))) == 120


def test_a_right_model_with_replicates_holds_its_level(check, rng):
    rejected = np.zeros(2)
    for _ in range(40):
        members = response(rng.random((24, 5)).repeat(5, axis=0), rng)
        observed = response(rng.random((1, 5)), rng)
        rejected += [check(members, observed, group_by=by).rejected for by in (None, "none")]
    assert rejected[0] <= binom.ppf(0.999, 40, 0.05) < rejected[1]


def test_a_column_may_name_the_groups(check, table, usual):
    result = check(table.assign(setting=np.arange(60) // 3), usual, group_by="setting")
    assert result.least_p_value == pytest.approx(1 / 21)
    assert "60 members fall into 20 groups" in " ".join(result.notes)
    with pytest.raises(InputError, match="every member"):
        check(table.assign(setting=[np.nan] + [1] * 59), usual, group_by="setting")


def test_a_member_may_lack_values_that_its_replicates_have(check, rng):
    members = response(rng.random((30, 5)).repeat(2, axis=0), rng)
    observed = members[0] + 0.001
    members[2:, 0] = np.nan
    members[rng.random(members.shape) < 0.02] = np.nan
    result = check(members, observed, design={"x": np.arange(30).repeat(2) / 7})
    assert result.least_p_value == pytest.approx(1 / 31)
    assert not result.rejected
