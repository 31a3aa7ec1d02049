"""Keep marks in nbgrader's gradebook, one transaction a submission.

Lessons go in through nbgrader's API. Marks go straight into its tables, because the API commits once for each cell.
"""

import contextlib
import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import msgspec
import sqlalchemy as sql
from nbgrader import __version__ as nbgrader_version
from nbgrader import api, dbutil
from sqlalchemy.dialects.sqlite import insert

from ..course import Refusal
from ..course.attempts import History, Key
from ..course.folder import ClassFolder
from ..course.grades import Mark
from ..course.lesson import Lesson
from ..course.notes import Note
from ..course.results import Result

# It sits beside nbgrader's tables so that a result and its marks change in one transaction.
RESULTS = sql.Table(
    "ridgelib_result",
    sql.MetaData(),
    sql.Column("student", sql.Text, primary_key=True),
    sql.Column("lesson", sql.Text, primary_key=True),
    sql.Column("result", sql.Text, nullable=False),
    sql.Column("solutions", sql.Text, nullable=False),
)
GRADES, COMMENTS, STUDENTS = api.Grade.__table__, api.Comment.__table__, api.Student.__table__
SUBMISSIONS, COPIES = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
BY_HAND = {
    "manual_score": "a mark of {:g}",
    "extra_credit": "extra credit of {:g}",
    "manual_comment": "the comment “{}”",
}
# The columns of each table that is written directly.
SCHEMA = {
    STUDENTS: "id first_name last_name email lms_user_id",
    SUBMISSIONS: "id assignment_id student_id timestamp extension",
    COPIES: "id assignment_id notebook_id flagged late_submission_penalty",
    GRADES: "id notebook_id cell_id auto_score manual_score extra_credit needs_manual_grade",
    COMMENTS: "id notebook_id cell_id auto_comment manual_comment",
}


class Gradebook:
    def __init__(self, book: Any):
        self.book, self.db = book, book.db
        self.notebooks: dict[str, tuple[str, str, dict[str, str], dict[str, str]]] = {}

    def results(self, only: str | None = None) -> dict[Key, Result]:
        query = sql.select(RESULTS.c.student, RESULTS.c.lesson, RESULTS.c.result)
        rows = self.db.execute(query.filter_by(lesson=only) if only else query)
        return {(student, lesson): msgspec.json.decode(text, type=Result) for student, lesson, text in rows}

    def solutions(self, student: str, lesson: str) -> dict[str, dict[str, str]]:
        text = self.db.scalar(sql.select(RESULTS.c.solutions).filter_by(student=student, lesson=lesson))
        return dict(json.loads(text))

    def students(self) -> list[str]:
        return [student.id for student in self.book.students]

    def marks(self) -> dict[Key, dict[str, Mark]]:
        """Every mark and comment, by the id of its cell."""
        marks: dict[Key, dict[str, Mark]] = defaultdict(lambda: defaultdict(Mark))
        rows = self._rows(GRADES, "auto_score", "manual_score", "extra_credit")
        for student, lesson, cell, *values in rows:
            auto, manual, extra = (None if value in (None, "") else float(value) for value in values)
            marks[student, lesson][cell] = Mark(auto, manual, extra)
        for student, lesson, cell, comment in self._rows(COMMENTS, "manual_comment"):
            if comment:
                marks[student, lesson][cell].comment = comment
        return marks

    def due_dates(self) -> dict[str, datetime]:
        """Those set in Formgrader, which keeps them in UTC."""
        return {a.name: a.duedate.replace(tzinfo=UTC) for a in self.book.assignments if a.duedate}

    def extensions(self) -> dict[Key, timedelta]:
        extended = self.db.query(api.SubmittedAssignment).filter(SUBMISSIONS.c.extension.is_not(None))
        return {(submission.student_id, submission.name): submission.extension for submission in extended}

    def sync(self, lesson: Lesson) -> None:
        """Match the gradebook's cells to the lesson. nbgrader's SaveCells refuses once work has been graded."""
        book, name = self.book, lesson.name
        book.update_or_create_assignment(name)
        notebook = book.update_or_create_notebook(name, name)
        graded = {slot.id: slot for slot in lesson.graded}
        answers = {slot.id for slot in lesson.slots if slot.role in ("answer", "written")}
        for cells, wanted in ((notebook.grade_cells, graded), (notebook.solution_cells, answers)):
            for cell in [cell for cell in cells if cell.name not in wanted]:
                for table in (GRADES, COMMENTS):
                    self.db.execute(table.delete().where(table.c.cell_id == cell.id))
                self.db.delete(cell)
        self.db.commit()
        points = {cell.name: cell.max_score for cell in notebook.grade_cells}
        for slot in (slot for slot in graded.values() if points.get(slot.id) != slot.points):
            if points.get(slot.id):  # the same transaction as the new maximum, which the next line commits
                factor, cell = slot.points / points[slot.id], book.find_grade_cell(slot.id, name, name)
                scaled = sql.func.round(GRADES.c.manual_score * factor, 6)
                self.db.execute(GRADES.update().filter_by(cell_id=cell.id).values(manual_score=scaled))
            book.update_or_create_grade_cell(slot.id, name, name, max_score=slot.points, cell_type=slot.kind)
        for cell in sorted(answers - {cell.name for cell in notebook.solution_cells}):
            book.add_solution_cell(cell, name, name)
        ids = [
            {cell.name: cell.id for cell in cells}
            for cells in (notebook.grade_cells, notebook.solution_cells)
        ]
        self.notebooks[name] = notebook.assignment_id, notebook.id, ids[0], ids[1]

    def record(self, history: History, result: Result, earlier: Result | None) -> None:
        """Store one submission's automatic marks. Manual marks stay where the answer has not changed."""
        student, attempt = history.student, history.current
        assignment, notebook, grade_cells, solution_cells = self.notebooks[history.lesson]
        self.db.execute(insert(STUDENTS).on_conflict_do_nothing(), {"id": student, "last_name": attempt.name})
        timestamp = datetime.fromisoformat(attempt.time) if attempt.dated else None
        [submission] = self._put(
            SUBMISSIONS, {"assignment_id": assignment, "student_id": student, "timestamp": timestamp}
        )
        was_held = bool(earlier and earlier.holds)  # any other flag is a marker's own
        flag = {"flagged": bool(result.holds)} if result.holds or was_held else {}
        [copy] = self._put(COPIES, {"assignment_id": submission, "notebook_id": notebook} | flag)
        for cell in _changed_answers(result, earlier) if earlier else ():
            self._withdraw(copy, grade_cells.get(cell), solution_cells.get(cell), cell, result)
        scores = {grade_cells[q.id]: None if result.holds else q.automatic for q in result.questions}
        self._put(GRADES, *({"notebook_id": copy, "cell_id": c, "auto_score": s} for c, s in scores.items()))
        unmarked = GRADES.c.auto_score.is_(None) & GRADES.c.manual_score.is_(None)
        self.db.execute(GRADES.update().filter_by(notebook_id=copy).values(needs_manual_grade=unmarked))
        remarks = {
            i: "No response." if result.answers.get(c) == "" else None for c, i in solution_cells.items()
        }
        self._put(
            COMMENTS, *({"notebook_id": copy, "cell_id": c, "auto_comment": r} for c, r in remarks.items())
        )
        self.save_result((student, history.lesson), result)
        self.db.commit()

    def save_result(self, key: Key, result: Result) -> None:
        saved = {"result": json.dumps(vars(result) | {"solutions": {}}, default=vars)}
        saved |= {"student": key[0], "lesson": key[1], "solutions": json.dumps(result.solutions)}
        self.db.execute(RESULTS.insert().prefix_with("OR REPLACE"), saved)

    def _withdraw(
        self, copy: str, grade_cell: str | None, comment_cell: str | None, cell: str, result: Result
    ) -> None:
        """The rows are deleted, so that a Formgrader page still showing the old answer cannot mark it."""
        title = next((q.title for q in result.questions if cell in (q.id, *q.answer_cells)), cell)
        for table, cell_id in ((GRADES, grade_cell), (COMMENTS, comment_cell)):
            rows = self.db.execute(
                table.delete().filter_by(notebook_id=copy, cell_id=cell_id).returning(table)
            )
            for row in rows.mappings():
                for what in (
                    words.format(row[name])
                    for name, words in BY_HAND.items()
                    if row.get(name) not in (None, "")
                ):
                    text = f"{title}: {what} was withdrawn, as the answer has changed."
                    result.withdrawn.append(
                        Note("withdrawn" if table is GRADES else "comment_withdrawn", text)
                    )

    def _put(self, table: Any, *rows: dict[str, Any]) -> list[str]:
        """Insert or update rows, each identified by its first two columns, and return their ids."""
        return list(self.db.scalars(_upsert(table, *rows[0]), rows))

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


