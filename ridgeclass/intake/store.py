"""Take downloads into the class: give each upload its student, keep the originals, list what was not used."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from .. import lms
from ..course import Refusal
from ..course.attempts import Attempt, Histories, History, load_histories, load_unused, save_unused
from ..course.exports import Exports
from ..course.folder import ClassFolder, digest, safe_name, write
from ..course.lesson import Lesson
from ..course.notes import Hold
from ..course.roster import Roster
from . import downloads
from .class_list import filed_under
from .collected import SUBMITTED, Collected
from .downloads import SentFile
from .recognise import Recogniser
from .uploads import Sorter, Upload


def take_in(folder: ClassFolder, lessons: Mapping[str, Lesson], paths: list[Path]) -> Histories:
    for path in paths:
        if folder.root.is_relative_to(path.resolve()):
            raise Refusal(f"{path} contains the class folder. Give the download itself.")
    collected = Collected(folder)
    listed = {path.resolve(): downloads.files_in(path) for path in paths if path.resolve() != collected.root}
    with tempfile.TemporaryDirectory() as staging:
        intake = Intake(folder, Sorter(Recogniser(lessons), Path(staging)))
        intake.take(collected.new(), None)
        collected.remember()
        for path, files in sorted(listed.items()):
            intake.take(downloads.with_senders(files, lessons, zipped=path.is_file()), path)
    return intake.histories


class Intake:
    def __init__(self, folder: ClassFolder, sorter: Sorter):
        self.folder, self.sorter, self.histories = folder, sorter, load_histories(folder)
        self.keys_out = Exports.load(folder).keys_out
        self.students = {
            _identity(a.lms, a.lms_id, a.name): h.student for h in self.histories.values() for a in h.attempts
        }

    def take(self, sent: Iterable[SentFile], download: Path | None) -> None:
        """With no download, the files are from `submitted/`."""
        graded = {name for name, lesson in self.sorter.lessons.items() if lesson.is_graded}
        in_play = {lesson for _, lesson in self.histories} or graded
        uploads, files = self.sorter.sort(sent, min(in_play) if len(in_play) == 1 else "")
        senders = {(upload.container, upload.sender.name, upload.sender.id) for upload in uploads}
        namesakes = Counter((container, name) for container, name, _ in senders)
        by_hand = any(upload.sender.lms == lms.FOLDER.name for upload in uploads)
        filed = filed_under(Roster.load(self.folder), self.histories) if by_hand else {}
        for upload in uploads:
            if not (download or upload.lesson_folder or any(file.lesson for file in upload.files)):
                upload.lessons = []  # another assignment of the same nbgrader course
            student = self._student(upload, namesakes[upload.container, upload.sender.name] > 1)
            place = digest([download, upload.container, upload.lesson_folder]) if download else SUBMITTED
            for lesson in upload.lessons:
                # A folder may be named as in grades.csv, where the class list can give another name.
                name = (
                    filed.get((student, lesson), student) if upload.sender.lms == lms.FOLDER.name else student
                )
                self._record(self.histories.setdefault((name, lesson), History(name, lesson)), upload, place)
            for file in (f for f in upload.files if f.is_enclosure and f.content and upload.worked()):
                file.problem = ""  # the marker sees it
            files += upload.files
        unused = load_unused(self.folder)
        for file in files:
            path = f"{download.name if download else SUBMITTED}/{file.path}"
            unused.pop(path, None)
            if file.problem or file.clutter:
                unused[path] = None if file.clutter else file.problem
        save_unused(self.folder, unused)

    def _student(self, upload: Upload, namesake: bool) -> str:
        sender, system = upload.sender, lms.system(upload.sender.lms)
        identity = _identity(sender.lms, sender.id, sender.name)
        if identity not in self.students:
            # Where the id changes with each assignment, only the name links lessons. It is another
            # student if that name has already handed in these lessons under another id.
            taken = all((safe_name(sender.name), lesson) in self.histories for lesson in upload.lessons)
            name = system.student(sender) if system.id_lasts or namesake or taken else sender.name
            self.students[identity] = safe_name(name)
        return self.students[identity]

    def _record(self, history: History, upload: Upload, place: str) -> None:
        best, notes, holds = upload.choose(history.lesson)
        sender, files = (
            upload.sender,
            [file for file in upload.files if file.lesson in (history.lesson, None)],
        )
        contents = sorted(
            file.path if file.nested and file.is_enclosure else file.content or file.path
            for file in files
            if not file.clutter
        )
        attempt = Attempt(
            id=digest([sender.lms, sender.id, sender.serial, upload.dated and upload.time, contents])[:10],
            lms=sender.lms,
            lms_id=sender.id,
            name=sender.name,
            entry=best.path.split("/")[len(upload.container)] if best else upload.entry,
            place=place,
            time=upload.time,
            serial=sender.serial,
            late=sender.late,
            notebook="",
            content=best.content if best else digest(contents),
            blank=not (best and best.work),
            notes=notes,
            holds=holds,
            dated=upload.dated and bool(upload.time),
            gradebook_id=sender.gradebook_id,
        )
        stored: dict[str, str] = {}
        for file in (file for file in upload.files if file.content):
            name = safe_name(file.name)
            if stored.setdefault(name.lower(), file.content) != file.content:
                name = f"{file.content[:6]}-{name}"
            write(
                history.home(self.folder) / attempt.id / name,
                (self.sorter.staging / file.content).read_bytes(),
            )
            if file is best:
                attempt.notebook = name
            elif best and file.is_enclosure:
                attempt.enclosures.append(name)
        others = [earlier for earlier in history.attempts if earlier.id != attempt.id]
        if others and upload.assigned and history.lesson not in upload.assigned:
            # It came with another lesson's assignment, and may well be an old draft.
            assigned = ", ".join(upload.assigned)
            if attempt.content == history.current.content:
                return
            if best and set(upload.lessons) & set(upload.assigned):
                best.problem = f"is {history.lesson}, sent along with work for {assigned}"
                return
            text = f"It came in a download for {assigned}, and would replace an earlier attempt."
            attempt.holds.append(Hold("other_assignment", text))
        attempt.holds += self._after_answers(attempt, history)
        if history.attempts:
            attempt.time = _time(attempt, history, upload.dated)
        history.attempts = [*others, attempt]
        history.save(self.folder)

    def _after_answers(self, attempt: Attempt, history: History) -> list[Hold]:
        """Work that is new since the lesson's keys went out is held, unless it is known to be earlier."""
        keys_out = self.keys_out.get(history.lesson)
        for same in (earlier for earlier in history.attempts if earlier.content == attempt.content):
            return [hold for hold in same.holds if hold.kind == "after_answers"]
        if not keys_out or 0 < attempt.serial <= keys_out.serial:
            return []
        # An LMS gives local time with no zone, which can be up to 12 hours behind UTC.
        margin = timedelta(hours=0 if attempt.lms == lms.FOLDER.name else 12)
        if attempt.dated and attempt.time < (datetime.fromisoformat(keys_out.time) - margin).isoformat():
            return []
        return [
            Hold(
                "after_answers", f"It may have been made after the answers went out, on {keys_out.time[:10]}."
            )
        ]


