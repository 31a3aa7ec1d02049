"""Proofread a lesson by grading its model answers and its untouched student copy."""

from collections.abc import Iterator

from .cells import read_cells
from .launcher import Launcher
from .lesson import Lesson, coincidences
from .rebuild import rebuild
from .score import score
from .simulate import Student


def faults(lesson: Lesson, launcher: Launcher) -> Iterator[str]:
    """Each way in which the lesson would give away or withhold a mark, as a sentence."""
    for check, question in lesson.questions.items():
        for student_id in map(str, range(50 if question.pools else 1)):
            try:
                problems = [f"cannot tell apart {pair}" for pair in coincidences(question, student_id, False)]
            except Exception as error:
                problems = [f"cannot work out a key or a mistake ({error!r})"]
            if problems:
                yield str(lesson.fault(check, problems[0]))
                break
    for student in (Student("proof"), Student("", blank=True)):
        cells, _ = rebuild(lesson, read_cells(student.notebook(lesson)))
        for check, verdicts in score(lesson, cells, launcher).verdicts.items():
            for verdict in verdicts:
                if student.blank and verdict.earned:
                    problem = f"finds `{verdict.part}` answered in the student copy. Put it between SOLUTION markers"
                    yield str(lesson.fault(check, problem))
                elif not student.blank and verdict.state != "right":
                    found = f"{verdict.read or 'nothing'}. {verdict.message}".strip(". ")
                    yield str(
                        lesson.fault(check, f"does not accept the model answer for `{verdict.part}`: {found}")
                    )
