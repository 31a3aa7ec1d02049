"""What the student's own checks read, on the student's own computer."""

from dataclasses import dataclass, field

from ridgelib.answers import Question
from ridgelib.answers.forms import Reading
from ridgelib.answers.saved import fingerprint

from ..course.notebook import Cell, SavedAnswer
from ..course.statements import sets
from ..sandbox.session import Session


@dataclass
class SavedCheck:
    answers: dict[str, SavedAnswer] = field(default_factory=dict)
    # The answers that were read from the very code that was handed in, rather than from an earlier try.
    current: set[str] = field(default_factory=set)

    def succeeded(self, name: str) -> bool:
        return name in self.answers and self.answers[name].ok

    def reading(self, name: str, question: Question, session: Session) -> Reading | None:
        """The saved value, read again as if it had been typed."""
        if not self.succeeded(name) or name not in question.forms:
            return None
        reading = session.read(name, question.forms[name], self.answers[name].text)
        return None if reading.problem else reading


def saved_check(question: Question, submitted: list[Cell]) -> SavedCheck:
    """Only the check that was run last counts, so that copies of it give no further guess."""
    checks = [cell for cell in submitted if cell.saved_check.keys() & question.parts.keys()]
    if not checks:
        return SavedCheck()
    check = max(reversed(checks), key=lambda cell: cell.run_number)
    handed_in = {fingerprint(cell.source) for cell in submitted}

    def is_current(name: str, answer: SavedAnswer) -> bool:
        if answer.cell is not None:
            return answer.cell in handed_in
        # With no fingerprint, the order of running shows that a failure is of the code as it is now.
        own = [cell.run_number for cell in submitted if cell.kind == "code" and name in sets(cell.source)]
        return not answer.ok and 0 < max(own, default=0) < check.run_number

    answers = check.saved_check
    return SavedCheck(answers, {name for name, answer in answers.items() if is_current(name, answer)})
