from functools import cache

import numpy as np
from sklearn.linear_model import Lasso, Ridge, lars_path
from sklearn.preprocessing import scale

from ridgelib import datasets

from .numeric import minimiser

MICE, CLASS4 = datasets.nutrimouse(), datasets.khan(4)


def predictions(X, y, new, lams):
    """One row a penalty. Scaled genes are rotated onto the samples' span, which changes no prediction."""
    mean, sd = X.mean(axis=0), X.std(axis=0)
    span, rotated = np.linalg.qr(((X - mean) / sd).T)
    return np.array(
        [y.mean() + (new - mean) / sd @ span @ minimiser(rotated.T, y - y.mean(), lam) for lam in lams]
    )


def random_folds(n, seed=0):
    return np.random.RandomState(seed).permutation(n) % 10


def squared_misses(X, y, lams, folds):
    misses = np.empty((len(lams), len(y)))
    for held in (folds == fold for fold in set(folds)):
        misses[:, held] = predictions(X[~held], y[~held], X[held], lams) - y[held]
    return misses**2


def dha_r2_random(acid, lam):
    y = MICE.fatty_acids[acid]
    return 1 - squared_misses(MICE.X, y, [lam], random_folds(40)).mean() / y.var()


def dha_r2_diet(acid, lam):
    y = MICE.fatty_acids[acid]
    return 1 - squared_misses(MICE.X, y, [lam], MICE.diet).mean() / y.var()


def baseline_test_error():
    return my_baseline(20, CLASS4.y_test.sum(), CLASS4.y_train.mean())


@cache
def validated(candidates, seed):
    """The lowest error, and the one-standard-error penalty."""
    folds = random_folds(63, seed)
    misses = squared_misses(CLASS4.X_train, CLASS4.y_train, candidates, folds)
    best = min(misses, key=np.mean)
    se = np.std([best[folds == fold].mean() for fold in range(10)], ddof=1) / 10**0.5
    return best.mean(), cautious_lam(candidates, misses.mean(axis=1), se)


def lowest_cv_error(candidates, seed):
    return validated(tuple(candidates), seed)[0]


def chosen_lam(candidates, seed):
    return validated(tuple(candidates), seed)[1]


def ridge_test_error(candidates, seed):
    predicted = predictions(CLASS4.X_train, CLASS4.y_train, CLASS4.X_test, [chosen_lam(candidates, seed)])
    return np.mean((predicted - CLASS4.y_test) ** 2)


def lasso_genes(alpha):
    y = CLASS4.y_train - CLASS4.y_train.mean()
    path = lars_path(scale(CLASS4.X_train), y, alpha_min=alpha, method="lasso")[2]
    return np.sum(np.abs(path[:, -1]) > 1e-12)


def top_overlap(first, second, k):
    ours, theirs = (set(sorted(range(len(coef)), key=np.abs(coef).item)[-k:]) for coef in (first, second))
    return len(ours & theirs) / k


def my_baseline(n, ones, mean):
    return np.mean(((np.arange(n) < ones) - mean) ** 2)


def my_r2(n, ones, mean, rss):
    return 1 - rss / (n * my_baseline(n, ones, mean))


def trial_baseline(size, hits, m):
    return my_baseline(size, hits, m)


def trial_r2(size, hits, m, total):
    return my_r2(size, hits, m, total)


def cautious_lam(lams, errors, se):
    return next(lam for lam, error in zip(lams[::-1], errors[::-1], strict=True) if error - min(errors) <= se)


def gap_in_ses(usual, odd):
    gaps = [usual, odd, usual, usual]
    return np.mean(gaps) / np.sqrt(np.var(gaps, ddof=1) / len(gaps))


@cache
def methods():
    """What the three methods do on wide data, whose genes are four hidden factors and a little noise."""
    chance = np.random.RandomState(0)
    X = chance.randn(220, 4) @ chance.randn(4, 40) + 0.1 * chance.randn(220, 40)
    X, new = X[:20], X[20:]

    def shortest(y):
        return np.linalg.pinv(X) @ y

    def error(beta, truth):
        return np.mean((new @ (beta - truth)) ** 2)

    def lasso(y):
        return Lasso(0.03, fit_intercept=False, max_iter=50_000).fit(X, y).coef_

    spread, one_gene = X.T @ chance.randn(20) / 20, np.eye(40)[0]
    clean, noisy = X @ spread, X @ one_gene + chance.randn(20)
    ridges = [minimiser(X, clean, lam) for lam in (0.01, 1, 100, 1e4)]
    assert np.allclose(X @ shortest(clean), clean) and np.allclose(X @ shortest(noisy), noisy)
    exact_wins = error(shortest(clean), spread) < error(lasso(clean), spread)
    lasso_wins = error(lasso(noisy), one_gene) < error(shortest(noisy), one_gene)
    return {
        "ridge selects": not np.all(ridges),
        "lasso selects": 0 < np.count_nonzero(lasso(noisy)) < 20,
        "shortest selects": not np.all(shortest(X @ one_gene)),
        "limit": np.allclose(minimiser(X, noisy, 1e-10), shortest(noisy)),
        "exact is bad": not exact_wins,
        "either wins": exact_wins and lasso_wins,
        "ridge wins": any(error(beta, spread) < error(shortest(clean), spread) for beta in ridges),
        "lowest misfit": all(
            np.linalg.norm(X @ beta - clean) > np.linalg.norm(X @ shortest(clean) - clean) for beta in ridges
        ),
        "same alpha": np.isclose(
            np.linalg.norm(X @ lasso(noisy) - noisy),
            np.linalg.norm(Ridge(0.03, fit_intercept=False).fit(X, noisy).predict(X) - noisy),
            rtol=0.1,
        ),
    }


