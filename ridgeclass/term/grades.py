"""A student's grade in a lesson. It is all that the reports know of the term."""

from dataclasses import dataclass, field, replace
from typing import Literal

from ..course.notes import Hold, Note
from ..course.results import QuestionResult, Result
from .facts import Decision, Handle
from .history import History
from .marks import Mark
from .students import Student

Status = Literal["graded", "needs_marking", "held", "missing", "excused"]


@dataclass
class Grade:
    who: Student
    lesson: str
    result: Result
    history: History | None = None  # the work that counts, which may be a partner's
    status: Status = "missing"
    score: float | None = None
    marks: dict[str, Mark] = field(default_factory=dict)  # by cell
    holds: list[Hold] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    handle: Handle = ""  # by which to record a fact about this grade
    upload: History | None = None  # what they or their group sent
    group: "Grade | None" = None  # the group's own grade, with nothing that was decided for one member
    is_group: bool = False
    team: list[str] = field(default_factory=list)  # the student, with their group or partners
    decisions: list[Decision] = field(default_factory=list)  # those in force
    set_score: Decision | None = None  # the --score or --excuse that overrules the marks
    marked_since: bool = False  # a mark was changed after that, to no effect
    extension: float = 0  # in seconds
    penalty: float = 0
    late_doubt: str = ""  # what is missing before the late rule can be applied
    unlisted: bool = False  # there is a class list, and nobody on it is credited with this work
    shares_id_with: list[str] = field(default_factory=list)
    other_id: str = ""  # says that the id they typed is not their own
    fall: str = ""  # how and why the score has fallen since it was exported
    upgrade_change: str = ""  # how it differs from what an earlier format of the class had
    excuse_exported: bool = False  # so an excuse in the LMS is ours to take back
    attempt_exported: bool = False
    by_nbgrader: bool = False  # in an assignment that is not a lesson, of which only the score is known
    is_resit: bool = False  # so it counts only through the lesson that it replaces
    with_resit: tuple[Status, float | None] | None = None  # what the lesson counts as, if they sat one

    @property
    def student(self) -> str:
        return self.who.name

    @property
    def points(self) -> float:
        return sum(question.points for question in self.result.questions)

    @property
    def has_page(self) -> bool:
        return bool(self.history or self.decisions)

    @property
    def has_marks(self) -> bool:
        """Whether the marks by question may be shown. They may not while the work itself is in doubt."""
        doubts = [hold for hold in self.holds if hold.kind not in ("lateness_unknown", "whose_unknown")]
        return bool(self.result.answers) and not doubts

    @property
    def is_on_paper(self) -> bool:
        return bool(self.set_score and self.set_score.paper and not self.history)

    def mark_shown(self, question: str) -> float | None:
        return self.marks.get(question, Mark()).score if self.has_marks or self.is_on_paper else None

    @property
    def counted(self) -> "Grade":
        """As it stands in the totals and in the LMS."""
        return replace(self, status=self.with_resit[0], score=self.with_resit[1]) if self.with_resit else self

    @property
    def is_settled(self) -> bool:
        """Whether the instructor has accepted the work, or overruled its score."""
        return bool(self.set_score or (self.history and self.history.is_accepted))


def as_counted(grades: list[Grade]) -> list[Grade]:
    return [grade.counted for grade in grades if not grade.is_resit]


def all_questions(grades: list[Grade]) -> list[QuestionResult]:
    """The questions of one lesson, though some students may not have been given them all."""
    return max((grade.result.questions for grade in grades), key=len)
