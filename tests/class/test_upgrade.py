"""Classes that released versions made open whole. Each zip was made once, by that release: never make one again."""

import re
import shutil
import signal
import subprocess
import sys

import pytest

from ..courses import ROOT, Course, command
from ..editing import installed, short_lesson
from ..events import book, needs_you, settle
from ..tiny import NAME


@pytest.fixture
def released(tmp_path, launcher):
    def unpack(number):
        shutil.unpack_archive(ROOT / "tests" / "class" / f"format-{number}.zip", tmp_path / "class")
        return Course(tmp_path / "class", launcher)

    return unpack


def essentials(course):
    columns = "score", "max_score", "status", "notes", "name", "typed_id"
    return {
        s: [re.sub(r"/\w{10}/", "/", row[column]) for column in columns] for s, row in course.grades().items()
    }


def originals(course):
    return {path: path.read_bytes() for path in (course.root / "originals").rglob("*") if path.is_file()}


def test_format_1(released):
    course = released(1)
    before, files = essentials(course), originals(course)
    for step in (lambda: command("export", course.root), course.grade):
        step()
        assert essentials(course) == before and "Well put." in course.feedback("marked_1")
    assert "held" in settle(course, "settled_3", "--undo") and originals(course) == files


def test_format_2_keeps_all_but_the_score_that_another_lessons_download_had_spoilt(released):
    course = released(2)
    before, files = essentials(course), originals(course)
    assert before["simulatedwhole_15"][2] == "held"
    before["simulatedwhole_15"][:4] = "10", "13", "graded", ""
    command("roster", course.root, course.root / "given" / "list-2.csv")
    assert essentials(course) == before and originals(course) == files
    assert (
        needs_you(course).count("before ridgelib was upgraded") == 1 and "Was exported" not in course.report()
    )
    for name in ("07-first.zip", "07-second.zip", "08.zip"):
        course.grade(course.root / "given" / name)
        assert essentials(course) == before
    assert "Model answer" in course.feedback("simulatedmarked_1", "08-second")
    assert "Model answer" not in course.feedback("simulatedmarked_1")
    with book(course) as gradebook:
        assert gradebook.find_grade("w", NAME, NAME, "simulatedmarked_1").extra_credit == 1
        assert gradebook.find_submission(NAME, "simulatedextended_16").extension.days == 1


def test_format_2_goes_on_from_where_it_was(released):
    course = released(2)
    given = course.root / "given"
    said = command("mark", course.root, "--take", given / "marks-taken.csv", given / "marks-untaken.csv")
    assert "1 new, 0 changed, 1 already in, 0 not taken" in said
    [first] = course.root.glob("originals/simulatedunreadable_14/*/*/*_114_*")
    assert "12 / 13" in settle(course, "simulatedunreadable_14", "--file", first)
    assert "Nearly." in course.feedback("simulatedunreadable_14")
    assert "Was exported as 7.9 of 13, and is now 7.4" in settle(course, "simulateddated_7", "--undo")
    for student in ("accepted_3", "refiled_4", "scored_5", "waived_6"):
        assert "13, held" in settle(course, f"simulated{student}", "--undo")


@pytest.mark.parametrize("step", ["ridgeclass.upgrade.record_edits", "ridgeclass.gradebook.view.save_shown"])
def test_an_upgrade_that_is_killed_loses_nothing(released, step):
    course = released(2)
    clean = Course(shutil.copytree(course.root, course.root.with_name("clean")), None)
    dies = f"import os, unittest.mock as m, ridgeclass.cli as c\nwith m.patch({step!r}, lambda *_: os.kill(os.getpid(), 9)): c.main()"
    assert subprocess.run([sys.executable, "-c", dies, "export", course.root]).returncode == -signal.SIGKILL
    for root in (course.root, clean.root):
        command("export", root)
    assert course.grades() == clean.grades() and course.standing()["simulatedmarked_1"] == "13.5"


@pytest.mark.parametrize("number", [1, 2])
def test_a_released_class_gets_new_lessons_and_starts_the_next_year(released, number, tmp_path, monkeypatch):
    course = released(number)
    short_lesson(installed(tmp_path, monkeypatch), "09-new")
    command("new", tmp_path / "next", "--from", course.root, "--fresh")
    command("handout", tmp_path / "next")
    before = course.scores()
    assert "Added this new lesson" in command("update", course.root)
    command("handout", course.root)
    assert course.scores() == before and (course.root / "single" / "09-new.ipynb").exists()