def method_claims():
    found = methods()
    return {
        "short list": found["ridge selects"],
        "the limit": found["limit"],
        "zero training error": found["exact is bad"],
        "equally strongly": found["same alpha"],
        "depends on the data": found["either wins"],
        "lasso can give": found["lasso selects"],
        "No ridge fit": found["lowest misfit"],
        "fewest genes": found["shortest selects"],
        "is sure to": found["ridge wins"],
    }


def fit_claims():
    found = methods()
    return {
        "could be ridge": found["ridge selects"],
        "must predict better": found["exact is bad"],
        "could be the lasso": found["lasso selects"],
        "means the same": found["same alpha"],
        "A could be": not found["shortest selects"],
        "favour either": found["either wins"],
        "B could be minimum": found["shortest selects"],
        "must improve": found["ridge wins"],
    }


TRAIN, TEST, EVERY = np.arange(12), np.arange(12, 24), np.arange(24)


def leaks(analysis):
    """Whether other test samples can change what an analysis of the same training samples settles on."""
    chance = np.random.RandomState(0)
    X, y, outcomes = chance.randn(24, 16), np.zeros(24), []
    y[TRAIN] = X[TRAIN, :3].sum(axis=1) + chance.randn(12) / 2
    for sign in (1, -1) * 4:  # test samples that bear the training samples out, and others that do not
        X[TEST] = chance.randn(12, 16)
        y[TEST] = sign * X[TEST, :3].sum(axis=1) + chance.randn(12)
        outcomes.append(analysis(X, y))
    return not all(np.array_equal(outcome, outcomes[0]) for outcome in outcomes)


def best_on_test(X, y, betas):
    return min(betas, key=lambda beta: np.sum((X[TEST] @ beta - y[TEST]) ** 2))


def tuned(X, y, rows, lams=(0.1, 1, 3, 10, 100), seed=0):
    folds = np.random.RandomState(seed).permutation(len(rows)) % 2
    lam = lams[squared_misses(X[rows], y[rows], lams, folds).mean(axis=1).argmin()]
    return minimiser(X[TRAIN], y[TRAIN], lam)


def ridge_and_lasso(X, y, rows):
    return [
        minimiser(X[rows], y[rows], 10),
        lars_path(X[rows], y[rows], alpha_min=0.1, method="lasso")[2][:, -1],
    ]


def screened(X, y, rows):
    return np.argsort(np.abs(np.corrcoef(y[rows], X[rows].T)[0, 1:]))[-4:]


def training_scale(X, y):
    return X[TRAIN].mean(axis=0), X[TRAIN].std(axis=0)


@cache
def spoiling_actions():
    analyses = {
        "five penalties": lambda X, y: best_on_test(
            X, y, [minimiser(X[TRAIN], y[TRAIN], lam) for lam in np.logspace(0, 4, 5)]
        ),
        "Scaling": training_scale,
        "training and test": lambda X, y: screened(X, y, EVERY),
        "fifty": lambda X, y: tuned(X, y, TRAIN, np.logspace(-1, 3, 50)),
        "the winner": lambda X, y: best_on_test(X, y, ridge_and_lasso(X, y, TRAIN)),
        "validation over all": lambda X, y: tuned(X, y, EVERY),
        "over the 63": lambda X, y: screened(X, y, TRAIN),
        "Fitting again": lambda X, y: tuned(X, y, TRAIN),
    }
    return {words: leaks(analysis) for words, analysis in analyses.items()}


@cache
def spoilers():
    def compared(X, y):
        held = TRAIN[8:]
        return np.argmin(
            [np.sum((X[held] @ beta - y[held]) ** 2) for beta in ridge_and_lasso(X, y, TRAIN[:8])]
        )

    analyses = {
        "Comparing": compared,
        "Subtracting": training_scale,
        "Dropping": lambda X, y: best_on_test(
            X, y, [minimiser(X[TRAIN] * used, y[TRAIN], 1) for used in np.tri(16)]
        ),
        "fold seed": lambda X, y: best_on_test(X, y, [tuned(X, y, TRAIN, seed=seed) for seed in range(8)]),
        "intercept": lambda X, y: y[EVERY].mean(),
        "Widening": lambda X, y: [tuned(X, y, TRAIN, lams) for lams in ([1, 3], [0.1, 1, 3, 100])],
    }
    return {words: leaks(analysis) for words, analysis in analyses.items()}


def keep_together(patients, new):
    """Folds fit the claim if the largest unit that is new to a held-out biopsy is the one that it names."""
    biopsy = np.arange(4 * patients)
    units = {"hospitals": biopsy // 4 % 3, "patients": biopsy // 4, "biopsies": biopsy}

    def largest_new(held):
        return next(unit for unit, of in units.items() if not np.isin(of[held], of[~held]).any())

    held_out = {
        "Nothing": random_folds(len(biopsy)) == 0,
        "one patient": units["patients"] == 0,
        "one hospital": units["hospitals"] == 0,
    }
    return {words: largest_new(held) == new.split()[0] for words, held in held_out.items()}
