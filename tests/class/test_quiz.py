"""A class with numbers of its own, and a quiz made from its questions."""

import json
import re
import shutil

import pytest

from ridgeclass.authoring.fresh import freshened
from ridgeclass.authoring.layout import save
from ridgeclass.authoring.student_copy import load_lesson
from ridgeclass.course import Refusal
from ridgeclass.course.lesson import full_name

from .. import tiny
from ..courses import LESSONS, command

PUBLIC = LESSONS["02-svd-shrinkage"]


def freshen(lesson, seed):
    return save(freshened(lesson, seed).lesson)


@pytest.fixture
def lesson(course):
    shutil.copytree(PUBLIC.folder, course.root / "source" / PUBLIC.name)
    return freshen(load_lesson(course.root / "source" / PUBLIC.name), "this year")


def keys(lesson):
    questions = [question for question in lesson.questions.values() if not question.pools]
    return {name: question.solution(name, "")[0].values for question in questions for name in question.forms}


def test_a_notebook_of_another_class_is_held_and_never_marked(course, lesson, tmp_path):
    last_year = freshen(load_lesson(shutil.copytree(PUBLIC.folder, tmp_path / PUBLIC.name)), "last year")
    files = {"ours/x": tiny.worked(lesson), "public/x": tiny.worked(PUBLIC), "old/x": tiny.worked(last_year)}
    files["stripped/x"] = tiny.worked(last_year, tiny.strip_labels)
    grades = {name.partition("/")[0]: row for name, row in course.grade(course.zip(files)).items()}
    assert {name: row["score"] for name, row in grades.items()} == {
        "ours": "25",
        "public": "",
        "old": "",
        "stripped": "",
    }
    assert "the public copy" in grades["public"]["notes"] and "another class, year" in grades["old"]["notes"]


def test_a_quiz_has_other_numbers_and_is_graded_apart_from_its_lesson(course, lesson):
    said = command("quiz", course.root, "resit", "02:5", "2:1", "02:9", "02:8", "02:7")
    assert "Question 4 · Ridge from the SVD is not on the paper" in said
    command("handout", course.root, "resit")
    quiz = load_lesson(course.root / "source" / "resit")
    assert [re.match(r"Question \d", q.title)[0] for q in quiz.questions.values()] == [
        f"Question {i}" for i in range(1, 6)
    ]
    assert all(key not in (keys(lesson)[name], keys(PUBLIC)[name]) for name, key in keys(quiz).items())
    assert "HIDDEN" not in (course.root / "single" / "resit.ipynb").read_text()
    course.grade(course.zip({f"s_{i}_1_x": tiny.worked(lesson, typed=str(i)) for i in (1, 2)}))
    bare = json.dumps({"cells": json.loads(tiny.worked(quiz, tiny.strip_labels))["cells"]})
    scores = course.scores(course.zip({"s_1_2_x": tiny.worked(quiz), "s_2_2_x": bare}))
    assert scores == {
        f"s_{i}/{name}": score for i in (1, 2) for name, score in ((lesson.name, "25"), ("resit", "15"))
    }


def test_each_printed_version_agrees_with_its_keys(course, lesson):
    command("quiz", course.root, "room", "02:4", "--versions", "3")
    paper, sheet = ((course.root / "print" / f"{name}.html").read_text() for name in ("room", "room-keys"))
    versions = list(zip(paper.split("<section>")[1:], sheet.split("<section>")[1:], strict=True))
    found = set()
    for asked, marked in versions:
        eigenvalue, lam = map(
            float, re.search(r"eigenvalue of ([\d.]+), and .*?<mn>([\d.]+)</mn>", asked).groups()
        )
        assert float(re.search(r"≈ ([\d.]+)", marked)[1]) == round(eigenvalue / (eigenvalue + lam), 4)
        assert "An eigenvalue squared again" in marked and "squared again" not in asked
        found.add((eigenvalue, lam))
    assert len(found) == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["../up", "02:1"], "Name the quiz"),
        (["07-TINY", "02:1"], "already has a lesson"),
        (["02-resit", "02:1"], "share the number of 02-svd-shrinkage"),
        (["2", "02:1"], "share the number"),
        (["q", "02"], "such as 02:1"),
        (["q", "02:40"], "no one question numbered 40"),
        (["q", "02:1", "02:1"], "only once"),
    ],
)
def test_a_quiz_that_cannot_be_made_leaves_nothing(course, arguments, words):
    shutil.copytree(PUBLIC.folder, course.root / "source" / PUBLIC.name)
    with pytest.raises(Refusal, match=words):
        command("quiz", course.root, *arguments)
    assert len(list((course.root / "source").iterdir())) == 2


def test_a_quiz_is_no_lesson_until_its_pages_are_made(course, monkeypatch):
    shutil.copytree(PUBLIC.folder, course.root / "source" / PUBLIC.name)
    killed = course.root.with_name("killed")
    with monkeypatch.context() as patch:  # the copy is what a kill at that moment would leave
        patch.setattr(
            "ridgeclass.pipeline.quizzes.write",
            lambda *_: killed.exists() or shutil.copytree(course.root, killed),
        )
        command("quiz", course.root, "room", "02:4")
    assert not (killed / "source" / "room").exists()
    command("quiz", killed, "room", "02:4")
    assert load_lesson(killed / "source" / "room").points == 1 and (killed / "print" / "room.html").exists()


def test_a_lesson_is_found_by_its_own_number_first():
    lessons = ["02-svd", "02b-resit", "020-more", "07-tiny", "07_rna", "quiz-1"]
    assert [full_name(name, lessons) for name in ("02", "2", "20", "02b", "quiz")] == [
        "02-svd",
        "02-svd",
        "020-more",
        "02b-resit",
        "quiz-1",
    ]
    with pytest.raises(Refusal, match="07 could be 07-tiny or 07_rna"):
        full_name("07", lessons)
    with pytest.raises(Refusal, match="There is no lesson 09"):
        full_name("09", lessons)
