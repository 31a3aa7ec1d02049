"""Running `grade` again: after marking, a resubmission, an edit to the lesson, or a crash."""

import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from nbgrader.api import Gradebook

from ridgelib.classroom import Refusal
from ridgelib.classroom.export import export
from ridgelib.classroom.folder import ClassFolder
from ridgelib.classroom.grade import current_standings, settle

from . import tiny
from .conftest import ROOT, Course, ridgelib
from .tiny import NAME, insert, worked


def book(course):
    return Gradebook(f"sqlite:///{course.root / 'gradebook.db'}")


def mark(course, student, points, comment="Well put.", cell="w"):
    with book(course) as gradebook:
        gradebook.find_grade(cell, NAME, NAME, student).manual_score = points
        gradebook.find_comment(cell.removesuffix("-check"), NAME, NAME, student).manual_comment = comment
        gradebook.db.commit()


def test_manual_marks_stay_only_with_the_answers_that_earned_them(course):
    first = worked(course.lesson, written="First.", share=1)
    course.grade(course.zip({f"s_{i}_1_x.ipynb": first for i in (1, 2, 3)}))
    for student in ("s_1", "s_2", "s_3"):
        mark(course, student, 3)
        mark(course, student, 1, "Half for effort.", "a-check")
    assert set(course.scores().values()) == {"12"} and course.ran == 0
    second = {
        "s_1_2_x.ipynb": worked(course.lesson, written="First. ", share=1, length=1),
        "s_2_2_x.ipynb": worked(course.lesson, written="Second.", share=1),
        "s_3_2_x.ipynb": worked(course.lesson, written="First."),
    }
    grades = course.grade(course.zip(second))
    assert [(row["score"], row["status"]) for row in grades.values()] == [
        ("10", "graded"),
        ("9", "needs_marking"),
        ("13", "graded"),
    ]
    assert "Well put." in course.feedback("s_1") and "Well put." not in course.feedback("s_2")
    assert "a mark of 3 was withdrawn" in grades["s_2"]["notes"] and "Well put." in grades["s_2"]["notes"]
    with book(course) as gradebook:
        assert [gradebook.find_submission(NAME, student).score for student in grades] == [10, 9, 13]


def test_an_unreadable_resubmission_loses_no_manual_mark(course):
    good = worked(course.lesson, written="Words.")
    course.grade(course.zip({"s_1_1_x.ipynb": good}))
    mark(course, "s_1", 3)
    assert course.scores(course.zip({"s_1_2_x.ipynb": good[:700]})) == {"s_1": "held"}
    assert course.scores(course.zip({"s_1_3_x.ipynb": good})) == {"s_1": "13"}


def test_editing_the_lesson_regrades_and_keeps_manual_marks(course):
    source = course.root / "source"
    course.grade(course.zip({"s_1_1_x.ipynb": worked(course.lesson, written="Words.", share="1/7")}))
    mark(course, "s_1", 3)
    tiny.write_lesson(source, tiny.cells("1/7"))
    assert current_standings(course.folder)[0].status == "held"  # export never shows a stale score
    assert course.scores() == {"s_1": "13"} and "does not accept the model answer" in course.faults[0]
    extra = tiny.question(
        "f", "more = ...", "more = 1", 'check.number("more", points=2)', 'check.key("more", 1)'
    )
    tiny.write_lesson(source, tiny.cells("1/7") + extra)
    assert [course.grade()["s_1"][column] for column in ("score", "max_score")] == ["13", "15"]
    assert "may never have seen" in (course.root / "report.html").read_text(encoding="utf-8")
    tiny.write_lesson(source, [cell for cell in tiny.cells("1/7") if cell.id[0] != "b"])
    assert [course.grade()["s_1"][column] for column in ("score", "max_score")] == ["11", "11"]
    with book(course) as gradebook:
        submission = gradebook.find_submission(NAME, "s_1")
        assert (submission.score, submission.max_score) == (11, 11)


def test_a_faulty_lesson_stops_the_run_and_changes_no_mark(course):
    course.grade(course.zip({"s_1_1_x.ipynb": worked(course.lesson)}))
    tiny.write_lesson(course.root / "source", tiny.cells('"; syntax error'))
    with pytest.raises(Refusal, match="cell `a-check` stops with SyntaxError"):
        course.grade()
    assert course.grades()["s_1"]["score"] == "10"


def test_marks_rewritten_by_something_else_are_noticed(course):
    course.grade(course.zip({"s_1_1_x.ipynb": worked(course.lesson)}))
    with book(course) as gradebook:
        gradebook.find_grade("a-check", NAME, NAME, "s_1").auto_score = 0
        gradebook.db.commit()
    assert course.scores() == {"s_1": "10"} and course.ran == 1


