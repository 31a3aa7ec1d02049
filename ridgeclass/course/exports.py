"""What has left the class folder: the scores last exported, and when each lesson's keys went out."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec

from .folder import ClassFolder, digest, write
from .grades import Grade


@dataclass
class ExportedScore:
    score: float
    points: float
    attempt: str = ""
    decision: str = ""
    lesson: str = ""  # its digest
    automatic: dict[str, float | None] = field(default_factory=dict)  # by question
    final: dict[str, float | None] = field(default_factory=dict)
    sender: str = ""  # the name that the work is filed under
    penalty: float = 0


@dataclass
class KeysOut:
    time: str  # UTC
    serial: int  # the highest upload number that had been seen


@dataclass
class Exports:
    scores: dict[str, dict[str, ExportedScore]] = field(default_factory=dict)  # by lesson, then student
    keys_out: dict[str, KeysOut] = field(default_factory=dict)  # by lesson
    feedback: dict[str, str] = field(default_factory=dict)  # by lesson: a digest of the pages last exported

    @classmethod
    def load(cls, folder: ClassFolder) -> "Exports":
        path = folder.root / "exported.json"
        return msgspec.json.decode(path.read_bytes(), type=cls) if path.exists() else cls()

    def save(self, folder: ClassFolder) -> None:
        write(folder.root / "exported.json", msgspec.json.encode(self))

    def add(self, grades: list[Grade], with_answers: list[str]) -> None:
        """Held work keeps its last exported score, which is what the LMS still has."""
        for grade in grades:
            if grade.score is not None:
                self.scores.setdefault(grade.lesson, {})[grade.student] = _exported(grade)
            elif grade.status == "excused":
                self.scores.get(grade.lesson, {}).pop(grade.student, None)
        serial = max(
            (a.serial for grade in grades if grade.history for a in grade.history.attempts), default=0
        )
        for lesson in with_answers:
            self.keys_out.setdefault(
                lesson, KeysOut(datetime.now(UTC).replace(tzinfo=None).isoformat(), serial)
            )

    def compare(self, grade: Grade) -> None:
        """Tell the grade what has happened to it since it was exported."""
        scores = self.scores.get(grade.lesson, {})
        then = scores.get(grade.student)
        if then is None and grade.upload and grade.status != "excused":
            then = scores.get(grade.upload.student)  # it may have gone out before the class list named them
        if then is None:
            return
        now = _exported(grade)
        grade.attempt_exported = then.attempt == now.attempt
        if grade.score is not None and not _fell(then, now):
            return
        outcome = "has no score now" if grade.score is None else f"is now {now.score:g} of {now.points:g}"
        grade.fall = (
            f"Was exported as {then.score:g} of {then.points:g}, and {outcome}: {_cause(then, now, grade)}."
        )


def _exported(grade: Grade) -> ExportedScore:
    history, questions = grade.history, grade.result.questions if grade.marks else []
    return ExportedScore(
        grade.score or 0,
        grade.points,
        history.current.id if history else "",
        digest([history and history.decided, *(d for d in grade.decisions if d.kind != "review")]),
        grade.result.lesson,
        {question.id: grade.marks[question.id].auto for question in questions},
        {question.id: grade.marks[question.id].score for question in questions},
        history.student if history else "",
        grade.penalty,
    )


def _fell(then: ExportedScore, now: ExportedScore) -> bool:
    return now.score < then.score or now.score * then.points < then.score * now.points - 1e-6


def _cause(then: ExportedScore, now: ExportedScore, grade: Grade) -> str:
    lower = [
        q
        for q in grade.result.questions
        if q.id in now.final and (now.final[q.id] or 0) < (then.final.get(q.id) or 0)
    ]
    causes = {
        "a new attempt replaced it": then.attempt != now.attempt and then.sender in ("", now.sender),
        "the work that it was for is no longer credited to them": then.sender not in ("", now.sender),
        "the lesson was edited": bool(then.lesson and now.lesson) and then.lesson != now.lesson,
        f"a late penalty of {now.penalty:g} applies": now.penalty > then.penalty,
        "the late rule cannot be applied yet": bool(grade.late_doubt) and grade.score is None,
        "the lesson's points changed": not now.lesson and then.points != now.points,
        "your decision on it changed": then.decision != now.decision,
    }
    found = [cause for cause, applies in causes.items() if applies]
    if not found:
        by_hand = lower and then.automatic == now.automatic
        found = [
            "a marker changed a mark" if by_hand else "it was graded again, with other software or settings"
        ]
    return " and ".join(found) + (f" ({', '.join(q.title for q in lower)})" if lower else "")
