import csv
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from ridgelib.classroom.folder import ClassFolder, Limits
from ridgelib.classroom.grade import grade
from ridgelib.classroom.handout import new_class
from ridgelib.classroom.launcher import Launcher
from ridgelib.classroom.lesson import Lesson, load_lessons

from . import tiny

ROOT = Path(__file__).parent.parent
LESSONS = load_lessons(ROOT / "solutions")
GRADED = [name for name, lesson in LESSONS.items() if lesson.graded]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def launcher():
    """Confined, with limits small enough to reach quickly."""
    with Launcher(Limits(seconds=1, memory_mb=400, disk_mb=5), confined=True) as shared:
        yield shared


@pytest.fixture(scope="session")
def fresh_class(tmp_path_factory):
    return new_class(tmp_path_factory.mktemp("fresh") / "class").root


@pytest.fixture(scope="session")
def tiny_lesson(tmp_path_factory):
    return Lesson(tiny.write_lesson(tmp_path_factory.mktemp("source")))


@pytest.fixture
def course(tmp_path, fresh_class, launcher):
    """A class whose only lesson is the tiny one."""
    shutil.copytree(fresh_class, tmp_path / "class", ignore=shutil.ignore_patterns("source"))
    tiny.write_lesson(tmp_path / "class" / "source")
    return Course(tmp_path / "class", launcher)


class Course:
    def __init__(self, root, launcher):
        self.root, self.launcher, self.folder, self.downloads = root, launcher, ClassFolder(root), 0

    @property
    def lesson(self):
        return Lesson(self.root / "source" / tiny.NAME)

    def zip(self, files, time=(2027, 1, 5, 12, 0, 0)):
        self.downloads += 1
        return write_zip(self.root.parent / f"download{self.downloads}.zip", files, time)

    def grade(self, *paths):
        _, self.ran, self.faults = grade(self.folder, list(paths), self.launcher)
        return self.grades()

    def grades(self):
        with open(self.root / "grades.csv", encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        return {
            row["student"] + ("" if row["lesson"] == tiny.NAME else "/" + row["lesson"]): row for row in rows
        }

    def scores(self, *paths):
        return {student: row["score"] or row["status"] for student, row in self.grade(*paths).items()}

    def feedback(self, student, lesson=tiny.NAME):
        return (self.root / "feedback" / student / lesson / f"{lesson}.html").read_text(encoding="utf-8")


def write_zip(target, files, time=(2027, 1, 5, 12, 0, 0)):
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name, time), data, zipfile.ZIP_DEFLATED)
    return target


def ridgelib(*arguments, check=True, python=()):
    command = [sys.executable, *python, "-m", "ridgelib.classroom", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
