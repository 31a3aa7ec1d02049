"""Read a submitted notebook, however it was saved."""

import contextlib
import html
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import msgspec

from ridgelib.answers.saved import ATTRIBUTE

from .packaging import PLAIN_STUB, WRITE_HERE, unpackaged
from .roles import ANSWERS, Role
from .slot import Slot
from .supporting import attachments

MOST_CELLS = 2000
MOST_SOURCE = 2_000_000
PICTURE = re.compile(r"data:image/(?:png|jpe?g|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]*")
# The marks around the library, in a lesson that was handed out as a single file.
PACKED_START, PACKED_END = "#@title Set up ridgelib.", "# End of ridgelib's set-up"
FEEDBACK_SIGN = "ridgelib-feedback"  # in the text of a notebook that only shows feedback
SAVED = re.compile(rf'{ATTRIBUTE}="([^"]*)"')
# The checks in handouts of version 0.1 saved nothing but what they showed.
SHOWN = re.compile(r"([●!○]) <code>(\w+)</code> <b>[^<]*</b>(?: Read as: <code>([^<]*)</code>)?")


class NotANotebook(Exception):
    """The message completes a sentence that begins with the file's name."""


@dataclass(frozen=True)
class SavedAnswer:
    """What the student's own check read. It could have been forged."""

    ok: bool
    cell: str | None  # a fingerprint of the code that had set it
    text: str = ""
    sample: tuple[float, ...] = ()  # of a function's results
    behind: tuple[str, ...] = ()  # fingerprints of the cells that it was worked from; version 0.2 saved none


@dataclass(frozen=True)
class Label:
    """What a student copy says of itself in its metadata, if an editor has kept that."""

    lesson: str = ""
    questions: tuple[str, ...] = ()


@dataclass
class Cell:
    kind: Literal["code", "markdown"]
    source: str
    ids: tuple[str, ...] = ()
    images: dict[str, str] = field(default_factory=dict)  # attachments, as data addresses
    enclosed: tuple[str, ...] = ()  # the files handed in beside the notebook, if this cell stands for them
    files: dict[str, str] = field(default_factory=dict)  # those of them that are not pictures, in base64
    ran_cleanly: bool = False  # on the student's computer, when it was saved
    run_number: int = 0
    error: str = ""  # the one that it showed there
    shown: str = ""  # the text of its check, if it has one
    saved_check: dict[str, SavedAnswer] = field(default_factory=dict)
    slot: Slot | None = None  # its place in the lesson, once rebuilt; None for an extra cell
    was_cut: bool = False  # it had a place in the copy that was handed out, so the student did not add it
    outputs: list[dict[str, Any]] = field(default_factory=list)

    @property
    def role(self) -> Role:
        if self.slot is None:
            return "extra"
        return "given" if self.slot.role == "open" and self.is_untouched else self.slot.role

    @property
    def is_untouched(self) -> bool:
        return self.slot is not None and as_typed(self.source) == as_typed(self.slot.released)

    @property
    def by_student(self) -> bool:
        return self.role in (*ANSWERS, "open", "extra")


@dataclass
class Submission:
    cells: list[Cell]
    label: Label = field(default_factory=Label)


def read_notebook(data: bytes) -> Submission:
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
            import nbformat

            notebook = nbformat.convert(nbformat.reader.reads(json.dumps(notebook)), 4)
        if len(notebook["cells"]) > MOST_CELLS:
            raise NotANotebook(f"has more than {MOST_CELLS:,} cells")
        submission = Submission([_cell(cell) for cell in notebook["cells"]])
    except NotANotebook:
        raise
    except Exception:  # JSON of any other shape
        raise NotANotebook("is not a notebook") from None
    if sum(len(cell.source) for cell in submission.cells) > MOST_SOURCE:
        raise NotANotebook(f"has more than {MOST_SOURCE:,} characters of code and text")
    with contextlib.suppress(KeyError, TypeError, msgspec.ValidationError):
        submission.label = msgspec.convert(notebook["metadata"]["ridgelib"], Label)
    return submission


def _cell(cell: dict[str, Any]) -> Cell:
    source = "".join(cell.get("source") or "").encode(errors="replace").decode().replace("\r\n", "\n")
    source = unpackaged(source)
    before, start, rest = source.partition(PACKED_START)
    if start and PACKED_END in rest:
        source = before + rest.partition(PACKED_END)[2]
    ids = [((cell.get("metadata") or {}).get("nbgrader") or {}).get("grade_id"), cell.get("id")]
    ids.append((cell.get("metadata") or {}).get("id"))  # where Colab keeps it
    found = Cell(
        "code" if cell["cell_type"] == "code" else "markdown",
        source,
        tuple(i for i in ids if isinstance(i, str)),
        attachments(cell),
    )

    def attach(picture: re.Match[str]) -> str:
        found.images[name := f"pasted-{len(found.images)}"] = picture[0]
        return f"attachment:{name}"

    if found.kind == "markdown":  # Colab pastes a picture into the text itself
        found.source = PICTURE.sub(attach, source)
    outputs = cell.get("outputs") or []
    found.run_number = cell["execution_count"] if type(cell.get("execution_count")) is int else 0
    # Colab drops the numbers of an earlier sitting's cells, but keeps its own record that they ran.
    was_run = found.run_number or (cell.get("metadata") or {}).get("executionInfo")
    for output in outputs:
        page = "".join((output.get("data") or {}).get("text/html") or "")
        if output.get("output_type") == "error":
            found.error = f"{output.get('ename')}: {output.get('evalue')}"
        elif saved := _saved_check(page):
            found.saved_check |= saved
            found.shown += html.unescape(re.sub(r"<[^<>]*>", "", page))
    found.ran_cleanly = bool(was_run) and not found.error
    return found


def _saved_check(page: str) -> dict[str, SavedAnswer]:
    if saved := SAVED.search(page):
        with contextlib.suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            return msgspec.json.decode(html.unescape(saved[1]), type=dict[str, SavedAnswer])
        return {}
    return {
        name: SavedAnswer(sign == "●", None, html.unescape(text)) for sign, name, text in SHOWN.findall(page)
    }


@lru_cache(maxsize=1024)
def squeezed(text: str) -> str:
    return " ".join(text.split())


@lru_cache(maxsize=1024)
def as_typed(text: str) -> str:
    """For comparing two cells, in whichever program's words they ask for an answer."""
    return squeezed(text.replace(WRITE_HERE, PLAIN_STUB))


def lines(sources: Iterable[str]) -> set[str]:
    return set[str]().union(*map(_lines, sources))


@lru_cache(maxsize=1024)  # most cells are the lesson's, and the same for the whole class
def _lines(source: str) -> frozenset[str]:
    return frozenset(line.strip() for line in source.splitlines()) - {""}
