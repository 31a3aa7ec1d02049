"""Make nbgrader's tables and `autograded/` show the grades, for Formgrader.

Rows are written directly, since nbgrader's API commits once for each cell.
"""

import contextlib
import hashlib
import shutil
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

import msgspec

from ..course.folder import ClassFolder, digest
from ..course.lesson import Lesson
from ..course.results import NOTEBOOK, Result
from ..course.roles import ANSWERS
from ..term.grades import Grade
from . import autograded
from .database import Gradebook
from .edits import EPOCH, UNMARKED, Key, Shown, load_shown, save_shown

ADJUSTMENT = "ridgelib-adjustment"  # a cell on no page, which brings nbgrader's total to the grade's score


def show(
    folder: ClassFolder,
    book: Gradebook,
    lessons: Mapping[str, Lesson],
    outlines: Mapping[str, Result],
    grades: list[Grade],
) -> None:
    """Call it in the transaction that recorded Formgrader's edits, so that none is overwritten unseen."""
    # Work is shown once, under its sender, however many students it counts for.
    own = [grade.group or grade for grade in grades if grade.history and grade.history is grade.upload]
    wanted, before = {(grade.student, grade.lesson): grade for grade in own}, load_shown(book)
    tables = {name: _Tables(book, lessons[name], outline) for name, outline in outlines.items()}
    for key in before.keys() - wanted.keys():
        _remove(folder, book, key)
    for key, grade in wanted.items():
        _write_student(book, grade)
        notice = autograded.notice(grade)
        shown, earlier = _as_shown(folder, grade, notice, tables[grade.lesson]), before.get(key)
        target = folder.path("autograded", *key) / lessons[grade.lesson].path.name
        if not earlier or shown.page != earlier.page or not target.exists():
            autograded.write_for_formgrader(folder.runs / shown.run / NOTEBOOK, target, notice)
        if shown != earlier:
            tables[grade.lesson].write(grade, shown, was_held=bool(earlier and earlier.held))
            save_shown(book, key, shown)


def _as_shown(folder: ClassFolder, grade: Grade, notice: str, tables: "_Tables") -> Shown:
    assert grade.history
    attempt, result = grade.history.counted, grade.result
    points = {question.id: question.points for question in result.questions}
    by_hand = {
        cell: (mark.manual, mark.extra, mark.comment)
        for cell, mark in grade.marks.items()
        if cell in points or cell in tables.solution_cells
    }
    marks = {cell: mark for cell, mark in by_hand.items() if mark != UNMARKED}
    rest = [grade.marks, grade.score, grade.status, attempt.handed_in, result.answers, tables.grade_cells]
    with contextlib.suppress(FileNotFoundError):
        notice += str((folder.runs / attempt.work.run / NOTEBOOK).stat().st_mtime_ns)
    return Shown(
        attempt.upload.handle,
        attempt.id,
        attempt.work.run,
        points,
        marks,
        grade.extension,
        grade.status == "held",
        digest(msgspec.json.encode(rest)),
        digest([attempt.work.run, notice]),
    )


