"""Work out every grade from the stored results, the marks, the class list, lateness and decisions."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from .attempts import History, Key
from .credit import Credit
from .decisions import Decision
from .grades import Grade, Mark
from .lateness import Lateness, LateRule
from .notes import WITHDRAWN, Hold, Note, NoteKind
from .results import Result
from .roster import Person, plain_id

MOST_NAMED = 5  # of those who typed one id, so that a whole class typing the same costs no more


@dataclass
class GradeCalculator:
    results: Mapping[Key, Result]
    marks: Mapping[Key, dict[str, Mark]]
    students: Collection[str] = ()  # those from whom work is expected
    people: Mapping[str, Person] = field(default_factory=dict)  # the class list
    lateness: Mapping[Key, Lateness] = field(default_factory=dict)
    rule: LateRule = LateRule()

    def grades(self, lesson: str, credit: Credit, outline: Result) -> list[Grade]:
        """`outline` gives the lesson's questions, for students with no work."""
        grades, groups, decided = [], {}, defaultdict(list)
        for decision in credit.decisions:
            decided[decision.student].append(decision)
        for name, (first, *others) in credit.owners.items():
            if others:
                history = credit.uploads[first]
                groups[name] = self._grade(
                    Grade(name, lesson, outline, history, upload=history), decided[name]
                )
        for student in sorted({*self.students, *credit.uploads, *credit.decided}, key=alphabetical):
            grade = Grade(student, lesson, outline, credit.work(student))
            grade.upload, grade.person = credit.uploads.get(student), self.people.get(student)
            grade.group = groups.get(grade.upload.student) if grade.upload else None
            team = credit.team(student)
            grade.team = sorted({*team, *(credit.owners[grade.upload.student] if grade.upload else [])})
            grade.unlisted = bool(self.people) and not any(member in self.people for member in team)
            grades.append(self._grade(grade, credit.decisions_on(student)))
        self._check_ids(grades)
        return grades

    def _grade(self, grade: Grade, decisions: list[Decision]) -> Grade:
        history, attempt = grade.history, grade.history.current.id if grade.history else ""
        grade.decisions = [decision for decision in decisions if decision.attempt in (None, attempt)]
        if history:
            self._mark(grade, history)
        lapsed = any(d.attempt not in (None, attempt) and d.kind != "review" for d in decisions)
        if lapsed and WITHDRAWN not in grade.notes:
            grade.notes.append(WITHDRAWN)
        # A score or an excuse overrules whatever would have changed the score before it.
        final = max((i for i, d in enumerate(grade.decisions) if d.kind in ("score", "excuse")), default=None)
        if final is not None:
            self._overrule(grade, grade.decisions[final])
        if history:
            self._count_lateness(grade, history, penalise=final is None)
        for i, decision in enumerate(grade.decisions):
            if decision.kind not in ("score", "excuse", "add") or i >= (final or 0):
                _apply(grade, decision)
        if grade.late_doubt and grade.status == "graded":
            grade.status, grade.score = "held", None
            grade.holds = [Hold("lateness_unknown", "Whether a late penalty applies is still to be settled.")]
        return grade

    def _mark(self, grade: Grade, history: History) -> None:
        key = history.student, history.lesson
        result = grade.result = self.results[key]
        grade.status, grade.holds = "held", result.holds
        grade.notes += history.notes() + result.notes + result.withdrawn
        if grade.group:
            grade.notes.append(Note("partner", f"This is the work of {history.current.name}."))
        if not result.holds:
            scores = [self.marks[key][question.id].score for question in result.questions]
            grade.status = "needs_marking" if None in scores else "graded"
            grade.score, grade.marks = round(sum(score or 0 for score in scores), 4), self.marks[key]

    def _overrule(self, grade: Grade, decision: Decision) -> None:
        if decision.kind == "score" and decision.out_of != grade.points:
            text = f"A score of {decision.amount:g} was set when the lesson had {decision.out_of:g} points."
            grade.status, grade.score, grade.marks = "held", None, {}
            grade.holds = [Hold("maximum_changed", f"{text} Settle it again.")]
            return
        questions = grade.result.questions
        if grade.history and grade.holds and any(question.verdicts for question in questions):
            # The gradebook has no automatic marks for held work, but the run found them.
            marks = self.marks[grade.history.student, grade.lesson]
            automatic = {q.id: replace(marks[q.id], auto=q.automatic) for q in questions}
            grade.marks = defaultdict(Mark, marks | automatic)
        grade.holds = []
        grade.status, grade.score = (
            ("graded", decision.amount) if decision.kind == "score" else ("excused", None)
        )

    def _count_lateness(self, grade: Grade, history: History, penalise: bool) -> None:
        late = self.lateness.get((history.student, history.lesson), Lateness())
        for decision in (d for d in grade.decisions if d.kind in ("on_time", "days_late")):
            late = Lateness(decision.amount, decision.amount)
        if late.least:
            days = f": {late.least:g} day{'' if late.least == 1 else 's'}, counting part of a day as one"
            grade.notes.insert(0, Note("late", f"Handed in late{days if late.least == late.most else ''}."))
        percent = self.rule.percent_off(late.least)
        if penalise and percent != self.rule.percent_off(late.most):
            grade.late_doubt = late.missing
        elif penalise and percent and grade.score is not None:
            grade.penalty = round(grade.points * percent / 100, 4)
            grade.score = round(max(0, grade.score - grade.penalty), 4)
            text = f"Late penalty: {grade.penalty:g}, which is {percent:g}% of the lesson's points."
            grade.notes.insert(1, Note("adjusted", text))

    def _check_ids(self, grades: list[Grade]) -> None:
        """Partners may use one id. Accepting or scoring the work says that the instructor has looked."""
        whose = {
            known: f"that of {student}" for student, person in self.people.items() for known in person.own_ids
        }
        typed_by = defaultdict(list)
        for grade in (grade for grade in grades if grade.result.typed_id and grade.history is grade.upload):
            typed_by[grade.result.typed_id].append(grade)
        for typed, sharing in typed_by.items():
            unsettled = [grade for grade in sharing if not grade.is_settled]
            for grade in unsettled:
                others = (other.student for other in unsettled if other.student not in grade.team)
                grade.shares_id_with = list(islice(others, MOST_NAMED))
                own = {known for s in grade.team if s in self.people for known in self.people[s].own_ids}
                if own and plain_id(typed) not in own:
                    owner = whose.get(plain_id(typed), "not on the class list")
                    grade.other_id = f"Typed the id {typed}, which is {owner}."


