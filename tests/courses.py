"""The shipped lessons, and a class folder to grade in."""

import csv
import html
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from typer.testing import CliRunner

from ridgeclass import cli
from ridgeclass.authoring.cells import with_generated_cells
from ridgeclass.authoring.layout import save
from ridgeclass.authoring.student_copy import load_lesson, load_lessons
from ridgeclass.course.folder import ClassFolder
from ridgeclass.pipeline import grading
from ridgeclass.pipeline.opened import opened

from . import once, tiny

once.install()

ROOT = Path(__file__).parent.parent
LESSONS = load_lessons(ROOT / "solutions")
GRADED = [name for name, lesson in LESSONS.items() if lesson.is_graded]


class Course:
    def __init__(self, root, launcher):
        self.root, self.launcher, self.folder, self.downloads = root, launcher, ClassFolder(root), 0

    @property
    def lesson(self):
        return load_lesson(self.root / "source" / tiny.NAME)

    def zip(self, files, time=(2027, 1, 5, 12, 0, 0)):
        self.downloads += 1
        return write_zip(self.root.parent / f"download{self.downloads}.zip", files, time)

    def grade(self, *paths, lesson=None):
        with opened(self.root) as course:
            self.said = "\n".join(grading.grade(course, list(paths), self.launcher, lesson))
        self.ran = int(re.search(r"Ran (\d+)", self.said)[1])
        return self.grades()

    def stored(self):
        """The grades as objects, with nothing run."""
        with opened(self.root) as course:
            return course.grades()[1]

    @property
    def kinds(self):
        return {g.student: {item.kind for item in (*g.notes, *g.holds)} for g in self.stored()}

    def grades(self):
        with open(self.root / "grades.csv", encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        return {
            row["student"] + ("" if row["lesson"] == tiny.NAME else "/" + row["lesson"]): row for row in rows
        }

    def scores(self, *paths, lesson=None):
        self.grade(*paths, lesson=lesson)
        return self.standing()

    def standing(self):
        """The scores as they stand, with no `grade`."""
        return {student: row["score"] or row["status"] for student, row in self.grades().items()}

    def report(self):
        page = (self.root / "report.html").read_text(encoding="utf-8")
        return " ".join(html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]+>", " ", page)).split())

    def edit(self, *replacements, cells=None):
        """Change the lesson's text, given as old, new, old, new…"""
        cells = cells or tiny.cells()
        for old, new in zip(replacements[::2], replacements[1::2], strict=True):
            assert any(old in cell.source for cell in cells), old
            for cell in cells:
                cell.source = cell.source.replace(old, new)
        tiny.write_lesson(self.root / "source", cells)

    def feedback(self, student, lesson=tiny.NAME):
        return (self.root / "feedback" / student / lesson / f"{lesson}.html").read_text(encoding="utf-8")


def write_cells(lesson):
    """What `handout` does to a master's generated cells."""
    return save(with_generated_cells(lesson))


def write_zip(target, files, time=(2027, 1, 5, 12, 0, 0)):
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name, time), data, zipfile.ZIP_DEFLATED)
    return target


def ridgelib(*arguments, check=True, python=()):
    command = [sys.executable, *python, "-m", "ridgeclass", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done


def command(*arguments):
    """Run the command in this process, which is far quicker. A refusal is raised."""
    done = CliRunner().invoke(cli.app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output
