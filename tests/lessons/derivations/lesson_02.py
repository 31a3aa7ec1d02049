import numpy as np

from .numeric import coordinate, kept, minimiser, misfit, objective, positive_root

WIDE, Y = np.array([[1, 0, 1], [0, 1, 1]]), np.array([2, 1])
NULL = np.array([1, 1, -1]) / 3**0.5


def retained(d, lam):
    return kept(d, lam)


def ols_coord(d, z):
    return coordinate(d, z, 0)


def ridge_coord(d, z, lam):
    return coordinate(d, z, lam)


def fitted_coord(d, z, lam):
    return d * coordinate(d, z, lam)


def d_shrunk_more(first, second, lam):
    return min((first, second), key=lambda d: kept(d, lam))


def retained_3(first, lam):
    return kept(first, lam)


def retained_1(second, lam):
    return kept(second, lam)


def lam_needed(squared, share):
    return positive_root(lambda lam: kept(squared**0.5, lam) - share)


def retained_doubled(squared, share):
    return kept(squared**0.5, 2 * lam_needed(squared, share))


def lam_formula(times):
    return lambda d, s: lam_needed((times * d) ** 2, s)


def eigen_factor(eigenvalue, lam):
    X = np.sqrt(eigenvalue / 2) * np.ones((1, 2))
    return (X @ minimiser(X, [1], lam))[0]


def null_coefficient():
    return NULL @ minimiser(WIDE, Y, 2)


def null_fitted():
    return np.linalg.norm(WIDE @ NULL * null_coefficient())


def null_reason():
    beta = minimiser(WIDE, Y, 2)
    moved = beta + NULL
    same_misfit = np.isclose(misfit(WIDE, Y, moved), misfit(WIDE, Y, beta))
    charged = moved @ moved > beta @ beta + 1e-9
    return {
        "same objective": np.isclose(objective(WIDE, Y, 2, moved), objective(WIDE, Y, 2, beta)),
        "known to have no effect": not np.allclose(WIDE @ moved, WIDE @ beta),  # could data tell them apart?
        "cut-off": kept(1e-4, 2) == 0,
        "leaves the misfit": same_misfit and charged,
        "only one depends": same_misfit == charged,
        "prefers the shortest": same_misfit and charged,
        "raises the misfit": not same_misfit,
        "penalty ignores": not charged,
    }


def table_claims(lam, most, least):
    strong, weak = (positive_root(lambda d, s=s: kept(d, lam) - s) for s in (most, least))
    # The same report, from data in which the weak direction's namesake is the gene that matters.
    swapped = np.array([[0, strong], [weak, 0]])
    beta = minimiser(swapped, swapped @ [0, 1], lam)
    return {
        "matters less": abs(beta[1]) < abs(beta[0]),
        "is less than": weak**2 < lam,
        "heavily at any": kept(weak, 1e-6) < 0.5,
        "another response": all(
            np.isclose(d * coordinate(d, 7, lam) / 7, kept(d, lam)) for d in (strong, weak)
        ),
        "% of direction 1.": np.isclose(1 - kept(strong, lam), most),
        "% of direction <<weak>>": np.isclose(1 - kept(weak, lam), 1 - least),
        "shrunk more than": kept(strong, lam) < kept(weak, lam),
        "would be lower": kept(strong, 2 * lam) < most and kept(weak, 2 * lam) < least,
        "would retain": np.isclose(kept(strong, 2 * lam), most / 2, atol=0.01),
    }


def my_removed(d, lam):
    return 1 - kept(d, lam)


def strong_ols(strong, z):
    return coordinate(strong, z, 0)


def strong_ridge(strong, weak, z, z_weak, lam):
    return minimiser(np.diag([strong, weak]), [z, z_weak], lam)[np.argmax([strong, weak])]


def strong_fitted(strong, z, lam):
    return fitted_coord(strong, z, lam)


def trial_removed(first, lam):
    return my_removed(first, lam)


def trial_fitted(y, lam):
    return WIDE @ minimiser(WIDE, y, lam)


def twin_claims(each, step):
    X, y = np.ones((1, 2)), [3 * each]
    even, uneven = minimiser(X, y, 1), np.array([each + step, each - step])
    assert np.allclose(even, each)
    near = minimiser([[1, 1], [1, 1.001]], [1, 2], 1)
    return {
        "same objective": np.isclose(objective(X, y, 1, uneven), objective(X, y, 1, even)),
        "same misfit": np.isclose(misfit(X, y, uneven), misfit(X, y, even)),
        "true effects": not np.allclose(X @ uneven, X @ even),  # could data tell them apart?
        "is the second gene": np.allclose(X @ [0, 1], 0),
        "larger misfit": misfit(X, y, uneven) > misfit(X, y, even) + 1e-9,
        "drop the difference": abs(near[0] - near[1]) < 1e-9,
        "larger penalty": uneven @ uneven > even @ even,
        "stay equal": all(np.isclose(*minimiser(X, y, lam)) for lam in (0.01, 1, 100)),
    }


ridge_by_svd = minimiser
second_retained, trial_shrunk_more = retained, d_shrunk_more
weak_ols = ols_coord
weak_ridge = my_ridge = second_ridge = ridge_coord
weak_fitted = my_fitted = fitted_coord
trial_lam, trial_doubled = lam_needed, retained_doubled
