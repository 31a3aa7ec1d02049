"""Written answers: where a student put one, what a marker is shown of it, and the marks that come back."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from .notebook import Cell, as_typed, lines
from .packaging import PLAIN_STUB

WRITTEN = "written.json"  # beside the notebook as it was run, so that pictures stay out of the gradebook
PROSE = re.compile(r"#.*|(?:[^\W\d_]+[,.;:]? +){5,}\w+")  # a comment, or six words in a row


@dataclass
class Written:
    """One answer, for a marker who has nothing else of the notebook."""

    points: float = 0  # in the student's copy, to which its rubric refers
    text: str = ""
    html: str = ""
    elsewhere: str = ""  # the student's other text cells, as HTML
    files: list[tuple[str, str]] = field(default_factory=list)  # the ending and the base64 of each
    code: str = ""  # other work of the student's that the answer may be about, as HTML


def load_written(autograded: Path) -> dict[str, Written]:
    """By cell. Empty if the work was graded before such answers were kept."""
    path = autograded / WRITTEN
    return msgspec.json.decode(path.read_bytes(), type=dict[str, Written]) if path.exists() else {}


def with_neighbours(cells: list[Cell], position: int) -> list[Cell]:
    """A written answer, with the extra cells on either side of it, where it may have been typed instead."""
    first = last = position
    while first > 0 and cells[first - 1].role == "extra":
        first -= 1
    while last + 1 < len(cells) and cells[last + 1].role == "extra":
        last += 1
    return [cell for cell in cells[first : last + 1] if not cell.was_cut]


def written_cells(cells: list[Cell], position: int) -> list[Cell]:
    """The cells that make up an answer that is marked by hand. There are none if nothing was written."""
    cell, block = cells[position], with_neighbours(cells, position)
    if cell.role == "task":
        found = _task_cells(cells, position)
    elif cell.images or not (cell.is_untouched or as_typed(cell.source) in ("", PLAIN_STUB)):
        found = [c for c in block if c.kind == "markdown" or cell.kind == "code"]
    elif cell.kind == "code":
        found = [c for c in block if c.role == "extra"]
    else:
        # It may be in any new text cell, or in comments beside it. A person must look.
        found = [c for c in cells if c.role == "extra" and (c.kind == "markdown" or _is_in(c, block))]
        found += [c for c in cells if c.role in ("answer", "extra") and not c.was_cut and _has_prose(c)]
    return found + [c for c in cells if c.enclosed and not _is_in(c, found)]


def _task_cells(cells: list[Cell], position: int) -> list[Cell]:
    """A task has no cell for its answer. That is the work under the same heading, or if none is there, all of it."""
    starts = [i for i, cell in enumerate(cells) if cell.slot and cell.slot.section]
    start = max((i for i in starts if i <= position), default=0)
    end = min((i for i in starts if i > position), default=len(cells))
    section = [cell for cell in cells[start:end] if cell.by_student and not cell.enclosed]
    return [c for c in section or cells if c.by_student and not (c.is_untouched or c.enclosed)]


def _is_in(cell: Cell, cells: list[Cell]) -> bool:
    return any(cell is other for other in cells)


def _has_prose(cell: Cell) -> bool:
    """Whether the student put a sentence into a code cell: as a comment, in quotes, or bare."""
    if cell.kind != "code":
        return False
    ours = lines([cell.slot.released, cell.slot.master] if cell.slot else [])
    new = "\n".join(line for line in cell.source.splitlines() if line.strip() not in ours)
    for comment in re.findall("#.*", cell.slot.released if cell.slot else ""):  # it stays beside their answer
        new = new.replace(comment, "#")
    words = " ".join(PROSE.findall(new)).replace("#", " ").split()
    # Beside an answer, a few words are more likely to be a remark on the code.
    return len(words) >= (8 if cell.slot else 4)
