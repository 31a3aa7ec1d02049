"""Record a decision of the instructor's, or take one back."""

from pathlib import Path

from ..course import Refusal
from ..course.folder import digest, write
from ..course.notebook import NotANotebook, read_notebook
from ..intake.recognise import Recogniser
from ..term.facts import Decision, DecisionKind, Undo, Work
from ..term.names import Names
from ..term.students import Student
from .opened import Class


class Case:
    """One student's lesson, or one group's."""

    def __init__(self, course: Class, student: str, lesson: str):
        self.course, self.term, self.lesson = course, course.term(), course.named(lesson, course.graded)
        self.credit = self.term.credit(self.lesson)
        self.student = self._find(student)
        sender = self.credit.sender(self.student)
        self.history = self.credit.uploads[sender] if sender else None
        affected = [*self.credit.team(self.student), *self.credit.groups.get(self.student, [])]
        self.affected = {member.name for member in affected}

    def decide(
        self,
        kind: DecisionKind,
        amount: float = 0,
        partner: str = "",
        reason: str = "",
        file: Path | None = None,
    ) -> Decision:
        decision = Decision(
            self.credit.handle(self.student), self.lesson, kind, amount, reason=reason.strip()
        )
        if kind in ("accept", "file", "score"):
            decision.attempts = [attempt.id for attempt in self.history.latest] if self.history else []
        if kind == "days_late" and self.history:
            decision.attempts = [self.history.counted.id]
        if kind in ("score", "add"):
            paper = None if self.history else self.term.paper_sat(self.lesson)
            decision.out_of = paper.points if paper else self._maximum()
            decision.paper = paper.number if paper and kind == "score" else 0
        self._check(decision)
        if partner:
            decision.partner = self._partner(partner)
        if file:
            decision.work = self._keep(file)
        self.course.book.append(decision)
        return decision

    def undo(self) -> Decision:
        if not (earlier := self._decisions()):
            raise Refusal(f"Nothing has been decided about {self.student.name} in {self.lesson}.")
        self.course.book.append(Undo(earlier[-1].number))
        return earlier[-1]

    def needs_run(self) -> bool:
        """Whether the last decision has made a notebook count that has not been run as things are."""
        credit = self.course.term().credit(self.lesson)
        runs, earlier = (
            {h.counted.work.run for h in each.uploads.values()} for each in (credit, self.credit)
        )
        if runs - earlier:
            return not all(self.course.is_current(run, self.lesson) for run in runs - earlier)
        sender = credit.sender(credit.named(self.credit.handle(self.student))[0])
        if not (sender and self.history):
            return False
        before, now = self.history, credit.uploads[sender]
        run = now.counted.work.run
        # An earlier format kept no holds for work that was accepted. Its results name no grader.
        is_upgraded = run in self.course.results and not self.course.results[run].grader
        return before.is_accepted and not now.is_accepted and is_upgraded

    def _find(self, name: str) -> Student:
        if student := Names(self.term, self.lesson).find(name):
            return student
        raise Refusal(
            f"{name} has no attempt, and is not on the class list. Spell the student as grades.csv does, "
            f"or bring the list up to date: {self.course.folder.command('roster', 'gradebook.csv')}"
        )

    def _decisions(self) -> list[Decision]:
        """What was decided for a whole group is not one member's to take back."""
        of = self.term.students.of
        return [
            d
            for d in self.credit.decided.get(self.student, [])
            if self.student in (of(d.student), of(d.partner))
        ]

    def _maximum(self) -> float:
        """The student's copy may have had fewer questions than the lesson has now."""
        run = self.history.counted.work.run if self.history else ""
        result = (
            self.course.results[run]
            if self.course.is_current(run, self.lesson)
            else self.course.outline(self.lesson)
        )
        return sum(question.points for question in result.questions)

    def _check(self, decision: Decision) -> None:
        kind, amount, maximum = decision.kind, decision.amount, decision.out_of
        has_score = self.history or any(earlier.kind == "score" for earlier in self._decisions())
        if (kind in ("accept", "file", "days_late") and not self.history) or (
            kind == "add" and not has_score
        ):
            raise Refusal(
                f"{self.student.name} has no attempt at {self.lesson}. Give --score, --excuse or --with."
            )
        if kind == "accept" and self.history and not self.history.counted.work.notebook:
            raise Refusal("That attempt has no readable notebook to accept. Give --file or --score.")
        if kind == "score" and not 0 <= amount <= maximum:
            raise Refusal(f"The score must be between 0 and {maximum:g}.")
        if kind == "add" and not 0 < abs(amount) <= maximum:
            raise Refusal(f"The points to add must be between -{maximum:g} and {maximum:g}, and not 0.")

    def _partner(self, name: str) -> str:
        partner = self._find(name)
        if partner in self.credit.team(self.student):
            raise Refusal(f"{partner.name} is {self.student.name}, or is their partner already.")
        if not (self.history or self.credit.sender(partner)):
            raise Refusal(f"Neither {self.student.name} nor {partner.name} has an attempt at {self.lesson}.")
        self.affected.add(partner.name)
        return self.credit.handle(partner)

    def _keep(self, file: Path) -> Work:
        """Put a notebook beside the attempt that it stands in for, whose other files go with it."""
        assert self.history
        data, root = file.read_bytes(), self.course.folder.root
        # The same notebook can have come twice. Its path says which attempt is meant.
        named = [attempt for attempt in self.history.attempts if root / attempt.path == file.resolve()]
        replaced = (named or self.history.latest)[0].work
        try:
            if Recogniser(self.course.lessons).lesson(read_notebook(data)) != self.lesson:
                raise NotANotebook(f"is not a copy of {self.lesson}")
        except NotANotebook as problem:
            raise Refusal(f"{file.name} {problem}.") from None
        name = f"settled-{digest(data)[:6]}.ipynb"
        write(self.course.folder.originals / replaced.folder / name, data)
        return Work(
            self.lesson, digest(data), name, replaced.enclosures, digest(data), folder=replaced.folder
        )
