"""The report is enough to run the week: each command in it can be copied, and does what it says."""

import contextlib
import csv
import json
import shlex
import shutil

import pytest
from bs4 import BeautifulSoup

from ridgeclass.authoring.simulate import Student

from ..courses import Course, command
from ..events import canvas, mark, needs_you, roster, rule, settle, zipped
from ..tiny import NAME, at, retype, worked


def commands(course, selector):
    page = BeautifulSoup((course.root / "report.html").read_text(encoding="utf-8"), "html.parser")
    return [shlex.split(code.text)[1:] for code in page.select(f"{selector} .command")]


def test_every_remedy_applies_to_its_case(course, tmp_path, monkeypatch, launcher):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ridgeclass.cli._launcher", lambda *_: contextlib.nullcontext(launcher))
    lesson = course.lesson
    good, poor = worked(lesson, typed="a"), worked(lesson, typed="a", share=1)
    (tmp_path / "resent.ipynb").write_bytes(good)
    rule(course, "percent_per_day = 10")
    course.grade(course.zip({"blank_1_1_x": good}))
    files = {
        "blank_1_2_x": Student("", blank=True).notebook(lesson),
        "-o'dam aged_2_3_x": good[:500],
        "two_3_4_x.zip": zipped({"a.ipynb": poor, "b.ipynb": worked(lesson, length=1)}),
        "misnamed_4_5_x": worked(lesson, retype("a", "Share = 5 / 6"), typed="m"),
        "late_LATE_5_6_x": worked(lesson, typed="l"),
    }
    assert set(course.scores(course.zip(files)).values()) == {"held"}
    remedies = [line for line in commands(course, ".case") if line[0] == "settle"]
    assert len(remedies) == 13 and not any(
        "--accept" in line and "-o'dam aged_2" in line for line in remedies
    )
    for i, (name, _, *arguments) in enumerate(remedies):
        copy = Course(shutil.copytree(course.root, tmp_path / str(i)), None)
        command(name, copy.root, *arguments)
        [score] = [score for student, score in copy.standing().items() if student.lstrip("'") in arguments]
        assert score != "held", arguments


def test_the_next_step_leads_from_a_download_to_the_upload(course, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gradebook.csv").write_text(canvas("Ada"))
    course.grade(course.zip({"adax_1_1_x": worked(course.lesson, written="Words.")}))
    command(*commands(course, ".steps")[0])
    with open(course.root / "marking" / f"{NAME}-1.csv", encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    (tmp_path / f"{NAME}-1-marks.csv").write_text(f"answer_id,mark,comment\n{row['answer_id']},2,\n")
    for _ in range(2):
        command(*commands(course, ".steps")[0])
    assert (course.root / "gradebook-filled.csv").read_text().endswith(",12\n")
    assert "gradebook-filled.csv" in course.report() and "In Canvas: Grades, Import." in course.report()


def test_an_override_is_listed_and_so_is_one_that_has_no_effect(course):
    roster(course, canvas("Ada"))
    course.grade(course.zip({"adax_1_1_x": worked(course.lesson, typed="a", share=1)}))
    mark(course, "adax_1", 1, cell="a-check")
    assert (
        course.scores() == {"adax_1": "9"}
        and "Question a: 1, where the automatic mark is 0." in course.report()
    )
    settle(course, "adax_1", "--score", 5)
    mark(course, "adax_1", 2, cell="a-check")
    assert course.scores() == {"adax_1": "5"} and "after the score was set to 5" in needs_you(course)
    command(*commands(course, ".case")[0])
    assert course.standing() == {"adax_1": "10"}


@pytest.mark.parametrize("then", ["--file", "--accept", "export"])
def test_a_blank_notebooks_0_is_put_to_the_instructor(course, tmp_path, monkeypatch, launcher, then):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ridgeclass.cli._launcher", lambda *_: contextlib.nullcontext(launcher))
    (tmp_path / "resent.ipynb").write_bytes(worked(course.lesson))
    assert course.scores(course.zip({"a_1_1_x": Student("", blank=True).notebook(course.lesson)})) == {
        "a_1": "0"
    }
    assert f"Blank: a_1, {NAME}: Nothing is answered" in course.said
    assert "Nothing is answered" in needs_you(course) and "No action needed" not in course.report()
    command(*next((line for line in commands(course, ".case") if then in line), ["export", course.root]))
    assert course.standing() == {"a_1": "10" if then == "--file" else "0"}
    course.grade()
    assert "Nothing is answered" not in course.report()


def test_a_written_answer_that_earned_0_is_not_called_blank(course):
    notebook = json.loads(Student("", blank=True).notebook(course.lesson))
    notebook["cells"][at(notebook["cells"], "w")]["source"] = "Words."
    course.grade(course.zip({"a_1_1_x": json.dumps(notebook)}))
    mark(course, "a_1", 0)
    assert course.scores() == {"a_1": "0"} and "Nothing is answered" not in course.report()


def test_an_unused_file_stays_in_the_report(course):
    course.grade(course.zip({"a_1_1_x": worked(course.lesson, written="Words."), "stray.ipynb": "{"}))
    course.grade(course.zip({"b_2_2_x": worked(course.lesson, typed="b")}))
    for later in (["grade"], ["mark", "--pages", 1], ["settle", "a_1", NAME, "--score", 5]):
        command(later[0], course.root, *later[1:])
        assert "stray.ipynb" in needs_you(course), later
    command("export", course.root)
    course.grade()
    assert "stray.ipynb" in course.report() and "stray.ipynb" not in needs_you(course)
