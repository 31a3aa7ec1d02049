"""Every grade, as a function of the facts, the results of running the notebooks, and the settings."""

from datetime import timedelta

from ..course.lateness import Lateness
from ..course.notes import WITHDRAWN, Hold, Note, NoteKind
from ..course.results import QuestionResult, Result
from . import exports, timing
from .facts import AnswersOut, Decision, Extension, Paper
from .grades import Grade
from .history import History, KeysOut, is_about
from .marks import Mark
from .other_assignments import other_grades
from .resits import count_resit
from .students import Student, alphabetical
from .term import Term
from .typed_ids import check_typed_ids


def all_grades(term: Term) -> list[Grade]:
    by_lesson: dict[str, list[Grade]] = {}
    for lesson in sorted(term.lessons, key=lambda lesson: lesson not in term.resits):
        resits = [name for name in by_lesson if name in term.resits and term.resits[name].replaces == lesson]
        by_lesson[lesson] = _Lesson(term, lesson).grades(
            [grade for name in resits for grade in by_lesson[name]]
        )
    grades = [grade for lesson in term.lessons for grade in by_lesson[lesson]]
    for other in term.other_assignments:
        name = other.name
        grades += other_grades(other, term.credit(name), term.exported.get(name, []), name in term.optional)
    return grades


