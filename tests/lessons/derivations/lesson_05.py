import sympy as sp
from sympy import Matrix
from sympy import Rational as R

from .symbolic import coordinate, kept, lam, minimiser, root, sigma, tau


def fixed_keys():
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
