"""Where each student stands in each lesson: the one source for the tables, the feedback and the report."""

from collections import defaultdict
from dataclasses import dataclass, field

from .attempts import Histories, History
from .folder import ClassFolder, digest
from .gradebook import Gradebook, Mark, Record
from .lesson import Lesson


@dataclass
class Standing:
    student: str
    lesson: Lesson
    status: str = "missing"  # or "graded", "needs_marking", "held"
    score: float | None = None
    history: History | None = None
    record: Record = field(default_factory=Record)
    marks: dict[str, Mark] = field(default_factory=dict)  # empty unless the score is their sum
    holds: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    shares_id_with: list[str] = field(default_factory=list)

    @property
    def instructor_notes(self) -> list[str]:
        shared = f"Typed the same id, {self.record.typed_id}, as {', '.join(self.shares_id_with[:5])}."
        return self.holds + self.notes + self.record.withdrawn + [shared] * bool(self.shares_id_with)


def inputs(folder: ClassFolder, lesson: Lesson, history: History) -> str:
    """A digest of all that a grade depends on, apart from the grader itself."""
    attempt = history.current
    return digest([lesson.digest, attempt.id, attempt.time, history.holds(), history.settled, folder.limits])


def is_current(
    folder: ClassFolder, lesson: Lesson, history: History, record: Record, marks: dict[str, Mark]
) -> bool:
    """False also if something else, such as `nbgrader autograde`, has rewritten the automatic marks."""
    intact = all(
        slot.id in marks and marks[slot.id].auto == record.scores.get(slot.id) for slot in lesson.graded
    )
    return intact and record.inputs == inputs(folder, lesson, history)


def standings(
    folder: ClassFolder, lessons: dict[str, Lesson], histories: Histories, book: Gradebook
) -> list[Standing]:
    """A row for every known student, in each lesson that anyone has handed in."""
    records, marks, late = book.records(), book.marks(), book.late()
    students = sorted(
        {*book.students(), *(student for student, _ in histories)}, key=lambda s: (s.casefold(), s)
    )
    rows = []
    for name in sorted({lesson for _, lesson in histories}):
        lesson, typed = lessons[name], defaultdict(list)
        for student in students:
            row = Standing(student, lesson, history=histories.get((student, name)))
            if row.history:
                record = records.get((student, name), Record())
                row.notes = row.history.notes()
                if (student, name) in late and not row.history.current.late:
                    row.notes.insert(0, "Handed in late.")
                if is_current(folder, lesson, row.history, record, marks[student, name]):
                    _fill(row, row.history, record, marks[student, name])
                else:
                    row.status, row.holds = (
                        "held",
                        ["Not graded since the work or the lesson changed. Run `ridgelib grade`."],
                    )
                typed[row.record.typed_id].append(row)
            rows.append(row)
        for sharing in (group for typed_id, group in typed.items() if typed_id):
            for row in sharing:
                row.shares_id_with = [other.student for other in sharing if other is not row]
    return rows


def _fill(row: Standing, history: History, record: Record, marks: dict[str, Mark]) -> None:
    row.record = record
    row.notes += record.notes
    settled = history.settled
    if settled and settled.score is not None and settled.out_of != row.lesson.points:
        row.status = "held"
        row.holds = [
            f"A score of {settled.score:g} was set when the lesson had {settled.out_of:g} points. Settle it again."
        ]
    elif settled and settled.score is not None:
        row.status, row.score = "graded", settled.score
        row.notes.append("The instructor set this score.")
    elif record.holds:
        row.status, row.holds = "held", record.holds
    else:
        scores = [marks[slot.id].score for slot in row.lesson.graded]
        row.status = "needs_marking" if None in scores else "graded"
        row.score, row.marks = round(sum(score or 0 for score in scores), 4), dict(marks)
