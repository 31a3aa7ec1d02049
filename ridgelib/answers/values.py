"""Mark an answer that is a value: a number, a vector, a choice or a formula."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from .forms import Form, Reading
from .parts import Mistake, Part
from .reading import read
from .verdicts import Verdict

TOLERANCE = Fraction(5, 100_000)
ROUNDED = "Rounded too early"
Givens = dict[str, Any]
Slipped = dict[str, tuple[Reading, Verdict]]


@dataclass
class ValuePart(Part):
    form: Form = Form("number")
    follows: Sequence[Callable[..., Any]] = ()

    def expected(self, value: Any, givens: Givens) -> Reading:
        """A key or a mistake, read as an answer would be. A function gets the givens that it names."""
        if callable(value) and not hasattr(value, "free_symbols"):
            value = value(**{name: givens[name] for name in inspect.signature(value).parameters})
        reading = _read_text(value, self.form) if isinstance(value, str) else read(value, self.form)
        if reading.problem and not reading.values:
            raise ValueError(f"A key or mistake of `{self.name}` cannot be read: {reading.problem}")
        return reading

    def mark(self, answer: Reading, givens: Givens, slipped: Slipped) -> Verdict:
        """`givens` includes the keys of earlier parts, and `slipped` the answers that differed from them."""
        numeric = self.form.kind in ("number", "vector")
        alike = ", ".join(f"{round(float(value), 4):g}" for value in answer.values if numeric)
        return replace(self._mark(answer, givens, slipped), read=answer.text, latex=answer.latex, alike=alike)

    def _mark(self, answer: Reading, givens: Givens, slipped: Slipped) -> Verdict:
        if not answer.values:
            return self.unread(answer.problem)
        if self.key is None:
            if answer.problem:
                return self.unread(answer.problem)
            short = not answer.latex and re.search(r"\.\d{2,3}(?!\d)", answer.text)
            return self.verdict(
                "unchecked", 1, "If this is rounded, give four places or a fraction." if short else ""
            )
        key = self.expected(self.key, givens)
        if agree(answer, key):
            return self.verdict("right", 1)
        if rounds(answer, key):
            message = "This is close, but not right to four decimal places. Keep fractions, and round only at the end."
            return self.verdict("rounded", 0.5, "", Mistake(None, ROUNDED, message))
        for route in self.follows:
            if followed := self._follow_through(route, answer, givens, slipped):
                return followed
        if slips := self.recognise(answer, givens):
            return self.verdict("wrong", 0, "", *slips)
        if answer.problem:
            return self.unread(answer.problem)
        return self.verdict("wrong", 0, self._nudge(answer, key))

    def recognise(self, answer: Reading, givens: Givens) -> list[Mistake]:
        wrong = [(mistake, self.expected(mistake.value, givens)) for mistake in self.mistakes]
        if self.form.kind == "choices":  # each false statement that was picked is its own mistake
            return [mistake for mistake, pick in wrong if pick.text in answer.text]
        exactly = [mistake for mistake, value in wrong if agree(answer, value)]
        return (exactly or [mistake for mistake, value in wrong if rounds(answer, value)])[:1]

    def _follow_through(
        self, route: Callable[..., Any], answer: Reading, givens: Givens, slipped: Slipped
    ) -> Verdict | None:
        used = {name: slipped[name] for name in inspect.signature(route).parameters if name in slipped}
        # Multiplying by 0 or 1 shows no method.
        if not used or any(set(earlier.values) <= {0, 1} for earlier, _ in used.values()):
            return None
        try:
            theirs = self.expected(route, givens | {name: plain(r) for name, (r, _) in used.items()})
        except (ZeroDivisionError, ValueError):
            return None
        if not agree(answer, theirs) or not any(theirs.values):
            return None
        listed = " and ".join(f"`{name}`" for name in used)
        if all(verdict.state in ("right", "rounded") for _, verdict in used.values()):
            message = (
                f"The method is right, but the rounding in {listed} has grown here. Carry fractions forward."
            )
            return self.verdict("rounded", 0.5, "", Mistake(None, ROUNDED, message))
        return self.verdict(
            "follows", 0.5, f"This step is right for your {listed}. Mend that, and this follows."
        )

    def _nudge(self, answer: Reading, key: Reading) -> str:
        if self.form.kind == "choices" and all(
            a <= k for a, k in zip(answer.values, key.values, strict=True)
        ):
            return "Nothing that you chose is false, but the list is not complete."
        if agree(replace(answer, exact=(False,) * len(answer.exact)), key) and not answer.latex:
            return "This fraction is close, but a fraction must be exact."
        return ""


_read_text = cache(read)


def plain(reading: Reading) -> Any:
    return reading.values[0] if len(reading.values) == 1 else np.array(reading.values, dtype=object)


def agree(answer: Reading, key: Reading) -> bool:
    """Two exact forms must be equal. A decimal may be off by 0.00005."""
    return len(answer.values) == len(key.values) and all(
        abs(a - k) <= (1e-35 if a_exact and k_exact else TOLERANCE)
        for a, a_exact, k, k_exact in zip(answer.values, answer.exact, key.values, key.exact, strict=False)
    )


def rounds(answer: Reading, key: Reading) -> bool:
    """Whether the answer is the key rounded to two places, or is good to three."""

    def fits(a: Fraction, exact: bool, k: Fraction) -> bool:
        two_places = a != 0 and (100 * a).denominator == 1 and abs(a - k) <= 100 * TOLERANCE
        return a == k if exact else two_places or abs(a - k) <= 10 * TOLERANCE

    return len(answer.values) == len(key.values) and all(map(fits, answer.values, answer.exact, key.values))
