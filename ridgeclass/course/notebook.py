"""Read a submitted notebook, however it was saved."""

import base64
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import nbformat

from .lesson import Role, Slot

MOST_CELLS = 2000
MOST_SOURCE = 2_000_000


class NotANotebook(Exception):
    """The message completes a sentence that begins with the file's name."""


@dataclass
class Cell:
    kind: Literal["code", "markdown"]
    source: str
    ids: tuple[str, ...] = ()
    images: dict[str, str] = field(default_factory=dict)  # attachments, as data addresses
    ran_cleanly: bool = False  # on the student's computer, when it was saved
    slot: Slot | None = None  # its place in the lesson, once rebuilt; None for an extra cell
    outputs: list[dict[str, Any]] = field(default_factory=list)

    @property
    def role(self) -> Role:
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
    kind: Literal["code", "markdown"] = "code" if cell["cell_type"] == "code" else "markdown"
    failed = any(output.get("output_type") == "error" for output in cell.get("outputs") or [])
    ran_cleanly = bool(cell.get("execution_count")) and not failed
    return Cell(kind, source, tuple(i for i in ids if isinstance(i, str)), images, ran_cleanly)


def squeezed(text: str) -> str:
    return " ".join(text.split())


def lines(sources: Iterable[str]) -> set[str]:
    return {line.strip() for source in sources for line in source.splitlines()} - {""}
