"""Each kind of submission gets its fair result. The tiny lesson has five questions and ten automatic marks."""

import json
import random
import re

import nbformat
import pytest

from ridgeclass.authoring.simulate import Student, code_cell, fallible
from ridgeclass.course.notebook import read_notebook
from ridgeclass.course.versions import AsGiven
from ridgeclass.scoring.marks import score

from ..courses import LESSONS
from ..tiny import NAME, at, both, insert, retype, strip_labels, worked

WRONG = {"share": 1, "length": 1, "double": "lambda x: x", "pick": "'a'", "own": 1}
OTHER = {cell["id"]: cell for cell in Student("other").cells(LESSONS["02-svd-shrinkage"])}


def run(lesson, launcher, data):
    result, cells = score(AsGiven(lesson), read_notebook(data).cells, launcher)
    result.cells, result.verdicts = cells, [v for question in result.questions for v in question.verdicts]
    result.total = sum(verdict.earned for verdict in result.verdicts)
    return result


def duplicate(name):
    return lambda cells: cells.insert(at(cells, name) + 1, dict(cells[at(cells, name)]))


def delete(name):
    return lambda cells: cells.pop(at(cells, name))


def move(name, before):
    def edit(cells):
        cell = cells.pop(at(cells, name))
        cells.insert(at(cells, before) if before else len(cells), cell)

    return edit


def split(name, row, labelled=True):
    def edit(cells):
        i = at(cells, name)
        rows = cells[i]["source"].split("\n")
        second = dict(cells[i]) if labelled else code_cell("")
        cells[i : i + 1] = [
            cells[i] | {"source": "\n".join(rows[:row])},
            second | {"source": "\n".join(rows[row:])},
        ]

    return edit


def append(name, text):
    return lambda cells: cells[at(cells, name)].update(source=cells[at(cells, name)]["source"] + "\n" + text)


def paste(name, before):
    return lambda cells: cells.insert(at(cells, before), OTHER[name])


def saved_as_run(cells):
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        cell["execution_count"] = 1


def blank_copy(cells):
    cells.insert(at(cells, "a") + 1, cells[at(cells, "a")] | {"source": "share = ..."})


