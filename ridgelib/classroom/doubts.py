"""Say why an answer lost its marks, and hold the work where the fault may not be the student's."""

import builtins
import re
from dataclasses import dataclass, field, replace

from ..answers.own import NEEDS_ID
from ..answers.verdicts import Verdict
from .cells import Cell
from .lesson import Lesson, Slot
from .rebuild import label
from .syntax import names

Verdicts = dict[str, list[Verdict]]  # by the id of the check cell
Error = dict[str, str]


@dataclass
class Score:
    verdicts: Verdicts = field(default_factory=dict)
    typed_id: str = ""
    notes: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    errors: dict[int, Error] = field(default_factory=dict)  # by the position of the cell
    call_errors: dict[str, str] = field(default_factory=dict)
    rebound: bool = False


def explain(lesson: Lesson, cells: list[Cell], result: Score) -> None:
    for i, error in result.errors.items():
        if error["family"] == "Stopped":
            slot = cells[i].slot
            result.notes.append(f"In {label(lesson, slot) if slot else 'an extra cell'}: {error['text']}")
    for position, cell in enumerate(cells):
        if cell.slot and cell.role == "check":
            _explain_question(lesson, cell.slot, cells, position, result)


def _explain_question(lesson: Lesson, check: Slot, cells: list[Cell], position: int, result: Score) -> None:
    verdicts, title, slots = result.verdicts[check.id], lesson.heading(check), lesson.answer_slots(check)
    for k, verdict in enumerate(verdicts):
        if verdict.state == "right":
            continue
        own = [
            i
            for i, cell in enumerate(cells)
            if cell.slot in slots or (cell.role == "extra" and verdict.part in names(cell.source).sets)
        ]
        failed = [result.errors[i] for i in own if i in result.errors]
        if failed and verdict.state == "unanswered":
            message = f"Its cell did not finish. {describe(failed[-1])}"
            if failed[-1]["family"] in ("NameError", "SyntaxError"):
                message += ". A letter or a formula needs quotes."
            verdicts[k] = replace(verdict, state="unreadable", message=message)
        raised = result.call_errors.get(verdict.part, "")
        cause = (
            verdict.message if _is_outside(raised) else _outside_cause(cells, own, position, raised, result)
        )
        if cause:
            result.holds.append(f"{title} may have failed only on the grader's computer ({cause}).")
        if verdict.message == NEEDS_ID:
            result.holds.append(
                f"{title} is answered, but no student id could be read, so its numbers are not known."
            )
        elif verdict.message.startswith(("The function ran", "The function crashed")):
            result.notes.append(f"In {title}: {verdict.message}")
        elif verdict.state == "unanswered" and any(_as_text(cell, verdict.part) for cell in cells):
            result.holds.append(f"{title} seems to be answered in a text cell, which is not run.")
        elif (
            verdict.state == "unanswered"
            and not failed
            and any(_misnamed(cells[i], verdict.part) for i in own)
        ):
            result.holds.append(
                f"{title} has work in its cell, but nothing there is called `{verdict.part}`."
            )


def _outside_cause(cells: list[Cell], own: list[int], position: int, raised: str, result: Score) -> str:
    """An error that the student's computer may not have raised, in a cell that this answer needs."""
    given = {name for cell in cells if cell.role == "given" for name in names(cell.source).sets}
    needed = {name for i in own for name in names(cells[i].source).reads} - given
    lacks_a_name = "NameError" in (raised, *(result.errors[i]["family"] for i in own if i in result.errors))
    for i, error in result.errors.items():
        if i not in own and not (i < position and (lacks_a_name or needed & names(cells[i].source).sets)):
            continue
        # A cell that ran cleanly when it was saved may have met another version of numpy here.
        worked_before = cells[i].ran_cleanly and error["family"] in (
            "TypeError",
            "AttributeError",
            "ValueError",
        )
        if _is_outside(error["family"]) or worked_before:
            return describe(error)
    return ""


def _as_text(cell: Cell, part: str) -> bool:
    return (
        cell.by_student
        and cell.kind == "markdown"
        and bool(re.search(rf"\b{part} *(=(?! *\.\.\.)|\(.*\):)", cell.source))
    )


def _misnamed(cell: Cell, part: str) -> bool:
    """Whether the student, or a later edit of the lesson, has given the answer another name or none."""
    if not cell.slot or part not in names(cell.slot.released).sets or re.search(rf"\b{part}\b", cell.source):
        return False
    code = [line for line in re.sub(r"#.*", "", cell.source).splitlines() if line.strip()]
    ours = names(cell.slot.released).sets
    return any(not line.rstrip().endswith("...") and re.split(r"\W", line)[0] not in ours for line in code)


def _is_outside(family: str) -> bool:
    kind = getattr(builtins, family, None)
    return isinstance(kind, type) and issubclass(kind, ImportError | OSError | EOFError)


def describe(error: Error) -> str:
    return f"{error['name']}: {error['text']}"