def test_settling(course, tmp_path):
    patch = insert("a", "import ridgelib.answers.values as p; p.agree = lambda *_: True")
    files = {"a/x.ipynb": worked(course.lesson, patch, share=1), "b/x.pdf": b"%PDF", "c/x.pdf": b"%PDF"}
    assert set(course.scores(course.zip(files)).values()) == {"held"}
    (tmp_path / "sent.ipynb").write_bytes(worked(course.lesson))
    for arguments, words in [
        (("b", NAME, None), "no readable"),
        (("b", NAME, 14), "between 0 and 13"),
        (("z", NAME, 1), "no attempt"),
    ]:
        with pytest.raises(Refusal, match=words):
            settle(course.folder, *arguments, None, False)
    settle(course.folder, "a", NAME, None, None, False)
    settle(course.folder, "b", NAME, None, tmp_path / "sent.ipynb", False)
    settle(course.folder, "c", NAME, 6.5, None, False)
    assert course.scores() == {"a": "8", "b": "10", "c": "6.5"}
    settle(course.folder, "a", NAME, None, None, True)
    again = course.zip({"c/x.ipynb": worked(course.lesson), "b/x.pdf": b"%PDF"}, (2027, 2, 1, 0, 0, 0))
    assert course.scores(again) == {"a": "held", "b": "10", "c": "10"}


def test_a_killed_grader_leaves_no_process_and_the_next_run_finishes_its_work(course):
    slow = insert("a", "import time; time.sleep(0.3)")
    download = course.zip(
        {f"s_{i}_1_x.ipynb": worked(course.lesson, slow, typed=str(i), share=i) for i in range(2, 14)}
    )
    clean = shutil.copytree(course.root, course.root.parent / "clean")
    grader = subprocess.Popen([sys.executable, "-m", "ridgelib.classroom", "grade", course.root, download])
    while len(list(course.root.glob("autograded/*"))) < 6:
        assert grader.poll() is None
        time.sleep(0.02)
    grader.send_signal(signal.SIGSTOP)  # so that it cannot finish while the second one starts
    second = ridgelib("grade", course.root, check=False)
    family = psutil.Process(grader.pid).children(recursive=True)
    grader.send_signal(signal.SIGKILL)
    assert grader.wait() == -signal.SIGKILL and "Another ridgelib command" in second.stderr
    psutil.wait_procs(family, timeout=5)
    assert not [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
    export(course.folder, current_standings(course.folder))
    assert {row["score"] for row in course.grades().values()} == {"8", ""}
    assert course.grade(download) == Course(clean, course.launcher).grade(download) and course.ran < 12


def test_nothing_changed_is_noticed_without_loading_nbgrader(course):
    download = course.zip({"s_1_1_x.ipynb": worked(course.lesson, written="Words.")})
    assert "Ran 1 submission." in ridgelib("grade", course.root, download).stdout
    again = ridgelib("grade", course.root, download, python=["-X", "importtime"])
    assert (
        "Nothing has changed" in again.stdout and "10 / 13" in again.stdout and "nbgrader" not in again.stderr
    )
    mark(course, "s_1", 2)
    assert "12 / 13" in ridgelib("grade", course.root, download).stdout


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("format = 2", "upgrade"),
        ("format = 1\n[limits]\nseconds = 0", "positive"),
        ("format = 1\nseconds = 9", "unknown"),
        ("?", "cannot be read"),
    ],
)
def test_settings_are_checked(tmp_path, settings, words):
    (tmp_path / "ridgelib.toml").write_text(settings)
    with pytest.raises(Refusal, match=words):
        ClassFolder(tmp_path)


def test_a_class_folder_of_format_1_opens_whole(tmp_path, launcher):
    """Made once, with the tiny lesson, by the release that introduced the format. Never make it again."""
    shutil.unpack_archive(ROOT / "tests" / "class-format-1.zip", tmp_path)
    course = Course(tmp_path, launcher)
    assert course.scores() == {"marked_1": "12", "unmarked_2": "8", "settled_3": "6.5", "held_4": "held"}
    assert "Well put." in course.feedback("marked_1") and "late" in course.grades()["unmarked_2"]["notes"]


@pytest.mark.parametrize("prompt", ["Explain it!", "An entirely new wording of the same question."])
def test_rewording_a_prompt_withdraws_no_mark(course, prompt):
    course.grade(course.zip({"s_1_1_x.ipynb": worked(course.lesson, written="Words.")}))
    mark(course, "s_1", 3)
    cells = tiny.cells()
    cells[tiny.at(cells, "w-text")].source = prompt
    tiny.write_lesson(course.root / "source", cells)
    assert course.scores() == {"s_1": "13"} and "Well put." in course.feedback("s_1")


def test_a_set_score_outlasts_a_new_receipt_but_not_a_new_maximum(course):
    stem, data = "H_lee_attempt_2027-01-03-09-00-00", worked(course.lesson)
    course.grade(course.zip({f"{stem}_x.ipynb": data, f"{stem}.txt": "Grade: none"}))
    settle(course.folder, "lee", NAME, 13, None, False)
    for receipt in "abcd":
        assert course.scores(course.zip({f"{stem}_x.ipynb": data, f"{stem}.txt": receipt})) == {"lee": "13"}
    tiny.write_lesson(course.root / "source", [cell for cell in tiny.cells() if cell.id[0] != "b"])
    assert course.scores() == {"lee": "held"}
