"""Small problems, and the scikit-learn model to compare with."""

import numpy as np
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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
