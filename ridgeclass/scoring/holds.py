"""Hold the work where a lost mark may not be the student's fault."""

import re
from collections.abc import Iterator

from ridgelib.answers import Question
from ridgelib.answers.functions import FunctionPart

from ..course.editions import AsGiven, question_slots
from ..course.notebook import Cell, lines
from ..course.notes import Hold
from ..course.results import QuestionResult
from ..course.statements import sets, statements
from .run import Collected, Run
from .saved_checks import SavedCheck


def instructors_copy(submitted: list[Cell]) -> Iterator[Hold]:
    if any(re.search(r"### BEGIN (SOLUTION|HIDDEN TESTS)", cell.source) for cell in submitted):
        yield Hold(
            "instructors_copy", "The notebook holds cells of the instructor's copy, with their solutions."
        )


def other_question(outline: QuestionResult, given: AsGiven, submitted: list[Cell]) -> Iterator[Hold]:
    """A copy from another class or year, or one of which there is no record, can state other numbers."""
    lost_marks = any(verdict.state not in ("right", "unanswered") for verdict in outline.verdicts)
    if not (lost_marks and given.lesson.questions[outline.id].forms):
        return
    for slot in (slot for slot in question_slots(given.lesson, outline.id) if slot.role in ("text", "given")):
        copies = [cell.source for cell in submitted if slot.id in cell.ids and cell.source.strip()]
        is_earlier_wording = (lines(copies) - lines([slot.released])) & given.earlier_lines
        # A student may add working of their own, so our numbers need only appear in order among theirs.
        theirs = iter(number for copy in copies for number in _numbers(copy))
        if (
            copies
            and not is_earlier_wording
            and not all(number in theirs for number in _numbers(slot.released))
        ):
            text = f"{outline.title} has other numbers in this notebook than in the class's lesson."
            yield Hold("other_question", text)


def _numbers(text: str) -> list[str]:
    """Those after the last heading, which gives the question's place and points."""
    return re.findall(r"\d+(?:\.\d+)?", re.split(r"(?m)^#{2,} .*\(\S+ points?\).*", text)[-1])


def unusable_answers(
    outline: QuestionResult, question: Question, answers: Collected, saved: SavedCheck, run: Run
) -> Iterator[Hold]:
    title, cells = outline.title, run.cells
    if (
        question.pools
        and not answers.usable("student_id")
        and any(r.values for r in answers.readings.values())
    ):
        yield Hold(
            "no_id", f"{title} is answered, but no student id could be read, so its numbers are not known."
        )
    for verdict in (verdict for verdict in outline.verdicts if not answers.usable(verdict.part)):
        name, part = verdict.part, question.parts[verdict.part]
        failed = name in answers.errors
        if isinstance(part, FunctionPart):
            # The student's check tried the example. To fail only on the hidden cases is an ordinary slip.
            outcome = run.session.call(name, part.examples[0][0])
            failed = outcome.array is None and (failed or bool(outcome.error))
        if failed and _ran_for_student(name, saved, cells):
            yield Hold("failed_only_here", f"{title} ran for the student, and fails here. {verdict.message}")
        elif verdict.state == "unanswered" and any(_in_text(cell, name) for cell in cells):
            yield Hold("text_cell", f"{title} seems to be answered in a text cell, which is not run.")
        elif verdict.state == "unanswered" and any(_misnamed(cell, name) for cell in cells):
            yield Hold("misnamed", f"{title} has work in its cell, but nothing there is called `{name}`.")


def _ran_for_student(name: str, saved: SavedCheck, cells: list[Cell]) -> bool:
    if saved.succeeded(name) or name in saved.current:
        return saved.succeeded(name)
    own = [cell for cell in cells if cell.by_student and cell.kind == "code" and name in sets(cell.source)]
    return bool(own) and own[-1].ran_cleanly


def _in_text(cell: Cell, name: str) -> bool:
    is_their_text = cell.by_student and cell.kind == "markdown"
    return is_their_text and bool(re.search(rf"\b{name} *(=(?! *\.\.\.)|\(.*\):)", cell.source))


def _misnamed(cell: Cell, name: str) -> bool:
    """Whether the cell that asks for this answer has work in it under another name, or under none."""
    if not (cell.slot and cell.role == "answer" and name in cell.slot.blanks) or name in sets(cell.source):
        return False
    if any("error" in output for output in cell.outputs):
        return False
    return any(not s.blank and not s.sets & sets(cell.slot.released) for s in statements(cell.source))
