"""The one rule for pandas arguments: labels for the same things must match, in the same order.

Otherwise the call is refused. We do not reorder for the user, because an index of 0, 1, 2, … may hold
names or may be left over from `reset_index`, and only the user knows which. Lists and arrays have no
labels, so they go by position.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

Labels = list[Any] | None


def agree(what: str, arguments: Mapping[str, Labels]) -> Labels:
    """The labels that the arguments share, or None if none has any. `what` is "samples", "genes", …"""
    labelled = [(name, labels) for name, labels in arguments.items() if labels is not None]
    if not labelled:
        return None
    (first, wanted), *others = labelled
    for name, found in others:
        if difference := _difference(found, wanted, first):
            raise ValueError(
                f"{name} must list the same {what} as {first}, in the same order, but {difference}. "
                "Line them up with .loc, or pass .to_numpy() to go by position."
            )
    return wanted


def of_rows(values: Any) -> Labels:
    return values.index.tolist() if is_pandas(values) else None


def of_vector(values: Any) -> Labels:
    """The labels along a series, or along a frame of one column or one row."""
    if is_pandas(values) and values.ndim == 2 and values.shape[1] > 1:
        return values.columns.tolist()
    return of_rows(values)


def of_genes(X: Any) -> Labels:
    """The labels across a frame, a single sample, or a list of samples."""
    if isinstance(X, list | tuple):
        return agree("genes", {f"X[{i}]": of_rows(row) for i, row in enumerate(X) if is_pandas(row)})
    return X.axes[-1].tolist() if is_pandas(X) else None


def is_pandas(values: Any) -> bool:
    return hasattr(values, "iloc")  # asked this way, because pandas is slow to import


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA is neither equal nor unequal to itself
        return True


def _difference(found: list[Any], wanted: list[Any], other: str) -> str:
    """How two lists of labels differ, or "" if they do not."""
    try:
        if found == wanted:
            return ""
    except TypeError:  # pandas.NA met a label
        pass
    found, wanted = list(map(_comparable, found)), list(map(_comparable, wanted))
    if len(found) != len(wanted):
        return f"it has {len(found)} and {other} has {len(wanted)}"
    for ours, theirs in zip(found, wanted, strict=True):
        if ours != theirs:
            reordered = "they come in another order: " if Counter(found) == Counter(wanted) else ""
            return f"{reordered}it has {ours!r} where {other} has {theirs!r}"
    return ""


def _comparable(label: Any) -> Any:
    """NaN does not equal itself, so every kind of missing label becomes None, within a MultiIndex too."""
    if isinstance(label, tuple):
        return tuple(map(_comparable, label))
    return None if is_missing(label) else label
