"""Decide which of the lines in markers' files become marks, and say what became of each."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from ..course.marking import Entry
from .facts import Fact, Line, Marked, Shared
from .history import History
from .marks import scaled
from .term import Term


@dataclass
class Taken:
    facts: list[Fact] = field(default_factory=list)
    new: int = 0
    same: int = 0
    changes: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)  # for answers that do not count now

    def lines(self) -> list[str]:
        counts = (
            f"{self.new} new, {len(self.changes)} changed, {self.same} already in, {len(self.left)} not taken"
        )
        lists = {"Changed": self.changes, "Not taken": self.left, "Kept for later": self.waiting}
        return [
            f"Marks: {counts}.",
            *(f"{title}: {text}" for title, texts in lists.items() for text in texts),
        ]


@dataclass
class _Target:
    """An answer that was shared out, as things stand."""

    shared: Shared
    about: str  # what to call it
    counts: bool
    points: float  # what it is worth now
    given: list[Marked]

    @property
    def standing(self) -> Marked:
        return self.given[-1] if self.given else Marked(self.shared.answer)

    @property
    def last_taken(self) -> Marked | None:
        return next((fact for fact in reversed(self.given) if fact.line), None)

    def mark(self, fact: Marked) -> float | None:
        return scaled(fact.manual, fact.answer.points, self.points)

    def offered(self, entry: Entry) -> float | None:
        return scaled(entry.mark, self.shared.answer.points, self.points)

    def says(self, entry: Entry) -> str:
        if entry.mark is None:
            return f"{entry.place} takes the mark back"
        scale = "" if self.points == self.shared.answer.points else f" (scaled to {self.points:g} points)"
        return f"{entry.place} gives {self.offered(entry):g}{scale}"


def take(
    term: Term, entries: list[Entry], replace: bool, out_of_step: Callable[[Entry, Shared], bool]
) -> Taken:
    known, taken = {shared.answer_id: shared for shared in term.log.all(Shared)}, Taken()
    senders: dict[str, tuple[str, History]] = {}
    for credit in term.credits.values():
        for student, history in credit.uploads.items():
            own = [attempt for attempt in history.attempts if attempt.upload.handle in student.handles]
            senders |= {attempt.id: (student.name, history) for attempt in own}
    rows = defaultdict(list)
    for entry in entries:
        rows[entry.answer_id].append(entry)
    for answer_id, rivals in rows.items():
        latest = [entry for entry in rivals if not any(_follows(other, entry) for other in rivals)]
        shared = known.get(answer_id)
        if shared is None or shared.answer.attempt not in senders:
            filled = [entry for entry in latest if not _is_blank(entry)]
            taken.left += [
                f"{entry.place}: this class has no answer with the id “{answer_id}”." for entry in filled
            ]
            continue
        target, usable = _target(term, shared, *senders[shared.answer.attempt]), []
        for entry in latest:
            if problem := _problem(entry, shared, out_of_step(entry, shared)):
                taken.left.append(f"{target.about}: in {entry.place}, {problem}.")
            else:
                usable.append(entry)
        if marked := [entry for entry in usable if entry.mark is not None]:
            _take_marks(target, marked, replace, taken)
        elif usable:
            if target.standing.manual is None and any(entry.mark is not None for entry in rivals):
                taken.changes.append(f"{target.about}: {target.says(usable[0])}.")
            _take_blanks(target, usable, taken)
    return taken


def _target(term: Term, shared: Shared, student: str, history: History) -> _Target:
    answer, work = shared.answer, history.counted.work
    points = {question.id: question.points for question in term.results[work.run].questions}
    counts = answer.cell in points and term.marks.is_same(answer, work.run)
    given = [
        fact
        for fact in term.marks.given(history)
        if fact.answer.cell == answer.cell and term.marks.is_same(fact.answer, answer.run)
    ]
    about = f"{student}, {work.lesson} ({shared.answer_id})"
    return _Target(shared, about, counts, points.get(answer.cell, answer.points), given)


def _problem(entry: Entry, shared: Shared, is_out_of_step: bool) -> str:
    if is_out_of_step:
        return "the answer is not the one that has this id, as when only some columns were sorted"
    if entry.problem or _is_blank(entry):
        return entry.problem
    if entry.mark is None:
        return "there is a comment but no mark"
    if not 0 <= entry.mark <= shared.answer.points:
        return f"the mark {entry.mark:g} is out of range, which is 0 to {shared.answer.points:g}"
    return ""


def _take_marks(target: _Target, entries: list[Entry], replace: bool, taken: Taken) -> None:
    entry = next((entry for entry in entries if entry.comment), entries[0])
    if any(other.mark != entry.mark for other in entries):
        taken.left.append(f"{target.about}: markers disagree: {', and '.join(map(target.says, entries))}.")
        return
    if objection := "" if replace else _objection(target, entry):
        taken.left.append(f"{target.about}: {objection}.")
    else:
        _record(target, entry, taken, replace)
    for other in entries:
        if not _has(entry.comment, other.comment):
            taken.left.append(
                f"{target.about}: the comment in {other.place}, which differs from {entry.place}."
            )


def _take_blanks(target: _Target, entries: list[Entry], taken: Taken) -> None:
    """A blank line takes back the marker's own earlier mark, even one that is still to be given to `--take`."""
    for entry in entries:
        if _is_revision(target, entry) or (target.standing.manual is None and not target.last_taken):
            return _record(target, entry, taken, replace=False)


