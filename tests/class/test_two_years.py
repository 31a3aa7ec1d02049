"""Two years of an instructor who makes lesson 02 their own. The notebooks are really executed."""

import re
import shutil

import pytest

from ridgeclass.authoring.draws import varies
from ridgeclass.authoring.student_copy import load_lesson, load_lessons
from ridgeclass.course import Refusal
from ridgeclass.course.folder import ClassFolder

from .. import tiny
from ..courses import Course, command
from ..editing import SHORT, SVD, add, change, cut, installed, question, reword, short_lesson, words
from ..events import filled, totals
from ..executed import execute

GRADEBOOK = b"Student,ID,SVD shrinkage (9)\nPoints Possible,,22\nAda,1,\nBo,2,\nCy,3,\n"


def worked(lesson, **answers):
    def without_figures(cells):
        cells[:] = [cell for cell in cells if "illustration" not in cell["metadata"].get("tags", [])]

    return execute(tiny.worked(lesson, without_figures, **answers))


def test_two_years(tmp_path, monkeypatch, course, launcher):
    ours = installed(tmp_path, monkeypatch, SVD) / SVD
    command("new", first := tmp_path / "first", "--fresh")
    with open(first / "ridgelib.toml", "a") as settings:
        settings.write("[late]\npercent = 10  # mine\n[late.due]\n02 = 2027-01-22 23:59:00Z\n")
    (tmp_path / "list.csv").write_bytes(GRADEBOOK)
    command("roster", first, tmp_path / "list.csv")
    command("handout", first)
    mine, year = first / "source" / SVD, Course(first, launcher)
    early = worked(load_lesson(mine))

    # Section 6 is worth 6 of the 27, with the written answer. The new question is worth 1.
    change(mine, cut("6. Directions"), add("l02-recap", question("cube", 10, "7. On your own", 3)))
    command("handout", first)
    late = worked(load_lesson(mine), eigen_factor="99", cube="2")
    download = year.zip({"ada_1_1_x.ipynb": early, "bo_2_2_x.ipynb": late})
    assert list(year.scores(download).values()) == ["21", "20", "missing"]

    change(ours, reword("The eigenvalue is d², so", "An eigenvalue is already d², so"))
    assert "Mended `l02-q4-check`" in command("update", first)
    assert list(year.scores().values()) == ["21", "20", "missing"]
    command("export", first, "--with-answers")
    assert "already d²" in year.feedback("bo_2", SVD)

    command("quiz", first, "resit", "02:1", "02:4", "02:6", "--replaces", "02", "--cap", "95")
    (tmp_path / "marks.csv").write_text("student,total\n2,5\n3,2.5\n")
    command("mark", first, "--take", tmp_path / "marks.csv")
    assert list(totals(year).values()) == [
        [SVD, "total", "max_total"],
        ["21", "21", "21"],
        ["20.9", "20.9", "22"],
        ["11", "11", "22"],
    ]
    assert filled(year, GRADEBOOK)[0].endswith(b"Ada,1,22\nBo,2,20.9\nCy,3,11\n")

    before = {path: path.read_bytes() for path in first.rglob("*") if path.is_file()}
    command("new", second := tmp_path / "second", "--from", first, "--fresh")
    assert before == {path: path.read_bytes() for path in first.rglob("*") if path.is_file()}
    assert not re.search("ada_1|bo_2", " ".join(map(str, second.rglob("*"))))
    settings = ClassFolder(second).settings
    assert (settings.late.percent, settings.late.due, settings.quizzes["resit"].cap) == (10, {}, 95)
    command("handout", second)
    then, now = (load_lessons(root / "source") for root in (first, second))
    assert "null space**" not in words(now[SVD]) and now[SVD].ids == then[SVD].ids
    for name, lesson in now.items():
        for check, asked in lesson.questions.items():
            assert not varies(asked) or asked.numbers != then[name].questions[check].numbers
    year = Course(second, launcher)
    download = year.zip({"old_7_7_x.ipynb": late, "new_8_8_x.ipynb": worked(now[SVD])})
    assert list(year.scores(download).values()) == ["22", "held"]
    assert "No lesson has changed" in command("update", second)


def test_a_lesson_that_is_copied_in_gets_the_classs_numbers_unless_students_have_it(
    tmp_path, monkeypatch, course
):
    short_lesson(installed(tmp_path, monkeypatch))
    for name in ("first", "second"):
        command("new", tmp_path / name, "--fresh")
    old = change(tmp_path / "first" / "source" / SHORT, reword("All about the ant", "My ant"))
    folder = shutil.copytree(old.folder, tmp_path / "second" / "source" / SHORT, dirs_exist_ok=True)
    assert command("handout", tmp_path / "second").count("this class's own numbers") == 3
    new = load_lesson(folder)
    assert all(new.questions[name].numbers != asked.numbers for name, asked in old.questions.items())
    shutil.copytree(old.folder, folder, dirs_exist_ok=True)
    command("handout", tmp_path / "second")
    assert load_lesson(folder).digest == new.digest

    short_lesson(course.root / "source")
    command("handout", course.root, "08")
    (course.root / "seed.txt").write_text("as if an earlier release had handed it out in a fresh class")
    assert "own numbers" not in command("handout", course.root, "08")


def test_without_fresh_the_numbers_stay_and_that_is_said(tmp_path, monkeypatch, course):
    short_lesson(installed(tmp_path, monkeypatch))
    command("new", first := tmp_path / "first", "--fresh")
    assert "would earn full marks" in command("new", second := tmp_path / "second", "--from", first)
    command("handout", second)
    assert load_lesson(second / "source" / SHORT).digest == load_lesson(first / "source" / SHORT).digest
    with pytest.raises(Refusal, match="inside"):
        command("new", first / "next", "--from", first)
