"""What a student copy's set-up cell holds: the practices with their draws, and the questions without keys."""

import re
from functools import lru_cache

from ridgelib.answers.lesson import Contents

from ..course.lesson import Lesson
from ..course.packaging import ENCODED, SET_UP
from ..course.roles import BY_HAND, Role
from ..course.statements import needed_for
from .draws import practice_draws
from .layout import Cell

PRACTICE_DRAWS = 30
READY = re.compile(r"(?m)^ready\(\)")
ASKING = "number|vector|truth|choice|formula|function|own_numbers|result"
ASKS = re.compile(rf"(?s)\A(?!.*\.(key|mistake)\().*\.({ASKING})\(")
HIDDEN = re.compile(r"(?s)### BEGIN HIDDEN TESTS.*?(### END HIDDEN TESTS|\Z)")


def is_set_up(cell: Cell) -> bool:
    return bool(cell["source"].startswith(SET_UP))


def is_practice(role: Role, source: str) -> bool:
    """Whether a cell is a practice with a prompt of its own, which students get as one line."""
    return role == "illustration" and bool(re.search(r"(?ms)^(\w+) = Practice\(.*^\1\.prompt\(", source))


@lru_cache(maxsize=64)
def contents(lesson: Lesson) -> Contents:
    cells = lesson.master["cells"]
    if encoded := ENCODED.search("".join(cell["source"] for cell in filter(is_set_up, cells))):
        return Contents.decoded(encoded[1])  # a master from before they were kept out of it
    practices, checks, graded = [], [], list(lesson.questions.values())
    for name, role, cell in zip(lesson.ids, lesson.roles, cells, strict=True):
        if is_practice(role, cell["source"]):
            others = practice_draws(lesson.practices[name], graded, PRACTICE_DRAWS)
            practices.append((cell["source"], [other.numbers for other in others]))
        elif role == "check":
            checks.append(questions_only(HIDDEN.sub("", cell["source"])))
    return Contents(practices, checks, sum(role in (*BY_HAND, "test") for role in lesson.roles))


def questions_only(source: str) -> str:
    """Of a check cell: the statements that ask for answers, and what those need."""
    rows, kept = source.split("\n"), []
    for statement in needed_for(source, ASKS):
        as_written = "\n".join(rows[row] for row in statement.rows)
        kept.append(statement.code if re.search("[;#]", as_written) else as_written)
    return "\n".join(kept)
