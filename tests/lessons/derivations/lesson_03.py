from functools import cache

import numpy as np
import sympy as sp
from sklearn.preprocessing import StandardScaler

from .numeric import minimiser, objective, positive_root

_chance = np.random.RandomState(3)
X = _chance.standard_normal((12, 3)) + _chance.standard_normal((12, 1))  # correlated genes
SKEWED = _chance.exponential(size=12) - 1
Y = X @ [1, -2, 0.5] + SKEWED


def matching(fit, wanted):
    """The penalty at which `fit` returns `wanted`, found by length and then compared entry by entry."""
    lam = positive_root(lambda lam: np.linalg.norm(fit(lam)) - np.linalg.norm(wanted))
    assert np.allclose(fit(lam), wanted)
    return lam


def minimum(X, y, lam):
    return objective(X, y, lam, minimiser(X, y, lam))


def held_out_error(y, lam):
    folds = (np.arange(len(y)) % 3 == fold for fold in range(3))
    return sum(np.sum((y[out] - X[out] @ minimiser(X[~out], y[~out], lam)) ** 2) for out in folds)


def coefficient_factor(c):
    return minimiser(X, c * Y, 3)[0] / minimiser(X, Y, 3)[0]


def objective_factor(c):
    return minimum(X, c * Y, 3) / minimum(X, Y, 3)


def best_lambda_changes(c):
    before, after = (
        np.argmin([held_out_error(y, lam) for lam in np.logspace(-2, 2, 13)]) for y in (Y, c * Y)
    )
    assert 0 < before < 12
    return before != after


def gram_coefficient(b, per):
    return b * coefficient_factor(1 / per)


def gram_error(error, per):
    return error * held_out_error(Y / per, 3) / held_out_error(Y, 3)


@cache
def converted_lam(lam, c, k):
    return matching(lambda new: c * X @ minimiser(c * X, k * Y, new) / k, X @ minimiser(X, Y, lam))


def converted_coefficient(lam, b, c, k):
    return b * minimiser(c * X, k * Y, converted_lam(lam, c, k))[0] / minimiser(X, Y, lam)[0]


def scanner_lam(lam, c):
    return converted_lam(lam, c, 1)


def scanner_coefficient(lam, b, c):
    return converted_coefficient(lam, b, c, 1)


def factors(x_by, y_by, c, k):
    return (float(sp.sympify(by, {"c": c, "k": k})) for by in (x_by, y_by))


def both_lam(x_by, y_by):
    return lambda lam, b, c, k: converted_lam(lam, *factors(x_by, y_by, c, k))


def both_coefficient(x_by, y_by):
    return lambda lam, b, c, k: converted_coefficient(lam, b, *factors(x_by, y_by, c, k))


@cache
def effects(c, lam):
    """The fit with the first gene multiplied by c, in the original units."""
    return minimiser(X * [c, 1, 1], Y, lam) * [c, 1, 1]


def felt_penalty(lam, c):
    """At a minimum, each effect's penalty balances the pull of the residuals on it."""
    beta = effects(c, lam)
    return X[:, 0] @ (Y - X @ beta) / beta[0]


@cache
def one_gene_claim(lam, c):
    before, after = effects(1, lam), effects(c, lam)
    # Only one penalty can give the rescaled gene its old effect, so it is the only one to try.
    best = positive_root(lambda new: effects(c, new)[0] - before[0])
    return {
        "same as before": np.allclose(X @ after, X @ before),
        "others stay": np.allclose(after[1:], before[1:]),
        "no other single": not np.allclose(X @ effects(c, best), X @ before),
        "differ, but": np.allclose(X @ effects(c, c**2 * lam), X @ before),
        "nearer zero": abs(after[0]) < abs(before[0]),
        "is higher": minimum(X * [c, 1, 1], Y, lam) > minimum(X, Y, lam),
        "effect grows": abs(after[0]) > abs(before[0]),
    }


def lone_claims(lam, c):
    before, after = effects(1, lam), effects(c, lam)
    return {
        "Only A's": np.allclose(after[1:], before[1:]),
        "grows in size": abs(after[0]) > abs(before[0]),
        "restores the fit": np.allclose(effects(c, c**2 * lam), before),
        "cannot change": np.allclose(X @ after, X @ before),
        "toward zero": abs(after[0]) < abs(before[0]),
        "other coefficients": not np.allclose(after[1:], before[1:]),
        "objective falls": minimum(X * [c, 1, 1], Y, lam) < minimum(X, Y, lam),
    }


