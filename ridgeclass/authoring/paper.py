"""A quiz for a supervised room: pages to print in several versions, the marker's keys, and a sheet for the marks."""

import secrets
import string
from functools import cache, partial
from typing import Any

from ridgelib.answers import Question
from ridgelib.answers.values import ValuePart

from ..course.lesson import Lesson
from ..course.slot import Slot
from ..reports.paper import Printed
from ..term.facts import Paper, PaperQuestion
from .draws import can_draw, drawn_numbers, varies
from .met import Met, unmet, with_pools_to_vary


def on_paper(quiz: Lesson, slot: Slot) -> bool:
    """Functions and questions on data need a computer, and one with no definition has no prompt to redraw."""
    if slot.role != "check":
        return slot.role == "written" and slot.kind == "markdown"
    question = quiz.questions[slot.id]
    by_hand = all(isinstance(part, ValuePart) for part in question.parts.values())
    return by_hand and bool(question.wording) and not question.experiment and not question.start


def draw_paper(quiz: Lesson, versions: int, met: Met) -> tuple[Paper, list[str]]:
    """Each version keeps the numbers that it was last printed with, while they fit. Also returns remarks."""
    printed = {q.id: q.versions for paper in met.log.papers(quiz.name) for q in paper.questions}
    questions, said = [], []
    for slot in quiz.graded:
        title = quiz.heading(slot)
        if not on_paper(quiz, slot):
            said.append(f"{title} is not on the paper, which has only questions to be worked by hand.")
            continue
        found: list[dict[str, Any]] = [{}]
        if slot.role == "check" and varies(question := with_pools_to_vary(quiz.questions[slot.id])):
            found = _versions(question, versions, printed.get(slot.id, []), met)
            if not found:
                drawn = unmet(question, quiz.name, [question])
                found = [drawn_numbers(drawn or question)]
                said.append(f"{title} is on numbers that the class has met, as it has no others.")
        if len(found) < versions:
            alike = "; ".join(_alike(len(found), versions))
            reason = "has too few new numbers" if any(found) else "has no numbers to change"
            said.append(f"{title} {reason}, so it is the same in versions {alike}.")
        cycled = [found[i % len(found)] for i in range(versions)]
        questions.append(PaperQuestion(slot.id, title, slot.points, slot.master, cycled))
    return Paper(quiz.name, questions), said


def as_printed(quiz: Lesson, paper: Paper) -> dict[str, list[Printed]]:
    """By version."""
    versions: dict[str, list[Printed]] = {}
    for asked in paper.questions:
        *above, slot = quiz.question_slots(asked.id)
        for letter, numbers in zip(string.ascii_uppercase, asked.versions, strict=False):
            if question := quiz.questions.get(asked.id):
                drawn = with_pools_to_vary(question).on(numbers)
                printed = Printed(asked.title, asked.points, drawn.asked(), drawn, tuple(question.pools))
            else:
                prompt = "\n\n".join(text.released for text in above if text.role == "text" and text.public)
                pictures = {name: data for text in above for name, data in text.images.items()}
                printed = Printed(asked.title, asked.points, prompt, model=slot.model, pictures=pictures)
            versions.setdefault(letter, []).append(printed)
    return versions


def _versions(
    question: Question, wanted: int, printed: list[dict[str, Any]], met: Met
) -> list[dict[str, Any]]:
    """Numbers for as many different versions as there can be. A given that is not drawn follows the quiz."""
    found, seed = list[dict[str, Any]](), secrets.token_hex(16)
    known = cache(partial(met.like, question))
    for i in range(wanted):
        if printed[i:] and printed[i] not in found and can_draw(question, printed[i]):
            found.append(printed[i])
            continue
        others = [question.on(numbers) for numbers in found]
        if drawn := unmet(question, f"{seed}/{i}", [question, *others, *known()]):
            found.append(drawn_numbers(drawn))
    return found


def _alike(different: int, versions: int) -> list[str]:
    letters = string.ascii_uppercase[:versions]
    return [", ".join(letters[i::different]) for i in range(different) if letters[i + different :]]
