"""A student's grade in a lesson: the stored result, with what markers and the instructor have added."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from .attempts import Histories, History, Key
from .notes import Hold, Note
from .results import QuestionResult, Result

Status = Literal["graded", "needs_marking", "held", "missing"]


@dataclass
class Mark:
    """What nbgrader's gradebook holds for one cell."""

    auto: float | None = None
    manual: float | None = None
    extra: float | None = None
    comment: str = ""

    @property
    def score(self) -> float | None:
        given = self.auto if self.manual is None else self.manual
        return None if given is None else given + (self.extra or 0)


@dataclass
class Grade:
    student: str
    lesson: str
    result: Result
    history: History | None = None
    status: Status = "missing"
    score: float | None = None
    marks: dict[str, Mark] = field(default_factory=dict)  # by cell; empty while the work is held
    holds: list[Hold] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    shares_id_with: list[str] = field(default_factory=list)
    fall: str = ""  # how and why the score has fallen since it was exported
    attempt_exported: bool = False

    @property
    def points(self) -> float:
        return sum(question.points for question in self.result.questions)


def class_grades(
    students: Collection[str],
    histories: Histories,
    results: dict[Key, Result],
    marks: dict[Key, dict[str, Mark]],
    late: Collection[Key],
) -> list[Grade]:
    """A grade for every known student, in each lesson that anyone has handed in."""
    everyone = sorted({*students, *(student for student, _ in histories)}, key=lambda s: (s.casefold(), s))
    grades = []
    fullest = sorted(histories, key=lambda key: len(results[key].questions))
    for lesson, sample in sorted({key[1]: results[key] for key in fullest}.items()):
        by_typed_id = defaultdict(list)
        for key in ((student, lesson) for student in everyone):
            if key in histories:
                grades.append(_grade(histories[key], results[key], marks[key], key in late))
                by_typed_id[results[key].typed_id].append(grades[-1])
            else:
                grades.append(Grade(*key, Result(sample.title, sample.questions)))
        for sharing in (group for typed_id, group in by_typed_id.items() if typed_id):
            for grade in sharing:
                grade.shares_id_with = [other.student for other in sharing if other is not grade]
    return grades


def _grade(history: History, result: Result, marks: dict[str, Mark], past_due: bool) -> Grade:
    grade = Grade(history.student, history.lesson, result, history, "held", holds=result.holds)
    if history.current.late or (past_due and history.current.dated):
        grade.notes.append(Note("late", "Handed in late."))
    grade.notes += history.notes() + result.notes + result.withdrawn
    if not result.holds:
        scores = [marks[question.id].score for question in result.questions]
        grade.status = "needs_marking" if None in scores else "graded"
        grade.score, grade.marks = round(sum(score or 0 for score in scores), 4), marks
    decision = history.decided
    if decision and decision.score is not None and decision.out_of == grade.points:
        grade.status, grade.score, grade.holds = "graded", decision.score, []
        grade.notes.append(Note("score_set", "The instructor set this score."))
    elif decision and decision.score is not None:
        text = f"A score of {decision.score:g} was set when the lesson had {decision.out_of:g} points. Settle it again."
        grade.status, grade.score, grade.marks = "held", None, {}
        grade.holds = [Hold("maximum_changed", text)]
    return grade


def key_faults_of(grades: list[Grade]) -> list[str]:
    return list(dict.fromkeys(fault for grade in grades for fault in grade.result.lesson_faults))


def all_questions(grades: list[Grade]) -> list[QuestionResult]:
    """The questions of one lesson, though some students may not have been given them all."""
    return max((grade.result.questions for grade in grades), key=len)
