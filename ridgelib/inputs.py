"""Turn what a user passes into checked arrays, or say in one sentence what is wrong."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def numbers(values: Any, name: str) -> Array:
    """Finite floats, from a number, a list, an array or a data frame."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths.") from None
    if array.dtype.kind in "US" or (array.dtype == object and any(isinstance(v, str) for v in array.flat)):
        raise ValueError(f"{name} contains text, and every entry must be a number.")
    try:
        array = array.astype(float, copy=False, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"{name} contains an entry that is missing or is not a real number.") from None
    if array.size == 0:
        raise ValueError(f"{name} is empty.")
    # One dot product finds any NaN or infinity, and also values whose squares overflow.
    flat = array.ravel(order="K")
    if not np.isfinite(np.vdot(flat, flat)):
        if np.isfinite(array).all():
            raise ValueError(f"{name} has values too large to square; change its units.")
        where = f" at position {np.argwhere(~np.isfinite(array))[0].tolist()}" if array.ndim else ""
        raise ValueError(f"{name} has a missing (NaN) or infinite value{where}.")
    return array


def design(X: Any) -> Array:
    X = numbers(X, "X")
    if X.ndim != 2:
        raise ValueError(f"X must be a table with one row a sample, but its shape is {X.shape}.")
    return X


def response(y: Any, n: int) -> Array:
    y = numbers(y, "y")
    if y.ndim > 2 or y.size not in y.shape:
        raise ValueError(f"y must hold one response a sample, but its shape is {y.shape}.")
    if y.size != n:
        raise ValueError(f"y has {y.size} values but X has {n} rows, and samples go in rows.")
    return y.ravel()


def data(X: Any, y: Any) -> tuple[Array, Array]:
    table = design(X)
    values = response(y, len(table))
    if hasattr(X, "iloc") and hasattr(y, "iloc"):
        rows, labels = list(X.index), list(y.index)
        if rows != labels and set(rows) == set(labels):
            raise ValueError("y lists the samples in another order than X; pass y.loc[X.index].")
    return table, values


def penalties(lams: Any, name: str = "lams") -> Array:
    lams = np.atleast_1d(numbers(lams, name))
    if lams.ndim != 1:
        raise ValueError(f"{name} must be a flat list of penalties, but its shape is {lams.shape}.")
    if lams.min() <= 0:
        raise ValueError(f"{name} must be greater than 0, but {lams.min():g} was given.")
    return lams


def penalty(lam: Any) -> float:
    lams = penalties(lam, "lam")
    if lams.size != 1:
        raise ValueError("lam must be one number; ridgelib.path takes several.")
    return float(lams[0])


def gene_names(X: Any) -> list[Any] | None:
    return X.columns.tolist() if hasattr(X, "iloc") and hasattr(X, "columns") else None


def new_samples(X: Any, p: int, genes: list[Any] | None = None) -> Array:
    """One sample or a table of samples, with the genes that the model was fitted on."""
    samples = numbers(X, "X")
    if samples.ndim not in (1, 2) or samples.shape[-1] != p:
        raise ValueError(f"X must have {p} values a sample, but its shape is {samples.shape}.")
    if genes is not None and gene_names(X) not in (None, genes):
        raise ValueError("X must have the columns that the model was fitted on, in the same order.")
    return samples
