"""Keep marks in nbgrader's gradebook, one transaction a submission."""

import contextlib
import json
import os
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api, utils

from ..answers.verdicts import Verdict
from . import Refusal
from .attempts import History
from .folder import ClassFolder
from .lesson import Lesson

# What lies behind each mark. It sits beside nbgrader's tables so that both change in one transaction.
RECORDS = sql.Table(
    "ridgelib_record",
    sql.MetaData(),
    sql.Column("student", sql.Text, primary_key=True),
    sql.Column("lesson", sql.Text, primary_key=True),
    sql.Column("record", sql.Text, nullable=False),
)
GRADES, COMMENTS = api.Grade.__table__, api.Comment.__table__
Key = tuple[str, str]  # student, lesson


@dataclass
class Record:
    inputs: str = ""  # a digest of the submission, the lesson and the limits
    grader: str = ""  # a digest of ridgelib itself; empty if the run should be tried again
    notebook: str = ""  # a digest of the file that was run
    verdicts: dict[str, list[Verdict]] = field(default_factory=dict)
    scores: dict[str, float | None] = field(default_factory=dict)  # None: for a person to decide
    answers: dict[str, str] = field(default_factory=dict)
    typed_id: str = ""
    notes: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)  # manual marks that no longer apply


@dataclass
class Mark:
    auto: float | None = None
    manual: float | None = None
    extra: float | None = None
    comment: str = ""

    @property
    def score(self) -> float | None:
        given = self.auto if self.manual is None else self.manual
        return None if given is None else given + (self.extra or 0)


