"""`update` takes the installed lessons' changes, and keeps the class's edits and numbers."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeclass.authoring.merging import _order
from ridgeclass.authoring.new_class import STARTED_FROM
from ridgeclass.authoring.student_copy import load_lesson
from ridgeclass.pipeline import updating

from ..courses import command
from ..editing import (
    SHORT,
    add,
    change,
    cut,
    delete,
    installed,
    move,
    question,
    reword,
    short_lesson,
    text,
    words,
)


@pytest.fixture
def ours(tmp_path, monkeypatch):
    return short_lesson(installed(tmp_path, monkeypatch)).folder


@pytest.fixture
def theirs(tmp_path, ours, course):
    """In a class with numbers of its own."""
    command("new", tmp_path / "fresh", "--fresh")
    return tmp_path / "fresh" / "source" / SHORT


def update(theirs):
    return command("update", theirs.parent.parent)


def numbers(folder):
    return {name: (q.numbers, q.edition) for name, q in load_lesson(folder).questions.items()}


def files(root):
    return {
        p.relative_to(root): p.read_bytes()
        for p in root.rglob("*.*")
        if p.suffix in (".ipynb", ".csv", ".toml")
    }


def test_mends_arrive_on_the_classs_numbers_and_in_its_numbering(ours, theirs):
    change(theirs, cut("ant"), reword("All about the bee", "My own bee"))
    command("handout", theirs.parent.parent)
    before = numbers(theirs)
    change(
        ours, reword("What is", "After section 2, what is", "cat-check"), reword("cat_from=7", "cat_from=9")
    )
    change(ours, reword("See section 3", "Reread section 3"), add("recap", question("dog", 4, "3. The cat")))
    said = update(theirs)
    lesson, after = load_lesson(theirs), numbers(theirs)
    assert said.count("Mended") == 2 and "Added `dog-check`" in said and "Kept" not in said
    assert f"After section 1, what is {before['cat-check'][0]['cat_from']} to" in words(lesson)
    assert "My own bee" in words(lesson) and "Reread section 2, question 2," in words(lesson)
    drawn, edition = after.pop("dog-check")
    assert after == before and drawn != {"dog_from": 7} and edition == before["cat-check"][1]
    assert (lesson.questions["dog-check"].title, lesson.questions["dog-check"].reread) == (
        "Question 3 · Find dog",
        "2. The cat",
    )
    done = files(theirs.parent.parent)
    assert "No lesson has changed" in update(theirs) and files(theirs.parent.parent) == done
    command("handout", theirs.parent.parent)


def test_where_both_changed_a_cell_theirs_stays_and_ours_is_shown_to_them_alone(ours, theirs):
    change(theirs, reword("Multiply for bee", "My working"), reword("All about the cat", "My cat"))
    change(ours, reword("no product", "SECRET", "bee-check"), reword("All about the cat", "SECRET cat"))
    assert update(theirs).count("Kept your") == 2
    lesson = load_lesson(theirs)
    notes = [slot.master for slot in lesson.slots if not slot.public]
    assert ["+check.mistake" in notes[0], "+SECRET cat" in notes[1]] == [True, True]
    assert "My working" in lesson.questions["bee-check"].parts["bee"].worked and "My cat" in words(lesson)
    assert command("handout", theirs.parent.parent).count("a note of `update`, under “") == 2
    assert "HIDDEN" not in command("handout", theirs.parent.parent)
    assert "SECRET" not in (theirs.parent.parent / "single" / f"{SHORT}.ipynb").read_text(encoding="utf-8")


def test_nothing_comes_back_into_a_section_that_was_cut_or_points_at_it(ours, theirs):
    change(theirs, cut("ant"))
    change(ours, reword("All about the ant", "Mended ant"), add("bee", question("dog", 4, "")))
    change(ours, reword("All about the bee", "As in section 1, the bee"))
    said = update(theirs)
    assert said.count("Left out") == 2 and "Kept your `bee`" in said
    assert not {"ant", "dog"} & set(words(load_lesson(theirs)).split())
    command("handout", theirs.parent.parent)


def test_our_moves_and_removals_and_data_files(ours, theirs):
    change(theirs, add("cat", text("mine", "A last word on the bee.")))
    change(ours, move("bee", "recap"), delete("ant-text", "ant-answer", "ant-check"))
    (ours / "data").mkdir()
    (ours / "data" / "y.csv").write_text("1")
    update(theirs)
    lesson = load_lesson(theirs)
    assert [name for name in lesson.ids if "-" not in name] == "title ant cat bee mine recap ready".split()
    assert list(lesson.questions) == ["cat-check", "bee-check"] and lesson.data_files == {"data/y.csv": b"1"}
    assert "See section 2, question 1," in words(lesson)


def test_a_mend_that_does_not_suit_the_classs_numbers_is_not_forced_on_them(ours, theirs):
    before = numbers(theirs)
    change(
        ours,
        reword("check.prompt(", "check.require(lambda ant_from: ant_from == 7)\ncheck.prompt(", "ant-check"),
    )
    assert "Kept your `ant-check`" in update(theirs) and numbers(theirs) == before


def test_a_lesson_that_is_broken_waits_for_its_mends(ours, theirs):
    change(ours, reword("All about the bee", "Mended bee"))
    (ours / "data").mkdir()
    (ours / "data" / "y.csv").write_text("1")
    before = change(theirs, cut("cat")).digest
    assert "is left as it was" in update(theirs) and load_lesson(theirs).digest == before
    change(theirs, delete("recap"))
    assert "Mended `bee`" in update(theirs)


@pytest.mark.parametrize("is_old", [False, True])
def test_new_lessons_arrive_even_in_a_class_with_no_record_of_its_start(ours, theirs, is_old):
    root = theirs.parent.parent
    (root / "ridgelib.toml").write_text('format = 3\noptional = ["8"]\n[late.due]\n08 = 2027-01-22 23:59:00Z')
    if is_old:
        shutil.rmtree(root / STARTED_FROM)
    change(theirs, reword("All about the ant", "My ant"))
    short_lesson(ours.parent, "08-later")
    said = update(theirs)
    assert "Added this new lesson" in said and ("no record" in said) == is_old
    assert all(edition for _, edition in numbers(root / "source" / "08-later").values())
    shutil.rmtree(root / "source" / "08-later")
    change(ours, reword("All about the bee", "Mended bee"))
    update(theirs)
    assert "My ant" in words(load_lesson(theirs)) and "Mended bee" in words(load_lesson(theirs))
    assert (
        not (root / "source" / "08-later").exists() and (root / "ridgelib.toml").read_text().count(SHORT) == 2
    )


@pytest.mark.parametrize("step", ["save", "_copy"])
def test_an_update_that_is_killed_ends_the_same_when_it_is_run_again(ours, theirs, monkeypatch, step):
    change(theirs, reword("All about the cat", "My cat"), cut("ant"))
    change(ours, reword("All about the cat", "Our cat"), reword("What is", "Give", "bee-check"))
    change(ours, add("recap", question("dog", 4, "3. The cat")))
    root = theirs.parent.parent
    clean = shutil.copytree(root, root.with_name("clean"))
    command("update", clean)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(updating, step, lambda *_: 1 / 0)
        update(theirs)
    assert "Kept your `dog" not in update(theirs) and files(root) == files(clean)


def side(added):
    return st.lists(st.sampled_from([*"abcdef", *added]), unique=True)


@given(theirs=side("xy"), ours=side("pq"))
def test_no_cell_of_theirs_is_lost_or_doubled_and_their_order_stands_if_we_moved_nothing(theirs, ours):
    taken = {*ours} & {*"pq"}
    order = _order([*"abcdef"], theirs, ours, taken)
    assert sorted(order) == sorted({*theirs, *taken})
    if (kept := [name for name in ours if name not in taken]) == sorted(kept):
        assert [name for name in order if name in theirs] == theirs
