import pickle

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import gamma, kv
from scipy.stats import multivariate_normal

from discrepant.core.errors import InputError
from discrepant.gp.emulator import MAX_INPUTS, MAX_RUNS, ScalarEmulator, predict
from discrepant.gp.emulator_field import FieldEmulator
from discrepant.gp.emulator_fit import SHAPES, Conditioned, Runs
from discrepant.gp.emulator_validation import RunGroups
from discrepant.gp.kernel import Kind


def simulator(x):
    return np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2]


def field(x, rng, cells=60):
    """Three patterns that the inputs drive, and weather that they do not."""
    angle = np.linspace(0, np.pi, cells)
    signal = np.c_[np.sin(3 * x[:, 0]), x[:, 1] * x[:, 2], x[:, 2]] @ np.cos(
        np.outer([1, 2, 3], angle)
    )
    return signal + 0.05 * rng.standard_normal(signal.shape)


def assert_covers(shares):
    """95% intervals cover no less than they say, within the error of the replications' mean."""
    assert 0.95 - 3 * np.std(shares) / np.sqrt(len(shares)) < np.mean(shares) < 0.995


@pytest.mark.parametrize("form", SHAPES)
def test_the_cost_is_the_likelihood_with_constant_and_scale_integrated_out(form):
    rng = np.random.default_rng(0)
    x, y = rng.random((9, 2)), rng.standard_normal(9)
    runs = Runs(x, y, np.zeros(2, int), form)
    contrasts = np.diff(np.eye(9), axis=0)

    def by_quadrature(logs):
        *rates, nugget, trend = np.exp(logs)
        total = np.abs(2 * (x[:, None] - x)) ** form.exponent @ rates
        root = np.sqrt(6 * total) + 1e-12
        shape = 2**-1.5 / gamma(2.5) * root**2.5 * kv(2.5, root) if form.matern else np.exp(-total)
        shape += nugget * np.eye(9)
        shape = contrasts @ (shape + trend * (2 * x - 1) @ (2 * x - 1).T / 2) @ contrasts.T
        scales = np.geomspace(1e-2, 1e4, 80)
        return -np.log(sum(multivariate_normal.pdf(contrasts @ y, cov=s * shape) for s in scales))

    a, b = rng.normal(-1, 1, (2, 4))
    assert runs.cost(a)[0] - runs.cost(b)[0] == pytest.approx(
        by_quadrature(a) - by_quadrature(b), abs=1e-5
    )
    np.testing.assert_allclose(
        runs.cost(a)[1], approx_fprime(a, lambda v: runs.cost(v)[0]), atol=1e-5
    )


def test_leave_one_out_equals_kriging_without_the_run():
    rng = np.random.default_rng(1)
    root, y = rng.standard_normal((8, 12)), rng.standard_normal(8)
    covariance = root @ root.T
    errors, variances = Conditioned.of(covariance.copy(), y).left_out(RunGroups.of(None, len(y)))
    rest = covariance[1:, 1:] + 1e7  # a huge prior variance stands for the flat constant
    weights = np.linalg.solve(rest, covariance[0, 1:] + 1e7)
    scale = y[1:] @ np.linalg.solve(rest, y[1:]) / 6
    assert errors[0] == pytest.approx(y[0] - weights @ y[1:], rel=1e-4)
    remaining = covariance[0, 0] + 1e7 - weights @ (covariance[0, 1:] + 1e7)
    assert variances[0] == pytest.approx(scale * remaining, rel=1e-4)


def test_predictions_agree_with_each_other_and_ignore_units():
    rng = np.random.default_rng(2)
    x, new = rng.random((40, 3)), rng.random((50, 3))
    y = simulator(x) + 0.01 * rng.standard_normal(40)
    emulator = pickle.loads(pickle.dumps(ScalarEmulator(x, y)))
    means, variances = predict([emulator], new)
    covariance = emulator.covariance(new)
    assert np.all(np.abs(emulator.mean(new) - simulator(new)) < 4 * np.sqrt(variances[:, 0]))
    np.testing.assert_allclose(emulator.mean(new), means[:, 0])
    np.testing.assert_allclose(covariance.diagonal() + emulator.nugget, variances[:, 0])
    assert np.linalg.eigvalsh(covariance).min() > -1e-10

    units = np.array([1e6, 1, 1e-6])
    other = ScalarEmulator(x * units + 5 * units, 1e-6 * y + 1)
    np.testing.assert_allclose(1e6 * (other.mean((new + 5) * units) - 1), means[:, 0], atol=1e-3)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_intervals_from_35_runs_are_honest(noise):
    rng = np.random.default_rng(3)
    shares = []
    for _ in range(20):
        x = rng.random((235, 4))
        y = (
            np.exp(x @ [1.5, 1, 0.5, 0.2])
            + np.abs(x[:, 1] - 0.4)
            + noise * rng.standard_normal(235)
        )
        means, variances = predict([ScalarEmulator(x[:35], y[:35])], x[35:])
        shares.append(np.mean((y[35:] - means[:, 0]) ** 2 < 1.96**2 * variances[:, 0]))
    assert_covers(shares)


def test_the_nugget_is_the_internal_variability_also_when_fitted_in_blocks():
    rng = np.random.default_rng(4)
    x = rng.random((450, 3))
    emulator = ScalarEmulator(x, simulator(x) + 0.1 * rng.standard_normal(450))
    assert emulator.nugget == pytest.approx(0.01, rel=3 * np.sqrt(2 / 450))


