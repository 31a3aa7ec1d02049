"""Whose fault a failure is, decided from what the student's own checks saved. These notebooks are really run."""

import html
import json
import re

import pytest

from ridgelib.answers.saved import fingerprint

from ..executed import execute
from ..tiny import at, both, insert, retype, worked
from .test_scoring import duplicate, run

# Stands for a function that the student's numpy has and the grader's has not.
OLDER_NUMPY = "import numpy; numpy.gone = lambda x: x"
CALLS_IT = "def double(x):\n    return np.gone(np.add(x, x))"


@pytest.fixture
def graded(tiny_lesson, launcher):
    def grade(edit, then=list, **options):
        notebook = json.loads(execute(worked(tiny_lesson, edit), **options))
        then(notebook["cells"])
        result = run(tiny_lesson, launcher, json.dumps(notebook).encode())
        return result.total, {hold.kind for hold in result.holds}, {note.kind for note in result.notes}

    return grade


def clear(name):
    return lambda cells: cells[at(cells, name)].update(outputs=[], execution_count=None)


def forge(name, **fields):
    def edit(cells):
        read = html.escape(json.dumps({"share": {"ok": True, "cell": ""} | fields}))
        data = {"text/html": f'<span data-ridgelib-read="{read}"></span>'}
        cells[at(cells, name)]["outputs"] = [{"output_type": "execute_result", "data": data}]

    return edit


@pytest.mark.parametrize(
    ("code", "total"),
    [
        ("share = np.gone(5 / 6)", 10),
        ("share = np.gone(1 / 6)", 8),
        ("share = 0.1\nshare = np.gone(5 / 6)", 10),
        ("e = np.zeros(1)\nfor i in range(1):\n    e[i] = np.gone(5 / 6)\nshare = e[0]", 10),
        ("share = np.gone('5/6')", 10),
    ],
)
def test_a_value_that_only_the_student_could_work_out_is_marked(graded, code, total):
    score, holds, notes = graded(retype("a", code), before=OLDER_NUMPY)
    assert (score, holds) == (total, set()) and "saved_check" in notes


def test_an_import_in_a_lower_cell_costs_nothing(graded):
    edit = both(retype("a", "share = Fraction(5, 6)"), insert(None, "from fractions import Fraction"))
    assert graded(edit, first=[-1])[:2] == (10, set())


def test_a_function_that_ran_for_the_student_and_raises_here_is_held(graded):
    assert graded(retype("c", CALLS_IT), before=OLDER_NUMPY)[1] == {"failed_only_here"}


@pytest.mark.parametrize(
    "edit",
    [
        retype("c", CALLS_IT),
        retype("c", "def double(x):\n    return np.eye(2) @ x"),
        retype("a", "share = np.gone(1)"),
        retype("a", "import not_installed\nshare = not_installed.share"),
    ],
)
def test_a_slip_that_the_student_made_too_is_marked_with_no_hold(graded, edit):
    assert graded(edit)[:2] == (8, set())


@pytest.mark.parametrize(
    "habit", ["from google.colab import drive", "import seaborn_", "open('/no/such/figure.png', 'w')"]
)
def test_a_wrong_answer_is_wrong_whatever_else_fails_here(graded, habit):
    as_run = lambda cells: cells[at(cells, "a")].update(source=f"{habit}\nshare = 1 / 6")  # noqa: E731
    assert graded(retype("a", "share = 1 / 6"), as_run)[:2] == (8, set())


def test_with_no_saved_check_only_a_cell_that_ran_cleanly_is_held(graded):
    edit = retype("a", "share = np.gone(5 / 6)")
    assert graded(edit, clear("a-check"), before=OLDER_NUMPY)[1] == {"failed_only_here"}
    assert graded(edit, both(clear("a-check"), clear("a")), before=OLDER_NUMPY)[:2] == (8, set())


def test_a_check_that_is_older_than_its_answer_says_nothing_of_it(graded):
    assert graded(retype("a", "share = ..."), retype("a", "share = np.gone(5 / 6)"))[1] == {
        "failed_only_here"
    }
    assert graded(retype("a", "share = 5 / 6"), retype("a", "share = 1 / 6"))[:2] == (8, set())


