"""Each student is marked on the questions that they were given, or the work is held."""

import json
import shutil

import pytest

from ridgeclass.authoring.student_copy import load_lesson
from ridgeclass.course.notebook import read_notebook
from ridgeclass.course.packaging import STAMP, WRITE_HERE
from ridgeclass.course.versions import Version, Versions
from ridgeclass.scoring.marks import score

from .. import tiny
from ..courses import LESSONS, write_cells
from ..tiny import at, both, retype, strip_labels

OTHER_NUMBERS = ("question a, with d = 5", "question a, with d = 2", '"5/6"', '"4/9"', "25 / 30", "4 / 9")
REWORDED = ("Answer question a, with d = 5.", "Please answer question a (d is five).")
EXTRA = tiny.question("f", "more = ...", "more = 1", 'check.number("more", points=2)', 'check.key("more", 1)')
SVD = LESSONS["02-svd-shrinkage"]


def edited(lesson, *replacements, more=()):
    master = json.loads(json.dumps(lesson.master | {"cells": [*lesson.master["cells"], *more]}))
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert any(old in cell["source"] for cell in master["cells"]), old
        for cell in master["cells"]:
            cell["source"] = cell["source"].replace(old, new)
    return lesson.with_master(master)


def versions(*handed_out, now=None):
    return Versions(now or handed_out[-1], [Version(old.name, old.master, True) for old in handed_out])


def copy_of(lesson, *edits, label=True, **answers):
    notebook = json.loads(tiny.worked(lesson, both(*edits), **answers))
    return read_notebook(json.dumps(notebook if label else {"cells": notebook["cells"]}).encode())


def outcome(given, check="a-check", name="share"):
    return "held" if given.holds else given.lesson.questions[check].solution(name, "")[0].text


def unstamped(cells):
    """As the handouts of versions 0.1 and 0.2 were."""
    for cell in cells:
        cell["source"] = STAMP.sub("", cell["source"])


def delete(*names):
    return lambda cells: [cells.pop(at(cells, name)) for name in names]


def type_in(name, text):
    return lambda cells: cells[at(cells, name)].update(source=cells[at(cells, name)]["source"] + text)


@pytest.fixture(scope="module")
def pair(tiny_lesson):
    return tiny_lesson, edited(tiny_lesson, *OTHER_NUMBERS)


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize(
    ("edits", "is_known"),
    [
        ([], True),
        ([type_in("a-text", "\n\nMy working.")], True),
        ([retype("a-text", "Gone.")], True),
        ([delete("a-text", "a-check")], True),
        ([unstamped], True),
        ([unstamped, type_in("a-text", "\n\nMy working.")], True),
        ([unstamped, delete("a-check")], True),
        ([unstamped, delete("a-text")], False),
    ],
)
def test_either_copy_is_marked_as_it_was_given(pair, edits, is_known, stripped):
    edits = [*edits, strip_labels] if stripped else edits
    found = [outcome(versions(*pair).as_given(copy_of(v, *edits, label=not stripped))) for v in pair]
    assert found == (["5/6", "4/9"] if is_known else ["held", "held"])


def test_a_question_pasted_from_the_new_copy_counts_if_it_is_whole(pair):
    new = {cell["id"]: cell["source"] for cell in json.loads(tiny.worked(pair[1]))["cells"]}
    prompt, check = (retype(name, new[name]) for name in ("a-text", "a-check"))
    copies = [copy_of(pair[0], *edits) for edits in ([prompt, check], [prompt], [check])]
    assert [outcome(versions(*pair).as_given(copy)) for copy in copies] == ["4/9", "held", "held"]


def test_a_version_that_was_never_handed_out_raises_no_doubt(pair):
    copy = copy_of(pair[0], unstamped, delete("a-text"))
    assert outcome(versions(pair[0], now=pair[1]).as_given(copy)) == "5/6"


def test_a_mended_key_reaches_everyone_through_new_words_or_points(tiny_lesson):
    reworded = edited(tiny_lesson, *REWORDED)
    mended = edited(reworded, *OTHER_NUMBERS[2:])
    reweighted = edited(tiny_lesson, '"share", points=2', '"share", points=3', *OTHER_NUMBERS[2:])
    for later in ([reworded, mended], [reweighted]):
        for edits in ([], [unstamped], [unstamped, delete("a-text")]):
            given = versions(tiny_lesson, *later).as_given(copy_of(tiny_lesson, *edits))
            assert (outcome(given), given.notes) == ("4/9", [])


