"""What has become of each score since it was exported."""

from collections import defaultdict

from .credit import Credit
from .facts import Exported, Log, Score, Upgraded
from .grades import Grade
from .students import Student

Scores = dict[str, list[Score]]  # by lesson, in the order of their export


def last_scores(log: Log) -> Scores:
    scores = defaultdict(list)
    for export in log.all(Exported):
        for score in export.scores:
            scores[score.lesson].append(score)
    return dict(scores)


def by_student(scores: list[Score], credit: Credit) -> dict[Student, Score]:
    """What the LMS has for each student. Held work is not exported, so it keeps the score from before."""
    last = {student: score for score in scores for student in credit.named(score.student)}
    return {student: score for student, score in last.items() if score.score is not None}


def note_excuses(scores: list[Score], credit: Credit, grades: dict[Student, Grade]) -> None:
    for score in scores:
        if score.score is None:
            for student in grades.keys() & credit.named(score.student):
                grades[student].excuse_exported = True


def changed_scores(grades: list[Grade], before: Scores) -> list[Score]:
    last = {(score.student, lesson): score for lesson, scores in before.items() for score in scores}
    counted = (grade.counted for grade in grades)
    scores = [as_exported(g) for g in counted if g.score is not None or g.status == "excused"]
    return [score for score in scores if score != last.get((score.student, score.lesson))]


def as_exported(grade: Grade) -> Score:
    marks = {q.id: grade.marks[q.id] for q in grade.result.questions} if grade.has_marks else {}
    attempt = grade.history.counted if grade.history else None
    return Score(
        grade.handle,
        grade.lesson,
        grade.score,
        grade.points,
        attempt.id if attempt else "",
        attempt.upload.handle if attempt else "",
        [decision.number for decision in grade.decisions],
        grade.result.lesson,
        {question: mark.auto for question, mark in marks.items()},
        {question: mark.score for question, mark in marks.items()},
        grade.penalty,
        grade.by_nbgrader,
        bool(grade.with_resit),
    )


def compare(then: Score, grade: Grade) -> None:
    """Tell the grade if it has fallen, in points or as a share."""
    assert then.score is not None
    grade.attempt_exported = then.attempt == (grade.history.counted.id if grade.history else "")
    score, points = grade.counted.score, grade.points
    if score is None or score < then.score or score * then.points < then.score * points - 1e-6:
        outcome = "has no score now" if score is None else f"is now {score:g} of {points:g}"
        grade.fall = (
            f"Was exported as {then.score:g} of {then.points:g}, and {outcome}: {_cause(then, grade)}."
        )


def _cause(then: Score, grade: Grade) -> str:
    if grade.by_nbgrader:
        return "it is held" if grade.holds else "it changed in nbgrader"
    now = as_exported(grade)
    lower = [
        question.title
        for question in grade.result.questions
        if question.id in now.final and (now.final[question.id] or 0) < (then.final.get(question.id) or 0)
    ]
    senders = {attempt.upload.handle for attempt in grade.history.attempts} if grade.history else set()
    is_credited = not then.sender or then.sender in senders
    causes = {
        "another attempt counts now": then.attempt != now.attempt and is_credited,
        "the work that it was for is no longer credited to them": not is_credited,
        "the lesson was edited": bool(then.version) and then.version != now.version,
        f"a late penalty of {now.penalty:g} applies": now.penalty > then.penalty,
        "the late rule cannot be applied yet": bool(grade.late_doubt) and grade.score is None,
        "its resit counts for less now": then.with_resit and (grade.score or 0) < (then.score or 0),
        "other decisions apply to it now": then.decisions not in (None, now.decisions),
    }
    found = [cause for cause, applies in causes.items() if applies]
    if not found and grade.holds:
        found = ["it is held"]
    elif not found and lower and then.automatic == now.automatic:
        found = ["a marker changed a mark"]
    elif not found and then.decisions is None:  # an earlier format did not record them with an export
        found = ["a decision of yours or the upgrade changed it"]
    cause = " and ".join(found) or "it was graded again, with other software or settings"
    return f"{cause} ({', '.join(lower)})" if lower else cause


def compare_with_upgrade(log: Log, lesson: str, credit: Credit, grades: dict[Student, Grade]) -> None:
    """Until the next export, tell each grade that differs from what the folder's earlier format had."""
    for upgrade in log.all(Upgraded):
        if upgrade.number < log.last_export:
            continue
        for handle, then in upgrade.scores.get(lesson, {}).items():
            for grade in [grades[student] for student in credit.named(handle) if student in grades]:
                if then != grade.score:
                    was, now = (
                        "no score" if score is None else f"{score:g}" for score in (then, grade.score)
                    )
                    grade.upgrade_change = f"Had {was} before ridgelib was upgraded, and has {now} now."
