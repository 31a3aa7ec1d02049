"""Find what cutting, copying or moving cells has left broken in a lesson."""

import builtins
import re
from collections.abc import Iterator

from ..course import Refusal
from ..course.lesson import Lesson
from ..course.roles import GRADED
from ..course.statements import parse, statements
from .cells import left_over
from .contents import READY
from .numbering import numbering_faults

ALWAYS_SET = {*vars(builtins), "display", "get_ipython", "In", "Out", "_"}


def refuse_broken(lesson: Lesson) -> None:
    if found := broken(lesson):
        raise Refusal("\n".join([f"{lesson.path} needs mending in these places.", *found]))


def broken(lesson: Lesson) -> list[str]:
    """A line for each place."""
    gone = "is left from a question that is no longer just below it. Delete it, or bring the two together"
    found = [(name, gone) for name in left_over(lesson)]
    found += [*numbering_faults(lesson), *_rereads(lesson), *_below_ready(lesson), *_unset_names(lesson)]
    found.sort(key=lambda fault: lesson.ids.index(fault[0]))
    return [f"  Cell `{name}`, {place(lesson, name)}, {problem}." for name, problem in dict.fromkeys(found)]


def place(lesson: Lesson, name: str) -> str:
    """JupyterLab shows no cell's id until it is asked, but its table of contents shows every heading."""
    above = lesson.master["cells"][: lesson.ids.index(name) + 1]
    headings = _headings([cell["source"] for cell in above if cell["cell_type"] == "markdown"])
    return f"under “{headings[-1]}”" if headings else "at the top"


def _headings(texts: list[str]) -> list[str]:
    prose = [re.sub(r"(?ms)^(`{3,}).*?^\1", "", text) for text in texts]
    return [heading.strip() for text in prose for heading in re.findall(r"(?m)^#+ (.+)", text)]


def _rereads(lesson: Lesson) -> Iterator[tuple[str, str]]:
    cells = enumerate(lesson.master["cells"])
    headings = _headings([cell["source"] for i, cell in cells if lesson.roles[i] == "text"])
    for name, question in (lesson.questions | lesson.practices).items():
        for reread in (question.reread, *(slip.reread for slip in question.slips)):
            if reread and reread not in headings and not reread.startswith("Lesson "):
                yield name, f"has `reread=` “{reread}”, and no heading says that"


def _below_ready(lesson: Lesson) -> Iterator[tuple[str, str]]:
    ready = [i for i, cell in enumerate(lesson.master["cells"]) if READY.search(cell["source"])]
    for i in range(ready[-1] if ready else len(lesson.ids), len(lesson.ids)):
        if lesson.roles[i] in GRADED:
            yield lesson.ids[i], "stands below `ready()`, where students take the lesson to end. Move it up"


def _unset_names(lesson: Lesson) -> Iterator[tuple[str, str]]:
    """Code that reads a name before any cell sets it. A function reads nothing until it is called."""
    code = {name: cell["source"] for name, _, cell in lesson.cells if cell["cell_type"] == "code"}
    if any(re.search(r"import \*|%run\b|%load\b|\bexec\(|\bglobals?\b", source) for source in code.values()):
        return  # which can set any name
    anywhere = {name for source in code.values() for s in statements(source) for name in s.sets}
    so_far = set(ALWAYS_SET)
    for cell, source in code.items():
        so_far.update(*(statement.sets for statement in statements(source)))
        for statement in (
            statements(source) if parse(source) and lesson.is_public(lesson.ids.index(cell)) else ()
        ):
            is_definition = statement.code.startswith(("def ", "class ", "@"))
            for name in sorted(statement.reads - so_far - (anywhere if is_definition else set())):
                yield cell, f"uses `{name}`, which no cell above it sets"
