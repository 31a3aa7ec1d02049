"""Keys derived again, by minimising the objective or by refitting, without ridgelib or the lessons' formulas.

Function keys and own-number keys are checked against model answers written another way, in test_lessons.py.
"""

import numpy as np
import pytest
import sympy as sp
from sklearn.linear_model import Ridge, lars_path
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sympy import Matrix
from sympy import Rational as R

from ridgeclass.authoring.simulate import parts
from ridgelib import datasets
from ridgelib.answers.reading import read
from ridgelib.answers.values import ValuePart, agree

from ..courses import GRADED, LESSONS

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


def lesson_1():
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


def lesson_2():
    half, needed = R(1, 2), root(kept(sp.sqrt(6), lam) - R(3, 4))
    return {
        "retained": kept(5, 5),
        "ols_coord": coordinate(5, 10, 0),
        "ridge_coord": coordinate(5, 10, 5),
        "fitted_coord": 5 * coordinate(5, 10, 5),
        "d_shrunk_more": min((3, 1), key=lambda strength: kept(strength, 2)),
        "retained_3": kept(3, 2),
        "retained_1": kept(1, 2),
        "lam_needed": needed,
        "retained_doubled": kept(sp.sqrt(6), 2 * needed),
        "lam_formula": root(kept(d, lam) - s),
        "eigen_factor": kept(sp.sqrt(2), 2),
        "weak_ols": coordinate(half, 2, 0),
        "weak_ridge": coordinate(half, 2, R(3, 4)),
        "weak_fitted": half * coordinate(half, 2, R(3, 4)),
        "null_coefficient": coordinate(0, 7, lam),
        "null_fitted": kept(0, lam),
    }


def lesson_3():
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


def lesson_4():
    probes = minimiser(Matrix([[1] * 4, [1] * 4, [2] * 4]), [3, 3, 6], 3)
    gram, reported = Matrix([[2, 1], [1, 5]]), Matrix([1, 5])
    systems = {"a": 2 * sp.eye(2), "b": sp.zeros(2), "c": 2 * sp.ones(2), "d": -2 * sp.eye(2)}
    cancelling = -root(R("0.9") - R("0.3") * t, t)
    return {
        "probe_coefficient": probes[0],
        "probe_total": sum(probes),
        "effect_ratio": np.std(0.03 * np.array([-50, 50])) / np.std(2 * np.array([-0.25, 0.25])),
        "cancelling_t": cancelling,
        "later_prediction": R("0.5") + R("0.25") * cancelling,
        "audit_finding": [o for o, added in systems.items() if (gram + added) * Matrix([2, 1]) == reported],
    }


def lesson_5():
    high, low = (coordinate(3, 3 * 2 + noise, lam) for noise in (6, -6))  # any noise of this variance will do
    residual, leverage = Matrix([1, -1, 2]), [R(1, 2), R(3, 4), R(1, 4)]
    left_out = [sp.solve(sp.Symbol("e") * (1 - h) - e)[0] for e, h in zip(residual, leverage, strict=True)]
    table = {0.1: 2.9, 1: 2.25, 10: 2.0, 100: 2.2, 1000: 2.45, 10000: 3.3}
    bayes = root(minimiser([[1]], [1], 1 / tau**2, 1 / sigma**2)[0] - coordinate(1, 1, lam))
    return {
        "squared_bias": (((high + low) / 2 - 2) ** 2).subs(lam, 18),
        "ridge_variance": (((high - low) / 2) ** 2).subs(lam, 18),
        "oracle_lam": root(((high - 2) ** 2 + (low - 2) ** 2).diff(lam)),
        "df_at_12": sum(kept(strength, 12) for strength in (6, 3, 2)),
        "lam_for_2": root(8 * kept(5, lam) - 2),
        "loo_by_hand": sum(e**2 for e in left_out) / 3,
        "gcv_by_hand": 3 * residual.dot(residual) / (3 - sum(leverage)) ** 2,
        "table_best": min(table, key=table.get),
        "table_one_se": max(penalty for penalty, error in table.items() if error <= 2.0 + 0.3),
        "bayes_lam": bayes,
        "lam_for_600": bayes.subs({sigma: 2, tau: sp.sqrt(R(3, 600))}),
    }


def default_folds(n):
    return np.random.RandomState(0).permutation(n) % 10


def held_out(model, X, y, folds=None):
    split = PredefinedSplit(default_folds(len(y)) if folds is None else folds)
    return (y - cross_val_predict(model, X, y, cv=split)) ** 2


def lesson_6():
    def model(alpha):
        return make_pipeline(StandardScaler(), Ridge(alpha))

    mice, data = datasets.nutrimouse(), datasets.khan(4)
    dha, diets = mice.fatty_acids["C22.6n.3"], np.unique(mice.diet, return_inverse=True)[1]
    errors = {a: held_out(model(a), data.X_train, data.y_train) for a in (2, 20, 200, 2000, 20000)}
    best = min(errors.values(), key=np.mean)
    limit = best.mean() + np.std([best[default_folds(63) == i].mean() for i in range(10)], ddof=1) / 10**0.5
    chosen = max(a for a in errors if errors[a].mean() <= limit)
    predicted = model(chosen).fit(data.X_train, data.y_train).predict(data.X_test)
    lasso = lars_path(scale(data.X_train), data.y_train - data.y_train.mean(), alpha_min=0.1, method="lasso")[
        2
    ]
    return {
        "dha_r2_random": 1 - held_out(model(10), mice.X, dha).mean() / dha.var(),
        "dha_r2_diet": 1 - held_out(model(10), mice.X, dha, diets).mean() / dha.var(),
        "baseline_test_error": (5 * 43**2 + 15 * 20**2) / 63**2 / 20,
        "lowest_cv_error": best.mean(),
        "chosen_lam": chosen,
        "ridge_test_error": np.mean((predicted - data.y_test) ** 2),
        "lasso_genes": int(np.sum(np.abs(lasso[:, -1]) > 1e-12)),
    }


@pytest.mark.parametrize(
    ("name", "derive"),
    list(zip(GRADED, [lesson_1, lesson_2, lesson_3, lesson_4, lesson_5, lesson_6], strict=True)),
)
def test_keys(name, derive):
    lesson, derived = LESSONS[name], derive()
    for slot, part in parts(lesson):
        conceptual = isinstance(part, ValuePart) and part.form.letters and part.name not in derived
        if isinstance(part, ValuePart) and not conceptual and not lesson.questions[slot.id].pools:
            assert agree(read(derived.pop(part.name), part.form), part.expected(part.key, {})), part.name
    assert not derived
