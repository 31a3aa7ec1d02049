"""The tables: `grades.csv`, `totals.csv`, and each lesson's marks by question."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from ..course.folder import ClassFolder, write
from ..term.grades import Grade, all_questions, as_counted
from ..term.students import alphabetical
from .pages import number

COLUMNS = ["student", "lesson", "score", "max_score", "status", "notes", "name", "typed_id", "submitted"]


def write_tables(folder: ClassFolder, grades: list[Grade]) -> None:
    write(folder.root / "grades.csv", as_csv(COLUMNS, map(_line, grades)))
    _write_totals(folder, as_counted(grades))
    ours = [grade for grade in grades if not grade.by_nbgrader]
    for lesson, group in groupby(ours, lambda grade: grade.lesson):
        rows = list(group)
        questions = all_questions(rows)
        header = ["student", "status", *(f"{q.title} ({q.points:g})" for q in questions), "score"]
        lines = ([g.student, g.status, *(g.mark_shown(q.id) for q in questions), g.score] for g in rows)
        write(folder.root / "marks" / f"{lesson}.csv", as_csv(header, lines))


def _write_totals(folder: ClassFolder, grades: list[Grade]) -> None:
    """Missing work counts as 0, and an excused lesson not at all. There is no total until the rest is final."""
    lessons, lines = sorted({grade.lesson for grade in grades}), []
    students: dict[str, list[Grade]] = defaultdict(list)
    for grade in grades:
        if not grade.who.dropped:
            students[grade.student].append(grade)
    for student in sorted(students, key=alphabetical):
        counted = [grade for grade in students[student] if grade.status != "excused"]
        cells = {g.lesson: g.score if g.status == "graded" else g.status for g in students[student]}
        is_final = all(grade.status in ("graded", "missing") for grade in counted)
        total = sum(grade.score or 0 for grade in counted) if is_final else None
        lines.append([student, *map(cells.get, lessons), total, sum(grade.points for grade in counted)])
    write(folder.root / "totals.csv", as_csv(["student", *lessons, "total", "max_total"], lines))


def _line(grade: Grade) -> list[object]:
    notes = [hold.text for hold in grade.holds] + [note.text for note in grade.notes]
    if grade.shares_id_with:
        notes.append(f"Typed the same id, {grade.result.typed_id}, as {', '.join(grade.shares_id_with)}.")
    notes += filter(None, [grade.other_id, grade.late_doubt])
    if grade.who.dropped or grade.unlisted:
        notes.append("No longer on the class list." if grade.who.dropped else "Not on the class list.")
    sender = grade.upload.counted.upload.sender.name if grade.upload else ""
    name = grade.who.person.name if grade.who.person else sender
    about = [name, grade.result.typed_id, grade.history.counted.handed_in if grade.history else ""]
    return [grade.student, grade.lesson, grade.score, grade.points, grade.status, " ".join(notes), *about]


def as_csv(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in (header, *rows))
    return text.getvalue()


def _cell(value: object) -> str:
    if value is None or isinstance(value, int | float):
        return number(value)
    text = str(value)
    # A spreadsheet would run it as a formula. The apostrophe marks it as text.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
