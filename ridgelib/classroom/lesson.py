"""A lesson: the master notebook, the student copy that nbgrader makes from it, and its questions."""

import copy
import importlib.metadata
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors, utils
from traitlets.config import PyFileConfigLoader

from ..answers import Question
from ..answers.values import ValuePart, rounds
from . import Refusal
from .folder import PACKAGE, TEMPLATES, digest

NBGRADER_VERSIONS = ("0.9.5", "0.9.6")
CONFIG = PyFileConfigLoader("nbgrader_config.py", str(TEMPLATES)).load_config()
SAVED = ["LockCells", "ClearOutput", "CheckCellMetadata", "ClearSolutions", "ComputeChecksums"]
RELEASED = ["ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums", "CheckCellMetadata"]


@dataclass(frozen=True)
class Slot:
    """One cell of a lesson."""

    id: str
    role: str  # "text", "given", "illustration", "answer", "check" or "written"
    released: str  # what the student copy holds
    master: str
    metadata: dict[str, Any]

    @property
    def kind(self) -> str:
        return "markdown" if self.role in ("text", "written") else "code"

    @property
    def model_code(self) -> str:
        """An answer cell as a student would finish it: no markers, and no blanks left."""
        return re.sub(r"(?m)^.*(### (BEGIN|END) SOLUTION|\w = \.\.\.(  #.*)?$).*\n?", "", self.master)

    @property
    def points(self) -> float:
        return float(self.metadata["nbgrader"]["points"])


