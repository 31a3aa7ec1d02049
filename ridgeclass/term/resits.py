"""A lesson that has a resit counts the better of the two scores."""

from ..course.folder import Quiz
from ..course.notes import Note
from .grades import Grade, Status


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
    assert resit.score is not None
    share = resit.score / resit.points
    is_capped = quiz.cap is not None and share > quiz.cap / 100
    scaled = round(grade.points * (quiz.cap / 100 if quiz.cap is not None and is_capped else share), 4)
    waits: Status = "graded" if status == "missing" else status
    grade.with_resit = waits, None if status == "held" else max(score or 0, scaled)
    limit = f", at its cap of {quiz.cap:g}%" if is_capped else ""
    text = f"{resit.lesson} scored {resit.score:g} of {resit.points:g}, which is {scaled:g} here{limit}."
    grade.notes.append(Note("adjusted", f"{text} The better score counts."))
