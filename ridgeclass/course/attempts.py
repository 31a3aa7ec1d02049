"""Every attempt that a student has made at a lesson, kept under `originals/`, and which one counts."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec

from .folder import ClassFolder, write
from .notes import WITHDRAWN, Hold, Note

Key = tuple[str, str]  # student, lesson
SECRET = "submission_secret.txt"  # nbgrader's exchange adds it to a submission, and names the feedback by it


@dataclass
class Attempt:
    id: str  # also the folder that holds its files
    lms: str
    lms_id: str
    name: str
    entry: str
    place: str  # a digest of where it was found, or "submitted"
    time: str  # orders the attempts, but may be only that of the download; see `dated`
    serial: int
    late: bool
    notebook: str  # the file to grade, if any could be read
    content: str  # its digest
    blank: bool
    notes: list[Note] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    dated: bool = False  # whether `time` is when the student handed it in
    enclosures: list[str] = field(default_factory=list)  # other files that a marker should see
    gradebook_id: str = ""  # if the download states it, and it is not `lms_id`

    @property
    def handed_in(self) -> str:
        return self.time[:19] if self.dated else ""


@dataclass
class Review:
    """The instructor's say in how one attempt is run and marked. A later attempt is judged afresh."""

    attempt: str
    notebook: str = ""
    accepted: bool = False  # its automatic marks stand, whatever the run turns up


@dataclass
class History:
    student: str
    lesson: str
    attempts: list[Attempt] = field(default_factory=list)
    decision: Review | None = None

    def latest(self) -> list[Attempt]:
        """The last attempt, then any that cannot be told apart from it in time."""
        if len(self.attempts) == 1:
            return list(self.attempts)
        # Where uploads are numbered, the time may be only that of the download.
        serial = max(attempt.serial for attempt in self.attempts)
        rivals = [attempt for attempt in self.attempts if attempt.serial in (0, serial)]
        time = max(attempt.time for attempt in rivals)
        return sorted((attempt for attempt in rivals if attempt.time == time), key=lambda a: (a.blank, a.id))

    @property
    def current(self) -> Attempt:
        return self.latest()[0]

    @property
    def decided(self) -> Review | None:
        return self.decision if self.decision and self.decision.attempt == self.current.id else None

    @property
    def is_blank(self) -> bool:
        return self.current.blank and not (self.decided and self.decided.notebook)

    def holds(self) -> list[Hold]:
        current, *tied = self.latest()
        holds = list(current.holds)
        if any(other.content != current.content and not other.blank for other in tied):
            text = "Two different attempts carry the same time, so the later one is not known."
            holds.append(Hold("order_unknown", text))
        if any(not attempt.time for attempt in self.attempts) and len({a.content for a in self.attempts}) > 1:
            text = "The date of an attempt could not be read, so the latest one is not known."
            holds.append(Hold("order_unknown", text))
        if current.blank and (worked := [other for other in self.attempts if not other.blank]):
            earlier = max(worked, key=lambda attempt: (attempt.serial, attempt.time))
            path = f"originals/{self.student}/{self.lesson}/{earlier.id}/{earlier.notebook}"
            text = f"The latest attempt has no usable answers, but an earlier one has: {path}"
            holds.append(Hold("blank_attempt", text))
        return holds

    def notes(self) -> list[Note]:
        count = len({attempt.content for attempt in self.attempts})
        about = [Note("several_attempts", f"This is the latest of {count} attempts.")] if count > 1 else []
        if self.decision and not self.decided:
            about.append(WITHDRAWN)
        return self.current.notes + about

    def notebook(self, folder: ClassFolder) -> Path | None:
        name = (self.decided and self.decided.notebook) or self.current.notebook
        return self.home(folder) / self.current.id / name if name else None

    def home(self, folder: ClassFolder) -> Path:
        return folder.path("originals", self.student, self.lesson)

    def save(self, folder: ClassFolder) -> None:
        write(self.home(folder) / "attempts.json", json.dumps(asdict(self), indent=1, ensure_ascii=False))


Histories = dict[Key, History]


def load_histories(folder: ClassFolder) -> Histories:
    paths = sorted(folder.originals.glob("*/*/attempts.json"))
    histories = (msgspec.json.decode(path.read_bytes(), type=History) for path in paths)
    return {(history.student, history.lesson): history for history in histories}


def by_lesson(histories: Histories) -> dict[str, list[History]]:
    found = defaultdict(list)
    for history in histories.values():
        found[history.lesson].append(history)
    return found


def load_unused(folder: ClassFolder) -> dict[str, str | None]:
    """Each file that was not used, with the reason, or with None if it is mere clutter."""
    path = folder.originals / "unused.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def save_unused(folder: ClassFolder, unused: dict[str, str | None]) -> None:
    write(folder.originals / "unused.json", json.dumps(unused, indent=1))
