"""Tell by its content which lesson a notebook is, and whether it has been worked on."""

import re
from collections import Counter
from collections.abc import Mapping

from ..course.lesson import Lesson
from ..course.notebook import Cell, lines, squeezed
from ..course.statements import sets


class Recogniser:
    """Knows each lesson by the cell ids, texts and answer names that no other lesson has."""

    def __init__(self, lessons: Mapping[str, Lesson]):
        self.lessons = lessons
        owners: dict[str, set[str]] = {}
        for name, lesson in lessons.items():
            for cell_id, role, cell in zip(lesson.ids, lesson.roles, lesson.master["cells"], strict=True):
                for sign in {
                    cell_id,
                    squeezed(cell["source"]),
                    *(sets(cell["source"]) if role == "answer" else ()),
                }:
                    owners.setdefault(sign, set()).add(name)
        self.signs = {sign: min(names) for sign, names in owners.items() if sign and len(names) == 1}

    def lesson(self, cells: list[Cell]) -> str | None:
        signs = {sign for cell in cells for sign in (*cell.ids, squeezed(cell.source))}
        signs |= {name for cell in cells if cell.kind == "code" for name in sets(cell.source)}
        counts = Counter(self.signs[sign] for sign in signs if sign in self.signs)
        (best, most), (_, runner_up) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
        return best if most >= 2 and most > runner_up else None

    def guess(self, name: str, data: bytes) -> str | None:
        """The lesson that an unreadable file was meant to be, from ids in what is left, or from its name."""
        ids = re.findall(rb'"(?:grade_)?id": *"([\w-]+)"', data[:1_000_000])
        named = [lesson for lesson in self.lessons if lesson.lower() in name.lower()]
        return self.lesson([Cell("code", "", tuple(i.decode() for i in ids))]) or min(named, default=None)

    def work(self, name: str, cells: list[Cell]) -> set[str]:
        """The lines that the student wrote, or none at all if no graded answer was touched."""
        lesson = self.lessons[name]
        written = lines(cell.source for cell in cells) - lines(slot.released for slot in lesson.slots)
        slots = {slot.id: slot for group in lesson.answer_slots.values() for slot in group}
        blanks = {blank for slot in slots.values() if slot.role == "answer" for blank in slot.blanks}
        in_answers = lines(cell.source for cell in cells if slots.keys() & cell.ids)
        return written if written & in_answers or any(sets(line) & blanks for line in written) else set()
