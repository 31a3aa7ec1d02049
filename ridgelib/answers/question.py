"""A question as a lesson writes it: the form of each answer, then keys and mistakes."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from . import saved
from .forms import Form, Reading
from .functions import FunctionPart
from .namespace import Answers, Namespace
from .own import ID, NEEDS_ID, as_fractions, draw
from .parts import Mistake, Part
from .values import Earlier, Givens, ValuePart, plain
from .verdicts import Check, Verdict, prose


class Question:
    """A graded question. Without its keys, which nbgrader hides, it checks the form of the answers."""

    def __init__(self, title: str, *, reread: str):
        self.title, self.reread = title, reread
        self.parts: dict[str, Part] = {}
        self.pools: dict[str, Sequence[Any]] = {}

    def number(self, *names: str, points: float = 1) -> None:
        for name in names:
            self._ask(name, points, Form("number"))

    def vector(self, name: str, size: int, *, points: float = 1) -> None:
        self._ask(name, points, Form("vector", size))

    def truth(self, name: str, *, points: float = 1) -> None:
        self._ask(name, points, Form("truth"))

    def choice(self, name: str, letters: str, *, many: bool = False, points: float = 1) -> None:
        self._ask(name, points, Form("choices" if many else "choice", letters=letters.lower()))

    def formula(self, name: str, symbols: str = "lam", *, points: float = 1) -> None:
        self._ask(name, points, Form("formula", symbols=tuple(symbols.split())))

    def function(
        self,
        name: str,
        *,
        example: tuple[Any, ...],
        shape: tuple[int, ...],
        points: float,
        also: Sequence[tuple[tuple[Any, ...], tuple[int, ...]]] = (),
    ) -> None:
        """A function that returns an array of this `shape` when it is called with `example`.

        `also` holds more (example, shape) pairs, so that the student's own check shows a hard-coded size.
        """
        self.parts[name] = FunctionPart(name, points, examples=[(example, shape), *also])

    def own_numbers(self, **pools: Sequence[Any]) -> None:
        """Draw givens from `student_id`. A key or mistake that is a function gets those that it names."""
        self.pools = pools

    def key(
        self,
        name: str,
        value: Any,
        worked: str = "",
        *,
        follows: Callable[..., Any] | Sequence[Callable[..., Any]] = (),
        cases: dict[str, tuple[Any, ...]] | None = None,
    ) -> None:
        """The right answer. `follows` works it out from earlier parts, by one or more routes.

        `cases` are the named arguments that a function is tested on.
        """
        part = self._part(name)
        part.key, part.worked = value, worked
        if isinstance(part, ValuePart):
            part.follows = [follows] if callable(follows) else follows
        elif isinstance(part, FunctionPart):
            if not cases:
                raise ValueError(f"The key of the function `{name}` needs cases to run it on.")
            part.cases = cases

    def mistake(
        self, name: str, value: Any, title: str, message: str, *, reread: str = "", fails: str = ""
    ) -> None:
        """A wrong answer to recognise, with what to tell the student who gives it."""
        self._part(name).mistakes.append(Mistake(value, title, message, reread, fails))

    @property
    def forms(self) -> dict[str, Form]:
        """Each value that the question reads from the notebook."""
        forms = {name: part.form for name, part in self.parts.items() if isinstance(part, ValuePart)}
        return forms | {"student_id": ID} if self.pools else forms

    @property
    def points(self) -> float:
        return sum(part.points for part in self.parts.values())

    def result(self) -> Check:
        """Mark the answers in the notebook that calls this."""
        keyless = [name for name, part in self.parts.items() if part.key is None]
        if keyless and (
            len(keyless) < len(self.parts) or os.environ.get("NBGRADER_EXECUTION") == "autograde"
        ):
            raise ValueError(f"`{keyless[0]}` has no key.")
        answers = Namespace(sys._getframe(1).f_globals)
        verdicts = self.mark(answers)
        return Check(self.title, verdicts, self._footer(bool(keyless)) + self._saved(answers, verdicts))

    def mark(self, answers: Answers) -> list[Verdict]:
        typed = answers.read("student_id", ID) if self.pools else Reading()
        givens = self.givens(typed.text)
        verdicts: list[Verdict] = []
        earlier: Earlier = {}
        for name, part in self.parts.items():
            if isinstance(part, FunctionPart):
                verdict = part.mark(answers)
            elif isinstance(part, ValuePart):
                answer = answers.read(name, part.form)
                if typed.problem and answer.values:
                    answer = Reading(answer.text, problem=NEEDS_ID)
                verdict = part.mark(answer, givens, earlier)
                if name in givens and not answer.problem and np.any(plain(answer) != givens[name]):
                    earlier[name] = answer, verdict
            if verdict.state in ("wrong", "partly") and not verdict.reread:
                verdict = replace(verdict, reread=self.reread)
            verdicts.append(verdict)
        return verdicts

    def givens(self, student_id: str) -> Givens:
        """This student's own numbers, and the key of each part under the part's name."""
        givens = {name: as_fractions(value) for name, value in draw(student_id, self.pools).items()}
        for name, part in self.parts.items():
            if isinstance(part, ValuePart) and part.key is not None:
                givens[name] = plain(part.expected(part.key, givens))
        return givens

    def solution(self, name: str, student_id: str) -> tuple[Reading, str]:
        """A part's key and its working, with `{given}` and `{part}` replaced by this student's numbers."""
        part, givens = self.parts[name], self.givens(student_id)
        worked = part.worked
        for given, value in givens.items():
            worked = worked.replace(f"{{{given}}}", _show(value))
        return part.expected(part.key, givens) if isinstance(part, ValuePart) else Reading(), worked

    def _ask(self, name: str, points: float, form: Form) -> None:
        self.parts[name] = ValuePart(name, points, form=form)

    def _part(self, name: str) -> Part:
        if name not in self.parts:
            raise ValueError(f"`{name}` is not a part of this question; ask for it first.")
        return self.parts[name]

    def _saved(self, answers: Namespace, verdicts: list[Verdict]) -> str:
        read = {name: saved.value(name, answers, form) for name, form in self.forms.items()}
        for part, verdict in zip(self.parts.values(), verdicts, strict=True):
            if isinstance(part, FunctionPart):
                read[part.name] = saved.function(part, verdict, answers)
        return saved.as_html(read)

    def _footer(self, keyless: bool) -> str:
        return (
            "<small>Graded question: whether your answers are right has not been checked.</small>"
            if keyless
            else ""
        )


class Practice(Question):
    """An ungraded question that gives its verdict at once, with hints and a solution to unfold."""

    def __init__(self, title: str, *, reread: str, hints: Sequence[str]):
        super().__init__(title, reread=reread)
        self.hints = hints

    def _saved(self, answers: Namespace, verdicts: list[Verdict]) -> str:
        return ""

    def _footer(self, keyless: bool) -> str:
        folded = _fold("Worked solution", [self.solution(name, "")[1] for name in self.parts])
        for number, hint in reversed(list(enumerate(self.hints, 1))):
            folded = _fold(f"Hint {number}", [hint], folded)
        return folded


def _fold(summary: str, paragraphs: list[str], inner: str = "") -> str:
    body = "".join(f'<div style="margin:.3em 1.2em">{prose(text)}</div>' for text in paragraphs)
    return f'<details><summary style="cursor:pointer">{summary}</summary>{body}{inner}</details>'


def _show(value: Any) -> str:
    if hasattr(value, "__len__"):
        return f"({', '.join(map(_show, value))})"
    return str(value) if value.denominator < 10**6 else f"{float(value):.6g}"
