"""Ridge solved with sympy, for the lessons whose questions have fixed numbers."""

import sympy as sp
from sympy import Matrix

lam, t, d, s, b, c, k, sigma, tau = sp.symbols("lam t d s b c k sigma tau", positive=True)
X_A, Y_A = Matrix([[1, 0, 1], [0, 1, 1]]), Matrix([2, 1])


def cost(X, y, penalty, beta, weight=1):
    return weight * (Matrix(y) - Matrix(X) * beta).norm() ** 2 + penalty * beta.norm() ** 2


def minimiser(X, y, penalty, weight=1):
    beta = Matrix(sp.symbols(f"beta:{Matrix(X).cols}", real=True))
    residual = Matrix(y) - Matrix(X) * beta
    objective = weight * residual.dot(residual) + penalty * beta.dot(beta)
    return beta.subs(sp.solve(list(objective.diff(beta)), list(beta)))


def coordinate(strength, z, penalty):
    return minimiser([[strength]], [z], penalty)[0]


def kept(strength, penalty):
    return strength * coordinate(strength, 1, penalty)


def root(equation, unknown=lam):
    [value] = sp.solve(equation, unknown)
    return value
