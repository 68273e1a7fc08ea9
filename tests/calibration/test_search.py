import numpy as np
import pytest
from scipy.special import gamma

from discrepant.calibration.emulation.complete import complete_block
from discrepant.calibration.matching.findings import shares_alone
from discrepant.calibration.matching.search import find_region, spread_out


def search(score, dimensions, cut, rng, **options):
    points = rng.random((4096, dimensions))
    return find_region(score, points, score(points), cut, rng, **options)


def from_centre(points):
    return np.linalg.norm(points - 0.5, axis=1)


@pytest.mark.parametrize(
    ("dimensions", "radius", "scouts"),
    [(2, 0.4, 2000), (3, 0.01, 2000), (6, 0.05, 500), (20, 0.5, 2000)],
)
def test_the_share_and_the_spread_of_a_ball_however_small(dimensions, radius, scouts):
    rng = np.random.default_rng(0)
    regions = [search(from_centre, dimensions, radius, rng, scouts=scouts) for _ in range(12)]
    volume = np.pi ** (dimensions / 2) / gamma(dimensions / 2 + 1) * radius**dimensions
    ratios = [region.share / volume for region in regions]
    evenness = [np.mean((from_centre(r.points) / radius) ** dimensions) for r in regions]
    for values, expected in (ratios, 1), (evenness, 0.5):
        assert np.mean(values) == pytest.approx(expected, abs=4 * np.std(values) / np.sqrt(11))
    assert np.std(ratios) < 0.6


def test_both_parts_of_a_split_region_are_kept():
    def score(points):
        return np.minimum(from_centre(points - 0.3), from_centre(points + 0.3))

    region = search(score, 3, 0.02, np.random.default_rng(1))
    assert 0.3 < np.mean(region.points[:, 0] > 0.5) < 0.7


def test_an_empty_region_reports_its_nearest_points():
    region = search(lambda points: 5 + from_centre(points), 3, 3, np.random.default_rng(2))
    assert (region.share, len(region.points)) == (0, 0)
    assert region.least_score == pytest.approx(5, abs=0.05)
    assert from_centre(region.nearest).max() < 0.2


def test_spread_out_points_are_far_apart_and_never_repeat():
    points = np.linspace(0, 1, 101)[:, None]
    assert spread_out(points, 3, 0) == [0, 100, 50]
    assert len(spread_out(points.round(), 10, 0)) == 2


def test_shares_of_single_outputs_match_a_plain_count():
    table = np.random.default_rng(3).uniform(0, 6, (1000, 3))
    inside = (table[:, :2] <= 3).all(axis=1)
    used = np.array([True, True, False])
    alone, overlap = shares_alone(table, table[inside], used, inside.mean(), 3)
    np.testing.assert_allclose(alone, np.mean(table <= 3, axis=0))
    np.testing.assert_allclose(overlap, [inside[column <= 3].mean() for column in table.T])


def test_failed_runs_and_patchy_cells_go_and_nothing_else():
    values = np.ones((30, 10))
    values[4] = values[7, 2] = values[10:20, 5] = np.nan
    runs, cells = complete_block(values)
    assert np.flatnonzero(~cells).tolist() in ([5], [2, 5])
    assert set(np.flatnonzero(~runs)) <= {4, 7}
    assert np.isfinite(values[runs][:, cells]).all()
