"""Other ways to state a penalty: another tool's convention, or degrees of freedom."""

from typing import Any

import numpy as np
import scipy

from . import inputs
from .inputs import Array
from .spectrum import thin_svd
from .training import Training


def convert_penalty(
    value: float, source: str, *, n: int | None = None, y: Any = None, intercept: bool = True
) -> float:
    """The λ in ‖y − Xβ‖² + λ‖β‖² that gives the same fit as `value` does in `source`.

    "sklearn" is Ridge's alpha, "mass" is lm.ridge's lambda (fit with intercept and standardize),
    "mean" is the a in mean squared error + a‖β‖², and "glmnet" is its lambda at alpha = 0, which
    depends on y and on whether glmnet fitted an `intercept`.
    """
    value, source = inputs.penalty(value, "value"), str(source).lower()
    if source == "mass" and not intercept:
        raise ValueError(
            "With intercept=False, lm.ridge divides each gene by its root mean square, not its deviation, "
            "so no λ matches it. Fit X / np.sqrt(np.mean(X**2, axis=0)) at the same λ, without standardize."
        )
    if source in ("sklearn", "mass"):
        return value
    if source not in ("mean", "glmnet"):
        raise ValueError(f'source must be "sklearn", "mean", "glmnet" or "mass", not "{source}".')
    if y is not None:
        y = inputs.response(y)
        if n not in (None, len(y)):
            raise ValueError(f"n is {n} but y has {len(y)} values.")
        n = len(y)
    if source == "glmnet" and y is None:
        raise ValueError("y is needed, because glmnet divides its penalty by the spread of y.")
    if not isinstance(n, int | np.integer) or n < 1:
        raise ValueError(f'n, the number of training samples, is needed to convert from "{source}".')
    if source == "mean":
        return n * value
    spread = np.std(y - y[0]) if intercept else np.sqrt(np.mean(y**2))
    if spread == 0:
        raise ValueError("y is constant, so glmnet's penalty has no equivalent.")
    return float(n * value / spread)


def degrees_of_freedom(X: Any, lam: Any, *, intercept: bool = False, standardize: bool = False) -> float:
    """The sum of the retained fractions, Σ d²/(d² + λ). An intercept is not counted."""
    d2 = _eigenvalues(X, intercept, standardize)
    return float(np.sum(d2 / (d2 + inputs.penalty(lam))))


def lam_for_df(X: Any, df: float, *, intercept: bool = False, standardize: bool = False) -> float:
    """The penalty at which the fit has `df` degrees of freedom."""
    d2 = _eigenvalues(X, intercept, standardize)
    if inputs.numbers(df, "df").ndim or not 0 < df < len(d2):
        raise ValueError(f"df must lie strictly between 0 and the rank of X, {len(d2)}, but is {df}.")
    # If every d² were the smallest, or the largest, λ would be d²(r − df)/df. The root lies between.
    low, high = np.log(d2[[-1, 0]] * (len(d2) - df) / df)
    log_lam = scipy.optimize.brentq(
        lambda t: np.sum(d2 / (d2 + np.exp(t))) - df, low - 1, high + 1, xtol=1e-14
    )
    return float(np.exp(log_lam))


def _eigenvalues(X: Any, intercept: bool, standardize: bool) -> Array:
    X = inputs.design(X)
    training = Training(X, np.zeros(len(X)), intercept, standardize)
    return thin_svd(training.Z, overwrite=training.owns_Z)[1] ** 2