def test_noise_and_constants_are_not_predicted():
    rng = np.random.default_rng(5)
    x = rng.random((35, 4))
    assert sum(ScalarEmulator(x, rng.standard_normal(35)).predicts for _ in range(20)) <= 2
    assert ScalarEmulator(x, simulator(x)).predicts
    constant = ScalarEmulator(x, np.full(35, 0.1))
    assert not constant.predicts
    np.testing.assert_allclose(constant.mean(x + 0.1), 0.1)


def test_repeated_runs_a_fixed_input_and_an_exactly_linear_output():
    x = np.tile(np.c_[np.random.default_rng(6).random((12, 2)), np.ones(12)], (3, 1))
    emulator = ScalarEmulator(x, x @ [1, 2, 3])
    assert emulator.mean(np.array([[0.5, 0.5, 1]])) == pytest.approx(4.5, abs=1e-4)


def test_a_category_has_no_order():
    rng = np.random.default_rng(7)
    x = np.c_[rng.random(60), np.arange(60) % 6]
    y = x[:, 0] ** 2 + rng.standard_normal(6)[np.arange(60) % 6]
    renamed = np.c_[x[:, 0], rng.permutation(6)[np.arange(60) % 6]]
    first, second = (ScalarEmulator(z, y, kinds=[Kind.NUMBER, Kind.CATEGORY]) for z in (x, renamed))
    np.testing.assert_allclose(first.validation.predicted, second.validation.predicted)
    assert first.validation.skill > 0.99


@pytest.mark.parametrize(
    ("shape", "cause"),
    [((9, 2), "at least 10"), ((MAX_RUNS + 1, 2), "limit"), ((300, MAX_INPUTS + 1), "limit")],
)
def test_limits(shape, cause):
    with pytest.raises(InputError, match=cause):
        ScalarEmulator(np.zeros(shape), np.zeros(shape[0]))


def test_a_field_keeps_the_truncated_error_and_validates_itself_fairly():
    rng = np.random.default_rng(8)
    shares, ratios = [], []
    for _ in range(8):
        x = rng.random((240, 3))
        y = field(x, rng)
        emulator = FieldEmulator(x[:40], y[:40])
        means, variances = emulator.predict(x[40:])
        shares.append(np.mean((y[40:] - means) ** 2 < 1.96**2 * variances))
        ratios.append(np.mean(emulator.validation.error**2) / np.mean((y[40:] - means) ** 2))
        assert 3 <= emulator.components <= 5
    assert_covers(shares)
    assert np.mean(ratios) == pytest.approx(1, abs=3 * np.std(ratios, ddof=1) / np.sqrt(8))


@pytest.mark.parametrize("cells", [5, 60])
def test_cells_of_noise_or_without_spread_are_told_apart(cells):
    rng = np.random.default_rng(9)
    x = rng.random((60, 3))
    emulator = FieldEmulator(x, np.c_[field(x, rng, cells), rng.random(60), np.zeros(60)])
    assert emulator.validation.predicts.tolist() == [True] * cells + [False, False]
    assert np.isfinite(emulator.predict(x)).all()


def test_a_field_of_noise_is_not_predicted():
    rng = np.random.default_rng(10)
    emulator = FieldEmulator(rng.random((40, 3)), rng.standard_normal((40, 500)))
    assert emulator.validation.predicts.mean() < 0.02


def test_many_runs_give_one_answer_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    x, new = rng.random((320, 3)), rng.random((300, 3))
    emulators = [ScalarEmulator(x, simulator(x)), ScalarEmulator(x, np.abs(x[:, 0] - 0.5))]
    alone, shared = (predict(emulators, new, workers=workers) for workers in (1, 2))
    np.testing.assert_array_equal(alone, shared)
    for emulator, means, variances in zip(emulators, *(each.T for each in shared), strict=True):
        np.testing.assert_allclose(means, emulator.mean(new), atol=1e-6)
        expected = emulator.covariance(new).diagonal() + emulator.nugget
        np.testing.assert_allclose(variances, expected, rtol=1e-3)


@pytest.mark.parametrize("cells", [3, 40])
def test_means_alone_through_the_linear_map_are_the_predictions(cells):
    rng = np.random.default_rng(0)
    x, new = rng.random((25, 3)), rng.random((300, 3))
    runs = np.column_stack([simulator(x), np.abs(x[:, 0] - 0.5)]) @ rng.random((2, cells))
    predictor = FieldEmulator(x, runs, workers=1).predictor
    loadings, centre = predictor.linear_map(np.array([2, 0]))
    expected = predictor.predict(new)[0][:, [2, 0]]
    np.testing.assert_allclose(predictor.score_means(new) @ loadings + centre, expected, atol=1e-6)


@pytest.mark.parametrize("cells", [2, 60])
def test_replicates_are_left_out_together_so_the_validation_foretells_new_settings(cells):
    rng = np.random.default_rng(0)
    slopes = rng.normal(size=(4, cells))

    def run(settings):
        return np.sin(2 * settings @ slopes) + rng.normal(0, 0.01, (len(settings), cells))

    groups = rng.permutation(np.arange(30).repeat(rng.integers(2, 5, 30)))
    inputs, new = rng.random((30, 4))[groups], rng.random((300, 4))
    emulator = FieldEmulator(inputs, run(inputs), groups=groups, workers=1)
    error = np.sqrt(np.mean((emulator.predict(new)[0] - run(new)) ** 2))
    assert 0.5 < np.sqrt(np.mean(emulator.validation.error**2)) / error < 2
