"""How a master is cut into cells, and how a generated cell is told from its author's."""

import ast
import io
import re
import tokenize
from itertools import pairwise
from typing import Any

from ..course.folder import digest, write
from ..course.lesson import Lesson, read_master
from ..course.roles import has_type
from ..course.statements import parse
from ..course.supporting import attached_in

Cell = dict[str, Any]
TAG = "generated"
NOTE_ID = "ridgelib-update-"  # begins the id of a cell in which `update` shows what it did not take
# A heading, or a block in which a line that looks like one must stay.
HEADING = re.compile(r"(?ms)^(```|~~~).*?^\1|<details.*?</details>|^(?P<level>#{2,3}) ")


def save(lesson: Lesson) -> Lesson:
    """A plain assignment's file is never changed."""
    import nbformat

    is_saved = lesson.path.exists() and lesson.master == read_master(lesson.path)
    if not (is_saved or lesson.is_plain):
        write(lesson.path, nbformat.writes(nbformat.from_dict(lesson.master)) + "\n")
    return lesson


def in_own_cells(lesson: Lesson) -> Lesson:
    """Each section starts a cell, and so does a generated prompt. Either can then be cut or moved alone."""
    cells = []
    for name, role, cell in lesson.cells:
        pieces = _pieces(cell) if role == "text" and has_type(cell) else []
        if len(pieces) < 2:
            cells.append(cell)
            continue
        # A prompt keeps the id, by which students' copies of its question are known.
        keeps_id = len(pieces) - 1 if is_generated(cell) else 0
        for i, text in enumerate(pieces):
            piece = cell if i == keeps_id else new_cell(lesson, f"{name}-{i + 1}", "text")
            shown = {"attachments": attached_in(text, cell)} if cell.get("attachments") else {}
            cells.append(piece | {"source": text} | shown)
    return lesson.with_cells(cells)


def _pieces(cell: Cell) -> list[str]:
    text = cell["source"]
    headings = [heading for heading in HEADING.finditer(text) if heading["level"]]
    starts = {heading.start() for heading in headings if heading["level"] == "##"}
    if is_generated(cell):
        prompt = max((heading.start() for heading in headings if heading["level"] == "###"), default=0)
        starts = {start for start in starts if start < prompt} | {prompt}
    pieces = (text[start:end].strip() for start, end in pairwise(sorted({0, *starts, len(text)})))
    return list(filter(None, pieces))


def new_cell(lesson: Lesson, name: str, kind: str) -> Cell:
    name = re.sub(r"[^\w-]", "-", name.replace("-check-", "-"), flags=re.ASCII)[-60:]
    while name in lesson.ids:
        name += "2"
    flags = {"grade": False, "locked": kind != "answer", "solution": kind == "answer", "task": False}
    cell = {"source": "", "metadata": {"nbgrader": flags | {"grade_id": name, "schema_version": 3}}}
    if lesson.master["nbformat_minor"] >= 5:
        cell["id"] = name
    if kind == "text":
        return cell | {"cell_type": "markdown"}
    return cell | {"cell_type": "code", "outputs": [], "execution_count": None}


def is_generated(cell: Cell) -> bool:
    metadata = cell["metadata"]
    return (
        "written" in metadata.get("ridgelib", {}) and has_type(cell) and not metadata["nbgrader"].get("grade")
    )


def mark_generated(cell: Cell, text: str) -> None:
    """The tag is for the author to see. The record is of this cell alone, and tells an edit by hand."""
    cell["metadata"]["tags"] = list(dict.fromkeys([*cell["metadata"].get("tags", []), TAG]))
    cell["metadata"]["ridgelib"] = {"written": fingerprint(text, cell["cell_type"])}


def last_written(cell: Cell, text: str) -> bool:
    """Whether this is the text that was last generated for the cell. Class formats 2 and 3 may hold its gist."""
    record = cell["metadata"].get("ridgelib", {}).get("written")
    return record in (fingerprint(text, cell["cell_type"]), gist(text))


def fingerprint(source: str, cell_type: str) -> str:
    """A digest that every edit changes, and that a code formatter does not."""
    tree = parse(source) if cell_type == "code" else None
    if tree is None:
        return digest(source.strip())
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    comments = [token.string.lstrip("#").strip() for token in tokens if token.type == tokenize.COMMENT]
    return digest([_outline(tree), comments])


def _outline(node: object) -> object:
    """As `ast.dump`, whose text differs from one Python to the next."""
    if isinstance(node, ast.AST):
        fields = [(name, value) for name, value in ast.iter_fields(node) if value not in (None, [])]
        return [type(node).__name__, *((name, _outline(value)) for name, value in fields)]
    return list(map(_outline, node)) if isinstance(node, list) else repr(node)


def gist(text: str) -> str:
    """A digest of the words and signs, without spaces, commas and quotes."""
    return digest(re.findall(r"\w+|[^\s,'\"]", text))
