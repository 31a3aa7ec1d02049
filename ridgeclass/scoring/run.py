"""Run a rebuilt submission from the top, and collect its answers. No key goes into the worker."""

import re
from dataclasses import dataclass, field
from typing import Any

from ridgelib.answers import Question
from ridgelib.answers.calls import Outcome
from ridgelib.answers.forms import NOT_ANSWERED, Form, Reading
from ridgelib.answers.functions import FunctionPart

from ..course.lesson import Lesson
from ..course.notebook import Cell
from ..course.notes import Note
from ..course.statements import Statement, sets, statements
from ..sandbox.session import CellError, Session
from .cells_to_run import cells_to_run

MOST_OUTPUT = 20_000_000


@dataclass
class Collected:
    """One question's answers, as they stood at one moment. `Question.mark` reads them from here."""

    readings: dict[str, Reading] = field(default_factory=dict)
    outcomes: dict[str, dict[int, Outcome]] = field(default_factory=dict)  # by the id of a case's arguments
    errors: dict[str, CellError] = field(default_factory=dict)  # for answers whose own statement failed

    def read(self, name: str, form: Form) -> Reading:
        return self.readings[name]

    def call(self, name: str, arguments: tuple[Any, ...]) -> Outcome:
        return self.outcomes[name][id(arguments)]

    def copy(self) -> "Collected":
        return Collected(dict(self.readings), dict(self.outcomes), dict(self.errors))

    def usable(self, name: str) -> bool:
        if name in self.readings:
            return not self.readings[name].problem
        return any(outcome.array is not None for outcome in self.outcomes[name].values())

    def take(self, name: str, other: "Collected") -> None:
        self.errors.pop(name, None)
        if name in self.readings:
            self.readings[name] = other.readings[name]
        else:
            self.outcomes[name] = other.outcomes[name]


class Run:
    def __init__(self, lesson: Lesson, cells: list[Cell], session: Session):
        """Also fills in each cell's outputs."""
        self.lesson, self.cells, self.session = lesson, cells, session
        self.at_check: dict[str, Collected] = {}
        self.set_later: dict[str, set[str]] = {}  # by check: the names that the student's cells set below it
        self.failed: dict[str, CellError] = {}  # names whose last assignment did not finish
        # Of those, the ones that the student had a value for, and all that is worked out from them.
        # They may still hold an older value here, which is not the student's answer.
        self.unknown: set[str] = set()
        self.notes: list[Note] = []
        code, room = cells_to_run(cells), MOST_OUTPUT
        for i, cell in enumerate(cells):
            if cell.by_student and cell.kind == "code" and code.get(i, "").strip() != cell.source.strip():
                text = "An untouched `...` would have wiped out your answer, and was skipped."
                self.notes.append(Note("blank_skipped", text))
            if i in code:
                outputs = self._run_cell(cell, code[i])
                room -= len(str(outputs))
                cell.outputs = outputs if room > 0 else [{"name": "stdout", "text": "… (output cut)"}]
                for names in self.set_later.values() if cell.by_student else ():
                    names |= sets(code[i])
            elif cell.slot and cell.role == "check":
                self.at_check[cell.slot.id] = self.collect(lesson.questions[cell.slot.id])
                self.set_later[cell.slot.id] = set()

    def collect(self, question: Question) -> Collected:
        found, session = Collected(), self.session
        for name, form in question.forms.items():
            found.readings[name] = (
                Reading(problem=NOT_ANSWERED) if name in self.unknown else session.read(name, form)
            )
        for name, part in question.parts.items():
            if isinstance(part, FunctionPart):
                session.stopped_functions.pop(name, None)
                found.outcomes[name] = {id(case): session.call(name, case) for case in part.cases.values()}
        names = found.readings.keys() | found.outcomes.keys()
        found.errors = {name: error for name, error in self.failed.items() if name in names}
        return found

    def _run_cell(self, cell: Cell, code: str) -> list[Any]:
        outputs, error = self.session.run(code, not cell.by_student)
        if error and not error.family:
            self.notes.append(Note("stopped", f"In {self.lesson.label(cell.slot)}: {error.text}"))
        # Parts earn their marks separately, and a cell that ran for the student should do here all that it can.
        go_on = cell.role == "answer" or (cell.by_student and cell.ran_cleanly)
        for statement in statements(code):
            cause = error if error and statement.rows.stop >= error.line else None
            if cause and go_on and cause.line - 1 not in statement.rows and len(statements(code)) > 1:
                cause = self._run_alone(cell, statement)
            self._track(statement, cause, cell.ran_cleanly)
        return [*outputs, {"error": error.text}] if error else outputs

    def _run_alone(self, cell: Cell, statement: Statement) -> CellError | None:
        error = self.session.run(statement.code, ours=False)[1]
        if statement.sets and not error:
            text = f"Some code in {self.lesson.label(cell.slot)} failed, and the rest was run without it."
            self.notes.append(Note("rest_of_cell_run", text))
        return error

    def _track(self, statement: Statement, error: CellError | None, ran_for_student: bool) -> None:
        is_definition = statement.code.startswith("def ")  # it reads nothing until it is called
        inherited = set() if is_definition else statement.reads & self.unknown
        cause = self.failed[min(inherited)] if inherited else error
        for name in statement.sets:
            self.failed.pop(name, None)
            self.unknown.discard(name)
        if cause:
            self.failed |= dict.fromkeys(statement.sets, cause)
            self.unknown |= statement.sets if inherited or ran_for_student else set()


def modules_to_load(lesson: Lesson) -> list[str]:
    """What the lesson's own cells import, to be loaded once rather than for each student."""
    given = "\n".join(slot.released for slot in lesson.slots if slot.role == "given")
    return re.findall(r"(?m)^(?:from|import) ([\w.]+)", given)
