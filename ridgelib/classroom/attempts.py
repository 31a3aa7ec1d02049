"""Every attempt that a student has made at a lesson, kept under `originals/`, and which one counts."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .folder import ClassFolder, digest, write


@dataclass
class Attempt:
    id: str  # also the folder that holds its files
    lms: str
    lms_id: str
    name: str
    entry: str
    place: str  # a digest of where it was found, or "submitted"
    time: str
    serial: int
    late: bool
    notebook: str  # the file to grade, if any could be read
    content: str  # its digest
    blank: bool
    notes: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)


@dataclass
class Settlement:
    """The instructor's decision on one attempt. A later attempt is judged afresh."""

    attempt: str
    score: float | None = None
    notebook: str = ""
    out_of: float = 0  # the lesson's points when the score was set
    accepted: bool = False  # its automatic marks stand, whatever the run turns up


@dataclass
class History:
    student: str
    lesson: str
    attempts: list[Attempt] = field(default_factory=list)
    settlement: Settlement | None = None

    def latest(self) -> list[Attempt]:
        """The last attempt, then any that cannot be told apart from it in time."""
        # A Canvas zip is dated by its download, so there only the attachment number gives the order.
        serial = max(attempt.serial for attempt in self.attempts)
        rivals = [attempt for attempt in self.attempts if attempt.serial in (0, serial)]
        time = max(attempt.time for attempt in rivals)
        return sorted((attempt for attempt in rivals if attempt.time == time), key=lambda a: (a.blank, a.id))

    @property
    def current(self) -> Attempt:
        return self.latest()[0]

    @property
    def settled(self) -> Settlement | None:
        return self.settlement if self.settlement and self.settlement.attempt == self.current.id else None

    def holds(self) -> list[str]:
        current, *tied = self.latest()
        holds = list(current.holds)
        if any(other.content != current.content and not other.blank for other in tied):
            holds.append("Two different attempts carry the same time, so the later one is not known.")
        if any(not attempt.time for attempt in self.attempts) and len({a.content for a in self.attempts}) > 1:
            holds.append("The date of an attempt could not be read, so the latest one is not known.")
        if current.blank and any(not other.blank for other in self.attempts):
            earlier = max(
                (other for other in self.attempts if not other.blank), key=lambda a: (a.serial, a.time)
            )
            path = f"originals/{self.student}/{self.lesson}/{earlier.id}/{earlier.notebook}"
            holds.append(f"The latest attempt has no usable answers, but an earlier one has: {path}")
        return holds

    def notes(self) -> list[str]:
        notes = ["Handed in late."] * self.current.late + self.current.notes
        if (count := len({attempt.content for attempt in self.attempts})) > 1:
            notes.append(f"This is the latest of {count} attempts.")
        return notes

    def notebook(self, folder: ClassFolder) -> Path | None:
        name = (self.settled and self.settled.notebook) or self.current.notebook
        return self.home(folder) / self.current.id / name if name else None

    def home(self, folder: ClassFolder) -> Path:
        return folder.path("originals", self.student, self.lesson)

    def save(self, folder: ClassFolder) -> None:
        write(self.home(folder) / "attempts.json", json.dumps(asdict(self), indent=1, ensure_ascii=False))


Histories = dict[tuple[str, str], History]


def load_histories(folder: ClassFolder) -> Histories:
    histories = {}
    for path in sorted(folder.originals.glob("*/*/attempts.json")):
        saved = json.loads(path.read_bytes())
        saved["attempts"] = [Attempt(**attempt) for attempt in saved["attempts"]]
        saved["settlement"] = saved["settlement"] and Settlement(**saved["settlement"])
        histories[saved["student"], saved["lesson"]] = History(**saved)
    return histories


def safe_name(text: str) -> str:
    """A name that every file system takes, and that is inert in Formgrader's pages."""
    safe = (
        re.sub(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]|^[. ]|[. ]$', "_", text)
        .encode()[:100]
        .decode(errors="ignore")
    )
    return text if safe == text else f"{safe}-{digest(text)[:6]}"
