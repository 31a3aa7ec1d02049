"""Tell whether an answer has changed since a person marked it."""

import re

from ridgelib.answers.functions import FunctionPart

from ..course.folder import digest
from ..course.lesson import Lesson
from ..course.notebook import Cell, lines, squeezed
from ..course.results import Result
from ..course.statements import sets

PLAIN_STUB = "YOUR ANSWER HERE"  # nbgrader's own, in copies that it made


def _with_neighbours(cells: list[Cell], position: int) -> list[Cell]:
    """A written answer, with the extra cells on either side of it, where it may have been typed instead."""
    first = last = position
    while first > 0 and cells[first - 1].role == "extra":
        first -= 1
    while last + 1 < len(cells) and cells[last + 1].role == "extra":
        last += 1
    return cells[first : last + 1]


def _has_prose(cell: Cell) -> bool:
    """Whether the student's comments or long strings in a code cell run to a sentence or two."""
    new = "\n".join(lines([cell.source]) - lines([cell.slot.released if cell.slot else ""]))
    return len(" ".join(re.findall(r"#.*|[A-Za-z ,.]{60,}", new)).split()) >= 15


def answer_digests(lesson: Lesson, cells: list[Cell], result: Result) -> dict[str, str]:
    """For each cell that a marker can mark or comment on, a digest of the answer. Empty if none was written."""
    digests, verdicts = {}, {question.id: question.verdicts for question in result.questions}
    for i, cell in enumerate(cells):
        if cell.slot and cell.role == "written":
            block = _with_neighbours(cells, i)
            if squeezed(cell.source) in ("", PLAIN_STUB, squeezed(cell.slot.released)) and not cell.images:
                # It may be in any new text cell, or in comments beside it. A person must look.
                block = [
                    c
                    for c in cells
                    if c.role == "extra" and (c.kind == "markdown" or any(c is b for b in block))
                ]
                block += [c for c in cells if c.by_student and c.kind == "code" and _has_prose(c)]
            else:
                block = [c for c in block if c.kind == "markdown"]
            text = [(squeezed(c.source), c.images) for c in block]
            digests[cell.slot.id] = digest(text) if text else ""
        elif cell.slot and cell.role == "answer":
            digests[cell.slot.id] = digest(squeezed(cell.source))
        elif cell.slot and cell.role == "check":
            parts = lesson.questions[cell.slot.id].parts
            digests[cell.slot.id] = digest(
                [
                    [squeezed(c.source) for c in cells if c.by_student and v.part in sets(c.source)]
                    if isinstance(parts[v.part], FunctionPart)
                    else v.read
                    for v in verdicts[cell.slot.id]
                ]
            )
    return digests