def standardize(train, new):
    return StandardScaler().fit(train).transform(new)


def new_standardised(low, high, new):
    return standardize([[low], [low], [high], [high]], [[new]])


def averaged(n, a, y):
    """The minimiser of the mean squared error plus a‖β‖², whose misfit is that of rows divided by √n."""
    return minimiser(X / n**0.5, y / n**0.5, a)


@cache
def first_paper_lam(n, a):
    return matching(lambda lam: minimiser(X, Y, lam), averaged(n, a, Y))


@cache
def second_paper_lam(n, typed, sd):
    # glmnet divides both y and lambda by sd(y), minimises RSS/2n + (lambda/2)‖β‖², and scales β back.
    return matching(lambda lam: minimiser(X, Y, lam), sd * averaged(n, typed / sd, Y / sd))


def their_a(n, lam):
    return matching(lambda a: averaged(n, a, Y), minimiser(X, Y, lam))


def my_copy_lam(n, a, c, k):
    return converted_lam(first_paper_lam(n, a), c, k)


def my_copy_coefficient(n, a, b, c, k):
    return converted_coefficient(first_paper_lam(n, a), b, c, k)


def formula_is_the_only_minimiser():
    """On Y, whose errors are skewed."""
    beta = X.T @ np.linalg.solve(X @ X.T + np.eye(len(X)), Y)
    return np.allclose(beta, minimiser(X, Y, 1)) and np.linalg.eigvalsh(X.T @ X + np.eye(3)).min() > 0


def units_can_reverse_the_order():
    first, second = (np.abs(minimiser(X * unit, Y, 0.01)) for unit in ([1, 10, 1], [10, 1, 1]))
    return first[0] > first[1] and second[0] < second[1]


def bystander_gets_a_large_coefficient():
    """A hidden driver sets the gene and y. All are normal, so the working model holds; y never reads the gene."""
    driver, in_gene, in_y = np.random.RandomState(0).standard_normal((3, 200))
    return minimiser((driver + in_gene / 10)[:, None], 6 * driver + in_y, 1)[0] > 5


def unequal_errors_leave_the_mean_at_zero():
    errors = np.random.RandomState(0).standard_normal((10_000, len(X))) * X[:, 0]
    return np.ptp(errors.var(axis=0)) > 1 and np.allclose(errors.mean(axis=0), 0, atol=0.1)


def standardised_fit(learn_from, X):
    """The first eight rows' fitted values, on the scale that `learn_from` sets."""
    Z = standardize(learn_from, X[:8])
    return Z @ minimiser(Z, Y[:8], 1)


@cache
def assumption_claims():
    rescaled, other_held_out = X * [7, 1, 1], np.vstack([X[:8], X[8:] + 5])
    return {
        "only if the errors": not formula_is_the_only_minimiser(),
        "strongly skewed": formula_is_the_only_minimiser(),
        "causes the response": not bystander_gets_a_large_coefficient(),
        "compared directly": not units_can_reverse_the_order(),
        "fold to fold": not np.allclose(X[:8].mean(axis=0), X[4:].mean(axis=0)),
        "every prediction": np.allclose(standardised_fit(X[:8], X), standardised_fit(rescaled[:8], rescaled)),
        "unequal variances": unequal_errors_leave_the_mean_at_zero(),
        "samples together": np.allclose(standardised_fit(X, X), standardised_fit(other_held_out, X)),
        "The same number": np.isclose(second_paper_lam(len(Y), 2, Y.std()), 2),
    }


def survey_claims(first, second):
    beta = np.array([first, second, 1])
    return {
        "matters more": not units_can_reverse_the_order(),
        "Silencing": not bystander_gets_a_large_coefficient(),
        "One more unit": np.allclose((X + [1, 0, 0]) @ beta - X @ beta, first),
        "invalidates": not formula_is_the_only_minimiser(),
        "as low an objective": formula_is_the_only_minimiser(),
        "no causal effect": bystander_gets_a_large_coefficient(),
        "In other units": units_can_reverse_the_order(),
    }


lone_penalty = felt_penalty
our_lam = second_paper_lam
my_paper_lam = first_paper_lam
