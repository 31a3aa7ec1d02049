import numpy as np
from sklearn.linear_model import Ridge
from sympy import Rational as R

from ridgelib import datasets

from .numeric import held_out
from .symbolic import X_A, Y_A, b, c, coordinate, cost, k, kept, lam, minimiser, root, t


def fixed_keys():
    before, after = minimiser(X_A, Y_A, 3), minimiser(X_A, 5 * Y_A, 3)
    both = root(c * coordinate(c, k, t) / k - coordinate(1, 1, lam), t)
    scanner = root(kept(3, lam) - kept(1, 6))
    study, grid = datasets.simulate(20, 50, seed=2), np.logspace(-1, 4, 21)
    best = [np.argmin([held_out(Ridge(a), study.X, f * study.y).mean() for a in grid]) for f in (1, 5)]
    return {
        "coefficient_factor": after[0] / before[0],
        "objective_factor": cost(X_A, 5 * Y_A, 3, after) / cost(X_A, Y_A, 3, before),
        "best_lambda_changes": best[0] != best[1],
        "scanner_lam": scanner,
        "scanner_coefficient": 2 * coordinate(3, 1, scanner) / coordinate(1, 1, 6),
        "both_lam": both,
        "both_coefficient": b * coordinate(c, k, both) / coordinate(1, 1, lam),
        "felt_penalty": root(kept(R(1, 2), 8) - kept(1, lam)),
        "first_paper_lam": root(minimiser([[1]], [1], R("0.15"), R(1, 80))[0] - coordinate(1, 1, lam)),
        # glmnet minimises RSS/2n + (lambda/2)‖β‖², after dividing both y and lambda by sd(y).
        "second_paper_lam": root(
            minimiser([[1]], [1], R("0.5") / R("2.5") / 2, R(1, 160))[0] - coordinate(1, 1, lam)
        ),
    }
