"""Tell which version of each question a student was given.

A mended key or a reworded prompt applies to everyone. A question whose wording and key have both changed is
another question, and earlier copies keep the earlier one.
"""

import re
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from ridgelib.answers import Question
from ridgelib.answers.functions import FunctionPart

from .lesson import Lesson, Notebook
from .notebook import Label, Submission, lines, squeezed
from .notes import Hold, Note
from .roles import ANSWERS
from .slot import Slot
from .statements import sets

IDS_COMPARED = 50
# A question is the same whatever it is worth, and wherever it and the sections stand.
POINTS_AND_PLACES = re.compile(
    r""" \(\S+ points?\)|,\s*points=[\d.]+|(?i:question |section |reread=["'])\d+"""
)


@dataclass
class Version:
    lesson: str
    master: Notebook
    handed_out: bool  # or else only graded by


@dataclass
class AsGiven:
    """The lesson as one student had it."""

    lesson: Lesson
    notes: list[Note] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    earlier_lines: set[str] = field(default_factory=set)  # of other versions, so not the student's writing
    recognised: set[str] = field(default_factory=set)  # the questions that are known to be as on record
    cut: dict[str, Slot] = field(default_factory=dict)  # by id: the code cells that only other versions have


class Signs:
    """What shows that a notebook is a copy of one version: its stamps, lines, cell ids and answers' names."""

    def __init__(self, lesson: Lesson):
        self.stamps = set(lesson.stamps.values())
        count = Counter(sign for slot in lesson.slots for sign in _signs(lesson, slot))
        self.all = set(count)
        self.own: dict[str, set[str]] = {}  # by question: the signs that no other cell has
        self.read_only: dict[str, set[str]] = {}  # by question: the lines that a student has no cause to edit
        for graded in lesson.graded:
            slots = [slot for slot in lesson.asked_in(graded.id) if slot.public]
            self.own[graded.id] = {s for slot in slots for s in _signs(lesson, slot) if count[s] == 1}
            self.read_only[graded.id] = lines(s.released for s in slots if s.role not in (*ANSWERS, "open"))


