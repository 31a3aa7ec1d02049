"""The places where ridge code loses digits, against 80-digit arithmetic."""

import warnings

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ridgelib
from ridgelib.training import Training

mpmath.mp.dps = 80
precise = np.frompyfunc(mpmath.mpf, 1, 1)


def reference(X, y, lam, intercept=False, standardize=False):
    """Coefficients and intercept."""
    X, y = precise(np.asarray(X, float)), precise(np.asarray(y, float))
    mean, y_mean = X.sum(axis=0) / len(y), y.sum() / len(y)
    scale = [mpmath.sqrt(v / len(y)) or 1 for v in ((X - mean) ** 2).sum(axis=0)] if standardize else 1
    Z = (X - mean * intercept) / scale
    system = mpmath.matrix(Z @ Z.T) + lam * mpmath.eye(len(y))
    coef = np.array(list(mpmath.lu_solve(system, mpmath.matrix(y - y_mean * intercept)))) @ Z / scale
    return coef, (y_mean - mean @ coef) * intercept


def reference_loo(X, y, lam, **options):
    fits = [reference(np.delete(X, i, 0), np.delete(y, i), lam, **options) for i in range(len(y))]
    return [y[i] - offset - precise(np.asarray(X[i], float)) @ coef for i, (coef, offset) in enumerate(fits)]


def digits(found, wanted):
    wanted = np.array(wanted, float)
    return -np.log10(max(np.linalg.norm(found - wanted) / np.linalg.norm(wanted), 1e-17))


def draw(n, p, seed=0):
    random = np.random.RandomState(seed)
    return random.standard_normal((n, p)), random.standard_normal(n)


def loo(X, y, lam, **options):
    return ridgelib.cross_validate(X, y, [lam], folds="loo", **options).residuals[0]


@pytest.mark.parametrize("shape", [(6, 15), (12, 4)])
@pytest.mark.parametrize("offset", [1e6, 1e12])
def test_a_large_offset_is_removed_before_any_product(shape, offset):
    X, y = draw(*shape)
    X += offset
    assert digits(ridgelib.fit(X, y, 0.1, intercept=True).coef, reference(X, y, 0.1, True)[0]) > 12
    assert digits(loo(X, y, 0.1, intercept=True), reference_loo(X, y, 0.1, intercept=True)) > 12
    found = loo(X, y, 0.1, intercept=True, standardize=True)
    assert digits(found, reference_loo(X, y, 0.1, intercept=True, standardize=True)) > 12


def test_the_all_ones_direction_is_removed():
    X, y = draw(6, 15)
    fits = ridgelib.path(X + 100, y + 100, [1e-14], intercept=True)
    assert digits(fits.coefs[0], reference(X + 100, y + 100, 1e-14, True)[0]) > 12
    assert fits.df[0] == pytest.approx(5, abs=1e-12)


@pytest.mark.parametrize("intercept", [False, True])
def test_leave_one_out_survives_a_leverage_of_nearly_one(intercept):
    X, y = draw(7, 20)
    assert digits(loo(X, y, 1e-12, intercept=intercept), reference_loo(X, y, 1e-12, intercept=intercept)) > 12
    X, y = draw(12, 3)
    X = np.column_stack([X, np.eye(12)[0]])  # a gene that one sample alone expresses
    assert digits(loo(X, y, 1e-12, intercept=intercept), reference_loo(X, y, 1e-12, intercept=intercept)) > 12


@given(st.sampled_from([(5, 12), (12, 5), (7, 7)]), st.integers(1, 14), st.integers(-24, 0), st.booleans())
def test_eight_digits_or_a_warning(shape, decades, power, intercept):
    X, y = draw(*shape, seed=decades)
    U, _, Vt = np.linalg.svd(X, full_matrices=False)
    X, lam = U * np.logspace(0, -decades, min(shape)) @ Vt, 10.0**power
    with warnings.catch_warnings(record=True, action="always") as caught:
        coef = ridgelib.fit(X, y, lam, intercept=intercept).coef
    assert caught or digits(coef, reference(X, y, lam, intercept)[0]) >= 8
    assert not caught or (decades > 3 and power < -6)
    with warnings.catch_warnings(record=True, action="always") as caught:
        residuals = loo(X, y, lam, intercept=intercept)
    assert caught or digits(residuals, reference_loo(X, y, lam, intercept=intercept)) >= 8


@pytest.mark.filterwarnings("error")
def test_past_the_gram_limit_the_svd_keeps_the_digits():
    X, y = draw(5, 12)
    U, _, Vt = np.linalg.svd(X, full_matrices=False)
    X = U * np.logspace(0, -6, 5) @ Vt
    wanted = reference(X, y, 1e-14)[0]
    assert digits(ridgelib.fit(X, y, 1e-14).coef, wanted) > 9
    assert digits(X.T @ np.linalg.solve(X @ X.T + 1e-14 * np.eye(5), y), wanted) < 7


def test_constant_genes_are_told_from_small_ones():
    X = np.column_stack([np.full(7, 0.1), np.arange(7) * 1e-12, [0.3, 0.1 + 0.2] * 3 + [0.3]])
    assert Training(X, np.zeros(7), True, True).scale.tolist() == pytest.approx([1, 2e-12, 1], abs=0)
    model = ridgelib.fit(X, np.arange(7), 7, intercept=True, standardize=True)
    assert model.coef.tolist() == pytest.approx([0, 0.5e12, 0])


@pytest.mark.filterwarnings("error")
def test_duplicate_rows_at_a_tiny_penalty():
    X, y = np.array([[1, 0, 1, 2], [0, 1, 1, 0], [1, 0, 1, 2]]), np.array([2, 1, 3])
    assert digits(loo(X, y, 1e-8, intercept=True), reference_loo(X, y, 1e-8, intercept=True)) > 12
    assert np.mean(loo(X, y, 1e-8, intercept=True) ** 2) == pytest.approx(1.41667, abs=1e-5)


def test_leave_one_out_refits_when_each_fold_is_scaled():
    X, y = draw(6, 10)
    found = loo(X, y, 2, intercept=True, standardize=True)
    assert digits(found, reference_loo(X, y, 2, intercept=True, standardize=True)) > 12
    assert digits(found, loo(X / X.std(axis=0), y, 2, intercept=True)) < 2


def test_an_exact_fit_of_2000_genes_is_exact():
    random = np.random.RandomState(0)
    X, y = random.randint(-9, 10, (40, 2000)), random.randint(-9, 10, 40)
    found = ridgelib.exact.fit(X, y, 3)
    assert list(found.system * found.dual) == y.tolist()
    assert digits(ridgelib.fit(X, y, 3).coef, np.array(found.coef, float).ravel()) > 12
