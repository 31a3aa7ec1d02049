"""Penalties stated as degrees of freedom, or as other tools state them."""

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
