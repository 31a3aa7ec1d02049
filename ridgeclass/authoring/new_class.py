"""Make a class folder, with its own copy of the lessons."""

import shutil
from pathlib import Path

from ..course import Refusal
from ..course.folder import ClassFolder, write
from ..gradebook.formgrader import guard
from .student_copy import shipped_solutions

TEMPLATES = Path(__file__).with_name("templates")


def new_class(root: Path) -> ClassFolder:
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
    folder = ClassFolder(root)
    guard(folder)
    return folder
