"""Run a rebuilt submission and mark it. Answers come out of the student's process; keys never go in."""

import ast
import builtins
from contextlib import closing
from dataclasses import dataclass, field, replace

from ..answers.own import ID, NEEDS_ID
from ..answers.verdicts import Verdict
from .cells import Cell
from .launcher import Launcher, Stopped, Unsure
from .lesson import Lesson
from .plan import names, plan
from .rebuild import label, parse
from .session import Session

MOST_OUTPUT = 20_000_000
Verdicts = dict[str, list[Verdict]]


@dataclass
class Score:
    verdicts: Verdicts = field(default_factory=dict)  # by the id of the check cell
    typed_id: str = ""
    notes: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    errors: dict[int, dict[str, str]] = field(default_factory=dict)  # by the position of the cell
    call_errors: dict[str, str] = field(default_factory=dict)
    rebound: bool = False


def score(lesson: Lesson, cells: list[Cell], launcher: Launcher) -> Score:
    """Also fills in each cell's outputs. Raises Unsure if the run cannot be trusted."""
    result = _run(lesson, cells, launcher, tidy=False)
    if result.rebound and (result.errors or result.call_errors):
        _rescue(lesson, result, _run(lesson, [replace(cell) for cell in cells], launcher, tidy=True))
    _explain(lesson, cells, result)
    return result


def _run(lesson: Lesson, cells: list[Cell], launcher: Launcher, tidy: bool) -> Score:
    result, code, room = Score(), plan(cells), MOST_OUTPUT
    with closing(Session(launcher, _modules(lesson), lesson.data_files, tidy)) as session:
        for i, cell in enumerate(cells):
            if cell.by_student and cell.kind == "code" and code.get(i, "").strip() != cell.source.strip():
                result.notes.append("An untouched `...` would have wiped out your answer, and was skipped.")
            if i in code:
                outputs, error = session.run(code[i], not cell.by_student)
                room -= len(str(outputs))
                cell.outputs = outputs if room > 0 else [{"name": "stdout", "text": "… (output cut)"}]
                if error:
                    result.errors[i] = error
                    cell.outputs.append({"error": f"{error['name']}: {error['text']}"})
            elif cell.slot and cell.role == "check":
                question = lesson.questions[cell.slot.id]
                result.verdicts[cell.slot.id] = question.mark(session)
                if question.pools:
                    result.typed_id = session.read("student_id", ID).text
        _look_further_down(lesson, cells, code, session, result)
        try:
            if session.tampered():
                result.holds.append("The notebook changes the answer checker. That did not affect its marks.")
        except Stopped as stopped:
            raise Unsure(f"the notebook {stopped} after its last cell") from None
        result.call_errors, result.rebound = session.call_errors, session.rebound
    return result


def _look_further_down(
    lesson: Lesson, cells: list[Cell], code: dict[int, str], session: Session, result: Score
) -> None:
    """Mark again, at the end, any question that the student went on answering below its check."""
    for i, cell in enumerate(cells):
        if not (cell.slot and cell.role == "check"):
            continue
        question, first = lesson.questions[cell.slot.id], result.verdicts[cell.slot.id]
        later = {name for k in code if k > i and cells[k].by_student for name in names(code[k])[1]}
        unfinished = {v.part for v in first if v.state != "right"}
        needs_helper = any(session.call_errors.get(part) == "NameError" for part in unfinished)
        if not (
            unfinished and (later & {*unfinished, *["student_id"] * bool(question.pools)} or needs_helper)
        ):
            continue
        for part in later & unfinished:
            session.stopped_functions.pop(part, None)
        for k, (old, new) in enumerate(zip(first, question.mark(session), strict=True)):
            if old.state in ("unanswered", "unreadable") and new.state not in ("unanswered", old.state):
                first[k] = new
                result.notes.append(f"`{old.part}` was taken from below its check.")
                if question.pools:
                    result.typed_id = session.read("student_id", ID).text
            elif new.earned > old.earned:
                result.holds.append(f"`{old.part}` has one answer above its check and a better one below it.")


def _rescue(lesson: Lesson, result: Score, tidied: Score) -> None:
    """Where reusing a name such as `np` or `sum` broke an answer, take it from a run without that."""
    for check, verdicts in result.verdicts.items():
        for k, (old, new) in enumerate(zip(verdicts, tidied.verdicts[check], strict=True)):
            broke = old.state in ("unanswered", "unreadable") or old.part in result.call_errors
            if broke and (new.earned > old.earned or (old.state == "unanswered" and new.state != old.state)):
                verdicts[k] = new
                result.notes.append(f"`{old.part}` was marked with a reused name, such as `np`, set back.")


def _explain(lesson: Lesson, cells: list[Cell], result: Score) -> None:
    """Say why an answer is missing, and hold the work if this computer may be the reason."""
    outside = ""  # the first error that the student's own computer may not have raised
    for i, cell in enumerate(cells):
        if error := result.errors.get(i):
            if _environmental(error["family"]) and not (outside and cell.role == "extra"):
                outside = f"{error['name']}: {error['text']}"
            if error["family"] == "Stopped":
                where = label(lesson, cell.slot) if cell.slot else "an extra cell"
                result.notes.append(f"In {where}: {error['text']}")
        if not (cell.slot and cell.role == "check"):
            continue
        verdicts, title = result.verdicts[cell.slot.id], lesson.heading(cell.slot)
        own = {slot.id for slot in lesson.answer_slots(cell.slot)}
        failed = [e for k, e in result.errors.items() if (slot := cells[k].slot) and slot.id in own]
        for k, verdict in enumerate(verdicts):
            raised = result.call_errors.get(verdict.part, "") if verdict.state != "right" else ""
            missing = verdict.state == "unanswered" and (failed or _tried(verdict.part, cells, result))
            if missing:
                error = (failed or _tried(verdict.part, cells, result))[-1]
                message = f"Its cell did not finish. {error['name']}: {error['text']}"
                verdicts[k] = replace(verdict, state="unreadable", message=message)
                raised = error["family"]
            if _environmental(raised) or (outside and raised == "NameError"):
                cause = outside or verdict.message
                result.holds.append(f"{title} may need something that the grader lacks or forbids ({cause}).")
            if verdict.message == NEEDS_ID:
                result.holds.append(
                    f"{title} is answered, but no student id was typed, so its numbers are not known."
                )
            elif verdict.message.startswith(("The function ran", "The function crashed")):
                result.notes.append(f"In {title}: {verdict.message}")


def _tried(name: str, cells: list[Cell], result: Score) -> list[dict[str, str]]:
    """The errors of the student's extra cells that would have set this name."""
    return [
        e for i, e in result.errors.items() if cells[i].role == "extra" and name in names(cells[i].source)[1]
    ]


def _environmental(family: str) -> bool:
    kind = getattr(builtins, family, None)
    return isinstance(kind, type) and issubclass(kind, ImportError | OSError | EOFError)


def _modules(lesson: Lesson) -> list[str]:
    """What the lesson's own cells import, to be loaded once rather than for each student."""
    trees = [parse(slot.released) for slot in lesson.slots if slot.role == "given"]
    nodes = [node for tree in trees if tree for node in tree.body]
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return plain + [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
