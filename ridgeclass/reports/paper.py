"""Lay a quiz out on pages, with room for the working that each question needs."""

import math
import re
from dataclasses import dataclass, field

from ridgelib.answers import Question
from ridgelib.answers.values import ValuePart
from ridgelib.answers.wording import matrix, show

from ..course import safe_html
from .pages import PAGES

# In millimetres. A page of this height fits both A4 and US Letter, inside the margins and below the name line.
PAGE, INSTRUCTIONS, LINE, HEADING, BLANKS = 228, 14, 6, 14, 11
LETTERS_A_LINE = 85
ROOM = {"number": 9, "vector": 15, "formula": 16}  # for working, and for each entry. A choice needs none.
LEAST_ROOM, ROOM_A_WRITTEN_POINT = 10, 30


@dataclass
class Printed:
    """One question of one version."""

    title: str
    points: float
    text: str  # markdown
    question: Question | None = None  # None for a written answer
    own: tuple[str, ...] = ()  # the givens that a notebook would draw from the student's id
    model: str = ""
    pictures: dict[str, str] = field(default_factory=dict)

    @property
    def prompt(self) -> str:
        text = re.sub(r"(?m)^#+ .*\n+", "", self.text)  # the paper has a heading of its own
        if not (self.question and self.own):
            return text
        numbers = [f"`{name}` = {_as_formula(self.question.numbers[name])}" for name in self.own]
        return re.sub(r"[^.\n]*student id[^.]*\. *", "", text) + "\n\nYour numbers: " + ", ".join(numbers)

    @property
    def html(self) -> str:
        page = safe_html.with_pictures(self.prompt, self.pictures, False)
        # Without a mathematics font, a browser leaves a matrix's brackets one line high.
        return re.sub(
            r"<mo[^>]*>\(</mo><mtable(.*?</mtable>)<mo[^>]*>\)</mo>", r'<mtable class="matrix"\1', page
        )

    @property
    def room(self) -> float:
        if not self.question:
            return ROOM_A_WRITTEN_POINT * max(self.points, 1.5)
        return LEAST_ROOM + sum(ROOM.get(form.kind, 0) * form.size for form in self.question.forms.values())

    @property
    def height(self) -> float:
        """A little more than it needs. What is to spare on a page is shared out as room."""
        lines = sum(math.ceil(len(line) / LETTERS_A_LINE) for line in self.prompt.splitlines())
        lines += self.prompt.count("\\\\") + 10 * len(self.pictures)
        blanks = math.ceil(len(self.question.parts) / 2) if self.question else 0
        return HEADING + LINE * lines + BLANKS * blanks + self.room

    def slips(self, part: ValuePart) -> list[tuple[str, str, str]]:
        """Each wrong value that has a name: as text, as LaTeX, and its name."""
        assert self.question
        givens = self.question.givens("")
        wrong = [(part.expected(mistake.value, givens), mistake.name) for mistake in part.mistakes]
        return [(value.text, value.latex, name) for value, name in wrong]


def paper_page(title: str, versions: dict[str, list[Printed]], left_off: list[str]) -> str:
    pages = {letter: _pages(questions) for letter, questions in versions.items()}
    return PAGES.get_template("paper.html").render(
        title=title, versions=pages, height=PAGE, left_off=left_off
    )


def keys_page(title: str, versions: dict[str, list[Printed]]) -> str:
    return PAGES.get_template("paper_keys.html").render(title=title, versions=versions)


def _pages(questions: list[Printed]) -> list[list[Printed]]:
    """An even number of them, so that each version starts a sheet when both sides are printed."""
    pages, used = [list[Printed]()], float(INSTRUCTIONS)
    for question in questions:
        if pages[-1] and used + question.height > PAGE:
            pages.append([])
            used = 0
        pages[-1].append(question)
        used += question.height
    return pages + [[]] * (len(pages) % 2)


def _as_formula(value: object) -> str:
    return f"${matrix(value) if isinstance(value, list) and isinstance(value[0], list) else show(value)}$"