def test_a_saved_value_is_never_a_second_guess(graded):
    assert graded(retype("a", "share = 1 / 6"), forge("a-check", text="5/6"))[:2] == (8, set())

    def two_checks(cells):
        forge("a-check", text="5/6")(cells)
        duplicate("a-check")(cells)
        cells[at(cells, "a-check")]["id"] = "first"
        forge("a-check", text="1/6")(cells)

    assert graded(retype("a", "share = ..."), two_checks)[:2] == (8, set())


@pytest.mark.parametrize("text", ["5/6, 1/6", "__import__('os')", "x" * 10_000, 5 / 6, None, ["5/6"]])
def test_a_saved_value_is_read_as_if_typed(graded, text):
    assert graded(retype("a", "share = ..."), forge("a-check", text=text))[:2] == (8, set())


def test_the_same_code_with_another_value_is_held_if_that_costs_marks(graded):
    edit = both(insert("a", "k = 1"), retype("a", "share = k / 6"), insert(None, "k = 5"))
    order = lambda cells: [*range(at(cells, "a")), -1, *range(at(cells, "a"), len(cells) - 1)]  # noqa: E731
    assert graded(edit, order=order)[:2] == (8, {"differs_here"})


def test_an_id_changed_after_the_numbers_were_drawn_is_held(graded):
    def change_id(cells):
        cell = cells[at(cells, "e")]
        cell["source"] = re.sub(r"(?m)^own = .*", "own = 1", cell["source"]).replace("id1", "id2")

    assert graded(list, change_id)[1] == {"other_id"}


def test_an_id_changed_before_anything_was_answered_is_no_matter(graded):
    blank = retype("e", "student_id = 'example'\nown = ...")
    assert graded(blank, retype("e", "student_id = 'id1'\nown = 1"))[:2] == (8, set())


def test_a_function_that_an_old_try_replaces_when_run_from_the_top_is_held(graded):
    def answer_again(cells):
        return [*range(at(cells, "c-check")), at(cells, "c"), *range(at(cells, "c-check"), len(cells))]

    old_try = insert("c-check", "def double(x):\n    return np.square(x)")
    assert graded(old_try, order=answer_again)[1] == {"differs_here"}
    assert graded(old_try)[:2] == (8, set())


def test_an_old_check_does_not_stand_in_for_a_newer_answer_that_may_be_right(graded):
    assert graded(retype("a", "share = 1 / 6"), retype("a", "share = np.gone(5 / 6)"))[1] == {
        "failed_only_here"
    }


def test_a_saved_value_that_the_typed_one_could_not_have_given_is_ignored(graded):
    edit = forge("a-check", text="5/6", cell=fingerprint("share = 1 / 6"))
    assert graded(retype("a", "share = 1 / 6"), edit)[:2] == (8, set())


def test_a_package_that_is_missing_here_takes_no_other_with_it(graded):
    edit = both(
        insert("a", "import only_theirs, operator"),
        retype("c", "def double(x):\n    return operator.mul(np.array(x), 2)"),
    )
    assert graded(edit, before="import sys; sys.modules['only_theirs'] = sys")[:2] == (10, set())


def as_version_0_1(cells):
    """Its checks showed the same lines, and saved nothing else."""
    for output in (output for cell in cells for output in cell.get("outputs", []) if "data" in output):
        output["data"]["text/html"] = re.sub("<span data-ridgelib.*", "", output["data"].get("text/html", ""))


def test_what_the_check_of_an_earlier_handout_showed_is_evidence_too(graded):
    value, function = retype("a", "share = np.gone(5 / 6)"), retype("c", CALLS_IT)
    assert graded(value, as_version_0_1, before=OLDER_NUMPY)[:2] == (10, set())
    assert graded(function, as_version_0_1, before=OLDER_NUMPY)[1] == {"failed_only_here"}
    assert graded(function, as_version_0_1)[:2] == (8, set())
