"""Cross-validation against refitting, and what it says about its choices."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import ridgelib
from ridgelib import datasets

from .problems import peer, problems

pytestmark = pytest.mark.filterwarnings("ignore::ridgelib.GridEdgeWarning")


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


@pytest.mark.parametrize("step", [1, -1])
def test_a_one_standard_error_penalty_cut_short_by_the_grid_is_announced(step):
    study, lams = datasets.simulate(40, 200, seed=2), np.logspace(-1, 5, 61)
    with warnings.catch_warnings(action="error"):
        whole = ridgelib.cross_validate(study.X, study.y, lams[::step])
    assert not whole.one_se_at_edge and "edge" not in repr(whole)
    with pytest.warns(ridgelib.GridEdgeWarning, match="^The one-standard-error lam") as caught:
        short = ridgelib.cross_validate(study.X, study.y, lams[lams < whole.one_se_lam][::step])
    assert caught[0].filename == __file__
    assert short.one_se_at_edge and not short.at_edge
    assert repr(short).splitlines()[0].endswith("(at the edge of the grid)")