@cache
def _upsert(table: Any, *columns: str) -> Any:
    """Building the statement takes longer than running it."""
    new = insert(table)
    changes = {name: new.excluded[name] for name in columns}
    return new.on_conflict_do_update(columns[:2], set_=changes).returning(table.c.id)


def _changed_answers(result: Result, earlier: Result) -> set[str]:
    """The cells whose answer the student has changed. Also carries over what the new result must remember."""
    result.withdrawn = list(earlier.withdrawn)
    if not result.answers:  # the new file could not be read, so the last answers seen still stand
        result.answers, result.notebook = earlier.answers, earlier.notebook
    if result.notebook == earlier.notebook:  # the same file: any difference comes from an edit to the lesson
        return set()
    return {cell for cell, answer in result.answers.items() if earlier.answers.get(cell, answer) != answer}


@contextlib.contextmanager
def open_gradebook(folder: ClassFolder) -> Iterator[Gradebook]:
    for table, columns in SCHEMA.items():
        if set(table.c.keys()) != set(columns.split()):
            raise Refusal(
                f"nbgrader {nbgrader_version} keeps its `{table}` table in a form that ridgelib does not know. "
                "Run: pip install 'nbgrader>=0.9.5,<0.10'"
            )
    path = folder.root / "gradebook.db"
    url = sql.URL.create("sqlite", database=str(path), query={"timeout": "60"})
    try:
        _prepare(url)
        with api.Gradebook(url) as book:
            yield Gradebook(book)
    except sql.exc.DatabaseError as error:
        raise Refusal(f"{path} cannot be used: {error.orig}. No finished work was lost.") from None


def _prepare(url: sql.URL) -> None:
    """Add our table, and give a new database its version. nbgrader would look for `alembic` on PATH to do that."""
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        if not sql.inspect(connection).get_table_names():
            from alembic.migration import MigrationContext
            from alembic.script import ScriptDirectory

            MigrationContext.configure(connection).stamp(ScriptDirectory(dbutil.ALEMBIC_DIR), "head")
        RESULTS.create(connection, checkfirst=True)
