"""Put a question's numbers into its text. `<<d**2>>` is a blank, since LaTeX has a use for every bracket."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

BLANK = re.compile(r"<<(.+?)>>")


def fill(text: str, values: Mapping[str, Any], as_written: Mapping[str, Any]) -> str:
    """A blank holds any Python expression. One that is just a name in `as_written` is shown as it is there."""
    names = {"dec": dec, "par": par, "big": big, "matrix": matrix, **values}
    return BLANK.sub(
        lambda blank: show(as_written[blank[1]] if blank[1] in as_written else eval(blank[1], names)), text
    )


def show(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return f"({', '.join(map(show, value))})"
    if isinstance(value, float) or (isinstance(value, Fraction) and value.denominator >= 10**6):
        return f"{float(value):.6g}"
    return str(value)


def dec(value: Any, places: int = 4) -> Any:
    """As a decimal, with no trailing zeros."""
    if np.ndim(value):
        return [dec(entry, places) for entry in value]
    return np.format_float_positional(float(value), places, trim="-")


def par(value: Any) -> str:
    """In brackets if it is negative or a fraction, for use after an operator."""
    text = show(value)
    return f"({text})" if re.search("[-/]", text) else text


def big(value: Any) -> str:
    """LaTeX for a whole number, with its thousands marked."""
    return f"{int(value):,}".replace(",", "{,}")


def matrix(rows: Any) -> str:
    """LaTeX for a matrix, or for a vector as a column."""
    body = r" \\ ".join(" & ".join(map(show, row)) if np.ndim(row) else show(row) for row in rows)
    return rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"
