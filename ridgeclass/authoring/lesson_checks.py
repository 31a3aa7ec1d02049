"""Check a lesson: that its questions are well formed, and that its model answers and blank copy grade fairly."""

import re
from collections.abc import Iterator
from itertools import combinations

from ridgelib.answers import Question
from ridgelib.answers.values import ValuePart, rounds

from ..course.lesson import Lesson
from ..course.notebook import read_cells
from ..sandbox.launcher import Launcher
from ..scoring.marks import score
from .simulate import Student


def refuse_malformed(lesson: Lesson) -> None:
    """Raise for whatever makes the lesson unfit to hand out or to grade by. No answer is run."""
    for slot in lesson.slots:
        tags = slot.metadata.get("nbgrader", {})
        if tags.get("task") or (slot.role == "check" and tags.get("solution")):
            raise lesson.fault(slot.id, "is marked by hand, which ridgelib allows for markdown answers only")
        if slot.role != "check" and re.search(r"(?ms)^\w+ = Question\(.*\.key\(", slot.released):
            raise lesson.fault(slot.id, "holds a key, but is not of the type 'Autograder tests'")
    for slot in (slot for slot in lesson.graded if slot.role == "check"):
        question, public = lesson.questions[slot.id], lesson.question(slot.id, slot.released)
        if any(part.key is not None for part in public.parts.values()):
            raise lesson.fault(slot.id, "shows a key. Put it between BEGIN and END HIDDEN TESTS lines")
        if keyless := [name for name, part in question.parts.items() if part.key is None]:
            raise lesson.fault(slot.id, f"has no key for `{keyless[0]}`")
        if abs(question.points - slot.points) > 1e-9:
            problem = f"is worth {slot.points:g} in its nbgrader metadata, but its parts add up to"
            raise lesson.fault(slot.id, f"{problem} {question.points:g}")
        _coincidences_for(lesson, slot.id, "0")


def faults(lesson: Lesson, launcher: Launcher) -> Iterator[str]:
    """Each way in which the lesson would give away or withhold a mark, as a sentence."""
    for check, question in lesson.questions.items():
        ids = map(str, range(50 if question.pools else 1))
        if pair := next((pair for i in ids for pair in _coincidences_for(lesson, check, i)), None):
            yield str(lesson.fault(check, f"cannot tell apart {pair}"))
    for student in (Student("model"), Student("", blank=True)):
        for outline in score(lesson, read_cells(student.notebook(lesson)), launcher)[0].questions:
            for verdict in outline.verdicts:
                if student.blank and verdict.earned:
                    problem = f"finds `{verdict.part}` answered in the student copy. Put it between SOLUTION markers"
                    yield str(lesson.fault(outline.id, problem))
                elif not student.blank and verdict.state != "right":
                    found = f"{verdict.read or 'nothing'}. {verdict.message}".strip(". ")
                    yield str(
                        lesson.fault(
                            outline.id, f"does not accept the model answer for `{verdict.part}`: {found}"
                        )
                    )


def _coincidences_for(lesson: Lesson, check: str, student_id: str) -> list[str]:
    try:
        return coincidences(lesson.questions[check], student_id, between_mistakes=False)
    except Exception as error:
        raise lesson.fault(check, f"has a key or mistake that cannot be worked out: {error}") from None


def coincidences(question: Question, student_id: str, between_mistakes: bool) -> list[str]:
    """Pairs of a key and a mistake, or of two mistakes, that are within 0.001 for this id."""
    givens, found = question.givens(student_id), []
    for part in question.parts.values():
        if isinstance(part, ValuePart):
            named = [
                ("the key", part.key),
                *((f"“{mistake.name}”", mistake.value) for mistake in part.mistakes),
            ]
            values = [(name, part.expected(value, givens)) for name, value in named]
            for (first, a), (second, b) in combinations(values, 2):
                close = len(a.values) == len(b.values) and all(
                    abs(x - y) <= 0.001 for x, y in zip(a.values, b.values, strict=True)
                )
                if (first == "the key" and (close or rounds(b, a))) or (between_mistakes and close):
                    found.append(f"{first} and {second} for `{part.name}`, at {a.text}")
    return found