class Gradebook:
    def __init__(self, book: Any):
        self.db, self.course = book.db, book.course_id
        self.notebooks: dict[str, tuple[str, str, dict[str, str], dict[str, str]]] = {}
        RECORDS.create(book.engine, checkfirst=True)

    def records(self) -> dict[Key, Record]:
        records = {}
        for student, lesson, text in self.db.execute(sql.select(RECORDS)):
            saved = json.loads(text)
            saved["verdicts"] = {
                check: [Verdict(**v) for v in group] for check, group in saved["verdicts"].items()
            }
            records[student, lesson] = Record(**saved)
        return records

    def students(self) -> list[str]:
        return list(self.db.scalars(sql.select(api.Student.id)))

    def marks(self) -> dict[Key, dict[str, Mark]]:
        """Every mark and comment, by the id of its cell."""
        marks: dict[Key, dict[str, Mark]] = defaultdict(lambda: defaultdict(Mark))
        for student, lesson, cell, *values in self._rows(
            GRADES, "auto_score", "manual_score", "extra_credit"
        ):
            marks[student, lesson][cell] = Mark(*(None if v in (None, "") else float(v) for v in values))  # type: ignore[arg-type]
        for student, lesson, cell, comment in self._rows(COMMENTS, "manual_comment"):
            if comment:
                marks[student, lesson][cell].comment = comment
        return marks

    def late(self) -> set[Key]:
        """Work that came after a due date set in Formgrader."""
        query = (
            self.db.query(api.SubmittedAssignment)
            .join(api.Assignment)
            .filter(api.Assignment.duedate.is_not(None))
        )
        return {(s.student_id, s.name) for s in query if s.total_seconds_late > 0}

    def sync(self, lesson: Lesson) -> None:
        """Match the gradebook's cells to the lesson. nbgrader's SaveCells refuses once work has been graded."""
        assignment = self.db.query(api.Assignment).filter_by(name=lesson.name).first()
        assignment = assignment or api.Assignment(lesson.name, course_id=self.course)
        self.db.add(assignment)
        notebook = next((n for n in assignment.notebooks if n.name == lesson.name), None)
        notebook = notebook or api.Notebook(name=lesson.name, assignment=assignment)
        self.db.add(notebook)
        notebook.kernelspec = json.dumps(lesson.master.metadata.get("kernelspec", {}))
        wanted: dict[tuple[type, str], dict[str, Any]] = {}
        for cell in lesson.saved.cells:
            if "checksum" not in (tags := cell.metadata.get("nbgrader", {})):
                continue
            name, kind = tags["grade_id"], {"cell_type": cell.cell_type}
            wanted[api.SourceCell, name] = kind | {
                "locked": utils.is_locked(cell),
                "source": cell.source,
                "checksum": tags["checksum"],
            }
            if utils.is_grade(cell):
                wanted[api.GradeCell, name] = kind | {"max_score": float(tags["points"])}
            if utils.is_solution(cell):
                wanted[api.SolutionCell, name] = {}
        rows = {
            (type(row), row.name): row
            for row in (*notebook.source_cells, *notebook.grade_cells, *notebook.solution_cells)
        }
        for key in rows.keys() - wanted.keys():
            for table in (GRADES, COMMENTS):
                self.db.execute(table.delete().where(table.c.cell_id == rows[key].id))
            self.db.delete(rows.pop(key))
        for (table, name), values in wanted.items():
            if (table, name) not in rows:
                rows[table, name] = table(name=name, notebook=notebook)
                self.db.add(rows[table, name])
            for attribute, value in values.items():
                setattr(rows[table, name], attribute, value)
        self.db.flush()
        ids = [
            {name: row.id for (t, name), row in rows.items() if t is table}
            for table in (api.GradeCell, api.SolutionCell)
        ]
        self.notebooks[lesson.name] = assignment.id, notebook.id, ids[0], ids[1]
        self.db.commit()

    def record(self, lesson: Lesson, history: History, record: Record, earlier: Record) -> None:
        """Store one submission's automatic marks. Manual marks stay where the answer has not changed."""
        student, attempt = history.student, history.current
        assignment_id, notebook_id, grade_cells, solution_cells = self.notebooks[lesson.name]
        self._put(api.Student.__table__, {"id": student}, {}, last_name=attempt.name)
        owner = {"assignment_id": assignment_id, "student_id": student}
        submission, _ = self._put(
            api.SubmittedAssignment.__table__, owner, {"timestamp": _time(attempt.time)}
        )
        owner = {"assignment_id": submission, "notebook_id": notebook_id}
        notebook, fresh = self._put(
            api.SubmittedNotebook.__table__, owner, {"flagged": True} if record.holds else {}
        )
        if not record.answers:  # an unreadable file changes no answer
            record.answers, record.notebook = earlier.answers, earlier.notebook
        changed = {
            cell for cell, answer in record.answers.items() if earlier.answers.get(cell, answer) != answer
        }
        if record.notebook == earlier.notebook:  # nor does an edit to the lesson
            changed = set()
        record.withdrawn = list(earlier.withdrawn)
        old_grades, old_comments = (
            {}
            if fresh
            else {row.cell_id: row for row in self.db.execute(t.select().where(t.c.notebook_id == notebook))}
            for t in (GRADES, COMMENTS)
        )
        grades, comments = [], []
        for slot in lesson.graded:
            old, auto = old_grades.get(grade_cells[slot.id]), record.scores.get(slot.id)
            if old and (slot.id in changed or (old.manual_score or 0) > slot.points):
                if old.manual_score is not None:
                    cause = (
                        "the answer has changed" if slot.id in changed else "the question is now worth less"
                    )
                    record.withdrawn.append(
                        f"{lesson.heading(slot)}: a mark of {old.manual_score:g} was withdrawn, as {cause}."
                    )
                old = None  # a new row, so that a Formgrader page still showing the old answer cannot mark it
            manual = old.manual_score if old else None
            grades.append(
                {"id": old.id if old else api.new_uuid(), "cell_id": grade_cells[slot.id], "auto_score": auto}
                | {"manual_score": manual, "extra_credit": old.extra_credit if old else None}
                | {"needs_manual_grade": auto is None and manual is None}
            )
        for cell, cell_id in solution_cells.items():
            old = old_comments.get(cell_id)
            if old and cell in changed:
                record.withdrawn += [
                    f"A comment on an earlier answer was withdrawn: {old.manual_comment}"
                ] * bool(old.manual_comment)
                old = None
            comments.append(
                {"id": old.id if old else api.new_uuid(), "cell_id": cell_id}
                | {"manual_comment": old.manual_comment if old else None}
                | {"auto_comment": "No response." if record.answers.get(cell) == "" else None}
            )
        for table, rows in ((GRADES, grades), (COMMENTS, comments)):
            if not fresh:
                self.db.execute(table.delete().where(table.c.notebook_id == notebook))
            if rows:
                self.db.execute(table.insert(), [row | {"notebook_id": notebook} for row in rows])
        saved = {"student": student, "lesson": lesson.name, "record": json.dumps(record, default=vars)}
        self.db.execute(RECORDS.insert().prefix_with("OR REPLACE"), saved)
        self.db.commit()

    def _put(
        self, table: Any, owner: dict[str, str], values: dict[str, Any], **initial: Any
    ) -> tuple[str, bool]:
        """The id of the owner's row, and whether it had to be made."""
        found = self.db.scalar(sql.select(table.c.id).filter_by(**owner))
        if found is None:
            return self.db.execute(table.insert(), owner | values | initial).inserted_primary_key[0], True
        if values:
            self.db.execute(table.update().where(table.c.id == found).values(values))
        return found, False

    def _rows(self, table: Any, *columns: str) -> Any:
        names = api.SubmittedAssignment.student_id, api.Assignment.name, api.BaseCell.name
        return self.db.execute(
            sql.select(*names, *(table.c[column] for column in columns))
            .select_from(table)
            .join(api.BaseCell, api.BaseCell.id == table.c.cell_id)
            .join(api.SubmittedNotebook, api.SubmittedNotebook.id == table.c.notebook_id)
            .join(api.SubmittedAssignment, api.SubmittedAssignment.id == api.SubmittedNotebook.assignment_id)
            .join(api.Assignment, api.Assignment.id == api.SubmittedAssignment.assignment_id)
        )


@contextlib.contextmanager
def open_gradebook(folder: ClassFolder) -> Iterator[Gradebook]:
    path, search = folder.root / "gradebook.db", os.environ.get("PATH", os.defpath)
    # nbgrader runs `alembic` from PATH to stamp a new database, and this environment may not be on it.
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + search
    try:
        with api.Gradebook(sql.URL.create("sqlite", database=str(path), query={"timeout": "60"})) as book:
            yield Gradebook(book)
    except sql.exc.DatabaseError as error:
        raise Refusal(f"{path} cannot be used: {error.orig}. No finished work was lost.") from None
    finally:
        os.environ["PATH"] = search


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None
