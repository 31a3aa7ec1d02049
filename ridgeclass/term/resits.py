"""A lesson that has a resit counts the better of the two scores."""

from ..course.folder import Quiz
from ..course.notes import Note
from .grades import Grade


def count_resit(grade: Grade, resit: Grade, quiz: Quiz) -> None:
    """Call it for each resit of the grade's lesson. An excuse from either stands."""
    if resit.status in ("missing", "excused"):
        return
    if grade.status == "excused":
        grade.notes.append(Note("adjusted", f"{resit.lesson} does not count, as this lesson is excused."))
        return
    status, score = grade.with_resit or (grade.status, grade.score)
    if resit.status != "graded":
        grade.with_resit = resit.status, score
        return
    earned = 100 * (resit.score or 0) / (resit.points or 1)
    percent = earned if quiz.cap is None else min(earned, quiz.cap)
    scaled = round(grade.points * percent / 100, 4)
    best = None if grade.status == "held" else max(score or 0, scaled)
    grade.with_resit = "graded" if status == "missing" else status, best
    limit = f", at its cap of {quiz.cap:g}%" if percent < earned else ""
    text = f"{resit.lesson} scored {resit.score:g} of {resit.points:g}, which is {scaled:g} here{limit}."
    grade.notes.append(Note("adjusted", f"{text} The better score counts."))
