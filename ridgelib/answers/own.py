"""A student's own numbers, drawn from the id that they type."""

import hashlib
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ..tables import Table
from .forms import Form
from .reading import read

ID = Form("id")
NEEDS_ID = "Type your `student_id` and run its cell first: your numbers are drawn from it."


def draw(student_id: str, pools: Mapping[str, Sequence[Any]], edition: str = "") -> dict[str, Any]:
    """One value from each pool. SHA-256 is the same everywhere, which no random generator promises."""
    drawn = {}
    for name, pool in pools.items():
        digest = hashlib.sha256(f"{edition}{student_id}/{name}".encode()).digest()
        drawn[name] = pool[int.from_bytes(digest) % len(pool)]
    return drawn


def as_fractions(value: Any) -> Any:
    """Keys are worked out in fractions, so that they stay exact."""
    if isinstance(value, list | tuple | np.ndarray):
        return np.array([as_fractions(entry) for entry in value], dtype=object)
    try:
        return Fraction(str(value))
    except ValueError:  # a word, such as the name of a response
        return value


class OwnNumbers:
    """The numbers as attributes, such as `mine.lam`. A vector or matrix is a fresh array at each use."""

    def __init__(self, student_id: str, pools: Mapping[str, Sequence[Any]], edition: str):
        self._id, self._pools, self._edition = student_id, pools, edition
        self._numbers = draw(student_id, pools, edition) if student_id else {}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._numbers:
            known = f"Your numbers are {', '.join(self._numbers)}." if name[0] != "_" else name
            raise AttributeError(known if self.__dict__.get("_id") else NEEDS_ID)
        value = self._numbers[name]
        return np.array(value) if isinstance(value, list | tuple) else value

    def _table(self) -> Table:
        columns = {f"mine.{name}": [value] for name, value in self._numbers.items()}
        return Table(columns, f"The numbers for {self._id}")

    def __repr__(self) -> str:
        return repr(self._table()) if self._id else NEEDS_ID

    def _repr_markdown_(self) -> str:
        return self._table()._repr_markdown_() if self._id else NEEDS_ID


def own_numbers(student_id: Any, edition: str = "", /, **pools: Sequence[Any]) -> OwnNumbers:
    """Draw one value from each pool for this id and class. Case and spaces in the id make no difference."""
    typed = read(student_id, ID)
    return OwnNumbers("" if typed.problem else typed.text, pools, edition)
