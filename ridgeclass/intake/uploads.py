"""Group a download's files into what each student handed in, and find the notebook to grade in each."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from dateutil import parser

from .. import lms
from ..course.folder import digest
from ..course.notebook import FEEDBACK_SIGN, PICTURE_TYPES, NotANotebook, read_notebook
from ..course.notes import Hold, Note
from ..lms.system import Sender
from . import downloads
from .downloads import File, SentFile
from .recognise import Recogniser

ENCLOSURES = {*PICTURE_TYPES, "heic", "pdf", "doc", "docx", "odt"}


@dataclass
class ExaminedFile:
    path: str
    problem: str = ""  # why it is not used; it completes a sentence that begins with the file's name
    clutter: bool = False
    nested: bool = False  # in the student's own zip
    content: str = ""  # its digest, and its name in the staging folder
    lesson: str | None = None
    work: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_enclosure(self) -> bool:
        """Whether it could hold a written answer, such as a photo of handwriting."""
        return not self.clutter and self.name.lower().rpartition(".")[2] in ENCLOSURES


@dataclass
class Upload:
    """What one student handed in at one time."""

    sender: Sender
    entry: str
    container: tuple[str, ...]  # the folder or inner zip that the entry is in
    lesson_folder: str  # the one that it is in, if any
    time: str = ""
    dated: bool = False  # by the LMS or a timestamp.txt, rather than by the file system
    files: list[ExaminedFile] = field(default_factory=list)
    lessons: list[str] = field(default_factory=list)
    assigned: list[str] = field(default_factory=list)  # the lessons that most of its LMS download are

    def worked(self) -> set[str]:
        return {file.lesson for file in self.files if file.lesson and file.work}

    def choose(self, lesson: str) -> tuple[ExaminedFile | None, list[Note], list[Hold]]:
        """The file to grade for a lesson, with notes on the choice and reasons to hold it."""
        files = [file for file in self.files if file.lesson in (lesson, None) and not file.clutter]
        readable = sorted(
            (f for f in files if f.lesson and not f.problem), key=lambda f: (-len(f.work), f.path)
        )
        faults = [Hold("unusable_file", f"{file.name} {file.problem}.") for file in files if file.problem][:3]
        if not readable:
            return None, [], faults or [Hold("unusable_file", "No notebook was handed in.")]
        best, *others = readable
        notes, holds = [], []
        for other in others:
            if not other.work <= best.work:
                text = f"{best.name} and {other.name} hold different work, and the final one is not known."
                holds.append(Hold("two_notebooks", text))
            amount = "more" if best.work - other.work else "the same"
            other.problem = f"was passed over for {best.name}, which has {amount} work"
            notes.append(Note("file_passed_over", f"{other.name} {other.problem}."))
        if not best.work and faults:  # the work may be in a file that could not be used
            holds += [Hold("unusable_file", f"{best.name} has no answers."), *faults]
        return best, notes, holds


class Sorter:
    def __init__(self, recogniser: Recogniser, staging: Path):
        self.recogniser, self.lessons, self.staging = recogniser, recogniser.lessons, staging

    def sort(self, sent: Iterable[SentFile], only_lesson: str) -> tuple[list[Upload], list[ExaminedFile]]:
        """The uploads, and the files that are nobody's. `only_lesson` is a last resort for unreadable ones."""
        uploads: dict[tuple[object, ...], Upload] = {}
        strays = []
        for item in sent:
            sender, file = item.sender, item.file
            if sender is None:
                problem = file.problem or "is not named as an LMS names files, and is in no student's folder"
                strays.append(ExaminedFile("/".join(file.parts), problem, file.clutter))
                continue
            system = lms.system(sender.lms)
            container, entry = file.parts[: item.level], file.parts[item.level]
            # A student's folder may hold a folder a lesson, each with its own timestamp.
            folders = [part for part in file.parts[item.level : -1] if part in self.lessons]
            within = folders[0] if folders and system is lms.FOLDER else ""
            when = (sender.time or entry) if system.names_state_time else ""
            key = (container, sender.lms, sender.id, "" if system.id_lasts else sender.name, when, within)
            self._add(uploads.setdefault(key, Upload(sender, entry, container, within)), sender, entry, file)
        by_download: dict[tuple[str, ...], list[Upload]] = defaultdict(list)
        for upload in uploads.values():
            by_download[upload.container].append(upload)
        for group in by_download.values():
            counts = Counter(n for u in group for n in u.worked() or {f.lesson for f in u.files if f.lesson})
            usual = max(counts, key=counts.__getitem__, default=only_lesson)
            for upload in group:
                self._name_lessons(upload, usual)
                if upload.sender.lms != lms.FOLDER.name:
                    upload.assigned = [name for name in counts if 2 * counts[name] > counts[usual]]
        return list(uploads.values()), strays

    def _add(self, upload: Upload, sender: Sender, entry: str, file: File) -> None:
        system = lms.system(sender.lms)
        if sender.serial > upload.sender.serial or system.is_receipt(upload.entry):
            upload.sender, upload.entry = sender, entry
        if file.parts[-1].lower() == "timestamp.txt" and system is lms.FOLDER:
            upload.time, upload.dated = _timestamp(file.read().decode("utf-8-sig", "replace")), True
            if not upload.time:
                upload.files.append(
                    ExaminedFile(
                        "/".join(file.parts), "does not give a date that can be read in only one way"
                    )
                )
            return
        if system.names_state_time:
            upload.time, upload.dated = sender.time, True
        elif not upload.dated:
            upload.time = max(upload.time, file.time)
        for member in downloads.unpack(file):
            clutter = member.clutter or system.is_receipt(member.parts[-1])
            upload.files.append(
                ExaminedFile("/".join(member.parts), member.problem, clutter, member is not file)
            )
            self._examine(upload.files[-1], member)

    def _examine(self, examined: ExaminedFile, file: File) -> None:
        endings = set(examined.name.lower().split(".")[1:])
        wanted = not (examined.clutter or file.problem) and (
            endings & {"ipynb", "json"} or examined.is_enclosure
        )
        if examined.nested and not file.is_zip and not wanted:
            examined.problem = file.problem or "is not a notebook"
            return  # it is kept inside its zip
        try:
            data = file.read()
        except downloads.DAMAGE as error:
            examined.problem = f"cannot be read ({error})"
            return
        if data or not file.problem:
            examined.content = digest(data)
            (self.staging / examined.content).write_bytes(data)
        if not (file.problem or examined.clutter or file.is_zip):
            self._recognise(examined, data)

    def _recognise(self, file: ExaminedFile, data: bytes) -> None:
        try:
            submission = read_notebook(data)
        except NotANotebook as problem:
            file.problem, file.lesson = str(problem), self.recogniser.guess(file.path, data)
        else:
            file.lesson = self.recogniser.lesson(submission)
            if file.lesson is None and FEEDBACK_SIGN.encode() in data:
                file.problem = "is the feedback on earlier work, and not the work itself"
                file.lesson = submission.label.lesson if submission.label.lesson in self.lessons else None
            elif file.lesson is None:
                file.problem = "is a notebook, but not one of this class's lessons"
            else:
                file.work = {digest(line) for line in self.recogniser.work(file.lesson, submission.cells)}
        if file.lesson and not self.lessons[file.lesson].is_graded:
            file.problem, file.lesson = f"is {file.lesson}, which is not graded", None

    def _name_lessons(self, upload: Upload, usual: str) -> None:
        """Each lesson that was answered. Untouched lessons that were zipped up with the work are left out."""
        named = {file.lesson for file in upload.files if file.lesson}
        damaged = {f.lesson for f in upload.files if f.lesson and f.problem and ".ipynb" in f.name.lower()}
        chosen = upload.worked() | damaged or (named if len(named) == 1 else {upload.lesson_folder or usual})
        upload.lessons = sorted(
            name for name in chosen if name in self.lessons and self.lessons[name].is_graded
        )
        for file in upload.files:
            if file.lesson and file.lesson not in upload.lessons:
                file.problem = file.problem or f"is an unanswered copy of {file.lesson}"


def _timestamp(text: str) -> str:
    """In UTC. Empty if it cannot be read, or if it could be day first or month first."""
    orders = [False] if re.match(r"\s*\d{4}", text) else [False, True]
    # A part that is missing is taken from the default, so two defaults show that it was.
    defaults = datetime(2000, 1, 1), datetime(2001, 2, 2)
    try:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            time, *others = {
                parser.parse(text, default=d, dayfirst=first) for d in defaults for first in orders
            }
    except (ValueError, OverflowError, parser.UnknownTimezoneWarning):
        return ""
    return (
        ""
        if others
        else str((time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time).isoformat())
    )