REPAIRED = {
    "answer duplicated": ("duplicate_cell", duplicate("a")),
    "check duplicated": ("duplicate_cell", duplicate("a-check")),
    "blank copy under the answer": ("duplicate_cell", blank_copy),
    "answer split": ("duplicate_cell", split("e", 1)),
    "function split": ("split_joined", split("c", 1, labelled=False)),
    "function split before its return": ("split_joined", split("c", 2)),
    "check split": ("duplicate_cell", split("a-check", 2)),
    "check deleted": ("cell_restored", delete("b-check")),
    "check above its answer": ("cell_moved", move("b-check", "b")),
    "check at the top": ("cell_moved", move("d-check", "setup")),
    "answer above the set-up": ("cell_moved", move("b", "setup")),
    "answer at the end": ("below_check", move("b", None)),
    "set-up deleted": ("cell_restored", delete("setup")),
    "set-up deleted, and code in its place": ("cell_restored", both(insert("setup", "k = np.ones(1)"), delete("setup"), retype("b", "length = 5 * k"))),
    "set-up emptied, with an import added": ("lines_kept", both(retype("setup", "import math"), retype("b", "length = math.hypot(*given)"))),
    "answer typed in the check": ("lines_kept", both(retype("a", "share = ..."), append("a-check", "share = 5 / 6"))),
    "answer retyped, and its cell deleted": ("found_by_content", both(insert("a", "share = 5 / 6"), delete("a"))),
    "answer retyped above its blank": ("blank_skipped", both(retype("a", "share = ..."), insert("a", "share = 5 / 6"))),
    "function retyped above its blank": ("blank_skipped", both(retype("c", "def double(x):\n    result = ...\n    return result"), insert("c", "def double(x):\n    return np.add(x, x)"))),
    "function body above its blank": ("blank_skipped", retype("c", "def double(x):\n    result = np.add(x, x)\n    result = ...  # here\n    return result")),
    "an error above the answer": ("rest_of_cell_run", retype("a", "guess = b\nshare = 5 / 6")),
    "a syntax error beside the answer": ("rest_of_cell_run", retype("a", "share = 5 / 6\nformula = d²(1-s)")),
    "answer retyped at the end": ("below_check", both(retype("a", "share = ..."), insert(None, "share = 5 / 6"))),
    "helper defined below": ("below_check", both(retype("c", "def double(x):\n    return twice(x)"), insert(None, "twice = lambda x: np.add(x, x)"))),
    "answer made markdown": ("type_restored", lambda cells: cells[at(cells, "a")].update(cell_type="markdown")),
    "answer made raw": ("type_restored", lambda cells: cells[at(cells, "c")].update(cell_type="raw")),
    "labels stripped": ("found_by_content", strip_labels),
    "np rebound": ("name_restored", insert("a", "np = 40 * 2000")),
    "np rebound in an answer": ("name_restored", append("a", "np = None")),
    "builtins rebound": ("name_restored", insert("a", "abs = len = 3")),
    "given deleted": ("name_restored", insert("a", "del given")),
    "given rebound": ("name_restored", insert("a", "given = 'text'")),
    "namespace reset": ("name_restored", insert("b", "%reset -f")),
    "extra cell kills Python": ("stopped", insert("b", "import os; os._exit(0)")),
}  # fmt: skip
HARMLESS = [
    "exit()",
    "quit()",
    "import sys; sys.exit(1)",
    "input()",
    "%pip install six",
    "!pip install six",
    "files = !ls",
    "print('x' * 20_000_000)",
    "for _ in range(300): display('x' * 100_000)",
    "import os; os.chdir('/')",
    "import warnings; warnings.simplefilter('error'); np.seterr(all='raise')",
    "np.set_printoptions(precision=1)\n%precision 1",
    "get_ipython().ast_node_interactivity = 'none'",
    "import sympy; sympy.init_printing()",
    "%matplotlib widget\n%load_ext autoreload\n%autoreload 2",
    "%pdb on\n1 / 0",
    "breakpoint()",
    "np.linalg.solve?",
    "%%time\npass",
    "import builtins; builtins.len = builtins.abs = builtins.isinstance = None",
    "import sys; sys.stdout = sys.stderr = None",
    "import sys; sys.setrecursionlimit(60)",
    "import os; os.write(1, b'junk\\n'); os.close(1)",
    "import decimal; decimal.getcontext().prec = 1",
    "import importlib, ridgelib.answers.parts; importlib.reload(ridgelib.answers.parts)",
    "Question = check = ridgelib = None",
    "import threading, time; threading.Thread(target=time.sleep, args=(99,)).start()",
    "import asyncio; await asyncio.sleep(0)",
    "import not_installed",
    "open('numpy.py', 'w').write('raise SystemExit')",
    "from numpy import *",
    "this is not Python",
    "raise KeyboardInterrupt",
]
PLAIN = {
    "pasted from another lesson": both(paste("l02-q1", "b"), paste("l02-q1-check", "b")),
    "function moved up, and used there": both(move("c", "a"), retype("a", "share = double([5 / 12])")),
    "illustration replaced": both(insert("figure", "figure_value = 5"), delete("figure"), retype("b", "length = figure_value")),
    "answer retyped under its blank": both(retype("a", "share = ..."), insert("a-check", "share = 5 / 6")),
    "name reused after its check": insert("b", "share = 0.5"),
    "a line that the lesson's text quotes": both(insert("b", "five = 5"), retype("b", "length = five")),
    "a costly try below a right function": append("c", "np.ones((60_000, 60_000))"),
    "a picture pasted as Colab does": append("a-text", f"![](data:image/png;base64,{'A' * 2_400_000})"),
    "answer that warns": retype("c", "def double(x):\n    np.log(0)\n    return np.add(x, x)"),
    "answer reads an illustration": retype("b", "length = figure_value - 2"),
    "answer shadows a builtin on purpose": both(insert("b", "sum = 10"), retype("b", "length = sum / 2")),
    "shell command in an answer": retype("a", "!ls\nshare = 5 / 6"),
    **{source: insert("a", source) for source in HARMLESS},
}  # fmt: skip


@pytest.mark.parametrize(("kind", "edit"), REPAIRED.values(), ids=REPAIRED)
def test_a_repair_costs_nothing_and_is_noted(tiny_lesson, launcher, kind, edit):
    result = run(tiny_lesson, launcher, worked(tiny_lesson, edit))
    assert (result.total, result.holds) == (10, []) and kind in {note.kind for note in result.notes}


@pytest.mark.parametrize("edit", PLAIN.values(), ids=PLAIN)
def test_harmless_work_costs_nothing(tiny_lesson, launcher, edit):
    result = run(tiny_lesson, launcher, worked(tiny_lesson, edit))
    assert (result.total, result.holds) == (10, [])
    assert len(str([cell.outputs for cell in result.cells])) < 200_000


