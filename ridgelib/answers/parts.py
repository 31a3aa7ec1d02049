"""What every part of a question has: a name, points, a key and the mistakes to recognise."""

from dataclasses import dataclass, field
from typing import Any

from .forms import NOT_ANSWERED
from .verdicts import State, Verdict


@dataclass(frozen=True)
class Mistake:
    value: Any
    name: str
    message: str
    reread: str = ""
    fails: str = ""  # for a function that is wrong on this one case only, and too costly to run on it


@dataclass
class Part:
    name: str
    points: float
    key: Any = None
    worked: str = ""
    mistakes: list[Mistake] = field(default_factory=list)

    def verdict(self, state: State, share: float, message: str = "", *slips: Mistake) -> Verdict:
        if slips:
            message = " ".join([slip.message for slip in slips] + [message]).strip()
        names, reread = tuple(slip.name for slip in slips), slips[0].reread if slips else ""
        return Verdict(self.name, state, self.points * share, self.points, message, names, reread)

    def unread(self, problem: str) -> Verdict:
        if problem == NOT_ANSWERED:
            return self.verdict("unanswered", 0)
        return self.verdict("unreadable", 0, problem)
