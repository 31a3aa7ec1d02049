"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import nbformat
from nbformat.v4 import new_code_cell
from typer.testing import CliRunner

from ridgeclass.authoring.demo import write_download
from ridgeclass.authoring.lesson_checks import faults
from ridgeclass.authoring.student_copy import load_lesson
from ridgeclass.cli import app
from ridgeclass.course.folder import ClassFolder

from .. import tiny
from ..courses import GRADED, LESSONS, ROOT, Course, command, write_cells
from ..editing import installed


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))


def test_the_questions_page(tmp_path, launcher):
    once, answer, check, shown, own_answer, own_check = map(
        new_code_cell, blocks("docs/questions.md", "python")
    )
    original = LESSONS["02-svd-shrinkage"]
    cells = nbformat.read(original.path, 4).cells + [
        tiny.tagged(once, "once", grade=True, points=0),
        tiny.tagged(answer, "a", solution=True),
        tiny.tagged(check, "b", grade=True, points=1),
        tiny.tagged(shown, "c"),
        tiny.tagged(own_answer, "d", solution=True),
        tiny.tagged(own_check, "e", grade=True, points=2),
    ]
    lesson = write_cells(load_lesson(tiny.write_lesson(tmp_path, cells)))
    assert list(faults(lesson, launcher)) == []
    assert lesson.points == original.points + 4


def test_the_instructors_page(tmp_path, monkeypatch):
    """`mark` is tested in a browser, in test_marking.py."""
    monkeypatch.chdir(tmp_path)
    settled = []
    for line in "".join(blocks("docs/instructors.md", "sh")).splitlines():
        _, command, *arguments = shlex.split(line)
        if command == "grade":
            lesson = load_lesson(tmp_path / "my-class" / "source" / "02-svd-shrinkage")
            (tmp_path / "resent.ipynb").write_bytes(tiny.worked(lesson))
            write_download(ClassFolder(tmp_path / "my-class"), 7).rename("submissions.zip")
            (tmp_path / "my-class" / "simulated-canvas-gradebook.csv").rename("gradebook.csv")
        if command != "mark":
            assert CliRunner().invoke(app, [command, *arguments], catch_exceptions=False).exit_code == 0, line
        if command == "settle":
            settled.append(
                Course(tmp_path / "my-class", None).grades()["simulatedtruncated_1007/02-svd-shrinkage"][
                    "score"
                ]
            )
    assert settled == ["25", "25", "12.5", "25"]
    assert (
        '"Simulated, blank",1004,,sim004,A,0' in (tmp_path / "my-class" / "gradebook-filled.csv").read_text()
    )


def test_the_pages_on_editing_and_quizzes(tmp_path, monkeypatch):
    installed(tmp_path, monkeypatch, "02-svd-shrinkage", "03-unit-rescaling")
    monkeypatch.chdir(tmp_path)
    command("new", "my-class")
    for line in "".join(blocks("docs/quizzes.md", "sh") + blocks("docs/editing.md", "sh")).splitlines():
        command(*shlex.split(line)[1:])
    assert ClassFolder(tmp_path / "next-class").settings.quizzes["quiz-1"].versions == 6


def test_the_term_page(tmp_path, monkeypatch, launcher):
    monkeypatch.chdir(tmp_path)
    command("new", "my-class")
    with open("my-class/ridgelib.toml", "a") as settings:
        settings.writelines(blocks("docs/term.md", "toml"))
    course = Course(tmp_path / "my-class", launcher)
    course.grade(write_download(course.folder, 7))
    (course.root / "simulated-canvas-gradebook.csv").rename("gradebook.csv")
    said = "".join(
        command(*shlex.split(line)[1:]) for line in "".join(blocks("docs/term.md", "sh")).splitlines()
    )
    assert "simulatedblank_1004, 02-svd-shrinkage: 25 / " in said and "Taken back: excused." in said


def test_links_and_stated_points():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r'(?:\]\(|src=")([\w./-]+)[)"]', page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), (page, link)
    stated = re.findall(
        r"(?m)^\| \d \|.*?\| (\d+) \|", (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    )
    assert list(map(float, stated)) == [LESSONS[name].points for name in GRADED]
