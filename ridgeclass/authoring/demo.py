"""A Canvas download from a simulated class, with the usual mess in it."""

import csv
import io
import zipfile
from pathlib import Path
from typing import Any

from ..course.folder import ClassFolder, digest, write
from .simulate import Student, code_cell, fallible, rounding_early
from .student_copy import load_lesson

LESSON = "02-svd-shrinkage"
DOWNLOAD = "simulated-canvas-download.zip"
MADE = ".demo"


def write_download(folder: ClassFolder, count: int) -> Path:
    lesson = load_lesson(folder.source / LESSON)
    name = f"{LESSON}.ipynb"
    uploads = [
        ("perfect", name, Student("sim001").notebook(lesson)),
        ("mistakes", name, fallible(lesson, "sim002", rate=0.6).notebook(lesson)),
        ("rounding", name, rounding_early(lesson, "sim003").notebook(lesson)),
        ("blank", name, Student("sim004", blank=True).notebook(lesson)),
        ("messy", "homework (1).ipynb.json", Student("sim005").notebook(lesson, _make_a_mess)),
        ("late_LATE", name, fallible(lesson, "sim006").notebook(lesson)),
        ("truncated", name, Student("sim007").notebook(lesson)[:9000]),
        ("sameid", name, fallible(lesson, "sim006", rate=0.1).notebook(lesson)),
    ][:count]
    uploads += [
        (f"{i:03}", name, fallible(lesson, f"sim{i:03}").notebook(lesson)) for i in range(9, count + 1)
    ]
    sheet = io.StringIO()
    lines = csv.writer(sheet)
    lines.writerow(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "SVD shrinkage (501)"])
    lines.writerow(["    Points Possible", "", "", "", "", f"{lesson.points:.2f}"])
    with zipfile.ZipFile(folder.root / DOWNLOAD, "w", zipfile.ZIP_DEFLATED) as archive:
        for i, (kind, file, data) in enumerate(uploads, 1):
            archive.writestr(f"simulated{kind}_{1000 + i}_{70000 + i}_{file}", data)
            lines.writerow([f"Simulated, {kind.partition('_')[0]}", 1000 + i, "", f"sim{i:03}", "A", ""])
    write(folder.root / "simulated-canvas-gradebook.csv", sheet.getvalue())
    return folder.root / DOWNLOAD


def _make_a_mess(cells: list[dict[str, Any]]) -> None:
    check = next(i for i, cell in enumerate(cells) if cell["metadata"].get("nbgrader", {}).get("grade"))
    cells.insert(check, cells[check - 1])
    cells.insert(
        check + 2, code_cell("import matplotlib.pyplot as plt\nplt.plot([1, 2, 4], [0.2, 0.5, 0.8]);")
    )
    cells.insert(2, code_cell("%pip install numpy\nexit()"))
    del cells[1]


def is_untouched_demo(root: Path) -> bool:
    """Whether a folder is an earlier demo that can be replaced: nothing in it was changed after it was made."""
    made = root / MADE
    return made.is_file() and made.read_text() == _contents(root)


def seal(root: Path) -> None:
    write(root / MADE, _contents(root))


def _contents(root: Path) -> str:
    files = sorted(
        path for path in root.resolve().rglob("*") if path.is_file() and path.name not in (MADE, ".lock")
    )
    return digest([(path, path.stat().st_mtime_ns) for path in files])
