"""Ridge from its objective alone, in floats, which is quick enough for every draw."""

import numpy as np
from scipy.optimize import brentq
from sklearn.model_selection import PredefinedSplit, cross_val_predict


def minimiser(X, y, lam):
    """The penalty is the misfit of extra rows, so plain least squares minimises the whole objective."""
    X = np.array(X, float)
    p = X.shape[1]
    return np.linalg.lstsq(np.vstack([X, lam**0.5 * np.eye(p)]), [*y, *np.zeros(p)])[0]


def misfit(X, y, beta):
    return np.sum((y - np.dot(X, beta)) ** 2)


def objective(X, y, lam, beta):
    return misfit(X, y, beta) + lam * np.dot(beta, beta)


def coordinate(d, z, lam):
    return minimiser([[d]], [z], lam)[0]


def kept(d, lam):
    return d * coordinate(d, 1, lam)


def positive_root(function):
    return np.exp(brentq(lambda log: function(np.exp(log)), -15, 15))


def default_folds(n):
    return np.random.RandomState(0).permutation(n) % 10


def held_out(model, X, y, folds=None):
    split = PredefinedSplit(default_folds(len(y)) if folds is None else folds)
    return (y - cross_val_predict(model, X, y, cv=split)) ** 2