class Versions:
    def __init__(self, lesson: Lesson, recorded: list[Version]):
        """`recorded` is in the order of recording."""
        self.current, saved = lesson, [lesson.with_master(version.master) for version in recorded]
        self.all = [*(old for old in saved if old.digest != lesson.digest), lesson]
        self.handed_out = {old.digest for old, on in zip(saved, recorded, strict=True) if on.handed_out}
        self.signs = {version: Signs(version) for version in self.all}
        self.lines = lines(slot.released for version in self.all for slot in version.slots)
        self.known = set().union(*(signs.all for signs in self.signs.values()))
        self.changed = {line for signs in self.signs.values() for line in self.lines - signs.all}
        self._marked_by, self._build = cache(self._latest_alike), cache(self._assemble)
        self._lock = threading.Lock()

    def as_given(self, submission: Submission) -> AsGiven:
        seen = self._seen(submission)
        stamped = any(signs.stamps & seen for signs in self.signs.values())
        # With nothing to say otherwise, a notebook is a copy of something that was handed out.
        on_record = stamped or (self.handed_out and not submission.label.questions)
        chosen, holds, recognised = [], [], set()
        with self._lock:
            for graded in self.current.graded:
                title = self.current.heading(graded)
                traces = {
                    sign for signs in self.signs.values() for sign in signs.own.get(graded.id, ())
                } & seen
                possible = self._possible(graded.id, traces, seen, submission.label)
                marked_by = [self._marked_by(version, graded.id) for version in possible]
                chosen.append(marked_by[-1])
                if len(set(marked_by)) > 1:
                    text = f"{title} has changed, and this notebook does not show which version was given."
                    holds.append(Hold("other_question", text))
                elif marked_by[-1] and not traces and not on_record:
                    text = f"{title} is not in this notebook, and may never have been."
                    holds.append(Hold("other_question", text))
                if stamped or any(self._is_whole(version, graded.id, seen) for version in possible):
                    recognised.add(graded.id)
            given = self._build(tuple(chosen))
        return replace(given, holds=holds, recognised=recognised)

    def _seen(self, submission: Submission) -> set[str]:
        """The signs of any version that a notebook has. A line of text counts though words were typed after it."""
        signs = lines(cell.source for cell in submission.cells) | set(submission.label.questions)
        for cell in submission.cells:
            signs.update(cell.ids, sets(cell.source) if cell.kind == "code" else ())
        typed = lines(cell.source for cell in submission.cells if cell.kind == "markdown") - self.known
        begun = {line for line in self.changed if any(row.startswith(line) for row in typed)}
        return (signs & self.known) | begun

    def _possible(self, graded: str, traces: set[str], seen: set[str], label: Label) -> list[Lesson]:
        """The versions from which a notebook can have this question. If its traces conflict, that is all of them."""
        possible = [version for version in self.all if traces <= self.signs[version].all]
        if not possible:
            return self.all
        # A check's stamp leaves one wording. Where there is none, the rest of the notebook may tell.
        tests: list[Callable[[Lesson], bool]] = [
            lambda version: seen <= self.signs[version].all,
            lambda version: label.questions == tuple(slot.id for slot in version.graded),
            lambda version: self._is_whole(version, graded, seen),
            lambda version: version.digest in self.handed_out,
        ]
        for test in tests:
            possible = list(filter(test, possible)) or possible
        return possible

    def _is_whole(self, version: Lesson, graded: str, seen: set[str]) -> bool:
        return self.signs[version].read_only.get(graded, set()) <= seen

    def _latest_alike(self, given: Lesson, graded: str) -> Lesson | None:
        """The latest version in which this is still the question that was given. None if it was not given."""
        if graded not in given.ids:  # a test that was only renamed is still the same cell of the notebook
            was_renamed = _test_cells(self.current).get(graded) in _test_cells(given).values()
            return self.current if was_renamed else None
        found = given
        for later in self.all[self.all.index(given) + 1 :]:
            if graded in later.ids and (
                _wording(later, graded) in (_wording(found, graded), _wording(given, graded))
                or _same_keys(found, later, graded)
            ):
                found = later
        return found

    def _assemble(self, chosen: tuple[Lesson | None, ...]) -> AsGiven:
        """The present lesson, with each question taken from the version that was chosen for it."""
        lesson, notes = self.current, []
        cells = {name: [cell] for name, _, cell in lesson.cells}
        for graded, version in zip(lesson.graded, chosen, strict=True):
            title, slots = lesson.heading(graded), lesson.question_slots(graded.id)
            if version is None:
                cells |= {slot.id: [] for slot in slots if "student_id" not in sets(slot.released)}
                text = f"{title} was added after this copy was handed out, and does not count."
                notes.append(Note("not_given", text))
            elif version is not lesson:
                cells |= {slot.id: [] for slot in slots}
                cells[graded.id] = [version.master["cells"][i] for i in version.span(graded.id)]
                text = f"{title} has changed since this copy was handed out, and was marked as it was given."
                notes.append(Note("earlier_version", text))
        if notes:
            lesson = lesson.with_cells(sum(cells.values(), []))
        slots = [slot for version in self.all for slot in version.slots]
        cut = {slot.id: slot for slot in slots if slot.kind == "code" and slot.id not in lesson.ids}
        return AsGiven(lesson, notes, [], self.lines - lines(slot.released for slot in lesson.slots), cut=cut)


def _signs(lesson: Lesson, slot: Slot) -> set[str]:
    names = slot.blanks - {"student_id"} if slot.role == "answer" else set()
    return {slot.id, *names, *lines([slot.released, lesson.stamps.get(slot.id, "")])}


def _test_cells(lesson: Lesson) -> dict[str, str]:
    return {name: cell.get("id", name) for name, role, cell in lesson.cells if role == "test"}


def _wording(lesson: Lesson, graded: str) -> list[str]:
    """A test is a key, also where students can see it."""
    slots = [slot for slot in lesson.asked_in(graded) if slot.public and slot.role != "test"]
    # What is taught above its heading can be in the prompt's cell in one version, and not in another.
    heading = "###" if graded in lesson.questions and lesson.questions[graded].wording else "##"
    texts = [
        re.split(rf"(?m)^(?={heading} )", s.released)[-1] if s.role == "text" else s.released for s in slots
    ]
    return [squeezed(POINTS_AND_PLACES.sub("", text)) for text in texts]


def _same_keys(first: Lesson, second: Lesson, graded: str) -> bool:
    if graded not in first.questions or graded not in second.questions:  # a test, or a model answer
        return first.question_slots(graded)[-1].master == second.question_slots(graded)[-1].master
    old, new = first.questions[graded], second.questions[graded]
    return old.parts.keys() == new.parts.keys() and all(_same_key(old, new, name) for name in old.parts)


def _same_key(old: Question, new: Question, name: str) -> bool:
    part = old.parts[name]
    if not isinstance(part, FunctionPart):
        ids = map(str, range(IDS_COMPARED if old.pools or new.pools else 1))
        return all(old.solution(name, i)[0].values == new.solution(name, i)[0].values for i in ids)
    try:
        now = {label: np.squeeze(new.parts[name].key(*arguments)) for label, arguments in part.cases.items()}
        return all(np.allclose(now[label], part.wanted[label]) for label in now)
    except (TypeError, ValueError):  # it takes other arguments now, or returns another shape
        return False