class _Lesson:
    """The grades of one lesson."""

    def __init__(self, term: Term, name: str):
        self.term, self.name, self.credit, self.outline = term, name, term.credits[name], term.outline(name)
        self.papers = {paper.number: paper for paper in term.log.papers(name)}
        if paper := term.paper_sat(name):
            self.outline = self._outline_of(paper)
        self.worksheets = [sheet for sheet in term.log.lists if sheet.lesson == name]
        out = next((out for out in term.log.all(AnswersOut) if out.lesson == name), None)
        self.keys_out = KeysOut(out, term.attempts.get(name, [])) if out else None
        granted = [fact for fact in term.log.all(Extension) if fact.lesson == name]
        self.extensions = {term.students.of(fact.student): fact.seconds for fact in granted}

    def grades(self, resits: list[Grade]) -> list[Grade]:
        term, credit = self.term, self.credit
        before = exports.by_student(term.exported.get(self.name, []), credit)
        students = {*credit.uploads, *credit.decided, *before, *term.students.expected}
        students = (students | {resit.who for resit in resits}) - credit.groups.keys()
        grades = {student: self._grade(student) for student in students}
        for group, members in credit.groups.items():
            shared = self._grade(group)
            shared.is_group, shared.unlisted = True, False
            for member in members:
                grade = grades[member]
                grade.team = sorted({*grade.team, *(other.name for other in members)})
                if grade.history and shared.history and grade.history.counted.id == shared.history.counted.id:
                    grade.group = shared
                    grade.notes.append(Note("partner", f"This is the work of {group.name}."))
        self._hold_namesakes(grades)
        for resit in resits:
            if resit.who in grades:
                count_resit(grades[resit.who], resit, term.resits[resit.lesson])
        for student, then in before.items():
            if student in grades:
                exports.compare(then, grades[student])
        exports.note_excuses(term.exported.get(self.name, []), credit, grades)
        exports.compare_with_upgrade(term.log, self.name, credit, grades)
        ordered = sorted(grades.values(), key=lambda grade: alphabetical(grade.student))
        check_typed_ids(ordered, term.students)
        # Work that came along early does not make a lesson due.
        is_early = {attempt.came_along for attempt in term.attempts.get(self.name, [])} == {True}
        nobody_is_missing = self.name in term.optional or self.name in term.resits or is_early
        return [
            grade
            for grade in ordered
            if grade.counted.status != "missing" or grade.fall or not (nobody_is_missing or grade.who.dropped)
        ]

    def _grade(self, student: Student) -> Grade:
        credit, sender = self.credit, self.credit.sender(student)
        history = credit.uploads[sender] if sender else None
        team, decided = credit.team(student), credit.decisions_on(student)
        grade = Grade(student, self.name, self.outline, history, handle=credit.handle(student))
        grade.is_resit = self.name in self.term.resits
        grade.upload, grade.team = credit.uploads.get(student), sorted(member.name for member in team)
        grade.unlisted = bool(self.term.students.roster) and not any(member.listed for member in team)
        grade.decisions = [decision for decision in decided if is_about(decision, history)]
        for decision in grade.decisions:  # a score stands until the marks are asked for again
            if decision.kind in ("score", "excuse", "unclear"):
                grade.set_score = decision
            elif decision.kind in ("accept", "file") and grade.set_score and grade.set_score.kind == "score":
                grade.set_score = None
        if history:
            self._mark(grade, history)
        if len(grade.decisions) < len(decided):
            grade.notes.append(WITHDRAWN)
        if grade.set_score:
            self._overrule(grade, grade.set_score)
        if history:
            self._count_lateness(grade, history)
        self._adjust(grade)
        if grade.late_doubt and grade.status != "held":
            _hold(grade, Hold("lateness_unknown", "Whether a late penalty applies is still to be settled."))
        return grade

    def _mark(self, grade: Grade, history: History) -> None:
        result = grade.result = self.term.results[history.counted.work.run]
        grade.marks, withdrawn = self.term.marks.on(history, result)
        grade.notes += history.notes() + result.notes + withdrawn
        scores = [grade.marks[question.id].score for question in result.questions]
        grade.status = "needs_marking" if None in scores else "graded"
        grade.score = round(sum(score or 0 for score in scores), 4)
        holds = history.holds(self.keys_out, self.term.rule)
        # There are no marks to accept where the run did not finish.
        if not (history.is_accepted and result.answers):
            holds += result.holds
        if holds:
            _hold(grade, *holds)

    def _overrule(self, grade: Grade, decision: Decision) -> None:
        if decision.kind == "excuse":
            grade.status, grade.score, grade.holds = "excused", None, []
        elif decision.kind == "unclear":
            _hold(grade, Hold("paper_unclear", f"Its marks on paper could not be taken: {decision.reason}."))
        elif decision.paper:
            self._mark_paper(grade, decision, self.papers[decision.paper])
        elif decision.out_of == grade.points:
            grade.status, grade.score, grade.holds = "graded", decision.amount, []
            marked = self.term.marks.given(grade.history) if grade.history else []
            grade.marked_since = any(
                fact.number > decision.number and fact.manual is not None for fact in marked
            )
        else:
            text = f"A score of {decision.amount:g} was set when the lesson had {decision.out_of:g} points."
            _hold(grade, Hold("maximum_changed", f"{text} Settle it again."))

    def _mark_paper(self, grade: Grade, decision: Decision, paper: Paper) -> None:
        """It is out of what the paper was, unless they also sent a notebook, whose points it is scaled to."""
        if not grade.history:
            grade.result = self._outline_of(paper)
            grade.marks = {question: Mark(manual=mark) for question, mark in decision.marks.items()}
        score = round(decision.amount * grade.points / (paper.points or 1), 4)
        grade.status, grade.score, grade.holds = "graded", score, []

    def _outline_of(self, paper: Paper) -> Result:
        questions = [QuestionResult(q.id, q.title, q.points, True, False, []) for q in paper.questions]
        return Result(self.outline.title, questions)

    def _count_lateness(self, grade: Grade, history: History) -> None:
        rule, due = self.term.rule, self.term.due.get(self.name)
        grade.extension = self.extensions.get(self.term.students.sender(history.counted.upload), 0)
        late = timing.lateness(
            history, self.worksheets, rule, due and due + timedelta(seconds=grade.extension)
        )
        for decision in grade.decisions:
            if decision.kind in ("on_time", "days_late"):
                late = Lateness(decision.amount, decision.amount)
        if late.least:
            days = f": {late.least:g} day{'' if late.least == 1 else 's'}, counting part of a day as one"
            grade.notes.insert(0, Note("late", f"Handed in late{days if late.least == late.most else ''}."))
        if grade.set_score:
            return
        percent = rule.percent_off(late.least)
        if percent != rule.percent_off(late.most):
            grade.late_doubt = late.missing
        elif percent and grade.score is not None:
            grade.penalty = round(grade.points * percent / 100, 4)
            grade.score = round(max(0, grade.score - grade.penalty), 4)
            text = f"Late penalty: {grade.penalty:g}, which is {percent:g}% of the lesson's points."
            grade.notes.insert(1, Note("adjusted", text))

    def _adjust(self, grade: Grade) -> None:
        """Add any points, and tell the student of each decision that has not been overruled."""
        start = grade.decisions.index(grade.set_score) if grade.set_score else 0
        timed = [decision for decision in grade.decisions if decision.kind in ("on_time", "days_late")]
        overruled = timed[:-1] + [d for d in grade.decisions[:start] if d.kind == "add"]
        overruled += [
            d for d in grade.decisions if d.kind in ("score", "excuse") and d is not grade.set_score
        ]
        for decision in grade.decisions:
            if decision in overruled or decision.kind == "unclear":
                continue
            if decision.kind == "add" and grade.score is not None:
                grade.score = round(max(0, grade.score + decision.amount), 4)
            kind, text = self._said(grade, decision)
            if decision.paper:  # its reason is the marker's comment
                grade.notes += [Note(kind, words) for words in (text, decision.reason) if words]
            elif text or decision.reason:
                grade.notes.append(
                    Note(kind, f"{text} Reason: {decision.reason}".strip() if decision.reason else text)
                )

    def _said(self, grade: Grade, decision: Decision) -> tuple[NoteKind, str]:
        if decision.kind == "partner":
            one, other = self.credit.named(decision.student), self.credit.named(decision.partner)
            partner = other if grade.who in one else one
            is_theirs = (
                partner and self.credit.sender(grade.who) in partner and grade.history is not grade.upload
            )
            whose = " The score is for a partner's notebook." if is_theirs else ""
            return "partner", f"Worked with {partner[0].name}.{whose}" if partner else ""
        if decision.paper:
            questions = [q for q in self.papers[decision.paper].questions if q.id in decision.marks]
            marks = "".join(f"\n{q.title}: {decision.marks[q.id]:g} of {q.points:g}." for q in questions)
            return "score_set", f"Marked on paper: {decision.amount:g} of {decision.out_of:g}.{marks}"
        if decision.kind == "score":
            return "score_set", "The instructor set this score."
        return "adjusted", {
            "add": f"The instructor changed the score by {decision.amount:+g}.",
            "on_time": "The instructor counts this as on time.",
            "excuse": "The instructor excused this lesson.",
        }.get(decision.kind, "")

    def _hold_namesakes(self, grades: dict[Student, Grade]) -> None:
        """Work that could be any of several students' is nobody's yet, and none of them is missing."""
        for grade in grades.values():
            if not (grade.who.could_be and grade.upload) or len(grade.team) > 1 or grade.is_settled:
                continue
            names = " or ".join(student.name for student in grade.who.could_be)
            hold = Hold(
                "whose_unknown", f"It is not known whether the work of {grade.student} is by {names}."
            )
            _hold(grade, *grade.holds, hold)
            for student in grade.who.could_be:
                if student in grades and grades[student].status == "missing":
                    _hold(grades[student], hold)


def _hold(grade: Grade, *holds: Hold) -> None:
    grade.status, grade.score, grade.holds = "held", None, list(holds)
