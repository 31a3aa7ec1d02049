"""The tables: `grades.csv`, and each lesson's marks by question."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from ..course.folder import ClassFolder, write
from ..course.grades import Grade, all_questions
from .pages import number

COLUMNS = ["student", "lesson", "score", "max_score", "status", "notes", "name", "typed_id", "submitted"]


def write_tables(folder: ClassFolder, grades: list[Grade]) -> None:
    _write_csv(folder.root / "grades.csv", COLUMNS, map(_line, grades))
    for lesson, group in groupby(grades, lambda grade: grade.lesson):
        rows = list(group)
        questions = all_questions(rows)
        header = ["student", "status", *(f"{q.title} ({q.points:g})" for q in questions), "score"]
        lines = (
            [g.student, g.status, *(g.marks[q.id].score if g.marks else None for q in questions), g.score]
            for g in rows
        )
        _write_csv(folder.root / "marks" / f"{lesson}.csv", header, lines)


def _line(grade: Grade) -> list[object]:
    notes = [hold.text for hold in grade.holds] + [note.text for note in grade.notes]
    if grade.shares_id_with:
        notes.append(f"Typed the same id, {grade.result.typed_id}, as {', '.join(grade.shares_id_with[:5])}.")
    attempt = grade.history and grade.history.current
    about = [attempt.name, grade.result.typed_id, attempt.handed_in] if attempt else ["", "", ""]
    return [grade.student, grade.lesson, grade.score, grade.points, grade.status, " ".join(notes), *about]


def _write_csv(path: Path, header: list[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([header, *([_cell(value) for value in row] for row in rows)])
    write(path, text.getvalue())


def _cell(value: object) -> str:
    if value is None or isinstance(value, int | float):
        return number(value)
    text = str(value)
    # A spreadsheet would run it as a formula. The apostrophe marks it as text.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
