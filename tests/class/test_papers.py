"""A quiz on paper: its versions, its pages, its marks, and the lesson that it is a resit of."""

import os
import re
import shutil
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeclass.authoring.contents import contents, other_draws
from ridgeclass.authoring.draws import numeric_keys
from ridgeclass.authoring.met import Met, unmet
from ridgeclass.authoring.student_copy import load_lesson
from ridgeclass.course import Refusal
from ridgeclass.course.folder import Quiz
from ridgeclass.course.results import QuestionResult, Result
from ridgeclass.gradebook.database import recorded_facts
from ridgeclass.term.facts import Log
from ridgeclass.term.grades import Grade
from ridgeclass.term.resits import count_resit
from ridgeclass.term.students import Student
from ridgelib.answers.own import as_fractions

from .. import tiny
from ..courses import LESSONS, command
from ..editing import SHORT, SVD, change, reword, short_lesson
from ..events import canvas, filled, needs_you, roster, totals
from ..tiny import NAME


def drawn(course, quiz):
    return [question.versions for question in recorded_facts(course.root).papers(quiz)[-1].questions]


def take(course, text, *options):
    (course.root.parent / "paper.csv").write_text(text, encoding="utf-8")
    return command("mark", course.root, "--take", course.root.parent / "paper.csv", *options)


@pytest.fixture
def short(course):
    roster(course, canvas("Ada", "Bo", "Cy"))
    return short_lesson(course.root / "source").folder


@pytest.fixture
def resit(course, short):
    """Out of 2 on paper, and of 4 as a notebook. It replaces the tiny lesson, which is out of 13."""
    change(short, reword('check.number("cat")', 'check.number("cat", points=2)\ncheck.answer_cell("x = 1")'))
    command("quiz", course.root, "q", "08:1", "08:2", "08:3", "--replaces", "07")
    files = {"ada_1_1_x": tiny.worked(course.lesson, typed="a"), "bo_2_2_x": "damaged"}
    course.grade(course.zip(files))


def test_a_quiz_avoids_every_practice_draw_and_every_earlier_quiz_and_paper(course):
    folder = shutil.copytree(LESSONS[SVD].folder, course.root / "source" / SVD)
    met = [(numbers["squared"], numbers["share"]) for numbers in contents(LESSONS[SVD]).practices[3][1]]
    met += [(20, "4/5"), (6, "3/4")]
    for name in ("one", "two"):
        command("quiz", course.root, name, "02:3")
        [asked] = load_lesson(folder.with_name(name)).questions.values()
        new = [
            tuple(n[given] for given in ("squared", "share", "times"))
            for n in (asked.numbers, *drawn(course, name)[0])
        ]
        assert len(set(new)) == 5 and not {*new, *(numbers[:2] for numbers in new)} & {*met}
        met += new


def test_no_draw_that_a_quiz_can_have_is_a_practice_with_its_answers():
    """Whatever the givens are called, and whichever lesson the practice is in."""

    def asked(question):
        givens = sorted(str(as_fractions(value)) for value in question.numbers.values())
        return str(givens), {key.values for key in numeric_keys(question).values()}

    met, practised = Met(LESSONS, Log([])), defaultdict(set)
    for lesson in LESSONS.values():
        for name, practice in lesson.practices.items():
            for givens, answers in map(asked, map(practice.on, other_draws(lesson, name))):
                practised[givens] |= answers
    for question in [q for lesson in LESSONS.values() for q in lesson.questions.values()]:
        if question.others and not question.experiment:
            known = met.like(question)
            for givens, answers in (
                asked(unmet(question, seed, known)) for seed in os.environ.get("DRAWS", "ab")
            ):
                assert not (answers and answers <= practised[givens]), question.title


def test_versions_that_cannot_differ_are_named(course, short):
    change(short, reword("range(3, 40)", "range(105, 108)", "ant-check"))
    said = command("quiz", course.root, "q", "08:1", "08:2")
    assert "Find ant has too few new numbers, so it is the same in versions A, C; B, D." in said
    assert [len({str(numbers) for numbers in versions}) for versions in drawn(course, "q")] == [2, 4]


