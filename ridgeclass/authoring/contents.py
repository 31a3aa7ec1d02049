"""What a student copy's set-up cell holds: the practices with their draws, and the questions without keys."""

import re
from typing import Any

from ridgelib.answers.lesson import Contents

from ..course.lesson import Lesson
from ..course.packaging import ENCODED, SET_UP
from ..course.roles import BY_HAND, Role
from ..course.statements import needed_for
from .draws import practice_draws
from .layout import Cell

PRACTICE_DRAWS = 30
# By a lesson's digest and a practice, as drawing is slow.
DRAWN: dict[tuple[str, str], list[dict[str, Any]]] = {}
READY = re.compile(r"(?m)^ready\(\)")
ASKING = "number|vector|truth|choice|formula|function|own_numbers|result"
ASKS = re.compile(rf"(?s)\A(?!.*\.(key|mistake)\().*\.({ASKING})\(")
HIDDEN = re.compile(r"(?s)### BEGIN HIDDEN TESTS.*?(### END HIDDEN TESTS|\Z)")


def is_set_up(cell: Cell) -> bool:
    return bool(cell["source"].startswith(SET_UP))


def is_practice(role: Role, source: str) -> bool:
    """Whether a cell is a practice with a prompt of its own, which students get as one line."""
    return role == "illustration" and bool(re.search(r"(?ms)^(\w+) = Practice\(.*^\1\.prompt\(", source))


def contents(lesson: Lesson) -> Contents:
    cells = [(name, role, cell["source"]) for name, role, cell in lesson.cells]
    return Contents(
        [(source, other_draws(lesson, name)) for name, role, source in cells if is_practice(role, source)],
        [questions_only(HIDDEN.sub("", source)) for _, role, source in cells if role == "check"],
        sum(role in (*BY_HAND, "test") for role in lesson.roles),
    )


def other_draws(lesson: Lesson, practice: str) -> list[dict[str, Any]]:
    """The numbers on which students can ask for a practice again."""
    if (lesson.digest, practice) not in DRAWN:
        cells = lesson.master["cells"]
        encoded = ENCODED.search("".join(cell["source"] for cell in filter(is_set_up, cells)))
        # A master from before version 0.4 holds the draws that were handed out with it.
        recorded = dict(Contents.decoded(encoded[1]).practices) if encoded else {}
        found = recorded.get(cells[lesson.ids.index(practice)]["source"])
        if found is None:
            drawn = practice_draws(
                lesson.practices[practice], list(lesson.questions.values()), PRACTICE_DRAWS
            )
            found = [other.numbers for other in drawn]
        DRAWN[lesson.digest, practice] = found
    return DRAWN[lesson.digest, practice]


def questions_only(source: str) -> str:
    """Of a check cell: the statements that ask for answers, and what those need."""
    rows, kept = source.split("\n"), []
    for statement in needed_for(source, ASKS):
        as_written = "\n".join(rows[row] for row in statement.rows)
        kept.append(statement.code if re.search("[;#]", as_written) else as_written)
    return "\n".join(kept)
