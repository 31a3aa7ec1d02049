from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.stats import rankdata
from sklearn.linear_model import Ridge

from .numeric import coordinate, held_out, kept, minimiser, misfit


def copies(m, xx, xy, lam):
    return minimiser(np.full((1, m), xx**0.5), [xy / xx**0.5], lam)


def copy_coefficient(m, xx, xy, lam):
    return copies(m, xx, xy, lam)[0]


def probe_coefficient(xx, xy, lam):
    return copies(4, xx, xy, lam)[0]


def probe_total(xx, xy, lam):
    return copies(4, xx, xy, lam).sum()


def confounded(seed=0, n=400, slope=1, drug=0, diets=1):
    """Simulated mice whose diet alone drives the first of three genes, and the fat. The drug moves that gene."""
    diet, noise, *genes = np.random.RandomState(seed).standard_normal((5, n))
    X = np.column_stack(genes)
    X[:, 0] = diets * diet + 0.03 * X[:, 0] + drug
    return X, slope * diets * diet + 0.1 * noise


def predicts(X, y):
    """Whether a fit to half of the samples explains most of the other half."""
    return misfit(X[1::2], y[1::2], minimiser(X[::2], y[::2], 1)) < 0.1 * np.sum(y[1::2] ** 2)


@cache
def marker_claims(slope, step):
    def study(**changes):
        X, fat = confounded(slope=slope, **changes)
        return X[:, :1], fat

    H, fat = study()
    beta = minimiser(H, fat, 1)
    effect = np.mean(study(drug=step)[1] - fat)
    return {
        "drug that raises": np.isclose(effect, slope * step, rtol=0.05),
        "to the prediction": np.allclose((H + step) @ beta - H @ beta, slope * step, rtol=0.05),
        "mice badly": not predicts(H, fat),
        "drug that blocks": np.allclose(study(drug=-H[:, 0])[1], fat),
        "fed exactly alike": not predicts(*study(diets=0)),
        "enough mice": abs(minimiser(*study(n=10_000), 1)[0]) < 0.1,
    }


@cache
def causal_claims():
    """A "may" needs one study in which it holds, and a "would" falls to one in which it does not."""
    X, y = confounded()
    beta = minimiser(X, y, 1)
    assert beta.argmax() == 0
    effect = np.mean(y - confounded(drug=-1)[1])
    is_cause = abs(effect) > 0.01

    alone, pathway, noise = np.random.RandomState(1).standard_normal((3, 400))
    panel, outcome = np.column_stack([alone, *[pathway] * 30]), alone + 2 * pathway
    shared = minimiser(panel, outcome, 1)
    assert shared.argmax() == 0 and shared[1:].max() < 0.1
    by_g, by_rest, by_all = (
        misfit(genes, outcome, minimiser(genes, outcome, 1)) for genes in (panel[:, :1], panel[:, 1:], panel)
    )
    driven = np.column_stack([y + 0.1 * noise, X[:, 1:]])
    return {
        "Silencing": np.isclose(effect, beta[0], rtol=0.5),
        "tracking": not is_cause,
        "fall sharply": minimiser(X[:, [0, 0, 0, 0, 1, 2]], y, 1)[0] < beta[0] / 2,
        "irrelevant": by_g < by_all + 1,
        "low held-out error": is_cause or not predicts(X, y),
        "analyst chose": not np.isclose(minimiser(X, y, 100)[0], beta[0]),
        "driving G": minimiser(driven, y, 1).argmax() == 0,
        "predict better": by_rest < by_g,
        "similar study": is_cause or minimiser(*confounded(seed=2), 1).argmax() != 0,
        "exactly zero": np.allclose(beta[1:], 0),
    }


def effect_ratio(r, r_sd, s, s_sd):
    return np.std(r * np.array([-r_sd, r_sd])) / np.std(s * np.array([-s_sd, s_sd]))


def trial_effect_ratio(first, first_sd, second, second_sd):
    return effect_ratio(first, first_sd, second, second_sd)


def cancelling_t(a, b):
    return brentq(lambda t: np.dot([1, t], [a, b]), -100, 100)


def later_prediction(a, b, a_later, b_later):
    return np.dot([1, cancelling_t(a, b)], [a_later, b_later])


