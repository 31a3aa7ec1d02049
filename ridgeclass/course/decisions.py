"""What the instructor has decided about a student's lesson, kept in the order in which it was decided."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from .folder import ClassFolder, write

Kind = Literal["review", "score", "add", "on_time", "days_late", "excuse", "partner"]


@dataclass(frozen=True)
class Decision:
    student: str
    lesson: str
    kind: Kind
    amount: float = 0  # points, or days
    partner: str = ""
    reason: str = ""
    attempt: str | None = None  # set if it lapses with a new attempt; empty if there was none
    out_of: float = 0  # the lesson's points when a score was set

    def __str__(self) -> str:
        return {
            "review": "the review of the attempt",
            "score": f"a score of {self.amount:g}",
            "add": f"{self.amount:+g} points",
            "on_time": "on time",
            "days_late": f"days late: {self.amount:g}",
            "excuse": "excused",
            "partner": f"{self.student} with {self.partner}",
        }[self.kind]


def load_decisions(folder: ClassFolder) -> list[Decision]:
    path = folder.root / "decisions.json"
    return msgspec.json.decode(path.read_bytes(), type=list[Decision]) if path.exists() else []


def save_decisions(folder: ClassFolder, decisions: list[Decision]) -> None:
    write(folder.root / "decisions.json", msgspec.json.format(msgspec.json.encode(decisions), indent=1))
