from functools import cache

import numpy as np
from scipy.stats import norm, sem

from .numeric import coordinate, minimiser, misfit, positive_root

GRID = np.logspace(-2, 4, 7)


def estimates(d, theta, sigma, lam):
    """Any noise of this variance will do, so it is +σ or −σ."""
    return np.array([coordinate(d, d * theta + noise, lam) for noise in (sigma, -sigma)])


def squared_bias(d, theta, sigma, lam):
    return (estimates(d, theta, sigma, lam).mean() - theta) ** 2


def ridge_variance(d, theta, sigma, lam):
    return estimates(d, theta, sigma, lam).var()


def oracle_lam(d, theta, sigma):
    def error(lam):
        return np.mean((estimates(d, theta, sigma, lam) - theta) ** 2)

    return positive_root(lambda lam: error(lam * 1.0001) - error(lam / 1.0001))


def df_at_12(d, lam):
    """How far each fitted value moves with its own response, added up."""
    X = np.diag(d)
    return sum(y @ X @ minimiser(X, y, lam) for y in np.eye(len(d)))


def lam_for_2(count, equal, target):
    return positive_root(lambda lam: count * df_at_12([equal], lam) - target)


def left_out(X, y, lam):
    return np.array([X[i] @ minimiser(np.delete(X, i, 0), np.delete(y, i), lam) for i in range(len(y))])


def loo_curve(X, y, lams):
    return [np.mean((y - left_out(X, y, lam)) ** 2) for lam in lams]


def loo_by_hand(e, h):
    """Make data that have these residuals and leverages at λ = 1, and refit without each sample."""
    X, y = np.diag(np.sqrt(h / (1 - h))), e / (1 - h)
    assert np.allclose(y - X @ minimiser(X, y, 1), e)
    return loo_curve(X, y, [1])[0]


def gcv_by_hand(e, h):
    return loo_by_hand(e, np.full(len(h), h.mean()))


def left_out_prediction(y, fitted, h):
    """One gene, whose value 1 in a second sample makes its leverage h in the first, at λ = 1."""
    x = np.sqrt(2 * h / (1 - h))
    X, responses = np.array([[x], [1]]), np.array([y, fitted * (x**2 + 2) / x - x * y])
    assert np.isclose(X[0] @ minimiser(X, responses, 1), fitted)
    return left_out(X, responses, 1)[0]


def trial_gcv(n, squares, df):
    return gcv_by_hand(np.full(n, np.sqrt(squares / n)), np.full(n, df / n))


def my_df(d1, d2, lam):
    return df_at_12([d1, d2], lam)


def my_gcv(n, d1, d2, lam, mse):
    return trial_gcv(n, n * mse, my_df(d1, d2, lam))


def table_best(lams, held):
    return min(zip(held, lams, strict=True))[1]


def table_one_se(lams, held, se):
    lowest, its_se = min(zip(held, se, strict=True))
    return next(lam for lam, error in zip(lams[::-1], held[::-1], strict=True) if error <= lowest + its_se)


def fold_se(low, high):
    return sem([low, low, low, high])


def trial_one_se(best, low, high, errors, their_se):
    held = np.insert(errors, 1, np.mean([low, low, low, high]))
    se = np.insert(np.full(4, their_se), 1, fold_se(low, high))
    return table_one_se(best * np.logspace(-1, 3, 5), held, se)


def belief_lam(noise, spread):
    """The penalty whose fit is the peak of the posterior, whose log is a parabola in the one coefficient."""
    beta = np.array([-1, 0, 1])
    a, b, _ = np.polyfit(beta, norm.logpdf(1, beta, noise) + norm.logpdf(beta, 0, spread), 2)
    return positive_root(lambda lam: coordinate(1, 1, lam) + b / (2 * a))


@cache
def bayes_lam(readings):
    return cache(lambda sigma, tau: belief_lam(sigma / readings**0.5, tau))


def lam_for_600(readings, total, noise, p):
    return bayes_lam(readings)(noise, (total / p) ** 0.5)


