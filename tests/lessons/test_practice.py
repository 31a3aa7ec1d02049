"""A student can walk through the draws of every practice, and is always answered.

`python -m tests.lessons.test_practice SOURCE…` walks every draw in those folders of lessons.
"""

import sys
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import pytest

from ridgeclass.authoring.draws import keys
from ridgeclass.authoring.student_copy import handed_out_cells, load_lessons
from ridgelib.answers import lesson as in_notebook
from ridgelib.answers.question import question_in

from ..courses import LESSONS

each_lesson = pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)


@pytest.fixture(autouse=True)
def restarted(monkeypatch):
    monkeypatch.setattr(in_notebook, "contents", None)


def set_up(lesson):
    """Run the lesson's folded cell. Gives each practice's draws, from draw 0 until they have come round."""
    exec(next(cell["source"] for cell in handed_out_cells(lesson) if "set_up(" in cell["source"]), {})
    found = []
    for source, others in in_notebook.contents.practices:
        practice = question_in(source)
        found.append([practice, *map(practice.on, others + others[:1])])
    return found


def check(number, draw, answers):
    with patch("IPython.display.display"):
        return eval(f"practice({number}, draw={draw})", answers | {"practice": in_notebook.practice})


def typed(question, name, value):
    text = value.text
    return text == "True" if question.forms[name].kind == "truth" else text


def right_answers(question):
    return {name: typed(question, name, key) for name, key in keys(question).items()}


def walk(lesson, most=None):
    count = Counter()
    for number, drawn in enumerate(set_up(lesson), 1):
        count["practices"] += 1
        for draw, question in enumerate(drawn[:most]):
            where, right = (lesson.name, number, draw), right_answers(question)
            assert {verdict.state for verdict in check(number, draw, right).verdicts} == {"right"}, where
            count["draws"] += 1
            for name, part in question.parts.items():
                for slip in part.mistakes:
                    wrong = typed(question, name, part.expected(slip.value, question.givens("")))
                    verdicts = check(number, draw, right | {name: wrong}).verdicts
                    assert [v.mistakes for v in verdicts if v.part == name] == [(slip.name,)], where
                    count["slips"] += 1
            check(number, draw, right)  # as the student leaves it
    return count


def true_statements(question, name):
    return {
        option.text for letter, option in question.shown(name).items() if letter in question.parts[name].key
    }


def assert_draws_differ(lesson):
    for drawn in set_up(lesson):
        for before, question in zip(drawn, drawn[1:], strict=False):
            where = lesson.name, question.title, question.numbers
            assert all(key.values != keys(before)[name].values for name, key in keys(question).items()), where
            assert all(
                true_statements(question, n) != true_statements(before, n) for n in question.options
            ), where


@each_lesson
def test_a_right_answer_is_told_so_and_each_slip_is_named(lesson):
    assert walk(lesson, most=3)["draws"] == 3 * len(lesson.practices)


@each_lesson
def test_each_draw_needs_other_answers_than_the_one_before(lesson):
    assert_draws_differ(lesson)


def test_an_answer_that_two_draws_share_is_not_refused():
    """As in lessons whose draws were picked by version 0.2."""
    drawn = set_up(LESSONS["06-expression-study"])[5]
    others = in_notebook.contents.practices[5][1]
    others[1] = others[2] = others[0]
    right = right_answers(drawn[1])
    assert [check(6, draw, right).verdicts[0].state for draw in (1, 2)] == ["right", "right"]
    wrong = {"keep_together": drawn[1].parts["keep_together"].mistakes[0].value}
    assert check(6, 2, wrong).verdicts[0].state == "wrong"
    assert "Put your answers" in repr(check(6, 3, wrong)) and check(6, 3, wrong).verdicts[0].mistakes


@pytest.mark.parametrize(
    ("lesson", "number", "point"),
    [
        ("00-start-here", 1, lambda top, bottom, **_: top % bottom),
        ("01-dual-solve", 6, lambda prediction_at_1, prediction_at_4, **_: abs(prediction_at_4) > abs(prediction_at_1)),
        ("02-svd-shrinkage", 3, lambda s, weak, lam, **_: s >= 2 / 3 - 1e-9 and weak**2 <= lam),
        ("04-pitfalls", 3, lambda first, second, trial_effect_ratio, **_: first < second and trial_effect_ratio > 1),
    ],
)  # fmt: skip
def test_every_draw_makes_its_point(lesson, number, point):
    assert all(point(**question.givens("")) for question in set_up(LESSONS[lesson])[number - 1])


def test_no_draw_gives_the_sample_that_lesson_01_asks_for_in_writing():
    for question in set_up(LESSONS["01-dual-solve"])[5][1:]:
        x = question.givens("")["x"]
        assert abs(x @ [11, 4, 15]) / 35 < abs(x @ [5, 1, 6]) / 8


if __name__ == "__main__":
    for source in sys.argv[1:]:
        lessons = load_lessons(Path(source)).values()
        print(source, dict(sum(map(walk, lessons), Counter())))
        for lesson in lessons:
            assert_draws_differ(lesson)
