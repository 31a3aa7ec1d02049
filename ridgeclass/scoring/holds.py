"""Hold the work where a lost mark may not be the student's fault."""

import re
from collections.abc import Iterator

from ..course.notebook import Cell
from ..course.notes import Hold
from ..course.results import QuestionResult
from ..course.statements import sets, statements
from .run import Collected


def holds(question: QuestionResult, answers: Collected, cells: list[Cell]) -> Iterator[Hold]:
    title = question.title
    answered = any(reading.values for reading in answers.readings.values())
    if question.own_numbers and answered and not answers.usable("student_id"):
        yield Hold(
            "no_id", f"{title} is answered, but no student id could be read, so its numbers are not known."
        )
    for verdict in (verdict for verdict in question.verdicts if not answers.usable(verdict.part)):
        name = verdict.part
        own = [
            cell for cell in cells if cell.by_student and cell.kind == "code" and name in sets(cell.source)
        ]
        raised = name in answers.errors or any(
            outcome.error for outcome in answers.outcomes.get(name, {}).values()
        )
        if raised and own and own[-1].ran_cleanly:
            yield Hold("failed_only_here", f"{title} ran for the student, and fails here. {verdict.message}")
        elif verdict.state == "unanswered" and any(_in_text(cell, name) for cell in cells):
            yield Hold("text_cell", f"{title} seems to be answered in a text cell, which is not run.")
        elif verdict.state == "unanswered" and any(_misnamed(cell, name) for cell in cells):
            yield Hold("misnamed", f"{title} has work in its cell, but nothing there is called `{name}`.")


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
