"""Show results as a typeset table in a notebook and as aligned text elsewhere."""

import re
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any

MOST_ROWS = 12


class Table:
    """Columns of equal length under their headings. A long table shows its two ends, and the rows to `keep`."""

    def __init__(self, columns: Mapping[str, Any], title: str = "", keep: Iterable[int] = ()):
        self.title, self.headings = title, list(columns)
        self.rows = list(zip(*columns.values(), strict=True))
        if len(self.rows) > MOST_ROWS:
            rows, self.rows = self.rows, []
            shown = {*range(MOST_ROWS // 2), *keep, *range(len(rows) - MOST_ROWS // 2, len(rows))}
            for i in sorted(shown):
                if i > 0 and i - 1 not in shown:
                    self.rows.append(("⋮",) * len(columns))
                self.rows.append(rows[i])

    def __repr__(self) -> str:
        rows = [self.headings, *([_text(value) for value in row] for row in self.rows)]
        return "\n".join(filter(None, [self.title, *aligned(rows, str.rjust)]))

    def _repr_markdown_(self) -> str:
        rows = [map(_typeset, self.headings), ["--:"] * len(self.headings)]
        rows += [map(_typeset, row) for row in self.rows]
        title = f"**{_typeset(self.title)}**\n\n" if self.title else ""
        return title + "\n".join("| " + " | ".join(row) + " |" for row in rows)


class Displayed:
    """A result that shows itself as its table."""

    def table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_markdown_(self) -> str:
        return self.table()._repr_markdown_()


def aligned(rows: list[list[str]], pad: Callable[[str, int], str]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(pad, row, widths)).rstrip() for row in rows]


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    number = float(value)
    if number.is_integer() and abs(number) < 1e9:
        return str(int(number))
    return f"{number:.4f}".rstrip("0").rstrip(".") if 0.001 <= abs(number) < 1e6 else f"{number:.3g}"


def _typeset(value: Any) -> str:
    if isinstance(value, float) and 0 < abs(value) < 1e4:
        # A decimal that is a small fraction to the last digits is shown as both.
        near = Fraction(value).limit_denominator(500)
        if 100 % near.denominator and abs(near - value) < 1e-14 * abs(value):
            sign = "-" if near < 0 else ""
            return rf"${sign}\frac{{{abs(near.numerator)}}}{{{near.denominator}}}$ ≈ {float(value):.4f}"
    return re.sub(r"[\\`*_\[\]<>|$&\n]", lambda match: f"&#{ord(match[0])};", _text(value))