class Lesson:
    def __init__(self, folder: Path):
        self.name, self.folder = folder.name, folder
        self.path = folder / f"{self.name}.ipynb"
        try:
            self.master = nbformat.reads(self.path.read_text(encoding="utf-8-sig"), 4)
            self.saved = _process(self.master, SAVED)  # hidden tests still in, as the gradebook keeps it
            self.student_copy = _process(self.saved, RELEASED)
        except Exception as error:
            cause = str(error.__context__ or error).splitlines()[0]
            raise Refusal(f"nbgrader cannot make a student copy of {self.path}: {cause}") from None
        self.student_copy.metadata.pop("widgets", None)  # saved slider state can hold outputs
        self.slots = [
            Slot(_id(cell, i), self._role(cell), cell.source, master.source, cell.metadata)
            for i, (cell, master) in enumerate(zip(self.student_copy.cells, self.master.cells, strict=True))
        ]
        self.graded = [slot for slot in self.slots if slot.role in ("check", "written")]
        self.points = sum(slot.points for slot in self.graded)

    @cached_property
    def title(self) -> str:
        heading = re.match(r"# (.+)", self.slots[0].released)
        return heading[1] if heading else self.name

    @cached_property
    def data_files(self) -> dict[str, bytes]:
        """Only `data/` goes to students: a stray file beside the master could hold keys."""
        files = sorted(path for path in (self.folder / "data").rglob("*") if path.is_file())
        names = {path.relative_to(self.folder).as_posix(): path for path in files}
        return {name: path.read_bytes() for name, path in names.items() if "/." not in name}

    @cached_property
    def digest(self) -> str:
        cells = [(s.id, s.role, s.master, s in self.graded and s.points) for s in self.slots]
        return digest([cells, {name: digest(data) for name, data in self.data_files.items()}])

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The graded questions, keys included, by the id of their check cell."""
        questions = {}
        for slot in self.slots:
            if slot.role != "check":
                continue
            question = questions[slot.id] = self.question(slot.id, slot.master)
            if any(part.key is not None for part in self.question(slot.id, slot.released).parts.values()):
                raise self.fault(slot.id, "shows a key. Put it between BEGIN and END HIDDEN TESTS lines")
            if keyless := [name for name, part in question.parts.items() if part.key is None]:
                raise self.fault(slot.id, f"has no key for `{keyless[0]}`")
            try:
                coincidences(question, "0", between_mistakes=False)  # works out every key and mistake
            except Exception as error:
                raise self.fault(
                    slot.id, f"has a key or mistake that cannot be worked out: {error}"
                ) from None
            if abs(question.points - slot.points) > 1e-9:
                problem = f"is worth {slot.points:g} in its nbgrader metadata, but its parts add up to"
                raise self.fault(slot.id, f"{problem} {question.points:g}")
        return questions

    def question(self, cell: str, source: str) -> Question:
        """Run a check cell, with no answers in reach, for the question that it defines."""
        body, found = re.subn(r"(?m)^\w+\.result\(\)\s*\Z", "", source)
        variables: dict[str, Any] = {}
        try:
            exec(compile(body if found else "", cell, "exec"), variables)
        except Exception as error:
            raise self.fault(cell, f"stops with {type(error).__name__}: {error}") from None
        questions = [value for value in variables.values() if isinstance(value, Question)]
        if len(questions) != 1:
            raise self.fault(cell, "must make one Question and end with `check.result()`")
        return questions[0]

    def heading(self, slot: Slot) -> str:
        return self.questions[slot.id].title if slot.role == "check" else "Written answer"

    def answer_slots(self, graded: Slot) -> list[Slot]:
        """The cells in which a question is answered: the written cell, or those just before its check."""
        found = [graded] if graded.role == "written" else []
        for slot in reversed(self.slots[: self.slots.index(graded)] if not found else []):
            if slot in self.graded or (found and slot.role in ("text", "illustration")):
                break
            found += [slot] * (slot.role == "answer")
        return found[::-1]

    def release(self) -> str:
        return str(nbformat.writes(self.student_copy)) + "\n"

    def fault(self, cell: str, problem: str) -> Refusal:
        return Refusal(f"In {self.path}, cell `{cell}` {problem}.")

    def _role(self, cell: Any) -> str:
        is_code = cell.cell_type == "code"
        if utils.is_task(cell) or (is_code and utils.is_grade(cell) and utils.is_solution(cell)):
            raise self.fault(
                _id(cell, 0), "is marked by hand, which ridgelib allows for markdown answers only"
            )
        if utils.is_grade(cell):
            return "check" if is_code else "written"
        if not is_code:
            return "text"
        if utils.is_solution(cell):
            return "answer"
        if re.search(r"(?m)^\w+ = Question\(", cell.source) and re.search(r"\.key\(", cell.source):
            raise self.fault(_id(cell, 0), "holds a key, but is not of the type 'Autograder tests'")
        return "illustration" if "illustration" in cell.metadata.get("tags", []) else "given"


def coincidences(question: Question, student_id: str, between_mistakes: bool) -> list[str]:
    """Pairs of a key and a mistake, or of two mistakes, that are within 0.001 for this id."""
    givens, found = question.givens(student_id), []
    for part in question.parts.values():
        if isinstance(part, ValuePart):
            named = [
                ("the key", part.key),
                *((f"“{mistake.name}”", mistake.value) for mistake in part.mistakes),
            ]
            values = [(name, part.expected(value, givens)) for name, value in named]
            for (first, a), (second, b) in combinations(values, 2):
                close = len(a.values) == len(b.values) and all(
                    abs(x - y) <= 0.001 for x, y in zip(a.values, b.values, strict=True)
                )
                if (first == "the key" and (close or rounds(b, a))) or (between_mistakes and close):
                    found.append(f"{first} and {second} for `{part.name}`, at {a.text}")
    return found


def _id(cell: Any, position: int) -> str:
    return str(cell.metadata.get("nbgrader", {}).get("grade_id") or cell.get("id") or position)


def _process(notebook: Any, steps: list[str]) -> Any:
    notebook = copy.deepcopy(notebook)
    for step in steps:
        notebook, _ = getattr(preprocessors, step)(config=CONFIG).preprocess(notebook, {})
    return notebook


def load_lessons(source: Path) -> dict[str, Lesson]:
    """Each folder that holds a notebook of its own name."""
    version = importlib.metadata.version("nbgrader")
    if version not in NBGRADER_VERSIONS:
        raise Refusal(
            f"nbgrader {version} is installed, and ridgelib is known to grade correctly only with "
            f"{' and '.join(NBGRADER_VERSIONS)}. Run: pip install nbgrader=={NBGRADER_VERSIONS[-1]}"
        )
    folders = sorted(path for path in source.iterdir() if (path / f"{path.name}.ipynb").is_file())
    return {folder.name: Lesson(folder) for folder in folders}


def full_name(name: str, lessons: Collection[str]) -> str:
    """A lesson's name, from its name or its number."""
    found = [name] if name in lessons else [lesson for lesson in lessons if lesson.startswith(name.zfill(2))]
    if len(found) != 1:
        raise Refusal(
            f"There is no lesson {name} to use here. The choices are: {', '.join(lessons) or 'none'}."
        )
    return found[0]


def shipped_solutions() -> Path:
    """The lessons of a checkout, or those that the wheel put under share/."""
    if (PACKAGE.parent / "pyproject.toml").is_file() and (PACKAGE.parent / "solutions").is_dir():
        return PACKAGE.parent / "solutions"
    for file in importlib.metadata.files("ridgelib") or []:
        if file.match("ridgelib/solutions/*/*.ipynb") and Path(str(file.locate())).is_file():
            return Path(str(file.locate())).resolve().parent.parent
    raise Refusal("The lessons are not installed. Install ridgelib again, from its wheel or repository.")
