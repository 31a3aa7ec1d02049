"""Write everything that follows from the gradebook: tables, feedback pages and the report."""

import csv
import io
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from . import feedback
from .folder import ClassFolder, write
from .pages import number
from .report import write_report
from .standing import Standing


def export(folder: ClassFolder, rows: list[Standing], answers_for: Collection[str] = ()) -> None:
    """The feedback for the lessons in `answers_for` shows their keys."""
    _write_csv(
        folder.root / "grades.csv",
        ["student", "lesson", "score", "max_score", "status", "notes", "name", "typed_id", "submitted"],
        (
            [
                row.student,
                row.lesson.name,
                row.score,
                row.lesson.points,
                row.status,
                " ".join(row.instructor_notes),
            ]
            + (
                [row.history.current.name, row.record.typed_id, row.history.current.time[:19]]
                if row.history
                else [""] * 3
            )
            for row in rows
        ),
    )
    for lesson in {row.lesson for row in rows}:
        _write_csv(
            folder.root / "marks" / f"{lesson.name}.csv",
            [
                "student",
                "status",
                *(f"{lesson.heading(slot)} ({slot.points:g})" for slot in lesson.graded),
                "score",
            ],
            (
                [
                    row.student,
                    row.status,
                    *(row.marks[s.id].score if row.marks else None for s in lesson.graded),
                    row.score,
                ]
                for row in rows
                if row.lesson is lesson
            ),
        )
    for row in rows:
        if row.history:
            feedback.write_page(folder, row, row.lesson.name in answers_for)
    write_report(folder, rows)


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
