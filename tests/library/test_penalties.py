"""Penalties stated as degrees of freedom, or as other tools state them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet

import ridgelib
from ridgelib import datasets


@pytest.mark.parametrize("df", [0.01, 5, 38.99])
def test_lam_for_df_inverts_df(df):
    X, options = datasets.nutrimouse().X, {"intercept": True, "standardize": True}
    assert ridgelib.degrees_of_freedom(X, ridgelib.lam_for_df(X, df, **options), **options) == pytest.approx(
        df
    )


def test_penalty_conventions():
    study = datasets.simulate(30, 4)
    averaged = ElasticNet(0.3, l1_ratio=1e-9, tol=1e-8).fit(study.X, study.y).coef_
    lam = ridgelib.convert_penalty(0.3, "mean", n=30)
    assert_allclose(ridgelib.fit(study.X, study.y, lam, intercept=True).coef, averaged, atol=1e-6)
    assert ridgelib.convert_penalty(2, "sklearn") == ridgelib.convert_penalty(2, "MASS") == 2
    assert ridgelib.convert_penalty(3, "glmnet", y=[1, 7]) == 2 * 3 / 3
    assert ridgelib.convert_penalty(3, "glmnet", y=[1, 7], intercept=False) == 2 * 3 / 5


def test_lm_ridge_without_an_intercept_is_refused_with_advice_that_works():
    with pytest.raises(ValueError, match="root mean square"):
        ridgelib.convert_penalty(2, "mass", intercept=False)
    study = datasets.simulate(30, 4)
    X = study.X + 5
    rms = np.sqrt(np.mean(X**2, axis=0))
    theirs = np.linalg.solve(X.T @ X + 2 * np.diag(rms**2), X.T @ study.y)
    assert_allclose(ridgelib.fit(X / rms, study.y, 2).coef / rms, theirs)


def test_a_conversion_takes_one_penalty_and_one_response():
    with pytest.raises(ValueError, match="one response a sample"):
        ridgelib.convert_penalty(1, "glmnet", y=[[1, 2], [3, 5]])
    with pytest.raises(ValueError, match="value must be one number"):
        ridgelib.convert_penalty([1, 2], "sklearn")
