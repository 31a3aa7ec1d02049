"""Read a submitted notebook, however it was saved, and tell by its content which lesson it is."""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import nbformat

from .lesson import Lesson, Slot
from .syntax import assigned

MOST_CELLS = 2000
MOST_SOURCE = 2_000_000


class NotANotebook(Exception):
    """The message completes a sentence that begins with the file's name."""


@dataclass
class Cell:
    kind: str  # "code" or "markdown"
    source: str
    ids: tuple[str, ...] = ()
    images: dict[str, str] = field(default_factory=dict)  # attachments, as data addresses
    ran_cleanly: bool = False  # on the student's computer, when it was saved
    slot: Slot | None = None  # its place in the lesson, once rebuilt; None for an extra cell
    outputs: list[dict[str, Any]] = field(default_factory=list)

    @property
    def role(self) -> str:
        return self.slot.role if self.slot else "extra"

    @property
    def by_student(self) -> bool:
        return self.role in ("answer", "written", "extra")


def read_cells(data: bytes) -> list[Cell]:
    if not data.strip():
        raise NotANotebook("is empty")
    if data.startswith(b"%PDF"):
        raise NotANotebook("is a PDF, not a notebook")
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError):
        started = data.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{")
        raise NotANotebook("is cut short or damaged" if started else "is not a notebook") from None
    try:
        if "worksheets" in notebook:
            notebook = nbformat.convert(nbformat.reader.reads(json.dumps(notebook)), 4)
        if len(notebook["cells"]) > MOST_CELLS:
            raise NotANotebook(f"has more than {MOST_CELLS:,} cells")
        cells = [_cell(cell) for cell in notebook["cells"]]
    except (KeyError, TypeError, AttributeError, ValueError, nbformat.ValidationError):
        raise NotANotebook("is not a notebook") from None
    if sum(len(cell.source) for cell in cells) > MOST_SOURCE:
        raise NotANotebook(f"has more than {MOST_SOURCE:,} characters of code and text")
    return cells


def _cell(cell: dict[str, Any]) -> Cell:
    source = "".join(cell.get("source") or "").encode(errors="replace").decode().replace("\r\n", "\n")
    metadata = cell.get("metadata") or {}
    ids = [(metadata.get("nbgrader") or {}).get("grade_id"), cell.get("id")]
    images = {
        name: f"data:{mime};base64,{base64.b64encode(base64.b64decode(''.join(data))).decode()}"
        for name, bundle in (cell.get("attachments") or {}).items()
        for mime, data in bundle.items()
        if mime in ("image/png", "image/jpeg", "image/gif", "image/webp")
    }
    kind = {"code": "code", "markdown": "markdown", "raw": "markdown"}[cell["cell_type"]]
    failed = any(output.get("output_type") == "error" for output in cell.get("outputs") or [])
    ran_cleanly = bool(cell.get("execution_count")) and not failed
    return Cell(kind, source, tuple(i for i in ids if isinstance(i, str)), images, ran_cleanly)


def squeezed(text: str) -> str:
    return " ".join(text.split())


def lines(sources: Iterable[str]) -> set[str]:
    return {line.strip() for source in sources for line in source.splitlines()} - {""}


def asked(slot: Slot) -> set[str]:
    """The names that an answer cell leaves for the student to fill in."""
    return {a or b for a, b in re.findall(r"(?m)^(?:(\w+) = \.\.\.|def (\w+))", slot.released)}


class Recogniser:
    """Knows each lesson by the cell ids, texts and answer names that no other lesson has."""

    def __init__(self, lessons: dict[str, Lesson]):
        self.lessons = lessons
        owners: dict[str, set[str]] = {}
        for name, lesson in lessons.items():
            for slot in lesson.slots:
                for sign in {
                    slot.id,
                    squeezed(slot.released),
                    *(asked(slot) if slot.role == "answer" else ()),
                }:
                    owners.setdefault(sign, set()).add(name)
        self.signs = {sign: min(names) for sign, names in owners.items() if sign and len(names) == 1}
        self.released = {name: lines(s.released for s in lesson.slots) for name, lesson in lessons.items()}

        self.answer_slots = {
            name: {slot.id: slot for graded in lesson.graded for slot in lesson.answer_slots(graded)}
            for name, lesson in lessons.items()
        }

    def lesson(self, cells: list[Cell]) -> str | None:
        signs = {
            sign for cell in cells for sign in (*cell.ids, squeezed(cell.source), *assigned(cell.source))
        }
        ranked = (
            Counter(self.signs[sign] for sign in signs if sign in self.signs).most_common(2) + [("", 0)] * 2
        )
        return ranked[0][0] if ranked[0][1] >= max(2, ranked[1][1] + 1) else None

    def guess(self, name: str, data: bytes) -> str | None:
        """The lesson that an unreadable file was meant to be, from ids in what is left, or from its name."""
        ids = re.findall(rb'"(?:grade_)?id": *"([\w-]+)"', data[:1_000_000])
        named = [lesson for lesson in self.lessons if lesson.lower() in name.lower()]
        return self.lesson([Cell("code", "", tuple(i.decode() for i in ids))]) or min(named, default=None)

    def work(self, lesson: str, cells: list[Cell]) -> set[str]:
        """The lines that the student wrote, or none at all if no graded answer was touched."""
        written = lines(cell.source for cell in cells) - self.released[lesson]
        slots = self.answer_slots[lesson]
        names = {name for slot in slots.values() for name in asked(slot)}
        in_answers = lines(cell.source for cell in cells if slots.keys() & cell.ids)
        return written if written & in_answers or assigned("\n".join(written)) & names else set()
