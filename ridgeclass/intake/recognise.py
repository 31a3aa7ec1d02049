"""Tell by its content which lesson a notebook is, and whether it has been worked on."""

import re
from collections import Counter
from collections.abc import Mapping

from ..course.lesson import Lesson
from ..course.notebook import Cell, Submission, lines, squeezed
from ..course.statements import sets


class Recogniser:
    """Knows each lesson by its cells' ids and texts, and by the names of its answers."""

    def __init__(self, lessons: Mapping[str, Lesson]):
        self.lessons = lessons
        self.signs: dict[str, set[str]] = {name: set(lesson.ids) for name, lesson in lessons.items()}
        for name, lesson in lessons.items():
            for role, cell in zip(lesson.roles, lesson.master["cells"], strict=True):
                self.signs[name] |= sets(cell["source"]) if role == "answer" else {squeezed(cell["source"])}
        everywhere = Counter(sign for signs in self.signs.values() for sign in signs)
        # What most lessons share, such as their imports, says nothing.
        for signs in self.signs.values():
            signs -= {sign for sign in signs if everywhere[sign] > max(2, len(lessons) / 2)} | {
                "",
                "student_id",
            }

    def lesson(self, submission: Submission) -> str | None:
        theirs = {sign for cell in submission.cells for sign in (*cell.ids, squeezed(cell.source))}
        theirs |= {name for cell in submission.cells if cell.kind == "code" for name in sets(cell.source)}
        shared = {name: len(signs & theirs) for name, signs in self.signs.items()}
        likely = [name for name in shared if shared[name] >= max(2, max(shared.values()) / 2)]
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
        return self.lesson(Submission([Cell("code", "", ids)])) or min(named, default=None)

    def work(self, name: str, cells: list[Cell]) -> set[str]:
        """The lines that the student wrote, or none at all if no graded answer was touched."""
        lesson = self.lessons[name]
        written = lines(cell.source for cell in cells) - lines(slot.released for slot in lesson.slots)
        slots = {slot.id: slot for group in lesson.answer_slots.values() for slot in group}
        blanks = {blank for slot in slots.values() if slot.role == "answer" for blank in slot.blanks}
        in_answers = lines(cell.source for cell in cells if slots.keys() & cell.ids)
        return written if written & in_answers or any(sets(line) & blanks for line in written) else set()
