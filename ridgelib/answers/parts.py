"""The rules for marking one part of a question: a value, or a function."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np

from ..inputs import Array
from .namespace import Answers, Outcome
from .reading import NOT_ANSWERED, Form, Reading, read
from .verdicts import Verdict

TOLERANCE = Fraction(5, 100_000)
ROUNDED = "Rounded too early"
Givens = dict[str, Any]
Slipped = dict[str, tuple[Reading, Verdict]]


@dataclass(frozen=True)
class Mistake:
    value: Any
    name: str
    message: str
    reread: str = ""
    fails: str = ""  # for a function that is wrong on this one case only, and too costly to run on it


@dataclass
class Part:
    name: str
    points: float
    key: Any = None
    worked: str = ""
    mistakes: list[Mistake] = field(default_factory=list)

    def verdict(self, state: str, share: float, message: str = "", *slips: Mistake) -> Verdict:
        if slips:
            message = " ".join([slip.message for slip in slips] + [message]).strip()
        names, reread = tuple(slip.name for slip in slips), slips[0].reread if slips else ""
        return Verdict(self.name, state, self.points * share, self.points, message, names, reread)

    def unread(self, problem: str) -> Verdict:
        if problem == NOT_ANSWERED:
            return self.verdict("unanswered", 0)
        return self.verdict("unreadable", 0, problem)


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


@dataclass
class FunctionPart(Part):
    example: tuple[Any, ...] = ()
    shape: tuple[int, ...] = ()
    cases: dict[str, tuple[Any, ...]] = field(default_factory=dict)

    @cached_property
    def wanted(self) -> dict[str, Array]:
        return {label: np.squeeze(self.key(*arguments)) for label, arguments in self.cases.items()}

    def mark(self, answers: Answers) -> Verdict:
        if self.key is None:
            outcome = answers.call(self.name, self.example)
            problem = _fault(outcome, self.shape)
            return self.unread(problem) if problem else self.verdict("unchecked", 1, "It ran on an example.")
        got = {label: answers.call(self.name, arguments) for label, arguments in self.cases.items()}
        failed = [label for label in got if not _close(got[label].array, self.wanted[label])]
        if not failed:
            return replace(self.verdict("right", 1), read=f"passes all {len(got)} tests")
        share, fault = 1 - len(failed) / len(got), _fault(got[failed[0]], self.wanted[failed[0]].shape)
        slips = [mistake for mistake in self.mistakes if self._behaves_like(mistake, got, failed)][:1]
        if not slips and all(outcome.array is None for outcome in got.values()):
            return self.unread(fault)
        message = f"Fails on: {'; '.join(failed)}. {'' if slips else fault}".strip()
        verdict = self.verdict("partly" if share else "wrong", share, message, *slips)
        return replace(verdict, read=f"passes {len(got) - len(failed)} of {len(got)} tests")

    def _behaves_like(self, mistake: Mistake, got: dict[str, Outcome], failed: list[str]) -> bool:
        if mistake.fails:
            return failed == [mistake.fails] and got[mistake.fails].error == "MemoryError"
        matched = False
        for label, arguments in self.cases.items():
            if got[label].error == "MemoryError":
                continue
            try:
                with np.errstate(all="ignore"):
                    theirs = np.squeeze(mistake.value(*arguments))
            except ValueError:  # a mistake can make shapes disagree
                if got[label].error not in ("ValueError", "LinAlgError"):
                    return False
                continue
            if not _close(got[label].array, theirs):
                return False
            matched |= label in failed
        return matched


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


def _close(got: Array | None, wanted: Array) -> bool:
    if got is None or got.shape != wanted.shape:
        return False
    size = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    return bool(np.allclose(got, wanted, rtol=1e-6, atol=1e-7 * size + 1e-12, equal_nan=True))


def _fault(outcome: Outcome, shape: tuple[int, ...]) -> str:
    if outcome.array is None:
        return outcome.problem
    if outcome.array.shape != shape:
        return f"The function returns shape {outcome.array.shape} where {shape} is needed."
    return "" if np.isfinite(outcome.array).all() else "The function returns NaN or infinite values."