def predictions(X, y, new, lam, scaled_on=None, free=True):
    basis = X if scaled_on is None else scaled_on
    X, new = ((rows - basis.mean(0)) / basis.std(0) for rows in (X, new))
    if free:
        return y.mean() + (new - X.mean(0)) @ minimiser(X - X.mean(0), y - y.mean(), lam)
    return np.insert(new, 0, 1, 1) @ minimiser(np.insert(X, 0, 1, 1), y, lam)


@cache
def search_facts():
    """What each way of searching does, on a simulated study of 30 samples and 2,000 fresh ones."""
    chance = np.random.RandomState(0)
    genes = chance.standard_normal((2030, 24))
    response = genes @ chance.normal(0, 0.3, 24) + chance.normal(0, 1.5, 2030)
    X, y, new = genes[:30], response[:30], genes[30:]

    def fresh(lam, rows=30):
        return np.mean((predictions(X[:rows], y[:rows], new, lam) - response[30:]) ** 2)

    def validated(lam, seed, y=y, **options):
        folds = np.random.RandomState(seed).permutation(30) % 3
        held = [folds == fold for fold in range(3)]
        return sum(np.sum((y[i] - predictions(X[~i], y[~i], X[i], lam, **options)) ** 2) for i in held)

    def leaks(predict):
        """Whether changing one held-out sample changes the prediction for another."""
        other_X, other_y = X.copy(), y.copy()
        other_X[-1], other_y[-1] = 5 * X[-1], 50
        return not np.isclose(predict(X, y), predict(other_X, other_y))

    def screened(X, y):
        top = np.argsort(-abs(np.corrcoef(X.T, y)[-1, :-1]))[:5]
        return predictions(X[:20, top], y[:20], X[20:21, top], 10)

    def gap_noise(offset):
        return np.std([validated(10, seed) - validated(20, seed + offset) for seed in range(12)])

    scaled, best = (X - X.mean(0)) / X.std(0), min(GRID, key=fresh)
    by_training = min(GRID, key=lambda lam: misfit(scaled, y, minimiser(scaled, y, lam)))
    return {
        "training picks well": by_training == best,
        "training picks the top": by_training == GRID[-1],
        "shared folds are steadier": gap_noise(0) < gap_noise(100),
        "shared scale leaks": leaks(lambda X, y: predictions(X[:20], y[:20], X[20:21], 10, scaled_on=X)),
        "training scale leaks": leaks(lambda X, y: predictions(X[:20], y[:20], X[20:21], 10)),
        "screening leaks": leaks(screened),
        "free ignores a shift": np.isclose(validated(10, 0), validated(10, 0, y + 100)),
        "penalised ignores a shift": np.isclose(*(validated(10, 0, y + k, free=False) for k in (0, 100))),
        "refitting helps": fresh(best) < fresh(best, rows=20),
        "log beats linear": fresh(best) < min(map(fresh, np.linspace(GRID[0], GRID[-1], len(GRID)))),
        "edge is the dip": min(map(fresh, GRID[:2])) <= fresh(best),
    }


def sound_practices():
    facts = search_facts()
    return {
        "lowest training error": facts["training picks well"],
        "same folds": facts["shared folds are steadier"],
        "share one scale": not facts["shared scale leaks"],
        "Penalise the intercept": facts["penalised ignores a shift"],
        "fit again": facts["refitting helps"],
        "of the other folds": not facts["training scale leaks"],
        "log scale": facts["log beats linear"],
        "most correlated": not facts["screening leaks"],
        "still falling": facts["edge is the dip"],
    }


def search_claims():
    facts = search_facts()
    return {
        "Training error": facts["training picks the top"],
        "should standardise": not facts["training scale leaks"],
        "Adding 100": not facts["free ignores a shift"],
        "might do better": not facts["edge is the dip"],
        "gene means": not facts["shared scale leaks"],
        "dip must be": facts["edge is the dip"],
        "final fit": facts["refitting helps"],
    }


trial_bias2, trial_variance, trial_oracle = squared_bias, ridge_variance, oracle_lam
trial_df, trial_df_lam = df_at_12, lam_for_2
