"""Record a decision of the instructor's, or take one back."""

from dataclasses import replace
from pathlib import Path

from ..authoring.student_copy import load_lessons
from ..course import Refusal
from ..course.attempts import History, Review, load_histories
from ..course.decisions import Decision, Kind, load_decisions, save_decisions
from ..course.folder import ClassFolder, digest, write
from ..course.lesson import full_name
from ..course.notebook import NotANotebook, read_notebook
from ..course.roster import Roster, plain_id
from ..gradebook.database import open_gradebook
from ..intake.recognise import Recogniser
from .stored import credits

# An earlier decision of these kinds gives way to a new one.
REPLACES: dict[Kind, tuple[Kind, ...]] = {
    "review": ("review", "score"),
    "score": ("score",),
    "on_time": ("on_time", "days_late"),
    "days_late": ("on_time", "days_late"),
    "excuse": ("excuse",),
}


class Case:
    """One student's lesson, or one group's."""

    def __init__(self, folder: ClassFolder, student: str, lesson: str):
        self.folder, self.lessons, self.roster = folder, load_lessons(folder.source), Roster.load(folder)
        self.lesson = full_name(lesson, [name for name, found in self.lessons.items() if found.is_graded])
        histories, self.decisions = load_histories(folder), load_decisions(folder)
        with open_gradebook(folder) as book:
            self.results, students = book.results(self.lesson), book.students()
        self.credit = credits([self.lesson], histories, self.results, self.roster, self.decisions)[
            self.lesson
        ]
        self.known = {*self.credit.uploads, *self.credit.decided, *self.credit.owners}
        self.known |= set(self.credit.listed or [*students, *(student for student, _ in histories)])
        self.student = self._find(student)
        self.members = self.credit.called(self.student)
        self.work = self.credit.work(self.members[0])
        self.needs_run = False

    def _find(self, name: str) -> str:
        """By the name in grades.csv or in the download, or by an id on the class list."""
        if name in self.known:
            students = self.credit.called(name)
            return students[0] if len(students) == 1 else name
        found = [person.student for person in self.roster.people if plain_id(name) in person.own_ids]
        if len(found) != 1:
            raise Refusal(
                f"{name} has no attempt, and is not on the class list. Spell the student as grades.csv does, "
                f"or bring the list up to date: ridgelib roster {self.folder.root} LMS.csv"
            )
        return found[0]

    def decide(
        self, kind: Kind, amount: float = 0, partner: str = "", reason: str = "", file: Path | None = None
    ) -> Decision:
        decision = Decision(
            self.student, self.lesson, kind, amount, partner and self._find(partner), reason.strip()
        )
        if kind in ("review", "score", "days_late"):
            decision = replace(decision, attempt=self.work.current.id if self.work else "")
        if kind in ("score", "add"):
            decision = replace(decision, out_of=self._maximum())
        self._check(decision)
        if kind == "review" and self.work:
            self._review(self.work, file)
        replaced = {d for d in self._earlier() if d.kind in REPLACES.get(kind, ())}
        save_decisions(self.folder, [*(d for d in self.decisions if d not in replaced), decision])
        return decision

    def undo(self) -> Decision:
        """Take back the latest decision. An attempt's review and its score count as one."""
        earlier = self._earlier()
        upload = self.credit.uploads.get(self.members[0])
        review = upload.decision if upload else None
        if not (earlier or review):
            raise Refusal(f"Nothing has been decided about {self.student} in {self.lesson}.")
        last = earlier[-1] if earlier else Decision(self.student, self.lesson, "review")
        if earlier:
            del self.decisions[max(i for i, decision in enumerate(self.decisions) if decision == last)]
        if last.kind in REPLACES["review"]:
            self.decisions = [d for d in self.decisions if not (d in earlier and d.kind == "review")]
            history = self.work if last.kind == "review" else upload
            if history and history.decision:
                self.needs_run, history.decision = history.decided is not None, None
                history.save(self.folder)
        save_decisions(self.folder, self.decisions)
        return last

    def _earlier(self) -> list[Decision]:
        """What was decided for a whole group is not one member's to replace."""
        return [
            decision
            for decision in self.credit.decided.get(self.members[0], [])
            if any(self.credit.called(name) == self.members for name in (decision.student, decision.partner))
        ]

    def _maximum(self) -> float:
        """The student's copy may have had fewer questions than the lesson has now."""
        lesson = self.lessons[self.lesson]
        result = self.results.get((self.work.student, self.lesson)) if self.work else None
        if result and result.lesson == lesson.digest:
            return sum(question.points for question in result.questions)
        return lesson.points

    def _check(self, decision: Decision) -> None:
        kind, amount, maximum = decision.kind, decision.amount, decision.out_of
        has_score = self.work or any(earlier.kind == "score" for earlier in self._earlier())
        if (kind in ("review", "days_late") and not self.work) or (kind == "add" and not has_score):
            raise Refusal(
                f"{self.student} has no attempt at {self.lesson}. Give --score, --excuse or --with."
            )
        if kind == "score" and not 0 <= amount <= maximum:
            raise Refusal(f"The score must be between 0 and {maximum:g}.")
        if kind == "add" and not 0 < abs(amount) <= maximum:
            raise Refusal(f"The points to add must be between -{maximum:g} and {maximum:g}, and not 0.")
        if kind == "partner":
            partner = self.credit.called(decision.partner)[0]
            if partner in self.credit.team(self.members[0]):
                raise Refusal(f"{decision.partner} is {self.student}, or is their partner already.")
            if not (self.work or self.credit.work(partner)):
                raise Refusal(
                    f"Neither {self.student} nor {decision.partner} has an attempt at {self.lesson}."
                )

    def _review(self, history: History, file: Path | None) -> None:
        review = Review(
            history.current.id, history.decided.notebook if history.decided else "", accepted=not file
        )
        if file:
            data = file.read_bytes()
            try:
                if Recogniser(self.lessons).lesson(read_notebook(data)) != self.lesson:
                    raise NotANotebook(f"is not a copy of {self.lesson}")
            except NotANotebook as problem:
                raise Refusal(f"{file.name} {problem}.") from None
            review.notebook = f"settled-{digest(data)[:6]}.ipynb"
            write(history.home(self.folder) / history.current.id / review.notebook, data)
        elif history.notebook(self.folder) is None:
            raise Refusal("That attempt has no readable notebook to accept. Give --file or --score.")
        self.needs_run, history.decision = True, review
        history.save(self.folder)
