"""A student's grade in a lesson: the stored result, with what markers and the instructor have added."""

from dataclasses import dataclass, field
from typing import Literal

from .attempts import History
from .decisions import Decision
from .notes import Hold, Note
from .results import QuestionResult, Result
from .roster import Person

Status = Literal["graded", "needs_marking", "held", "missing", "excused"]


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
    history: History | None = None  # the work that counts; its marks are filed under `history.student`
    status: Status = "missing"
    score: float | None = None
    marks: dict[str, Mark] = field(default_factory=dict)  # by cell; empty while the work is held
    holds: list[Hold] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    shares_id_with: list[str] = field(default_factory=list)
    fall: str = ""  # how and why the score has fallen since it was exported
    attempt_exported: bool = False
    upload: History | None = None  # what they or their group sent, which a partner's work may stand in for
    group: "Grade | None" = None  # the group's own grade, with nothing that was decided for one member
    team: list[str] = field(default_factory=list)  # the student, with their group or partners
    person: Person | None = None  # on the class list
    unlisted: bool = False  # there is a class list, and nobody on it is credited with this work
    other_id: str = ""  # says that the id they typed is not their own
    decisions: list[Decision] = field(default_factory=list)  # those in force
    penalty: float = 0
    late_doubt: str = ""  # what is missing before the late rule can be applied

    @property
    def points(self) -> float:
        return sum(question.points for question in self.result.questions)

    @property
    def has_page(self) -> bool:
        return bool(self.history or self.decisions)

    @property
    def dropped(self) -> bool:
        return bool(self.person and self.person.dropped)

    @property
    def is_settled(self) -> bool:
        """Whether the instructor has accepted the work, or overruled its score."""
        review = self.history and self.history.decided
        return bool(review and review.accepted) or any(d.kind in ("score", "excuse") for d in self.decisions)


def key_faults_of(grades: list[Grade]) -> list[str]:
    return list(dict.fromkeys(fault for grade in grades for fault in grade.result.lesson_faults))


def all_questions(grades: list[Grade]) -> list[QuestionResult]:
    """The questions of one lesson, though some students may not have been given them all."""
    return max((grade.result.questions for grade in grades), key=len)
