"""Run a rebuilt submission and mark it. Answers come out of the student's process; keys never go in."""

import ast
from contextlib import closing
from dataclasses import replace

from ..answers.forms import NOT_ANSWERED
from ..answers.own import ID
from .cells import Cell
from .doubts import Score, describe, explain
from .launcher import Launcher, Stopped, Unsure
from .lesson import Lesson
from .plan import plan
from .session import Session
from .syntax import assigned, names, parse

MOST_OUTPUT = 20_000_000


def score(lesson: Lesson, cells: list[Cell], launcher: Launcher) -> Score:
    """Also fills in each cell's outputs. Raises Unsure if the run cannot be trusted."""
    result = _run(lesson, cells, launcher, tidy=False)
    if result.rebound and (result.errors or result.call_errors):
        _rescue(lesson, result, _run(lesson, [replace(cell) for cell in cells], launcher, tidy=True))
    explain(lesson, cells, result)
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
                    cell.outputs.append({"error": describe(error)})
                    if cell.role == "answer" and error["family"] != "Stopped":
                        result.notes += _salvage(lesson, cell, session)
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


def _salvage(lesson: Lesson, cell: Cell, session: Session) -> list[str]:
    """Parts earn their marks separately, so a line that fails does not take the cell's other answers with it."""
    parts = {name for question in lesson.questions.values() for name in question.parts}
    missing = {
        name for name in parts & assigned(cell.source) if session.read(name, ID).problem == NOT_ANSWERED
    }
    for line in cell.source.splitlines():
        if assigned(line) & missing and parse(line):
            session.run(line, ours=False)
    found = sorted(name for name in missing if session.read(name, ID).problem != NOT_ANSWERED)
    return [f"`{name}` was read from its own line, since its cell did not finish." for name in found]


def _look_further_down(
    lesson: Lesson, cells: list[Cell], code: dict[int, str], session: Session, result: Score
) -> None:
    """Mark again, at the end, any question that the student went on answering below its check."""
    for i, cell in enumerate(cells):
        if not (cell.slot and cell.role == "check"):
            continue
        question, first = lesson.questions[cell.slot.id], result.verdicts[cell.slot.id]
        later = {name for k in code if k > i and cells[k].by_student for name in names(code[k]).sets}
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


def _modules(lesson: Lesson) -> list[str]:
    """What the lesson's own cells import, to be loaded once rather than for each student."""
    trees = [parse(slot.released) for slot in lesson.slots if slot.role == "given"]
    nodes = [node for tree in trees if tree for node in tree.body]
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return plain + [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
