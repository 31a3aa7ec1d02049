"""Check a lesson: that its questions are well formed, and that its model answers and blank copy grade fairly."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ridgelib.answers.own import OwnNumbers

from ..course.lesson import Lesson
from ..course.notebook import read_notebook
from ..course.results import QuestionResult
from ..course.roles import ANSWERS
from ..course.slot import Slot
from ..course.statements import needed_for, reads, sets
from ..course.versions import AsGiven
from ..sandbox.launcher import Launcher
from ..scoring.marks import score
from .cells import disagrees
from .draws import coincidences, options_alike
from .simulate import Student
from .student_copy import SECRET

MISSPELT_MARKER = re.compile(r"(?m)^[#= ]+(BEGIN\W+(SOLU|MARK)|(?i:begin\W+hidden)).*")


def refuse_malformed(lesson: Lesson) -> None:
    """Raise for whatever makes the lesson unfit to hand out or to grade by. No answer is run."""
    for slot in lesson.slots:
        is_check = slot.role == "check" and not slot.metadata["nbgrader"].get("solution")
        shows_key = re.search(rf"(?ms)^\w+ = Question\(.*{SECRET}", slot.released)
        is_note = slot.role == "text" and not slot.public
        if not (is_check or is_note or lesson.is_plain) and (shows_key or slot.role == "check"):
            raise lesson.fault(slot.id, "holds a key, but is not of the type 'Autograded tests'")
    for slot in lesson.checks:
        question, public = lesson.questions[slot.id], lesson.question(slot.id, slot.released)
        if public.parts.keys() != question.parts.keys():
            raise lesson.fault(
                slot.id, "asks for an answer among its keys. Ask above the BEGIN HIDDEN TESTS line"
            )
        if keyless := [name for name, part in question.parts.items() if part.key is None]:
            raise lesson.fault(slot.id, f"has no key for `{keyless[0]}`")
        if abs(question.points - slot.points) > 1e-9:
            problem = f"is worth {slot.points:g} in its nbgrader metadata, but its parts add up to"
            raise lesson.fault(slot.id, f"{problem} {question.points:g}")
        _coincidences_for(lesson, slot.id, "0")
        if question.wording and disagrees(lesson, slot.id):
            problem = "disagrees with its prompt. Undo the edit if students have the lesson already"
            raise lesson.fault(slot.id, f"{problem}; otherwise `ridgelib handout` writes the prompt again")
        if question.wording and question.pools:
            _refuse_other_pools(lesson, slot)


def refuse_unfit_for_students(lesson: Lesson) -> None:
    """Raise for what would mislead students or show them a key, though earlier work can still be graded."""
    for i, slot in enumerate(lesson.slots):
        later = [other for other in lesson.slots[i + 1 :] if other.public]
        in_view = re.sub(r"(?s)BEGIN HIDDEN TESTS.*?END HIDDEN TESTS", "", slot.master)
        if slot.role == "check" and re.search(SECRET, in_view):
            raise lesson.fault(slot.id, "shows a key. Put it between BEGIN and END HIDDEN TESTS lines")
        if slot.public and (marker := MISSPELT_MARKER.search(slot.released)):
            problem = f"has the line “{marker[0].strip()}”, which nbgrader does not know, so it hides nothing"
            raise lesson.fault(slot.id, f"{problem}. Write BEGIN HIDDEN TESTS, SOLUTION or MARK SCHEME")
        is_prompt = slot.role == "text" and later[:1] and later[0].role in ANSWERS
        is_needed = slot.role == "given" and any(
            sets(slot.released) & reads(s.master) for s in later if s.kind == "code"
        )
        if not slot.public and (is_prompt or is_needed):
            raise lesson.fault(
                slot.id, "has no type, and students seem to need it. Make it Read-only, or move it"
            )
    for check in lesson.checks:
        _refuse_other_pools(lesson, check)
    for name, question in (lesson.questions | lesson.practices).items():
        if alike := options_alike(question):
            raise lesson.fault(name, f"is unfair on its numbers: {alike}")


def _refuse_other_pools(lesson: Lesson, check: Slot) -> None:
    """A check must draw as the last `own_numbers` that a read-only cell shows before it."""
    question = lesson.questions[check.id]
    given = [slot.released for slot in lesson.slots[: lesson.slots.index(check)] if slot.role == "given"]
    if not question.pools or not any("own_numbers(" in code for code in given):
        return
    variables: dict[str, Any] = {"student_id": "0"}
    for statement in needed_for("\n".join(given), re.compile(r"\bown_numbers\(")):
        exec(statement.code, variables)
    shown = [value for value in variables.values() if isinstance(value, OwnNumbers)][-1]
    pools = _as_lists(shown._pools)
    if any(pools.get(name) != pool for name, pool in _as_lists(question.pools).items()):
        raise lesson.fault(check.id, "draws own numbers from other pools than the cell that shows them")
    if shown._edition != question.edition:
        raise lesson.fault(check.id, "has another edition than the cell that shows its own numbers")


def _as_lists(pools: Mapping[str, Any]) -> dict[str, Any]:
    return {name: [np.asarray(value).tolist() for value in pool] for name, pool in pools.items()}


def faults(lesson: Lesson, launcher: Launcher) -> Iterator[str]:
    """Each way in which the lesson would give away or withhold a mark, as a sentence."""
    for check, question in lesson.questions.items():
        ids = map(str, range(50 if question.pools else 1))
        if pair := next((pair for i in ids for pair in _coincidences_for(lesson, check, i)), None):
            yield str(lesson.fault(check, f"cannot tell apart {pair}"))
    yield from (text for _, text in key_faults(lesson, launcher))


def key_faults(lesson: Lesson, launcher: Launcher) -> Iterator[tuple[str, str]]:
    """Each key or test that rejects its model answer, or key that accepts the blank copy: its cell, and a sentence."""
    blank = [Student("", blank=True)] if lesson.checks else []  # nbgrader's tests may give marks for nothing
    for student in [Student("model"), *blank]:
        result, _ = score(AsGiven(lesson), read_notebook(student.notebook(lesson)).cells, launcher)
        for outline in result.questions:
            if outline.id not in lesson.questions:
                if not (student.blank or outline.written):
                    yield from _test_faults(lesson, outline, result.solutions[outline.id])
                continue
            for verdict in outline.verdicts:
                if student.blank and verdict.earned:
                    problem = f"finds `{verdict.part}` answered in the student copy. Put it between SOLUTION markers"
                    yield outline.id, str(lesson.fault(outline.id, problem))
                elif not student.blank and verdict.state != "right":
                    found = f"{verdict.read or 'nothing'}. {verdict.message}".strip(". ")
                    problem = f"does not accept the model answer for `{verdict.part}`: {found}"
                    yield outline.id, str(lesson.fault(outline.id, problem))


def _test_faults(
    lesson: Lesson, outline: QuestionResult, hidden: dict[str, str]
) -> Iterator[tuple[str, str]]:
    """A test that the model answer fails here, as when a package is missing, may be failed by everyone."""
    [verdict] = outline.verdicts
    found = " ".join((hidden.get("printed", "")[-500:] or verdict.message).split()).rstrip(".")
    has_no_model = verdict.state == "unanswered" or "NotImplementedError" in found
    if verdict.earned < outline.points and not has_no_model:
        problem = f"gives the model answer {verdict.earned:g} of {outline.points:g}: {found}"
        yield outline.id, str(lesson.fault(outline.id, problem))


def _coincidences_for(lesson: Lesson, check: str, student_id: str) -> list[str]:
    try:
        return coincidences(lesson.questions[check], student_id, between_mistakes=False)
    except Exception as error:
        raise lesson.fault(check, f"has a key or mistake that cannot be worked out: {error}") from None