def _objection(target: _Target, entry: Entry) -> str:
    """Why a line must not take the place of what stands, or nothing."""
    standing, last = target.standing, target.last_taken
    before, agrees = target.mark(standing), _equal(target.mark(standing), target.offered(entry))
    if agrees and _has(standing.comment, entry.comment):
        return ""
    if last and last.line and _follows(last.line, entry):
        return f"{target.says(entry)}, but the same marker's later file has been taken"
    if before is None or _is_revision(target, entry) or (agrees and not standing.comment):
        return ""
    has = "another comment" if agrees else f"{before:g}"
    return (
        f"markers disagree: the gradebook has {has}, and {target.says(entry)}. Add --replace to overwrite it"
    )


def _is_revision(target: _Target, entry: Entry) -> bool:
    """A marker may revise their own mark, unless someone else has changed it since."""
    last = target.last_taken
    if last is None or last.line is None:
        return False
    return _follows(entry, last.line) and _equal(target.mark(target.standing), target.mark(last))


def _record(target: _Target, entry: Entry, taken: Taken, replace: bool) -> None:
    standing, last = target.standing, target.last_taken
    before, mark, is_revision = target.mark(standing), target.offered(entry), _is_revision(target, entry)
    comment = standing.comment
    if replace and before is not None and entry.comment:
        comment = ""
    elif last and last.line and (is_revision or replace):
        comment = _without(comment, last.line.comment)  # what remains was typed in Formgrader
    if not _has(comment, entry.comment):
        comment = f"{comment}\n\n{entry.comment}".strip()
    unchanged = _equal(before, mark) and comment == standing.comment
    if unchanged and mark is not None:
        taken.same += 1
    elif before is not None and not unchanged:
        how = "gives the same mark, with a new comment" if _equal(before, mark) else ""
        taken.changes.append(
            f"{target.about}: "
            + (f"{entry.place} {how}." if how else f"was {before:g}, and {target.says(entry)}.")
        )
    elif mark is not None and target.counts:
        taken.new += 1
    elif mark is not None:
        taken.waiting.append(
            f"{target.about}: in {entry.place}, the answer has changed since it was shared out, or no longer counts. "
            "The mark applies if that answer comes back."
        )
    if not unchanged or is_revision or not last:
        line = Line(entry.comment, entry.saved_by, entry.saved_at)
        taken.facts.append(Marked(target.shared.answer, entry.mark, standing.extra, comment, line))


def _is_blank(entry: Entry) -> bool:
    return entry.mark is None and not entry.comment and not entry.problem


def _follows(later: Entry | Line, earlier: Entry | Line) -> bool:
    """Whether one marker saved both, in this order."""
    return bool(later.saved_by) and later.saved_by == earlier.saved_by and later.saved_at > earlier.saved_at


def _without(comment: str, part: str) -> str:
    """A part counts only where it starts a line or ends the comment, and so not inside another's sentence."""
    return re.sub(
        rf"(?m)^{re.escape(part)}(?=\s|\Z)|(?<=[.!?:]\s){re.escape(part)}\Z", "", comment, count=1
    ).strip()


def _has(comment: str, part: str) -> bool:
    return not part or _without(comment, part) != comment.strip()


def _equal(first: float | None, second: float | None) -> bool:
    if first is None or second is None:
        return first is second
    return abs(first - second) < 1e-5  # marks are rounded when they are scaled
