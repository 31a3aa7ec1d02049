"""Load lessons, and make their student copies with nbgrader's preprocessors."""

import importlib.metadata
import json
from pathlib import Path

from ..course import Refusal
from ..course.folder import COMMAND
from ..course.lesson import Lesson, Notebook

STEPS = """LockCells ClearOutput CheckCellMetadata ClearSolutions ClearHiddenTests ClearMarkScheme ComputeChecksums
    CheckCellMetadata""".split()
# Answer cells carry their own `...`, and a student copy must run without raising.
SETTINGS = {"ClearSolutions": {"code_stub": {"python": ""}}, "ClearMarkScheme": {"enforce_metadata": False}}


def load_lesson(folder: Path) -> Lesson:
    return Lesson(folder, _student_copy)


def load_lessons(source: Path) -> dict[str, Lesson]:
    """Each folder that holds a notebook of its own name."""
    folders = sorted(path for path in source.iterdir() if (path / f"{path.name}.ipynb").is_file())
    return {folder.name: load_lesson(folder) for folder in folders}


def as_file(notebook: Notebook) -> bytes:
    import nbformat

    return f"{nbformat.writes(nbformat.from_dict(notebook))}\n".encode()


def shipped_solutions() -> Path:
    """The lessons of a checkout, or those that the wheel put under share/."""
    if (COMMAND.parent / "pyproject.toml").is_file() and (COMMAND.parent / "solutions").is_dir():
        return COMMAND.parent / "solutions"
    for file in importlib.metadata.files("ridgelib") or []:
        if file.match("ridgelib/solutions/*/*.ipynb") and Path(str(file.locate())).is_file():
            return Path(str(file.locate())).resolve().parent.parent
    raise Refusal("The lessons are not installed. Install ridgelib again, from its wheel or repository.")


def _student_copy(lesson: Lesson) -> Notebook:
    import nbformat
    from nbgrader import preprocessors
    from traitlets.config import Config

    notebook = nbformat.from_dict(lesson.master)
    try:
        for step in STEPS:
            notebook, _ = getattr(preprocessors, step)(config=Config(SETTINGS)).preprocess(notebook, {})
    except Exception as error:
        cause = str(error.__context__ or error).splitlines()[0]
        raise Refusal(f"nbgrader cannot make a student copy of {lesson.path}: {cause}") from None
    notebook.metadata.pop("widgets", None)  # saved slider state can hold outputs
    return dict(json.loads(json.dumps(notebook)))
