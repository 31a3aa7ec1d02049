"""Keep the facts, and the results of runs, in `gradebook.db` beside nbgrader's own tables."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from ..course import Refusal
from ..course.folder import ClassFolder
from ..course.results import Result
from ..term.facts import Fact, Log

KINDS = {kind.__name__: kind for kind in Fact.__subclasses__()}
DECODE_RESULT = msgspec.json.Decoder(Result).decode
OUR_TABLES = [
    "ridgelib_fact (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, fact TEXT NOT NULL)",
    # By run. Under a lesson's own name is its outline, with any faults in its keys.
    "ridgelib_run (run TEXT PRIMARY KEY, result TEXT NOT NULL)",
    # What nbgrader's tables were last made to show, by which an edit in Formgrader can be told.
    "ridgelib_shown (student TEXT, lesson TEXT, shown TEXT NOT NULL, PRIMARY KEY (student, lesson))",
]
# The columns of each of nbgrader's tables that is written directly.
THEIR_TABLES = {
    "assignment": "id name duedate course_id",
    "notebook": "id name assignment_id kernelspec",
    "base_cell": "id name notebook_id type",
    "grade_cells": "id max_score cell_type",
    "task_cells": "id max_score cell_type",
    "solution_cells": "id",
    "student": "id first_name last_name email lms_user_id",
    "submitted_assignment": "id assignment_id student_id timestamp extension",
    "submitted_notebook": "id assignment_id notebook_id flagged late_submission_penalty",
    "grade": "id notebook_id cell_id auto_score manual_score extra_credit needs_manual_grade",
    "comment": "id notebook_id cell_id auto_comment manual_comment",
}


class Gradebook:
    def __init__(self, db: sqlite3.Connection):
        self.db = db
        self._facts: list[Fact] = []

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Formgrader waits meanwhile. One inside another is part of it."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def has_table(self, name: str) -> bool:
        return bool(self.columns(name))

    def columns(self, table: str) -> set[str]:
        return {name for (name,) in self.db.execute("SELECT name FROM pragma_table_info(?)", [table])}

    def add_our_tables(self) -> None:
        for table in OUR_TABLES:
            self.db.execute(f"CREATE TABLE {table}")

    def append(self, *facts: Fact) -> None:
        rows = [(type(fact).__name__, msgspec.json.encode(fact).decode()) for fact in facts]
        with self.transaction():
            self.db.executemany("INSERT INTO ridgelib_fact (kind, fact) VALUES (?, ?)", rows)

    def log(self) -> Log:
        query = "SELECT number, kind, fact FROM ridgelib_fact WHERE number > ? ORDER BY number"
        for number, kind, text in self.db.execute(query, [len(self._facts)]).fetchall():
            self._facts.append(msgspec.json.decode(text, type=KINDS[kind]))
            self._facts[-1].number = number
        return Log(self._facts)

    def results(self) -> dict[str, Result]:
        return {
            run: DECODE_RESULT(text) for run, text in self.db.execute("SELECT run, result FROM ridgelib_run")
        }

    def save_results(self, results: Iterable[tuple[str, Result]]) -> dict[str, Result]:
        """Returns them as the next command will read them. Their solutions stay in the run's folder."""
        rows = [(run, msgspec.json.encode(replace(result, solutions={})).decode()) for run, result in results]
        with self.transaction():
            self.db.executemany("INSERT OR REPLACE INTO ridgelib_run VALUES (?, ?)", rows)
        return {run: DECODE_RESULT(text) for run, text in rows}


@contextlib.contextmanager
def open_gradebook(folder: ClassFolder) -> Iterator[Gradebook]:
    path = folder.root / "gradebook.db"
    try:
        if not path.exists():
            _create(path)
        with contextlib.closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db:
            book = Gradebook(db)
            for table, columns in THEIR_TABLES.items():
                if book.columns(table) != set(columns.split()):
                    raise Refusal(
                        f"{path} has nbgrader's `{table}` table in a form that ridgelib does not know. "
                        "Run: pip install 'nbgrader>=0.9.5,<0.10'"
                    )
            yield book
    except sqlite3.DatabaseError as error:
        raise Refusal(f"{path} cannot be used: {error}. No finished work was lost.") from None


def recorded_facts(root: Path) -> Log:
    """Of a class that is only being read, and so is not upgraded. There are none before format 3."""
    if not (root / "gradebook.db").exists():
        return Log([])
    address = f"{(root / 'gradebook.db').resolve().as_uri()}?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True, timeout=60)) as db:
        book = Gradebook(db)
        return book.log() if book.has_table("ridgelib_fact") else Log([])


def _create(path: Path) -> None:
    """nbgrader's tables, with their version. nbgrader itself would look for `alembic` on PATH to do that."""
    import sqlalchemy as sql
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from nbgrader import api, dbutil

    partial = path.with_name(".partial")
    partial.unlink(missing_ok=True)
    url = sql.URL.create("sqlite", database=str(partial))
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        MigrationContext.configure(connection).stamp(ScriptDirectory(dbutil.ALEMBIC_DIR), "head")
        api.Base.metadata.create_all(connection)
    partial.replace(path)
