"""Make a class folder, with its own copy of the lessons."""

import secrets
import shutil
from pathlib import Path

from ..course import Refusal
from ..course.folder import ClassFolder, digest, write
from ..course.lesson import Lesson
from ..gradebook.formgrader import guard
from .cells import write_cells
from .check_source import redraw
from .student_copy import load_lessons, shipped_solutions

TEMPLATES = Path(__file__).with_name("templates")
SEED = "seed.txt"


def new_class(root: Path, fresh: bool = False) -> ClassFolder:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise Refusal(f"{root} already exists and is not empty. Choose another name.")
    shutil.copytree(
        shipped_solutions(),
        root / "source",
        ignore=shutil.ignore_patterns(".*"),
        copy_function=shutil.copyfile,
    )
    (root / "submitted").mkdir()
    write(root / ".gitignore", "# Keys and students' work stay out of version control.\n*\n")
    for name in ("nbgrader_config.py", "ridgelib.toml"):
        write(root / name, (TEMPLATES / name).read_bytes())
    if fresh:
        seed = secrets.token_hex(16)
        write(root / SEED, f"{seed}\n")
        for lesson in load_lessons(root / "source").values():
            freshen(lesson, seed)
    folder = ClassFolder(root)
    guard(folder)
    return folder


def edition_of(seed: str) -> str:
    """A public tag, from which the seed cannot be found."""
    return digest(["edition", seed])[:6]


def freshen(lesson: Lesson, seed: str) -> Lesson:
    """Put each graded question of a lesson on the seed's numbers, and save it."""
    practices = list(lesson.practices.values())
    for name, role, cell in zip(lesson.ids, lesson.roles, lesson.master["cells"], strict=True):
        if role == "check":
            cell["source"] = redraw(cell["source"], f"{seed}/{name}", edition_of(seed), apart_from=practices)
    return write_cells(lesson)
