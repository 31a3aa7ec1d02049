"""Tell by its content which lesson a notebook is, and whether it has been worked on."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from ..course.folder import digest
from ..course.lesson import Lesson
from ..course.notebook import Cell, NotANotebook, Submission, lines, read_notebook, squeezed
from ..course.packaging import PLAIN_STUB, WRITE_HERE, unpackaged
from ..course.statements import sets


class Recogniser:
    """Knows each lesson by its cells' ids and texts, and by the names of its answers."""

    def __init__(self, lessons: Mapping[str, Lesson], others: Iterable[Path] = ()):
        """`others` are the notebooks of assignments that are left to nbgrader, which must not pass for a lesson."""
        self.lessons = lessons
        self.signs: dict[str, set[str]] = {name: set(lesson.ids) for name, lesson in lessons.items()}
        for name, lesson in lessons.items():
            for _, role, cell in lesson.cells:
                is_answer, source = role in ("answer", "solution"), unpackaged(cell["source"])
                self.signs[name] |= sets(source) if is_answer else {squeezed(source)}
        for path in others:
            with contextlib.suppress(NotANotebook):
                self.signs[f"{path.parent.name}/{path.name}"] = _signs(read_notebook(path.read_bytes()))
        everywhere = Counter(sign for signs in self.signs.values() for sign in signs)
        # What most lessons share, such as their imports, says nothing.
        for signs in self.signs.values():
            signs -= {sign for sign in signs if everywhere[sign] > max(2, len(self.signs) / 2)} | {
                "",
                "student_id",
            }

    def lesson(self, submission: Submission) -> str | None:
        """Its name. For an assignment of nbgrader's, that is ASSIGNMENT/NOTEBOOK."""
        theirs = _signs(submission)
        shared = {name: len(signs & theirs) for name, signs in self.signs.items()}
        fewest = {name: 1 if len(lesson.ids) == 1 else 2 for name, lesson in self.lessons.items()}
        likely = [
            name for name in shared if shared[name] >= max(fewest.get(name, 2), max(shared.values()) / 2)
        ]
        if submission.label.lesson in likely:
            return submission.label.lesson
        # A quiz may be made of a lesson's questions, so what a notebook lacks counts as well as what it has.
        likeness = {name: shared[name] / len(self.signs[name] | theirs) for name in likely}
        best = [name for name in likely if likeness[name] == max(likeness.values())]
        return best[0] if len(best) == 1 else None

    def guess(self, name: str, data: bytes) -> str | None:
        """The lesson that an unreadable file was meant to be, from ids in what is left, or from its name."""
        ids = tuple(
            found.decode() for found in re.findall(rb'"(?:grade_)?id": *"([\w-]+)"', data[:1_000_000])
        )
        named = [lesson for lesson in self.lessons if lesson.lower() in name.lower()]
        found = self.lesson(Submission([Cell("code", "", ids)]))
        return found if found in self.lessons else min(named, default=None)

    @cached_property
    def supporting_files(self) -> set[str]:
        """The digests of what students were given beside the notebooks, and may well hand back."""
        return {
            digest(data) for lesson in self.lessons.values() for data in lesson.data_files.values() if data
        }

    def work(self, name: str, cells: list[Cell]) -> set[str]:
        """The lines that the student wrote, or none at all if no graded answer was touched."""
        lesson = self.lessons[name]
        given = lines(slot.released for slot in lesson.slots)
        written = lines(cell.source for cell in cells) - given
        if {"solution", "test", "task"} & set(lesson.roles):  # whose answers have no names to be known by
            return written - {WRITE_HERE} - {line.replace(WRITE_HERE, PLAIN_STUB) for line in given}
        slots = {slot.id: slot for group in lesson.answer_slots.values() for slot in group}
        blanks = {blank for slot in slots.values() if slot.role == "answer" for blank in slot.blanks}
        in_answers = lines(cell.source for cell in cells if slots.keys() & cell.ids)
        return written if written & in_answers or any(sets(line) & blanks for line in written) else set()


def _signs(submission: Submission) -> set[str]:
    found = {sign for cell in submission.cells for sign in (*cell.ids, squeezed(cell.source))}
    return found | {name for cell in submission.cells if cell.kind == "code" for name in sets(cell.source)}