def zero_at(a_later, b_later):
    return cancelling_t(a_later, b_later)


@cache
def my_true_lam(n, a):
    """The penalty at which our fit is the one that minimises the averaged objective."""
    x = np.ones((n, 1))
    theirs = minimiser(x / n**0.5, x[:, 0] / n**0.5, a)[0]
    return brentq(lambda lam: minimiser(x, x[:, 0], lam)[0] - theirs, 0, 1000)


def times_stronger(n, a, lam):
    return my_true_lam(n, a) / lam


def my_true_removed(n, a, d):
    return 1 - kept(d / n**0.5, a)


def my_true_kept(n, a, d, z):
    return d * coordinate(d / n**0.5, z / n**0.5, a)


def share_removed(d, lam):
    return 1 - kept(d, lam)


def part_kept(d, z, lam):
    return d * coordinate(d, z, lam)


def solved(gram, y, q, systems):
    """For each matrix that might have been added to XXᵀ, whether q solves that system."""
    return {words: np.allclose((gram + added) @ q, y) for words, added in systems.items()}


def audit_finding(X, y, q, lam):
    ridge = lam * np.eye(2)
    systems = {
        "fit is right": ridge,
        "left out": 0,
        "every entry": lam,
        "subtracted": -ridge,
        "multiplied": ridge * len(y),
        "divided": ridge / len(y),
        "first diagonal": np.diag([lam, 0]),
    }
    return solved(X @ X.T, y, q, systems)


def trial_finding(y, q, fitted, lam):
    assert fitted @ q > 0  # or no X has these fitted values
    across = np.array([q[1], -q[0]])
    gram = np.outer(fitted, fitted) / (fitted @ q) + np.outer(across, across)
    ridge = lam * np.eye(2)
    return solved(gram, y, q, {r"$\lambda I": ridge, "Nothing": 0, "every entry": lam, "$-": -ridge})


def leaks(step):
    """Whether changing the first sample alone changes the rows that the step leaves for training."""
    chance = np.random.RandomState(0)
    X, y = chance.uniform(1, 9, (12, 600)), np.arange(12) % 2
    other = np.vstack([chance.uniform(1, 30, 600), X[1:]])
    return not np.allclose(step(X, y)[1:], step(other, y)[1:])


def top(X, scores, count):
    return X[:, np.sort(np.argsort(-np.abs(scores))[:count])]


def filled(X, y):
    missing = np.eye(*X.shape, k=-1, dtype=bool)
    return np.where(missing, X.mean(axis=0, where=~missing), X)


@cache
def leaking_steps():
    steps = {
        "log_2": lambda X, y: np.log2(X + 1),
        "cases and controls": lambda X, y: top(X, X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0), 100),
        "missing": filled,
        "published": lambda X, y: X[:, [3, 14, 159]],
        "vary most": lambda X, y: top(X, X.var(axis=0), 500),
        "largest reading": lambda X, y: X / X.max(axis=0),
        "own total": lambda X, y: X / X.sum(axis=1, keepdims=True),
        "textbook": lambda X, y: X.reshape(len(X), -1, 20).mean(axis=2),
    }
    return {words: leaks(step) for words, step in steps.items()}


@cache
def trial_leaks():
    steps = {
        "square roots": lambda X, y: np.sqrt(X),
        "recalled": lambda X, y: np.delete(X, [3, 14], axis=1),
        "percentile": lambda X, y: np.minimum(X, np.percentile(X, 90, axis=0)),
        "within each gene": lambda X, y: rankdata(X, axis=0),
        "within each sample": lambda X, y: rankdata(X, axis=1),
        "best predicts": lambda X, y: top(X, np.corrcoef(y, X.T)[0, 1:], 1),
        "another lab": lambda X, y: X / np.linspace(1, 3, X.shape[1]),
    }
    return {words: leaks(step) for words, step in steps.items()}


def dual_predict(X, y, lam, X_new):
    return X_new @ minimiser(X, y, lam)


def loo_mse(X, y, lam):
    return held_out(Ridge(lam), X, y, np.arange(len(y))).mean()


uncancelled = later_prediction
