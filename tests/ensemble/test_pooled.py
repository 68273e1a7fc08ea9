"""The default tests: their level, their power, and their statistics against the obvious code."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binom

import discrepant
from discrepant.ensemble.data import pieces

LEVEL = 0.05


def p_values(result):
    return result.p_value, result.cell_p_value, result.field_p_value, result.joint_p_value


def correlated(rng, rows, shape=(10, 20)):
    return 10 + rng.standard_normal((rows, *shape)).cumsum(axis=2) / 3


@pytest.mark.parametrize(("error", "trials"), [(0, 300), (0.7, 50)])
def test_a_right_model_is_rejected_no_more_often_than_the_level(check, rng, error, trials):
    rejected, published = np.zeros(4), 0
    for trial in range(trials):
        truth, *members = correlated(rng, 21)
        observed = truth + error * rng.standard_normal(truth.shape)
        result = check(np.array(members), observed, error=error or None, seed=trial)
        rejected += np.less_equal(p_values(result), LEVEL)
        published += result.diagnostic.p_value.item() <= LEVEL
    assert rejected.max() <= binom.ppf(0.999, trials, LEVEL)
    if not error:  # the tests are exact, and Algorithm 3 shows that this check can fail
        assert rejected.min() >= binom.ppf(0.001, trials, 1 / 21)
        assert published > binom.ppf(0.999, trials, LEVEL)


def test_each_row_of_a_pool_takes_its_own_rank(check, rng):
    """Leaving out each row in turn must give every p-value once, or they are not uniform."""
    rows = correlated(rng, 20, (3, 4))
    found = [p_values(check(np.delete(rows, row, 0), rows[row])) for row in range(20)]
    assert np.sort(found, axis=0) == pytest.approx(np.tile(np.arange(1, 21) / 20, (4, 1)).T)


@pytest.mark.parametrize("shape", [(2, 4), (8, 10)], ids=["few cells", "more cells than members"])
@pytest.mark.parametrize("trial", range(3))
def test_the_statistics_agree_with_the_obvious_code(check, shape, trial, monkeypatch):
    monkeypatch.setattr(pieces, "VALUES_IN_PIECE", 600)
    rng = np.random.default_rng(trial)
    pool = (100 + correlated(rng, 40, shape)) * rng.lognormal(0, 2, shape)
    pool[0] += 1.5 * pool.std(axis=0) * (rng.random(shape) < 0.2)
    result = check(pool[1:], pool[0])

    pool = pool.reshape(40, -1)
    scale = pool.std(axis=0)
    z = (pool - pool.mean(axis=0)) / np.maximum(scale, 0.1 * np.sqrt(np.mean(scale**2)))
    size = np.abs(z)
    assert result.cells.p_value.values.ravel() == pytest.approx((size >= size[0]).mean(axis=0))

    adjusted, so_far = np.empty(z.shape[1]), 0  # Westfall and Young's step-down
    for cell in np.argsort(-size[0]):
        greatest = size[:, size[0] <= size[0, cell]].max(axis=1)
        adjusted[cell] = so_far = max(so_far, np.mean(greatest >= size[0, cell]))
    single_step = (size.max(axis=1)[:, None] >= size[0]).mean(axis=0)
    found = result.cells.p_adjusted.values.ravel()
    assert ((adjusted - 1e-9 <= found) & (found <= single_step + 1e-9)).all()
    assert found == pytest.approx([(size >= np.maximum(s, size[0])).any(1).mean() for s in size[0]])

    distance = cdist(z, z).mean(axis=1)
    assert result.field_p_value == pytest.approx(np.mean(distance >= distance[0]))

    gram = z @ z.T
    ridge = 0.01 * np.trace(gram) / np.linalg.matrix_rank(gram)
    leverage = np.diag(gram @ np.linalg.inv(gram + ridge * np.eye(40)))
    assert result.joint_p_value == pytest.approx(np.mean(leverage >= leverage[0]))


def test_one_cell_far_out_is_found_with_its_size_and_sign(check, rng):
    truth, *members = correlated(rng, 100)
    truth[4, 7] += 12
    result = check(np.array(members), truth, error=0.2)
    assert result.rejected
    assert np.argwhere(result.cells.verdict.values == "inconsistent").tolist() == [[4, 7]]
    miss = np.mean(members, axis=0)[4, 7] - truth[4, 7]
    assert result.cells.miss[4, 7] == pytest.approx(miss)
    assert result.cells.z[4, 7] == pytest.approx(miss / np.hypot(np.std(members, 0)[4, 7], 0.2))
    assert (result.cells.p_value <= result.cells.p_adjusted).all()


def test_light_members_do_not_hide_a_miss(check, rng):
    truth, *members = correlated(rng, 100)
    truth[4] += 30
    result = check(np.array(members), truth, weights=rng.lognormal(0, 0.5, 99))
    assert result.p_value == result.least_p_value < LEVEL


def test_small_misses_add_up(check, rng):
    result = check(rng.standard_normal((99, 10, 20)), np.full((10, 20), 1.6))
    assert result.cells_inconsistent == 0
    assert result.field_p_value == result.p_value == 0.01


@pytest.mark.parametrize("error", [None, "10%"])
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_units_change_nothing(check, rng, error, precision):
    pool = correlated(rng, 40, (5, 6))
    pool[0, 2] += 4
    first, *others = (
        check((factor * pool[1:]).astype(precision), factor * pool[0], error=error)
        for factor in (1, 1e-25, 1e25)
    )
    for other in others:
        assert p_values(other) == p_values(first)
        assert other.cells.p_adjusted.equals(first.cells.p_adjusted)
        assert other.diagnostic.p_value == first.diagnostic.p_value
        assert other.cells.z.values == pytest.approx(first.cells.z.values, abs=1e-4)


def test_a_large_offset_and_each_columns_own_units_change_nothing(check, rng):
    pool = correlated(rng, 40, (1, 6))[:, 0]
    moved = (pool + 1e8) * 10.0 ** np.arange(-6, 6, 2)
    assert p_values(check(moved[1:], moved[0])) == p_values(check(pool[1:], pool[0]))


@pytest.mark.parametrize("error", [None, "10%", 1e-4])
@pytest.mark.parametrize("factor", [1e-3, 0, 1e3])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_skewed_quantity_is_seen_to_be_far_too_low_or_high(check, rng, sign, factor, error):
    members = sign * rng.lognormal(0, 1, (200, 4))
    result = check(members, sign * np.array([1, 1, 1, factor]), error=error)
    assert result.rejected
    assert result.conflicts == ("3",)
    assert result.outputs.extra_error["3"] > 0


def test_the_power_transformation_keeps_the_ranks_exact(check, rng):
    rows = np.exp(correlated(rng, 20, (3, 4)) * 3 - 30)
    found = [p_values(check(np.delete(rows, row, 0), rows[row])) for row in range(20)]
    assert np.sort(found, axis=0) == pytest.approx(np.tile(np.arange(1, 21) / 20, (4, 1)).T)


@pytest.mark.parametrize("shape", [(6, 12), (72,), (40, 60)], ids=["map", "table", "large map"])
def test_a_pattern_of_misses_is_seen_whatever_the_errors_correlation(check, rng, shape):
    members = 10 + 0.3 * rng.standard_normal((99, *shape))
    observed = 10 + rng.choice([-1.5, 1.5], shape) + rng.standard_normal(shape)
    assert check(members, observed, error=1).joint_p_value <= LEVEL
    assert not check(members, np.full(shape, 11.5), error=1).rejected  # one shared error does that


def test_the_log_scale_sees_a_value_that_is_far_too_low(check, rng):
    members, observed = rng.lognormal(0, 1.5, (99, 2)), [1e-5, 1.0]
    assert check(members, observed, log=True).conflicts == ("0",)
    with pytest.raises(discrepant.InputError, match="negative values"):
        check(members - 1, observed, log=True)


@pytest.mark.parametrize("error", [None, "10%", 0.1, "lognormal:0.1", "uniform:0.1"])
def test_a_dry_cell_is_consistent(check, rng, error):
    pool = np.abs(correlated(rng, 30, (2, 3)))
    pool[:, 0, 0] = 0
    cells = check(pool[1:], pool[0], error=error).cells
    assert cells.verdict[0, 0] == "consistent"
    assert np.isfinite(cells.drop_vars("verdict").to_dataarray()).all()


def test_everything_dry_is_consistent_and_rain_where_all_are_dry_is_not(check):
    assert p_values(check(np.zeros((30, 2, 3)), np.zeros((2, 3)))) == (1, 1, 1, 1)
    result = check(np.zeros((30, 2, 3)), np.eye(2, 3))
    assert result.rejected
    assert result.cells_inconsistent == 2


def test_too_few_members_is_not_a_pass(check, rng):
    result = check(rng.standard_normal((18, 2)), [50, 0])
    assert result.verdict.startswith("Too few members to tell")
    assert "takes 19" in result.verdict
    assert result.cells.verdict.values.tolist() == ["suspect", "consistent"]
    assert set(result.outputs.reason) == {"too few members to tell"}
    assert check(rng.standard_normal((19, 2)), [50, 0]).rejected


def test_the_seed_alone_decides(check, rng):
    pool = correlated(rng, 30)
    first, again, other = (check(pool[1:], pool[0], error=1, seed=s).cells for s in (0, 0, 1))
    assert first.identical(again)
    assert not first.p_value.equals(other.p_value)


@pytest.mark.parametrize("shape", [(1,), (6,), (5, 8)])
def test_a_pass_says_how_large_a_miss_it_could_have_seen(check, rng, shape):
    members = 50 + rng.standard_normal((199, *shape))
    observed, first = members.mean(axis=0), np.arange(np.prod(shape)).reshape(shape) == 0
    result = check(members, observed, error=0.5)
    assert "could have seen a miss of about" in result.verdict
    size = result.outputs.detectable_miss.iloc[0]
    found = [check(members, observed + k * size * first, error=0.5) for k in (0.8, 1.2)]
    assert [each.cells_inconsistent for each in found] == [0, 1]


def test_an_error_that_blinds_the_test_is_remarked_on(check, rng):
    members = rng.normal(10, 1, (200, 2))
    assert "blind in 0 and 1" in check(members, [1, 1.1], error="50%").verdict
    assert check(members, [1, 1.1], error="50%obs").rejected
    assert not check(members, [10, 10], error="10%").blind


def test_a_flood_in_a_desert_is_seen(check, rng):
    members = rng.lognormal(0, 1, (400, 2, 3)) * [[1, 1, 1], [1, 1, 1e-4]]
    observed = np.median(members, axis=0)
    assert np.isfinite(check(members, observed).outputs.detectable_miss).all()
    observed[1, 2] = 1.5
    assert check(members, observed).cells.verdict[1, 2] == "inconsistent"


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_one_cell_of_a_skewed_map_is_seen_with_few_members(check, rng, factor):
    truth, *members = rng.lognormal(0, 1, (40, 10, 20))
    truth[3, 3] = factor
    assert check(np.array(members), truth).cells.verdict[3, 3] == "inconsistent"