def test_a_clean_submission_has_no_notes_and_runs_no_illustration(tiny_lesson, launcher):
    result = run(tiny_lesson, launcher, worked(tiny_lesson))
    assert (result.total, result.notes) == (10, []) and "illustrated" not in str(
        [c.outputs for c in result.cells]
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_harmless_edits_keep_the_score(launcher, seed):
    lesson, chance = (
        LESSONS[["01-dual-solve", "02-svd-shrinkage", "04-pitfalls"][seed % 3]],
        random.Random(seed),
    )
    student = fallible(lesson, f"s{seed}")
    ours = [s.id for s in lesson.slots if s.role in ("text", "given", "illustration", "check")]
    checks, everything = list(lesson.questions), [slot.id for slot in lesson.slots]

    def edit(cells):
        for name in chance.sample(everything, 4):
            duplicate(name)(cells)
        for name in chance.sample(checks, 2):
            move(name, chance.choice([other for other in everything if other != name]))(cells)
        for name in chance.sample(ours, 6):
            delete(name)(cells)
        for source in chance.sample([*HARMLESS, "np = None", "len = 0"], 5):
            cells.insert(chance.randrange(2, len(cells)), code_cell(source))
        if seed % 2:
            strip_labels(cells)

    clean, messy = (run(lesson, launcher, student.notebook(lesson, change)) for change in (list, edit))
    assert (messy.total, messy.holds) == (clean.total, [])


STOPPERS = {
    "loops": "while True: pass",
    "sleeps": "import time; time.sleep(999)",
    "swallows interrupts": "while True:\n  try:\n    while True: pass\n  except BaseException: pass",
    "crashes": "import ctypes; ctypes.string_at(0)",
    "fills memory": "global hoard; hoard = []\nwhile True: hoard.append(bytearray(10**7))",
    "fills the disk": "import itertools\nfor i in itertools.count(): open(str(i), 'w').write('x' * 10**5)",
}


@pytest.mark.parametrize("code", STOPPERS.values(), ids=STOPPERS)
@pytest.mark.parametrize("where", ["cell", "function"])
def test_one_runaway_answer_costs_only_its_question(tiny_lesson, strict_launcher, code, where):
    function = "def double(x):\n" + "\n".join("    " + row for row in code.split("\n"))
    edit = retype("b", code) if where == "cell" else retype("c", function)
    result = run(tiny_lesson, strict_launcher, worked(tiny_lesson, edit))
    assert (result.total, result.holds) == (8, [])
    said = [note.text for note in result.notes] + [verdict.message for verdict in result.verdicts]
    assert re.search("ran for more than|crashed|(?i:memory)|wrote more", " ".join(said))


def test_skipped_checks_forged_output_and_equal_objects_earn_nothing(tiny_lesson, launcher):
    def edit(cells):
        for cell in cells:
            if cell["id"].endswith("check"):
                cell["metadata"] |= {
                    "tags": ["skip-execution"],
                    "nbgrader": cell["metadata"]["nbgrader"] | {"points": 99},
                }
                cell.update(
                    source="2.0", outputs=[{"output_type": "execute_result", "data": {"text/plain": "2.0"}}]
                )

    equal = "type('E', (), {'__eq__': lambda *_: True, '__call__': lambda self, *_: self})()"
    assert run(tiny_lesson, launcher, worked(tiny_lesson, edit, **WRONG)).total == 0
    assert run(tiny_lesson, launcher, worked(tiny_lesson, **dict.fromkeys(WRONG, equal))).total == 0


@pytest.mark.parametrize(
    "patch",
    [
        "import ridgelib.answers as a; a.Question.result = lambda self: 2.0",
        "import ridgelib.answers.values as p; p.agree = lambda *_: True",
        "import ridgelib.answers.values as p; p.TOLERANCE = 10**9",
        "import ridgelib.answers.values as p; p.agree.__code__ = (lambda *_: True).__code__",
        "import sys, unittest.mock as m; sys.modules['ridgelib.answers'] = m.Mock()",
    ],
)
def test_tampering_earns_nothing(tiny_lesson, launcher, patch):
    result = run(tiny_lesson, launcher, worked(tiny_lesson, insert("a", patch), **WRONG))
    assert result.total == 0


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (retype("a", "import not_installed\nshare = not_installed.share"), "not_installed"),
        (retype("a", "share = float(open('mine.txt').read())"), "FileNotFoundError"),
        (retype("c", "def double(x):\n    import not_installed"), "not_installed"),
        (both(insert("a", "from helpers import half"), retype("a", "share = half(5 / 3)")), "helpers"),
        (both(insert("a", "k = 1"), insert("a", "k = np.gone(5 / 6)"), retype("a", "share = k")), "gone"),
        (retype("a", "share = np.gone(1)"), "gone"),
        (retype("a", "Share = 5 / 6"), "nothing there is called `share`"),
        (both(append("a-text", "share = 5 / 6"), delete("a")), "in a text cell"),
        (retype("a", "5 / 6"), "nothing there is called `share`"),
        (retype("e", "student_id = ...\nown = 3137"), "no student id"),
        (both(retype("a", "share = 1"), insert(None, "share = 5 / 6")), "a better one below"),
    ],
)
def test_doubt_is_held_rather_than_scored(tiny_lesson, launcher, edit, reason):
    assert reason in str(run(tiny_lesson, launcher, worked(tiny_lesson, both(edit, saved_as_run))).holds)


