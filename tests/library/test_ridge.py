"""Fits and paths against scikit-learn and against their definitions."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import ridgelib

from .problems import X_A, Y_A, peer, problems


@given(problems())
def test_primal_dual_svd_exact_and_scikit_learn_agree(problem):
    X, y, lam = problem
    exact = ridgelib.exact.fit(X, y, lam)
    wanted, found = np.array(exact.coef, float).ravel(), ridgelib.directions(X, y, lam)
    assert sp.Matrix(X).T * exact.dual == exact.coef
    for coef in [
        ridgelib.fit(X, y, lam).coef,
        ridgelib.path(X, y, [lam, 3]).coefs[0],
        found.V @ found.ridge_coord,
        np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y),
        X.T @ np.linalg.solve(X @ X.T + lam * np.eye(len(y)), y),
        Ridge(lam, fit_intercept=False).fit(X, y).coef_,
    ]:
        assert_allclose(coef, wanted, atol=1e-7)
    assert_allclose(found.U @ found.fitted_coord, X @ wanted, atol=1e-7)


@given(problems(fewest=2), st.booleans(), st.booleans())
def test_options_match_a_pipeline(problem, intercept, standardize):
    X, y, lam = problem
    new, options = X + np.arange(X.shape[1]), {"intercept": intercept, "standardize": standardize}
    wanted = peer(lam, **options).fit(X, y).predict(new)
    assert_allclose(ridgelib.fit(X, y, lam, **options).predict(new), wanted, atol=1e-6)
    assert_allclose(ridgelib.path(X, y, [lam], **options).predict(new)[0], wanted, atol=1e-6)


@given(problems(fewest=2), st.booleans())
def test_df_and_gcv_match_the_hat_matrix(problem, intercept):
    X, y, lam = problem
    H = np.array([ridgelib.fit(X, unit, lam, intercept=intercept).predict(X) for unit in np.eye(len(y))])
    found = ridgelib.path(X, y, [lam], intercept=intercept)
    assert found.df[0] == pytest.approx(np.trace(H) - intercept, abs=1e-7)
    assert ridgelib.degrees_of_freedom(X, lam, intercept=intercept) == pytest.approx(found.df[0], abs=1e-7)
    gcv = np.mean((y - H @ y) ** 2) / (1 - np.trace(H) / len(y)) ** 2
    assert found.gcv[0] == pytest.approx(gcv, rel=1e-5, abs=1e-9)


def test_worked_examples():
    lam, fraction = sp.Symbol("lambda", positive=True), sp.Rational
    assert list(ridgelib.exact.fit(X_A, Y_A, 1).dual) == [fraction(5, 8), fraction(1, 8)]
    assert ridgelib.exact.fit(X_A, Y_A, 4).predict([1, -5, 0]) == fraction(-9, 35)
    assert list(ridgelib.exact.fit(X_A, Y_A, 4).predict(X_A)) == [fraction(26, 35), fraction(19, 35)]
    assert ridgelib.exact.fit(X_A, Y_A, lam).coef[1] == lam / ((lam + 1) * (lam + 3))
    assert list(ridgelib.exact.fit(np.diag([3, 0.2]), [6, 1], 0.16).coef) == [fraction(450, 229), 1]
    assert r"\frac{11}{35}" in ridgelib.exact.fit(X_A, Y_A, 4)._repr_markdown_()
    assert r"\frac{125}{26}$ ≈ 4.8077" in ridgelib.directions(np.diag([10, 2]), [5, 6], 4)._repr_markdown_()
