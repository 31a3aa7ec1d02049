"""What a student is told while working: by checks, by practice on new numbers, and by the last cell."""

import json
import re
from types import SimpleNamespace

import pytest

from ridgeclass.authoring.single_file import set_up_cell
from ridgeclass.authoring.student_copy import as_file, handed_out_cells
from ridgeclass.course.notebook import read_notebook
from ridgelib.answers import lesson as in_notebook
from ridgelib.answers.question import question_in

from ..courses import LESSONS

SLOTS = {slot.id: slot for slot in LESSONS["02-svd-shrinkage"].slots}
[SET_UP] = [c["source"] for c in handed_out_cells(LESSONS["02-svd-shrinkage"]) if "set_up(" in c["source"]]


@pytest.fixture
def run(monkeypatch):
    """Runs cells as a kernel that has just started would, and gives what the last line shows."""
    monkeypatch.setattr(in_notebook, "contents", None)
    history = []
    shell = SimpleNamespace(history_manager=SimpleNamespace(input_hist_raw=history))
    variables = {"get_ipython": lambda: shell}

    def run(code, shows=""):
        history.append(code)
        exec(code, variables)
        return eval(shows, variables)._repr_html_() if shows else ""

    run("from ridgelib.answers import practice, ready")
    return run


def check_question_1(run):
    return run(SLOTS["l02-q1-check"].released, "check.result()")


@pytest.mark.parametrize("typed", ["0.36", "0.192", "1.75", "0.83", "'1.67'", "7 / 4"])
def test_the_rule_on_places_is_said_once_and_of_no_answer(run, typed):
    run(SET_UP)
    run(f"retained = ols_coord = {typed}")
    for page in (check_question_1(run), run("", "ready()")):
        answers, _, small_print = page.partition("<small>")
        assert not re.search("round|places", answers) and small_print.count("four places") == 1
    assert "places" not in run(SLOTS["l02-q7-check"].released, "check.result()")


@pytest.mark.parametrize(
    ("code", "blank"),
    [
        ("def solve(x):\n    beta = 2 * x\n    beta = ...\n    return beta", "beta"),
        ("def solve(x):\n    beta = 2 * x\n    beta = ...  # here\n    return beta.real", "beta"),
        ("share = 5 / 6\nshare = ...", "share"),
        ("def solve(x):\n    beta = ...\n    return beta\nshare = ...", None),
        ("def solve(x):\n    beta = ...\n    beta = 2 * x\n    return beta\nshare = ...\nshare = 1", None),
    ],
)
def test_a_blank_left_below_the_work_is_named(run, code, blank):
    run("from ridgelib.answers import Question\ncheck = Question('Question 1', reread='')")
    run("check.number('share')\ncheck.function('solve', example=(1.0,), shape=(), points=1)")
    page = run(code, "check.result()")
    assert page.count("Delete the line") == bool(blank)
    assert not blank or f"{blank} = ..." in page


def test_a_caret_is_not_called_fine(run):
    run("square = 5^2\nretained = square / 30\nols_coord = '2^1'")
    page = check_question_1(run)
    assert page.count("is not a power") == 1 and page.count("The form is fine") == 1


def test_after_a_restart_each_cell_says_what_to_run(run):
    for page in (check_question_1(run), run("", "practice(1)"), run("", "ready()")):
        assert "Run All Above" in page
    run(SLOTS["l02-q1"].released)
    assert "Run All Above" not in check_question_1(run)


def test_practice_on_new_numbers(run, monkeypatch):
    prompts = []
    monkeypatch.setattr("IPython.display.display", lambda markdown: prompts.append(markdown.data))
    run(SET_UP)
    assert run(SLOTS["l02-p1"].master, "practice(1)").count("✓") == 2 and not prompts
    page = run("", "practice(1, draw=1)")
    source, others = in_notebook.contents.practices[0]
    drawn = question_in(source).on(others[0])
    assert "✗" not in page and drawn.asked() in prompts[0] and drawn.solution("second_ridge", "")[1] in page
    removed = 1 - drawn.givens("")["second_retained"]
    assert "Removed given as retained" in run(f"second_retained = '{removed}'", "practice(1, draw=1)")
    assert "Hint 1" in run("", "practice(1, draw=1000)") and "Give a practice" in run("", "practice(99)")


def test_the_last_cell_lists_every_question(run):
    run(SET_UP)
    rows = run("eigen_factor = 9\nretained = 'banana'", "ready()").split("<br>")
    assert [row for row in rows if "— Answered." in row] == [rows[4]] and "Question 4" in rows[4]
    assert "<b>Unreadable:</b> <code>retained</code>" in rows[1]
    assert sum("Missing" in row for row in rows) == 8 and "written answer" in rows[-2]


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_in_a_single_file_a_cell_that_is_run_first_says_what_to_run(lesson):
    single = as_file(lesson, set_up_cell(lesson))
    cells = {cell["id"]: "".join(cell["source"]) for cell in json.loads(single)["cells"]}
    for name in [*lesson.questions, *lesson.practices, *(i for i in cells if "ready()" in cells[i])]:
        with pytest.raises(AssertionError, match="Run All Above"):
            exec(cells[name], {})
    graded = [[c.source for c in read_notebook(data).cells if c.source] for data in (single, as_file(lesson))]
    assert graded[0] == graded[1]


def test_a_formula_is_shown_with_no_tex(run):
    page = run(f"lam_formula = 'd^2(1-s)/s'\n{SLOTS['l02-q3-check'].released}", "check.result()")
    assert "Read as: <code>d**2*(1 - s)/s</code>" in page and "\\" not in page


def test_nbgraders_validate_does_not_call_a_wrong_answer_a_success(tmp_path, forked_kernels):
    from nbgrader.validator import Validator

    notebook = json.loads(as_file(LESSONS["02-svd-shrinkage"]))
    answer, check = (cell for cell in notebook["cells"] if cell["id"] in ("l02-q4", "l02-q4-check"))
    notebook["cells"] = [answer | {"source": "eigen_factor = 9"}, check]
    (tmp_path / "x.ipynb").write_text(json.dumps(notebook))
    [failed] = Validator().validate(str(tmp_path / "x.ipynb"))["failed"]
    assert "Validate cannot tell" in failed["raw_error"]
