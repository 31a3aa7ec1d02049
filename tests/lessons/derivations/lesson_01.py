import numpy as np
import sympy as sp
from sklearn.linear_model import Ridge
from sympy import Matrix
from sympy import Rational as R

from .symbolic import b, lam, minimiser, root


def fixed_keys():
    X, y = Matrix([[1, 2, 0], [0, 1, 1]]), Matrix([4, -1])
    beta = minimiser(X, y, 2)
    genes, shift = np.array([[1, 5, 0], [3, 5, 2], [2, 6, 1], [2, 4, 1]]), np.array([0, 100])
    free = Ridge(1).fit(genes, np.array([[1], [5], [2], [7]]) + shift).intercept_
    options = {"a": [1, 2, 0, 0], "b": [0, 0, 2, 1], "c": [3, 3, -1, -2], "d": [1, 1, 1, 1]}
    return {
        "system_size": len(np.linalg.svd(np.zeros((40, 2000)), full_matrices=False)[0]),
        "possible_fit": [
            o for o, v in options.items() if Matrix([[1, 1, 0, 0], [0, 0, 1, 2], v]).rank() == 2
        ],
        "second_coefficient": minimiser([[1, 2, 2]], [3], lam)[1],
        "lost_lam": root(R("-0.35") - lam * R("-0.1")),
        "hand_q": (y - X * beta) / 2,
        "hand_beta": beta,
        "hand_prediction": beta.dot([2, 1, 1]),
        "recovered_intercept": root(sp.diff((10 - b - Matrix([2, 5, 1]).dot([R(1, 2), 1, -2])) ** 2, b), b),
        "intercept_rise": free[1] - free[0],
    }
