"""Decide each mark: choose the one answer that counts, and compare it with the key."""

from contextlib import closing
from dataclasses import replace

from ridgelib.answers import Question
from ridgelib.answers.verdicts import Verdict, total

from ..course.lesson import Lesson
from ..course.notebook import Cell
from ..course.notes import Hold, Note
from ..course.results import Result, solutions
from ..sandbox.launcher import Launcher
from ..sandbox.session import Session
from .answer_digests import answer_digests
from .holds import holds
from .rebuild import rebuild
from .run import Collected, Run, modules_to_load


def score(lesson: Lesson, submitted: list[Cell], launcher: Launcher) -> tuple[Result, list[Cell]]:
    """The result, and the notebook as it was run. Raises Unsure if the run cannot be trusted."""
    result = Result.empty(lesson)
    cells, result.notes = rebuild(lesson, submitted)
    with closing(Session(launcher, modules_to_load(lesson), lesson.data_files)) as session:
        run = Run(lesson, cells, session)
        result.notes += run.notes
        for outline in (question for question in result.questions if not question.written):
            question, answers = lesson.questions[outline.id], run.at_check[outline.id]
            outline.verdicts = _with_errors(_mark(question, outline.id, run, result), answers)
            outline.automatic = total(outline.verdicts)
            result.holds += holds(outline, answers, cells)
            if question.pools and answers.usable("student_id"):
                result.typed_id = answers.readings["student_id"].text
            for name in session.stopped_functions.keys() & question.parts:
                text = f"In {outline.title}: {session.stopped_functions[name].problem}"
                result.notes.append(Note("stopped", text))
    for name in sorted(session.restored):
        text = f"The name `{name}` was reused, and was set back for code that needed it."
        result.notes.append(Note("name_restored", text))
    if all(verdict.state == "unanswered" for question in result.questions for verdict in question.verdicts):
        result.notes.append(Note("nothing_answered", "No automatically graded question is answered."))
    result.answers = answer_digests(lesson, cells, result)
    for outline in result.questions:
        if outline.written and not result.answers[outline.id]:
            outline.automatic = 0
    result.solutions = solutions(lesson, result.typed_id)
    result.notes, result.holds = list(dict.fromkeys(result.notes)), list(dict.fromkeys(result.holds))
    return result, cells


def _mark(question: Question, check: str, run: Run, result: Result) -> list[Verdict]:
    """The answer at the check counts. Only where that is unusable is one taken from the end of the notebook."""
    answers = run.at_check[check]
    verdicts = question.mark(answers)
    names = [*answers.readings, *answers.outcomes]
    unusable = [name for name in names if not answers.usable(name)]
    # A function may need a helper that is defined further down.
    changed = run.set_later[check] & set(names) or answers.outcomes.keys() & set(unusable)
    if not changed or all(verdict.state == "right" for verdict in verdicts):
        return verdicts
    at_end = run.collect(question)
    for name in filter(at_end.usable, unusable):
        answers.take(name, at_end)
        result.notes.append(Note("below_check", f"`{name}` was taken from below its check."))
    verdicts = question.mark(answers)
    for first, last in zip(verdicts, question.mark(at_end), strict=True):
        if last.earned > first.earned:
            text = f"`{first.part}` has one answer above its check and a better one below it."
            result.holds.append(Hold("two_answers", text))
    return verdicts


def _with_errors(verdicts: list[Verdict], answers: Collected) -> list[Verdict]:
    """An answer that is missing because its code failed is shown with the error."""
    for k, verdict in enumerate(verdicts):
        if verdict.state == "unanswered" and (error := answers.errors.get(verdict.part)):
            message = f"Its code did not finish. {error.text}"
            if error.family in ("NameError", "SyntaxError"):
                message += ". Check the spelling and the imports. A letter or a formula needs quotes."
            verdicts[k] = replace(verdict, state="unreadable", message=message)
    return verdicts