def test_a_stamp_follows_from_what_students_see_and_from_no_key(pair):
    assert edited(pair[0], *OTHER_NUMBERS[2:]).stamps == pair[0].stamps
    assert len({*pair[0].stamps.values(), *pair[1].stamps.values()}) == 10


def test_a_changed_pool_marks_nobody_on_numbers_that_they_never_saw(tiny_lesson):
    record = versions(tiny_lesson, edited(tiny_lesson, "[3, 7, 11]", "[4, 8, 12]"))
    for edits in ([], [unstamped, strip_labels]):
        assert record.as_given(copy_of(tiny_lesson, *edits)).lesson.questions["e-check"].pools["k"][0] == 3


def test_a_question_that_was_added_counts_only_for_those_who_had_it(tiny_lesson):
    longer, gone = edited(tiny_lesson, more=EXTRA), delete("f-text", "f", "f-check")
    copies = [
        (copy_of(tiny_lesson), 13),
        (copy_of(tiny_lesson, unstamped, strip_labels, label=False), 13),
        (copy_of(longer, gone, strip_labels, label=False), 15),
        (copy_of(longer, gone, unstamped), 15),
        (copy_of(longer, delete("f-text", "f-check"), unstamped, strip_labels, label=False), 15),
    ]
    for copy, points in copies:
        given = versions(tiny_lesson, longer).as_given(copy)
        assert (given.lesson.points, given.holds) == (points, [])
    assert "may never have been" in versions(now=longer).as_given(copy_of(tiny_lesson)).holds[0].text


def test_lesson_02_after_question_4_is_given_other_numbers(tmp_path, launcher):
    old = load_lesson(shutil.copytree(SVD.folder, tmp_path / SVD.name))
    new = write_cells(edited(old, "check.given(eigenvalue=2, lam=2)", "check.given(eigenvalue=9, lam=1)"))

    def marked(record, *edits):
        copy = copy_of(old, *edits)
        result, _ = score(record.as_given(copy), copy.cells, launcher)
        return sum(question.automatic or 0 for question in result.questions), [h.kind for h in result.holds]

    assert marked(versions(old, new), type_in("l02-q4-text", "\n\nI think it is 1/2.")) == (25, [])
    assert marked(versions(old, new), unstamped, type_in("l02-q4-text", " A half?"), strip_labels) == (25, [])
    for edit in (strip_labels, delete("l02-q4-text")):
        assert marked(versions(new), edit) == (24, ["other_question"])


def test_the_text_of_another_version_is_not_taken_for_the_students(tiny_lesson, launcher):
    new = edited(tiny_lesson, "Explain it.", "Say why.", "[3.0, 4.0]", "[0.0, 5.0]")
    copy = copy_of(tiny_lesson, type_in("w-text", "\n\nMine."), type_in("setup", "\nk = 1"))
    _, cells = score(versions(tiny_lesson, new).as_given(copy), copy.cells, launcher)
    assert [cell.source for cell in cells if cell.role == "extra"] == ["k = 1", "Mine."]


def test_a_questions_cells_run_from_its_prompt_to_its_check():
    assert [slot.id for slot in SVD.question_slots("l02-written")] == ["l02-w-text", "l02-written"]
    found = [slot.id for slot in SVD.question_slots("l02-q9-check")]
    assert found == ["l02-q9-text", "l02-id", "l02-mine", "l02-q9", "l02-q9-check"]


@pytest.mark.parametrize(
    "stub",
    [
        "YOUR ANSWER HERE",
        '<div class="alert alert-info">✎ YOUR ANSWER HERE. Double-click, and replace this whole line.</div>',
    ],
)
def test_the_written_cell_of_an_earlier_release_is_blank_until_it_is_typed_in(tiny_lesson, stub):
    typed = stub.replace("HERE", "HERE Mine")
    found = [
        [c.source for c in copy_of(tiny_lesson, retype("w", text)).cells if "w" in c.ids]
        for text in (stub, typed)
    ]
    assert found == [[WRITE_HERE], [typed]] and "<" not in WRITE_HERE