def _identity(system: str, number: str, name: str) -> tuple[str, ...]:
    """An id that lasts for one assignment may also be a group's, or another student's next time."""
    return (system, number) if lms.system(system).id_lasts else (system, number, name)


def _time(attempt: Attempt, history: History, dated: bool) -> str:
    """When to count an attempt as made, given that a file's date is often only that of its download."""
    current, time = history.current, attempt.time
    if attempt.place in (SUBMITTED, current.place) and attempt.content != current.content:
        # A file replaced where it lay is the later one, even if its date has not moved on.
        tied = time[:19] == current.time[:19] and not (
            attempt.serial or lms.system(attempt.lms).names_state_time
        )
        if tied or (attempt.lms == lms.FOLDER.name and not dated and time < current.time):
            return _just_after(current.time)
    for seen in (earlier for earlier in history.attempts if earlier.id == attempt.id):
        # The same file, downloaded again, is no newer, unless the student went back to it.
        went_back = not attempt.serial and any(
            a.lms == seen.lms and a.time > seen.time for a in history.attempts
        )
        return max(time, seen.time) if went_back else seen.time
    return time


def _just_after(time: str) -> str:
    try:
        return (datetime.fromisoformat(time) + timedelta(microseconds=1)).isoformat()
    except ValueError:
        return datetime.now().isoformat()