def test_the_paper_is_made_again_with_the_same_numbers_and_the_old_keys_are_kept(course, short):
    command("quiz", course.root, "q", "08:1", "07:w")
    home, before = course.root / "print", drawn(course, "q")[0]
    keys = (home / "q-keys.html").read_text(encoding="utf-8")
    assert tiny.MODEL in keys and tiny.MODEL not in (home / "q.html").read_text(encoding="utf-8")
    (home / "q-marks.csv").write_text("student,total\nAda_1,1\n")
    change(course.root / "source" / "q", reword("What is", "Please give", "q-1-2"))
    assert "not in the zip" in command("handout", course.root)
    assert (home / "q.html").read_text(encoding="utf-8").count("Please give") == 4
    assert [path.read_text(encoding="utf-8") for path in home.glob("earlier/*/q-keys.html")] == [keys]
    command("quiz", course.root, "q", "08:1", "07:w", "--versions", 6)
    assert drawn(course, "q")[0][:4] == before and len({str(n) for n in drawn(course, "q")[0]}) == 6
    assert (home / "q-marks.csv").read_text() == "student,total\nAda_1,1\n"
    with pytest.raises(Refusal, match="already has a lesson"):
        command("quiz", course.root, "q", "08:2")


def test_every_question_of_the_course_prints_on_its_own_pages(fresh_class, tmp_path, browser):
    root = shutil.copytree(fresh_class, tmp_path / "class")
    picks = [f"{lesson}:{n}" for lesson in (1, 5) for n in (1, 2, 3, 4, 6, 7, "w")]
    command("quiz", root, "all", *picks, "1:9", "--versions", 2)
    page = browser.new_page()
    page.goto((root / "print" / "all.html").as_uri())
    headers = page.locator(".page header").all_inner_texts()
    assert all("Version" in header and "Name" in header for header in headers)
    assert sum("Version A" in header for header in headers) % 2 == 0 and "[[" not in page.inner_text("main")
    assert "lesson 01’s section 4" in page.inner_text("main")
    solve = page.locator("article", has_text="The whole calculation").first
    assert solve.locator(".room").bounding_box()["height"] > 80 * 96 / 25.4
    for size in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=size))) == len(headers)
    page.close()


@pytest.mark.parametrize(
    "sheet",
    [
        "quiz,student,name,Question 1 (1),Question 2 (1),total (2),comment\nq,cyx_3,,1,0.5,,\nq,box_2,,,,,\n",
        "Resit marks\n\nStudent ID;Q2;Q1;Total\r\nC;0,5;1;1,5\r\n;;;\r\n",
        "quiz,student,total （2）\nq,c,１.５\nSum,,1.5\n",
        'Name\tScore / 2\n"Cy, X"\t1.50\n',
    ],
)
def test_paper_marks_are_out_of_the_paper_however_the_sheet_is_saved(course, resit, sheet):
    assert "1 new" in take(course, sheet) and "1 already in" in take(course, sheet)
    [row] = [row for name, row in course.grades().items() if name.endswith("/q")]
    assert (row["name"], row["score"], row["max_score"]) == ("Cy, X", "1.5", "2")
    assert "Marked on paper: 1.5 of 2" in course.feedback(row["student"], "q")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("nobody,1,1,", "no one student"),
        ("c,1,,", "question 2 has no mark"),
        ("c,1,3,", "out of range"),
        ("c,1,1,1", "add up to 2"),
        ("c,absent,,", "is not a number"),
        ("c,1,1,\n3,0,0,", "another row"),
        ("c,0,5,1,1,5", "more cells than headings"),
    ],
)
def test_a_doubtful_row_is_not_taken(course, resit, rows, words):
    said = take(course, f"student,question 1,question 2,total\n{rows}\n")
    assert "0 new" in said and words in said
    sat_it = "nobody" not in rows and "absent" not in rows
    assert totals(course)["cyx_3"][0] == ("held" if sat_it else "missing")
    assert ("Mend the row" in needs_you(course)) == sat_it
    take(course, "student,total\nc,1\n")
    assert totals(course)["cyx_3"][0] == "6.5"


