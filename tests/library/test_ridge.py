"""Fits, paths and validation against scikit-learn and against their definitions."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ridgelib
from ridgelib import datasets
from ridgelib.tables import Table

pytestmark = pytest.mark.filterwarnings("ignore::ridgelib.GridEdgeWarning")
X_A, Y_A = [[1, 0, 1], [0, 1, 1]], [2, 1]


@st.composite
def problems(draw, fewest=1):
    """Whole-number data of any shape and rank."""
    n, p, rank = draw(st.integers(fewest, 8)), draw(st.integers(1, 8)), draw(st.integers(1, 8))
    random = np.random.RandomState(draw(st.integers(0, 10**6)))
    X = random.randint(-3, 4, (n, rank)) @ random.randint(-2, 3, (rank, p))
    return X, random.randint(-9, 10, n), draw(st.sampled_from([0.001, 0.25, 1, 7, 1000]))


def peer(lam, intercept, standardize):
    scaler = StandardScaler(with_mean=intercept, with_std=standardize)
    return make_pipeline(scaler, Ridge(lam, fit_intercept=intercept, solver="svd"))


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


@given(problems(fewest=4), st.booleans(), st.booleans(), st.sampled_from(["loo", 2, 3]))
def test_validation_matches_refitting_and_leaves_its_input_alone(problem, intercept, standardize, folds):
    X, y, lam = problem[0].astype(float), *problem[1:]
    found = ridgelib.cross_validate(X, y, [lam], folds=folds, intercept=intercept, standardize=standardize)
    assert np.array_equal(X, problem[0])
    for fold in np.unique(found.folds):
        held = found.folds == fold
        model = peer(lam, intercept, standardize).fit(X[~held], y[~held])
        assert_allclose(found.residuals[0, held], y[held] - model.predict(X[held]), atol=1e-6)
    assert found.mse[0] == pytest.approx(np.mean(found.residuals**2))


@given(problems(fewest=2), st.booleans())
def test_df_and_gcv_match_the_hat_matrix(problem, intercept):
    X, y, lam = problem
    H = np.array([ridgelib.fit(X, unit, lam, intercept=intercept).predict(X) for unit in np.eye(len(y))])
    found = ridgelib.path(X, y, [lam], intercept=intercept)
    assert found.df[0] == pytest.approx(np.trace(H) - intercept, abs=1e-7)
    assert ridgelib.degrees_of_freedom(X, lam, intercept=intercept) == pytest.approx(found.df[0], abs=1e-7)
    gcv = np.mean((y - H @ y) ** 2) / (1 - np.trace(H) / len(y)) ** 2
    assert found.gcv[0] == pytest.approx(gcv, rel=1e-5, abs=1e-9)


@pytest.mark.parametrize("df", [0.01, 5, 38.99])
def test_lam_for_df_inverts_df(df):
    X, options = datasets.nutrimouse().X, {"intercept": True, "standardize": True}
    assert ridgelib.degrees_of_freedom(X, ridgelib.lam_for_df(X, df, **options), **options) == pytest.approx(
        df
    )


def test_a_held_out_row_cannot_reach_the_predictions_for_its_own_fold():
    study, groups = datasets.simulate(12, 30), list("abc" * 4)
    X, y = study.X.copy(), study.y.copy()
    X[0], y[0] = 1e6 * X[0], 99
    for standardize in (False, True):
        options = {"folds": groups, "intercept": True, "standardize": standardize}
        before, after = (
            ridgelib.cross_validate(*data, [2], **options) for data in [(study.X, study.y), (X, y)]
        )
        assert_allclose(after.residuals[0, 3::3], before.residuals[0, 3::3], atol=1e-7)


def test_standard_error_and_the_two_choices():
    study, lams = datasets.simulate(40, 200, seed=2), np.logspace(4, -1, 26)
    found = ridgelib.cross_validate(study.X, study.y, lams)
    errors = np.array([np.mean(found.residuals[:, found.folds == k] ** 2, axis=1) for k in range(10)])
    assert_allclose(found.se, errors.std(axis=0, ddof=1) / np.sqrt(10))
    best = errors.mean(axis=0).argmin()
    assert found.best_lam == lams[best] and not found.at_edge
    assert found.one_se_lam == lams[np.argmax(found.mse <= found.mse[best] + found.se[best])] > found.best_lam


def test_a_best_penalty_at_the_edge_is_announced():
    study = datasets.simulate(30, 3, noise=0)
    with pytest.warns(ridgelib.GridEdgeWarning, match="edge of the grid"):
        found = ridgelib.cross_validate(study.X, study.y, [1, 10, 100])
    assert found.at_edge and "edge of the grid" in repr(found)


def test_worked_examples():
    lam, fraction = sp.Symbol("lambda", positive=True), sp.Rational
    assert list(ridgelib.exact.fit(X_A, Y_A, 1).dual) == [fraction(5, 8), fraction(1, 8)]
    assert ridgelib.exact.fit(X_A, Y_A, 4).predict([1, -5, 0]) == fraction(-9, 35)
    assert list(ridgelib.exact.fit(X_A, Y_A, 4).predict(X_A)) == [fraction(26, 35), fraction(19, 35)]
    assert ridgelib.exact.fit(X_A, Y_A, lam).coef[1] == lam / ((lam + 1) * (lam + 3))
    assert list(ridgelib.exact.fit(np.diag([3, 0.2]), [6, 1], 0.16).coef) == [fraction(450, 229), 1]
    assert r"\frac{11}{35}" in ridgelib.exact.fit(X_A, Y_A, 4)._repr_markdown_()
    assert r"\frac{125}{26}$ ≈ 4.8077" in ridgelib.directions(np.diag([10, 2]), [5, 6], 4)._repr_markdown_()


def test_penalty_conventions():
    study = datasets.simulate(30, 4)
    averaged = ElasticNet(0.3, l1_ratio=1e-9, tol=1e-8).fit(study.X, study.y).coef_
    lam = ridgelib.convert_penalty(0.3, "mean", n=30)
    assert_allclose(ridgelib.fit(study.X, study.y, lam, intercept=True).coef, averaged, atol=1e-6)
    assert ridgelib.convert_penalty(2, "sklearn") == ridgelib.convert_penalty(2, "MASS") == 2
    assert ridgelib.convert_penalty(3, "glmnet", y=[1, 7]) == 2 * 3 / 3
    assert ridgelib.convert_penalty(3, "glmnet", y=[1, 7], intercept=False) == 2 * 3 / 5


def test_data_frames_keep_their_genes_and_samples_straight():
    X, y = pd.DataFrame(X_A, columns=list("ABC"), index=["s", "t"]), pd.Series(Y_A, index=["s", "t"])
    model = ridgelib.fit(X, y, 1)
    assert_allclose(model.predict(X), [11 / 8, 7 / 8])
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[list("CBA")])
    with pytest.raises(ValueError, match="another order"):
        ridgelib.fit(X, y[::-1], 1)
    assert "<b>" not in Table({"gene": ["<b>|$x$"]})._repr_markdown_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: ridgelib.fit([[1, np.nan]], [1], 1),
            r"X has a missing \(NaN\) or infinite value at position \[0, 1\]",
        ),
        (lambda: ridgelib.fit([[1, "2"]], [1], 1), "X contains text"),
        (lambda: ridgelib.fit([[1, 2], [3]], [1, 2], 1), "X has rows of different lengths"),
        (lambda: ridgelib.fit([[1j]], [1], 1), "X contains an entry that is missing or is not a real"),
        (lambda: ridgelib.fit([[1e200]], [1], 1), "X has values too large"),
        (lambda: ridgelib.fit([1, 2], [1, 2], 1), "X must be a table"),
        (lambda: ridgelib.fit(X_A, [1, None], 1), "y has a missing"),
        (lambda: ridgelib.fit(X_A, [1, 2, 3], 1), "y has 3 values but X has 2 rows"),
        (lambda: ridgelib.fit(X_A, Y_A, 0), "lam must be greater than 0"),
        (lambda: ridgelib.fit(X_A, Y_A, [1, 2]), "lam must be one number"),
        (lambda: ridgelib.fit(X_A, Y_A, 1).predict([1, 2]), "X must have 3 values a sample"),
        (lambda: ridgelib.path(X_A, Y_A, []), "lams is empty"),
        (lambda: ridgelib.cross_validate(X_A, Y_A, [1]), "folds must be between 2 and"),
        (lambda: ridgelib.cross_validate(X_A, Y_A, [1], folds=["a", "a"]), "at least 2 groups"),
        (lambda: ridgelib.cross_validate(X_A, Y_A, [1], folds=["a", None]), "folds has a missing label"),
        (
            lambda: ridgelib.cross_validate(X_A, Y_A, [1], folds=2, intercept=True, standardize=True),
            "at least 2 training rows",
        ),
        (lambda: ridgelib.exact.fit(X_A, Y_A, -1), "lam must be greater than 0"),
        (lambda: ridgelib.exact.fit(X_A, [1, "two"], 1), "y contains 'two'"),
        (lambda: ridgelib.convert_penalty(1, "mean"), "n, the number of training samples"),
        (lambda: ridgelib.convert_penalty(1, "glmnet", n=3), "y is needed"),
        (lambda: ridgelib.lam_for_df(X_A, 2), "df must lie strictly between 0 and the rank of X, 2"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_importing_loads_neither_sympy_nor_matplotlib():
    code = "import sys, ridgelib, ridgelib.answers; ridgelib.fit([[1]], [1], 1); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sympy", "matplotlib", "ridgelib.classroom"} & set(loaded)


@pytest.mark.filterwarnings("ignore::ridgelib.AccuracyWarning")
@pytest.mark.parametrize("shape", [(100, 8000), (8000, 100)])
@pytest.mark.parametrize("ill_conditioned", [False, True])
def test_peak_memory_is_under_three_times_x(shape, ill_conditioned):
    study, lams = datasets.simulate(*shape), np.logspace(-3, 4, 50)
    study.X[0] *= 1e6 if ill_conditioned else 1
    for call in [
        lambda: ridgelib.fit(study.X, study.y, 1, intercept=True, standardize=True),
        lambda: ridgelib.path(study.X, study.y, lams, intercept=True),
        lambda: ridgelib.cross_validate(study.X, study.y, lams, folds="loo", intercept=True),
        lambda: ridgelib.cross_validate(study.X, study.y, lams, intercept=True),
        lambda: ridgelib.cross_validate(study.X, study.y, lams, intercept=True, standardize=True),
    ]:
        ridgelib.fit(X_A, Y_A, 1)  # loads scipy.linalg, which is not what is measured
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 3 * study.X.nbytes


def test_data_sets():
    mice, tumours = datasets.nutrimouse(), datasets.khan(4)
    assert mice.X.shape == (40, 120) and len(mice.fatty_acids) == 21 and len(mice.genes) == 120
    assert np.unique(np.char.add(mice.diet, mice.genotype), return_counts=True)[1].tolist() == [4] * 10
    assert (tumours.X_train.shape, tumours.X_test.shape, tumours.y_train.sum()) == (
        (63, 2308),
        (20, 2308),
        20,
    )
    assert sum(path.stat().st_size for path in datasets.DATA.iterdir()) < 1_500_000
    study = datasets.simulate(20_000, 20, modules=4, active=6, noise=2)
    assert np.count_nonzero(study.beta) == 6 and np.array_equal(study.signal, study.X @ study.beta)
    observed = [study.signal.var(), np.std(study.y - study.signal), *np.corrcoef(study.X.T)[0, [4, 1]]]
    assert_allclose(observed, [1, 2, 0.6, 0], atol=0.04)


def test_a_slider_redraws():
    def draw(lam):
        return ridgelib.plots.curves(
            [1, 2], {"a": [0, lam]}, title="t", description=f"at {lam}", xlabel="x", ylabel="y"
        )

    handle, picture = ridgelib.plots.slider(draw, [1, 10, 100], start=9).children
    assert 'alt="at 10.0"' in picture.value
    handle.index = 2
    assert 'alt="at 100.0"' in picture.value