class _Tables:
    """One lesson's part of nbgrader's tables. nbgrader's own SaveCells refuses once work has been graded."""

    def __init__(self, book: Gradebook, lesson: Lesson, outline: Result):
        self.db = book.db
        self._id("course", id="default_course")
        self.assignment = self._id("assignment", {"course_id": "default_course"}, name=lesson.name)
        self.notebook = self._id("notebook", {"name": lesson.path.stem}, assignment_id=self.assignment)
        rename = "UPDATE notebook SET name = :name WHERE id = :id AND name != :name"
        self.db.execute(rename, {"name": lesson.path.stem, "id": self.notebook})
        roles = dict(zip(lesson.ids, lesson.roles, strict=True))
        kinds = {name: cell["cell_type"] for name, _, cell in lesson.cells}
        graded = {q.id: {"max_score": q.points, "cell_type": kinds[q.id]} for q in outline.questions}
        tasks = {cell: graded.pop(cell) for cell in roles if roles[cell] == "task"}
        graded[ADJUSTMENT] = {"max_score": 0, "cell_type": "code"}
        answers: dict[str, dict[str, Any]] = {cell: {} for cell in roles if roles[cell] in ANSWERS}
        # A task takes both a mark and a comment.
        task_cells = self._cells("TaskCell", "task_cells", tasks)
        self.solution_cells = self._cells("SolutionCell", "solution_cells", answers) | task_cells
        self.grade_cells = self._cells("GradeCell", "grade_cells", graded) | task_cells

    def write(self, grade: Grade, shown: Shown, was_held: bool) -> None:
        assert grade.history
        attempt = grade.history.counted
        submission = self._id("submitted_assignment", assignment_id=self.assignment, student_id=grade.student)
        handed_in = datetime.fromisoformat(attempt.upload.sender.time) if attempt.handed_in else None
        extension = EPOCH + timedelta(seconds=shown.extension) if shown.extension else None
        self.db.execute(
            "UPDATE submitted_assignment SET timestamp = ?, extension = ? WHERE id = ?",
            [*(time and time.isoformat(" ", "microseconds") for time in (handed_in, extension)), submission],
        )
        copy = self._id(
            "submitted_notebook", {"flagged": False}, assignment_id=submission, notebook_id=self.notebook
        )
        if shown.held != was_held:  # any other flag is a marker's own
            self.db.execute("UPDATE submitted_notebook SET flagged = ? WHERE id = ?", [shown.held, copy])
        self._write_marks(grade, copy)

    def _write_marks(self, grade: Grade, copy: str) -> None:
        marks, answers = grade.marks, grade.result.answers

        def row(cell: str, cells: dict[str, str]) -> tuple[str, str, str]:
            """Its id changes with the answer, so that a page that still shows the old one cannot mark the new."""
            return (
                hashlib.sha256(f"{copy}{cells[cell]}{answers.get(cell)}".encode()).hexdigest()[:32],
                copy,
                cells[cell],
            )

        scores: list[tuple[Any, ...]] = []
        total = 0.0
        for question in grade.result.questions:
            mark = marks[question.id]
            needs_marking = mark.score is None and not grade.set_score
            scores.append(
                (*row(question.id, self.grade_cells), mark.auto, mark.manual, mark.extra, needs_marking)
            )
            total += mark.score or 0
        if grade.score is not None and abs(grade.score - total) > 1e-4:
            scores.append((*row(ADJUSTMENT, self.grade_cells), grade.score - total, None, None, False))
        comments = [
            (
                *row(cell, self.solution_cells),
                "No response." if answers.get(cell) == "" else None,
                marks[cell].comment or None if cell in marks else None,
            )
            for cell in self.solution_cells
        ]
        for table, cells in (("grade", self.grade_cells), ("comment", self.solution_cells)):
            rows = [(cell, copy) for cell in cells.values()]
            self.db.executemany(f"DELETE FROM {table} WHERE cell_id = ? AND notebook_id = ?", rows)
        self.db.executemany(
            """INSERT INTO grade (id, notebook_id, cell_id, auto_score, manual_score, extra_credit, needs_manual_grade)
            VALUES (?, ?, ?, ?, ?, ?, ?)""",
            scores,
        )
        self.db.executemany(
            "INSERT INTO comment (id, notebook_id, cell_id, auto_comment, manual_comment) VALUES (?, ?, ?, ?, ?)",
            comments,
        )

    def _cells(self, kind: str, table: str, wanted: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
        """Make the notebook's cells of one kind these, and return their ids by name."""
        query = "SELECT name, id FROM base_cell WHERE notebook_id = ? AND type = ?"
        for name, cell in self.db.execute(query, [self.notebook, kind]).fetchall():
            if name not in wanted:
                for where in (
                    "grade WHERE cell_id",
                    "comment WHERE cell_id",
                    f"{table} WHERE id",
                    "base_cell WHERE id",
                ):
                    self.db.execute(f"DELETE FROM {where} = ?", [cell])
        ids = {
            name: self._id("base_cell", name=name, notebook_id=self.notebook, type=kind) for name in wanted
        }
        for name, columns in wanted.items():
            self._id(table, id=ids[name], **columns)
        return ids

    def _id(self, table: str, also: Mapping[str, Any] = {}, **columns: Any) -> str:
        """The id of the row with these columns. If there is none, one is put in, with `also`."""
        where = " AND ".join(f"{name} = :{name}" for name in columns)
        if found := self.db.execute(f"SELECT id FROM {table} WHERE {where}", columns).fetchone():
            return str(found[0])
        row = {"id": uuid4().hex, **columns, **also}
        self.db.execute(f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        return str(row["id"])


def _write_student(book: Gradebook, grade: Grade) -> None:
    """A name of two parts stays, as it may have been typed in Formgrader. Any other gives way to the LMS's."""
    assert grade.history
    sender, person = grade.history.counted.upload.sender, grade.who.person
    name = person.name if person else sender.name
    name = "".join(letter for letter in name if letter not in '<>"&')  # Formgrader reads it as markup
    last, _, first = name.partition(",")
    if grade.is_group or not person:  # "Lab 1 Team 2" has no last name
        last, first = name, ""
    elif not first:
        first, _, last = name.rpartition(" ")
    book.db.execute(
        """INSERT INTO student (id, last_name, first_name) VALUES (:id, :last, :first) ON CONFLICT (id)
        DO UPDATE SET last_name = :last, first_name = :first WHERE coalesce(first_name, '') = ''""",
        {"id": grade.student, "last": last.strip(), "first": first.strip()},
    )


def _remove(folder: ClassFolder, book: Gradebook, key: Key) -> None:
    """The work is now under another name, or in another lesson. Its marks are in the log."""
    submission = """SELECT s.id FROM submitted_assignment AS s JOIN assignment AS a ON a.id = s.assignment_id
        WHERE s.student_id = ? AND a.name = ?"""
    copies = f"SELECT id FROM submitted_notebook WHERE assignment_id IN ({submission})"
    for rows in (
        f"grade WHERE notebook_id IN ({copies})",
        f"comment WHERE notebook_id IN ({copies})",
        f"submitted_notebook WHERE assignment_id IN ({submission})",
        f"submitted_assignment WHERE id IN ({submission})",
        "ridgelib_shown WHERE student = ? AND lesson = ?",
    ):
        book.db.execute(f"DELETE FROM {rows}", key)
    book.db.execute(
        "DELETE FROM student WHERE id = ? AND id NOT IN (SELECT student_id FROM submitted_assignment)",
        key[:1],
    )
    for stage in ("autograded", "feedback"):
        shutil.rmtree(folder.path(stage, *key), ignore_errors=True)
