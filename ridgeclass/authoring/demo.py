"""A Canvas download from a simulated class, with the usual mess in it."""

import csv
import io
import zipfile
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from ..course.folder import ClassFolder, digest, write
from ..course.lesson import Lesson
from .simulate import Student, code_cell, fallible, rounding_early, run_and_save
from .student_copy import load_lesson

LESSON = "02-svd-shrinkage"
DOWNLOAD = "simulated-canvas-download.zip"
MADE = ".demo"
# One slip in question 1, carried through in four-place decimals.
DECIMALS = {
    name: f"{name} = {value}"
    for name, value in [("retained", 0.1667), ("ridge_coord", 0.3333), ("fitted_coord", 1.6667)]
}
OUT_OF_ORDER = {"retained": "retained = Fraction(25, 30)"}
# numpy 2.4 has dropped np.in1d.
OLDER_NUMPY = {"d_shrunk_more": "d_shrunk_more = np.array([3, 1])[np.in1d([9, 1], min(9, 1))]"}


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
        ("decimals", name, Student("sim009", DECIMALS).notebook(lesson)),
        ("outoforder", name, Student("sim010", OUT_OF_ORDER).notebook(lesson, partial(_import_last, lesson))),
        (
            "oldernumpy",
            name,
            Student("sim011", OLDER_NUMPY).notebook(lesson, partial(_on_older_numpy, lesson)),
        ),
    ][:count]
    uploads += [
        (f"{i:03}", name, fallible(lesson, f"sim{i:03}").notebook(lesson)) for i in range(12, count + 1)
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


def _import_last(lesson: Lesson, cells: list[dict[str, Any]]) -> None:
    cells.append(code_cell("from fractions import Fraction"))
    run_and_save(lesson, cells, first=cells[-1]["source"])


def _on_older_numpy(lesson: Lesson, cells: list[dict[str, Any]]) -> None:
    with mock.patch("numpy.in1d", np.isin, create=True):
        run_and_save(lesson, cells)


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