def _apply(grade: Grade, decision: Decision) -> None:
    """Add any points, and tell the student."""
    if decision.kind == "add" and grade.score is not None:
        grade.score = round(max(0, grade.score + decision.amount), 4)
    other = decision.partner if grade.student == decision.student else decision.student
    whose = "" if grade.history is grade.upload else " The score is for a partner's notebook."
    said: dict[str, tuple[NoteKind, str]] = {
        "score": ("score_set", "The instructor set this score."),
        "add": ("adjusted", f"The instructor changed the score by {decision.amount:+g}."),
        "on_time": ("adjusted", "The instructor counts this as on time."),
        "excuse": ("adjusted", "The instructor excused this lesson."),
        "partner": ("partner", f"Worked with {other}.{whose}"),
    }  # fmt: skip
    kind, text = said.get(decision.kind, ("adjusted", ""))
    if text or decision.reason:
        grade.notes.append(
            Note(kind, f"{text} Reason: {decision.reason}".strip() if decision.reason else text)
        )


def alphabetical(student: str) -> tuple[str, str]:
    return student.casefold(), student


def fullest(results: Collection[Result]) -> Result:
    """The outline of a lesson, from the copy that had the most questions."""
    sample = max(results, key=lambda result: len(result.questions))
    return Result(sample.title, sample.questions)
