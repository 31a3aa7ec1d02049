"""Decide each mark: choose the one answer that counts, and compare it with the key."""

from contextlib import closing

from ridgelib.answers.verdicts import total

from ..course.notebook import Cell
from ..course.notes import Note
from ..course.results import QuestionResult, Result, solutions
from ..course.roles import BY_HAND
from ..course.versions import AsGiven
from ..sandbox.launcher import Launcher
from . import holds, other_numbers
from .answer_digests import answer_digests
from .blame import any_machine, missing_name
from .rebuild import rebuild
from .run import Collected, Run, session_for
from .saved_checks import SavedCheck, saved_check
from .tests import mark_tests


def score(
    given: AsGiven, submitted: list[Cell], launcher: Launcher, enclosed: Cell | None = None
) -> tuple[Result, list[Cell]]:
    """The result, and the notebook as it was run. Raises Unsure if the run cannot be trusted.

    `enclosed` shows the other files that were handed in, and is put after the written answer.
    """
    lesson, result = given.lesson, Result.empty(given.lesson)
    cells, repairs = rebuild(given, submitted)
    written = [i for i, cell in enumerate(cells) if cell.role in BY_HAND]
    if enclosed and written:
        cells.insert(written[0] + 1, enclosed)
    result.holds = [
        *given.holds,
        *holds.instructors_copy(submitted),
        *holds.another_assignment(lesson, repairs),
        *other_numbers.other_class(lesson, submitted),
    ]
    with closing(session_for(lesson, launcher)) as session:
        run = Run(lesson, cells, session)
        result.notes = given.notes + repairs + run.notes
        for outline in result.questions:
            if outline.id not in lesson.questions:
                continue
            _mark(outline, run, submitted, result)
            if not any(hold.kind == "other_class" for hold in result.holds):
                result.holds += other_numbers.other_question(outline, given, submitted)
    hidden = mark_tests(run, result)
    result.holds += [
        *holds.code_for_markers(result, run),
        *other_numbers.other_data(result, given, submitted),
    ]
    for name in sorted(session.restored):
        text = f"The name `{name}` was reused, and was set back for code that needed it."
        result.notes.append(Note("name_restored", text))
    if {verdict.state for question in result.questions for verdict in question.verdicts} == {"unanswered"}:
        result.notes.append(Note("nothing_answered", "No automatically graded question is answered."))
    result.answers = answer_digests(lesson, cells, result)
    for outline in result.questions:
        if outline.written and not result.answers[outline.id]:
            outline.automatic = 0
    slips = [
        slip for question in result.questions for verdict in question.verdicts for slip in verdict.mistakes
    ]
    result.practices = {slip: lesson.practice_for[slip] for slip in slips if slip in lesson.practice_for}
    result.solutions = solutions(lesson, result.typed_id) | hidden
    result.notes, result.holds = list(dict.fromkeys(result.notes)), list(dict.fromkeys(result.holds))
    return result, cells


def _mark(outline: QuestionResult, run: Run, submitted: list[Cell], result: Result) -> None:
    """One answer counts for each part: the first usable one, whether or not it is right.

    The order is the run at the check, then the student's saved check, then the run at the end of the notebook.
    """
    question, answers = run.lesson.questions[outline.id], run.at_check[outline.id]
    saved = saved_check(question, submitted, run.cells, outline.id)
    names = [*answers.readings, *answers.outcomes]
    # A function that failed may have needed a helper from further down.
    needs_helper = any(missing_name(error) for name in answers.outcomes for error in answers.raised(name))
    at_end = run.collect(question) if needs_helper or run.set_later[outline.id] & set(names) else None
    for name in names:
        if answers.usable(name):
            continue
        if at_end and answers.blank(name) and at_end.raised(name):
            answers.take(name, at_end)
        if _may_stand_in(name, answers, saved) and (reading := saved.reading(name, question, run.session)):
            answers.take(name, Collected({name: reading}))
            text = f"`{name}` could not be worked out here, so the value that your own check read was marked."
            result.notes.append(Note("saved_check", text))
        elif at_end and at_end.usable(name):
            answers.take(name, at_end)
            result.notes.append(Note("below_check", f"`{name}` was taken from below its check."))
    outline.verdicts = question.mark(answers)
    outline.automatic = total(outline.verdicts)
    if question.pools and answers.usable("student_id"):
        result.typed_id = answers.readings["student_id"].text
    if all(verdict.state == "right" for verdict in outline.verdicts):
        return
    for name in run.session.stopped_functions.keys() & question.parts:
        result.notes.append(
            Note("stopped", f"In {outline.title}: {run.session.stopped_functions[name].problem}")
        )
    result.holds += holds.failures(outline, answers, saved, run.cells)
    result.holds += holds.misplaced_answers(outline, answers, run.cells)
    result.holds += holds.rival_answers(outline, answers, saved, at_end, run)


def _may_stand_in(name: str, answers: Collected, saved: SavedCheck) -> bool:
    """A saved value never stands for a blank, or for a line that no machine could have run."""
    error = answers.errors.get(name)
    cannot_run = error and error.family == "SyntaxError" and any_machine(error)
    return name in saved.certain and not answers.blank(name) and not cannot_run
