"""Make a new lesson from questions of other lessons, on other numbers."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..course import Refusal
from ..course.folder import write
from ..course.lesson import Lesson, full_name, lesson_number
from ..course.slot import Slot
from .cells import with_generated_cells
from .check_source import literal
from .draws import varies
from .fresh import freshened
from .layout import Cell, new_cell, save
from .met import Met
from .numbering import pointing_at

INTRODUCTION = """# {name}

Run the cells in order, and replace each `...` with your answer. Give a fraction, or a decimal to four places.
Then choose *Kernel → Restart Kernel and Run All Cells*, read the list at the end, save, and upload this file."""
READY = "from ridgelib.answers import ready\n\nready()"
Pick = tuple[Lesson, Slot]  # a question's lesson, and its graded cell


def refuse_name(name: str, source: Path, lessons: Iterable[str]) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,39}", name, re.ASCII):
        raise Refusal("Name the quiz with up to 40 letters, digits and hyphens, such as quiz-1.")
    if name.casefold() in (path.name.casefold() for path in source.iterdir()):
        raise Refusal(f"{source} already has a lesson called {name}. Choose another name.")
    number = lesson_number(name)
    for lesson in lessons:
        if number is not None and number == lesson_number(lesson):
            raise Refusal(f"{name} would share the number of {lesson}. Try a name such as quiz-{number:02}.")


def picked(names: list[str], lessons: Mapping[str, Lesson]) -> list[Pick]:
    picks = [_question_named(name, lessons) for name in names]
    answers = [
        part
        for lesson, slot in picks
        for part in (lesson.questions[slot.id].parts if slot.role == "check" else [slot.id])
    ]
    if repeated := [part for part in answers if answers.count(part) > 1]:
        raise Refusal(f"Two of those questions ask for `{repeated[0]}`. Each question can be set only once.")
    return picks


def subjects(picks: Iterable[Pick]) -> list[str]:
    """What the questions are called, wherever they stand."""
    headings = (lesson.heading(slot) if slot.role == "check" else "" for lesson, slot in picks)
    return [re.sub(r"^Question \d+", "", heading) for heading in headings]


def write_quiz(target: Path, picks: list[Pick], seed: str, met: Met) -> tuple[Lesson, list[str]]:
    """The quiz, saved in the folder `target`, and what to tell the instructor."""
    name, first = target.name, picks[0][0]
    cells: list[Cell] = [
        new_cell(first, f"{name}-title", "text") | {"source": INTRODUCTION.format(name=name)}
    ]
    number = 0
    for place, (lesson, graded) in enumerate(picks, 1):
        number += graded.role == "check"
        asked_for_id = any(cell["source"].startswith("student_id =") for cell in cells)
        for i, cell in enumerate(_cells(lesson, graded, number)):
            is_repeat = cell["cell_type"] == "code" and cell["source"] in (
                earlier["source"] for earlier in cells
            )
            if not (is_repeat or (asked_for_id and cell["source"].startswith("student_id ="))):
                cells.append(_labelled(cell, f"{name}-{place}-{i}"))
        for path, data in lesson.data_files.items():
            write(target / path, data)
    cells.append(new_cell(first, f"{name}-ready", "ready") | {"source": READY})
    cells[-1]["metadata"]["tags"] = ["illustration"]

    quiz = with_generated_cells(first.with_cells(cells).copied_to(target / f"{name}.ipynb"))
    done = freshened(quiz, seed, met.like)
    quiz, said = done.lesson, done.problems
    for slot in quiz.graded:
        question = quiz.questions.get(slot.id)
        if not (question and (varies(question) or question.pools)):
            said.append(f"{quiz.heading(slot)} has no numbers to change, so it is the same as in its lesson.")
    return save(quiz), said


def _question_named(pick: str, lessons: Mapping[str, Lesson]) -> Pick:
    name, _, which = pick.rpartition(":")
    written = re.fullmatch(r"(?i)w(?:ritten)?([0-9]*)", which)
    if not (name and (which.isdecimal() or written)):
        raise Refusal(
            f"Give each question as a lesson and a number, such as 02:1, or 02:w for the written one, not {pick}."
        )
    lesson = lessons[full_name(name, lessons)]
    if lesson.is_plain:
        raise Refusal(f"{lesson.name} has none of ridgelib's questions, which a quiz is made from.")
    if written:
        found = [slot for slot in lesson.graded if slot.role == "written"]
        found = found[int(written[1]) - 1 :][:1] if written[1] else found
    else:
        found = [
            slot for slot in lesson.checks if re.match(rf"Question {int(which)}\b", lesson.heading(slot))
        ]
    if len(found) != 1:
        titles = "; ".join(map(lesson.heading, lesson.graded)) or "none"
        raise Refusal(f"{lesson.name} has no one question numbered {which}. Its questions are: {titles}.")
    return lesson, found[0]


def _cells(lesson: Lesson, graded: Slot, number: int) -> list[Cell]:
    """The lesson's set-up, and then the question's own cells."""
    lesson = with_generated_cells(lesson)  # a copy, whose cells can be changed
    span, master = lesson.span(graded.id), lesson.master["cells"]
    if lesson.roles[span.start] != "text":
        raise lesson.fault(graded.id, "has no prompt above its answer cell")
    set_up = [i for i in range(span.start) if lesson.roles[i] == "given"]
    kept = [i for i in set_up if "own_numbers(" not in master[i]["source"]] + list(span)
    prompt, last = master[span.start], master[span.stop - 1]
    short_name = lesson.name.partition("-")[0] if lesson_number(lesson.name) is not None else lesson.name
    title = ""
    if question := lesson.questions.get(graded.id):
        title = re.sub(r"^Question \d+", f"Question {number}", question.title)
        # The teaching above the heading stays behind.
        prompt["source"] = re.split(r"(?m)^(?=### )", prompt["source"])[-1].replace(question.title, title)
        source = last["source"].replace(literal(question.title), literal(title))
        last["source"] = re.sub(r'reread="(?!Lesson )(\d+\. )?', f'reread="Lesson {lesson.name}, ', source)
    else:  # a written prompt may need all of its cell, but that starts no section here
        prompt["source"] = re.sub(r"(?m)^## \d+\. ", "## ", prompt["source"])
    for i in span:
        master[i]["source"] = pointing_at(master[i]["source"], short_name, title)
    return [master[i] for i in kept if lesson.is_public(i)]


def _labelled(cell: Cell, name: str) -> Cell:
    """With ids of its own, so that a quiz is never taken for a lesson, and no record of what was written in it."""
    cell["metadata"].pop("ridgelib", None)
    if "nbgrader" in cell["metadata"]:
        cell["metadata"]["nbgrader"]["grade_id"] = name
    return cell | {"id": name} if "id" in cell else cell