def test_marks_are_out_of_the_paper_that_was_sat(course, resit):
    change(course.root / "source" / "q", reword('check.number("ant")', 'check.number("ant", points=5)'))
    command("handout", course.root, "q")
    take(course, "student,total (2)\nc,2\n")
    take(course, "student,total (6)\na,3\n")
    assert [(row["score"], row["max_score"]) for name, row in course.grades().items() if "/q" in name] == [
        ("3", "6"),
        ("2", "2"),
    ]
    with pytest.raises(Refusal, match="not those of the paper"):
        take(course, "student,total (4)\nb,4\n")


def test_a_resit_counts_through_its_lesson(course, resit):
    ada, bo, cy = sorted(course.grades())
    assert "2 / 2" in command("settle", course.root, cy, "q", "--score", 2)
    take(course, "student,total\na,1\nb,2\n")
    assert totals(course) == {
        "student": [NAME, "total", "max_total"],
        ada: ["10", "10", "13"],
        bo: ["held", "", "13"],
        cy: ["13", "13", "13"],
    }
    assert (course.standing()[ada], course.standing()[cy]) == (
        "10",
        "missing",
    ) and "Missing" not in needs_you(course)
    data, said = filled(course, canvas("Ada", "Bo", "Cy").encode())
    assert data.endswith(b'a,10\n"Bo, X",2,b,\n"Cy, X",3,c,13\n') and "No column" not in said

    assert "--replace" in take(course, "student,total\na,2\n") and totals(course)[ada][0] == "10"
    take(course, "student,total\na,2\n", "--replace")
    assert totals(course)[ada][0] == "13"
    command("quiz", course.root, "q", "--cap", 50)
    assert [totals(course)[student][0] for student in (ada, cy)] == ["10", "6.5"]
    assert "Was exported as 13 of 13, and is now 6.5 of 13: its resit counts for less" in needs_you(course)
    command("settle", course.root, cy, "q", "--undo")
    assert totals(course)[cy][0] == "missing" and "has no score now" in needs_you(course)


def test_a_resit_can_be_sat_as_a_notebook(course, resit):
    command("handout", course.root, "q")
    course.grade(course.zip({"cy_3_9_x": tiny.worked(load_lesson(course.root / "source" / "q"), ant="1")}))
    assert list(totals(course).values())[-1] == ["9.75", "9.75", "13"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--cap", 50], "with --replaces"),
        (["--replaces", "09"], "no lesson 09"),
        (["--replaces", "q"], "of its own"),
    ],
)
def test_a_resit_that_makes_no_sense_is_refused(course, resit, options, words):
    with pytest.raises(Refusal, match=words):
        command("quiz", course.root, "r", "08:1", *options)
    assert sorted(path.name for path in (course.root / "source").iterdir()) == [NAME, SHORT, "q"]


def grade(score, points):
    result = Result("", [QuestionResult("q", "", points, False, False, [])])
    return Grade(Student(), "", result, status="missing" if score is None else "graded", score=score)


@given(
    own=st.none() | st.integers(0, 20),
    resits=st.lists(st.tuples(st.none() | st.integers(0, 8), st.none() | st.integers(0, 100)), max_size=3),
)
def test_the_best_score_counts_and_no_resit_passes_its_cap(own, resits):
    lesson = grade(own, 20)
    for score, cap in resits:
        count_resit(lesson, grade(score, 8), Quiz(1, "lesson", cap))
    scores = [min(score * 2.5, 20 if cap is None else cap / 5) for score, cap in resits if score is not None]
    best = max([*scores, *([] if own is None else [own])], default=None)
    assert lesson.counted.score == pytest.approx(best) and lesson.score == own
