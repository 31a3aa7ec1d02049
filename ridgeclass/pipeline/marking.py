"""Share out the written answers, and take the marks back."""

import dataclasses
from functools import cache
from pathlib import Path

from ..authoring.markers_items import changed_items, keep_items
from ..course import Refusal
from ..course.folder import digest
from ..course.marking import Entry, Share, out_of_step
from ..course.written import WRITTEN, load_written
from ..gradebook.edits import grade_cell_id
from ..reports.class_report import write_report
from ..reports.feedback import with_solutions
from ..reports.marking_pages import write_pages
from ..reports.marking_sheet import read_sheet
from ..reports.paper_sheet import read_paper_sheet
from ..term.facts import Shared
from ..term.papers import take_paper_marks
from ..term.sharing import share_out
from ..term.taking import take
from .opened import Class


def marking_pages(course: Class, pages: int) -> list[str]:
    folder, (term, grades) = course.folder, course.grades()
    dealt, shares, cell_id = share_out(term, grades, pages), [], cache(grade_cell_id)
    solved = {}
    for shared, grade, question in dealt:
        assert grade.history
        run = folder.runs / grade.history.counted.work.run
        if not (run / WRITTEN).exists():
            again = ["--again"] if grade.result.grader else []
            raise Refusal(f"The written answers must be read afresh. Run: {folder.command('grade', *again)}")
        rubric = digest([cell_id(course.book, grade.lesson, question.id), question.points])
        # The prompt and the model answer are the same for everyone who had the lesson as it is now.
        is_earlier = any(note.kind == "earlier_version" for note in grade.result.notes)
        alike = run if is_earlier else grade.lesson, question.id
        if alike not in solved:
            solved[alike] = with_solutions(grade.result, run).solutions
        result = dataclasses.replace(grade.result, solutions=solved[alike])
        shares.append(Share(shared.answer_id, shared.page, grade.lesson, result, run, question, rubric))
    course.book.append(*(shared for shared, _, _ in dealt if not shared.number))
    said = write_pages(folder, shares, set(term.lessons))
    write_report(folder, course.term(), grades, course.key_faults(term))
    if held := sum(
        grade.status == "held" and bool(grade.history) and not grade.has_marks for grade in grades
    ):
        said.insert(0, f"Held work is not shared out until it is settled: {held} held.")
    return said


def take_marks(course: Class, files: list[Path], replace: bool, keep: bool) -> tuple[list[str], bool]:
    """Returns what to tell the instructor, and whether a lesson's rubric was changed."""
    papers = {file: sheet for file in files if (sheet := read_paper_sheet(file))}
    entries = [entry for file in files if file not in papers for entry in read_sheet(file)]

    def is_out_of_step(entry: Entry, shared: Shared) -> bool:
        written = load_written(course.folder.runs / shared.answer.run) if entry.answer else {}
        return shared.answer.cell in written and out_of_step(entry, written[shared.answer.cell])

    with course.book.transaction():
        term = course.current_term()
        taken = take(term, entries, replace, is_out_of_step)
        take_paper_marks(term, list(papers.values()), course.graded, replace, taken)
        course.book.append(*taken.facts)
    lesson_of = {attempt.id: name for name, attempts in term.attempts.items() for attempt in attempts}
    questions = {
        shared.answer_id: (
            course.lessons[lesson_of[shared.answer.attempt]],
            shared.answer.cell,
            shared.answer.points,
        )
        for shared in term.log.all(Shared)
        if shared.answer.attempt in lesson_of
    }
    items = changed_items(entries, questions)
    if items and keep:
        return [*taken.lines(), *keep_items(entries, questions)], True
    if items:
        items.append(
            f"To keep these in the lesson: {course.folder.command('mark', '--take', *files, '--keep-items')}"
        )
    return [*taken.lines(), *items], False