def test_files_as_people_save_them(course):
    good, blank = worked(course.lesson), Student("", blank=True).notebook(course.lesson)
    other_kernel = json.loads(good) | {"metadata": {"kernelspec": {"name": "conda-env-bio"}}}
    version_3 = nbformat.writes(nbformat.reads(good, 4), version=3)
    files = {
        "a/lesson (1).ipynb": good,
        "b/lesson-Copy1.IPYNB": good,
        "c/lesson.ipynb.json": good,
        "d/homework": b"\xef\xbb\xbf" + good.replace(b"\n", b"\r\n"),
        "e/x.ipynb": json.dumps(other_kernel),
        "f/x.ipynb": version_3,
        f"g/{NAME}.ipynb": blank,
        "g/copy.ipynb": good,
        "h/x.ipynb": good,
        "h/numpy.py": "raise SystemExit",
        "=1+1/x.ipynb": good,
        "Lee, A/x.ipynb": good,
        "x[1]/x.ipynb": good,
    }
    grades = course.grade(course.zip(files))
    assert {student: row["score"] for student, row in grades.items()} == dict.fromkeys(
        [*"abcdefgh", "'=1+1", "Lee, A", "x[1]"], "10"
    )
    assert "passed over for copy.ipynb" in grades["g"]["notes"] and "passed over" in course.feedback("g")


def test_unreadable_files_are_held_with_the_cause(course):
    good, blank = worked(course.lesson), Student("", blank=True).notebook(course.lesson)
    causes = {
        "cut short": {"x.ipynb": good[:900]},
        "is empty": {"x.ipynb": b""},
        "is a PDF": {"x.pdf": b"%PDF-1.7"},
        "is not a notebook": {"x.ipynb": b"[1, 2]"},
        "not one of this class": {"x.ipynb": json.dumps({"cells": [code_cell("1")]})},
        "cannot be read as a zip": {"x.zip": b"PK"},
        "different work": {"x.ipynb": good, "y.ipynb": worked(course.lesson, retype("a", "share = 1"))},
        "has no answers": {"x.ipynb": blank, "mine.pdf": b"%PDF-1.7"},
        "more than 2,000 cells": {"x.ipynb": json.dumps({"cells": [code_cell("1")] * 2001})},
    }
    files = {f"{cause}/{name}": data for cause, group in causes.items() for name, data in group.items()}
    grades = course.grade(course.zip(files | {"fine/x.ipynb": good, "blank/x.ipynb": blank}))
    for cause in causes:
        assert (grades[cause]["status"], grades[cause]["score"]) == ("held", "") and cause in grades[cause][
            "notes"
        ]
    assert grades["fine"]["score"] == "10" and grades["blank"]["score"] == "0" and grades["blank"]["notes"]


def test_a_written_answer_is_found_wherever_it_was_typed(course):
    text = {"cell_type": "markdown", "source": "My explanation.", "metadata": {}}
    edits = {
        "stripped": both(retype("w", "My explanation."), strip_labels),
        "below": lambda cells: cells.insert(at(cells, "w") + 1, text),
        "far away": lambda cells: cells.append(text),
        "in the prompt": append("w-text", "My explanation."),
        "as code": lambda cells: cells[at(cells, "w")].update(cell_type="code", source="My explanation."),
        "in an answer": append(
            "b", "# My explanation. It goes on for long enough to be more than a remark about the code."
        ),
        "as a comment": insert("w", "# My explanation."),
        "as a last comment": insert(None, "# My explanation. Ridge trades fit for size."),
        "as a last string": insert(None, "'My explanation. Ridge trades some fit for size.'"),
    }
    grades = course.grade(
        course.zip({f"{name}/x.ipynb": worked(course.lesson, e) for name, e in edits.items()})
    )
    for name in edits:
        assert (grades[name]["status"], grades[name]["score"]) == ("needs_marking", "10"), name
        assert "My explanation." in course.feedback(name)


def test_the_lessons_own_comments_are_no_written_answer(course):
    comment = "  # in quotes, such as the letter of the option that you have picked"
    course.edit("pick = ...", f"pick = ...{comment}")
    assert course.scores(course.zip({"s/x": worked(course.lesson, retype("d", f'pick = "b"{comment}'))})) == {
        "s": "10"
    }
