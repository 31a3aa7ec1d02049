"""Take downloads into the class: give each upload its student, keep the originals, list what was not used."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from . import Refusal, downloads
from .attempts import Attempt, Histories, History, load_histories, safe_name
from .cells import Recogniser
from .downloads import Handed
from .folder import ClassFolder, digest, write
from .lesson import Lesson
from .submitted import SUBMITTED, Submitted
from .uploads import CLUTTER, Sorter, Upload


def take_in(folder: ClassFolder, lessons: dict[str, Lesson], paths: list[Path]) -> Histories:
    submitted = Submitted(folder)
    for path in paths:
        if folder.root.is_relative_to(path.resolve()):
            raise Refusal(f"{path} contains the class folder. Give the download itself.")
    listed = {path.resolve(): downloads.files_in(path) for path in paths if path.resolve() != submitted.root}
    with tempfile.TemporaryDirectory() as staging:
        intake = Intake(folder, Sorter(Recogniser(lessons), Path(staging)))
        # First, so that whatever is in submitted/ is kept before anything replaces it.
        new = submitted.new()
        intake.take(new, None)
        if new:
            submitted.remember()
        for path, files in sorted(listed.items()):
            intake.take(downloads.attribute(files, lessons, zipped=path.is_file()), path)
    for history in intake.histories.values():
        submitted.place(history)
    submitted.remember()
    return intake.histories


def load_unused(folder: ClassFolder) -> dict[str, str]:
    """Each file that was not used, with the reason."""
    path = folder.originals / "unused.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


class Intake:
    def __init__(self, folder: ClassFolder, sorter: Sorter):
        self.folder, self.sorter, self.histories = folder, sorter, load_histories(folder)
        self.students = {(a.lms, a.lms_id): h.student for h in self.histories.values() for a in h.attempts}

    def take(self, handed: Iterable[Handed], download: Path | None) -> None:
        """With no download, the files are from `submitted/`."""
        graded = {name for name, lesson in self.sorter.lessons.items() if lesson.graded}
        in_play = {lesson for _, lesson in self.histories} or graded
        uploads, papers = self.sorter.sort(handed, min(in_play) if len(in_play) == 1 else None)
        senders = {(upload.container, upload.sender.name, upload.sender.id) for upload in uploads}
        namesakes = Counter((container, name) for container, name, _ in senders)
        for upload in uploads:
            if not (download or upload.within or any(paper.lesson for paper in upload.papers)):
                upload.lessons = []  # another assignment of the same nbgrader course
            student = self._student(upload, namesakes[upload.container, upload.sender.name] > 1)
            place = digest([download, upload.container, upload.within]) if download else SUBMITTED
            for lesson in upload.lessons:
                self._record(
                    self.histories.setdefault((student, lesson), History(student, lesson)), upload, place
                )
            papers += upload.papers
        label = download.name if download else SUBMITTED
        unused = load_unused(self.folder) | {f"{label}/{paper.path}": paper.problem for paper in papers}
        write(
            self.folder.originals / "unused.json",
            json.dumps({k: v for k, v in unused.items() if v}, indent=1),
        )

    def _student(self, upload: Upload, namesake: bool) -> str:
        sender = upload.sender
        if (sender.lms, sender.id) not in self.students:
            name = sender.id if sender.lms in ("folder", "blackboard") else f"{sender.name}_{sender.id}"
            if sender.lms == "moodle" and not namesake:
                # Moodle's id changes with each assignment, so only the name links lessons. It is another
                # student if that name has already handed in these lessons under another id.
                taken = all((safe_name(sender.name), lesson) in self.histories for lesson in upload.lessons)
                name = name if taken else sender.name
            self.students[sender.lms, sender.id] = safe_name(name)
        return self.students[sender.lms, sender.id]

    def _record(self, history: History, upload: Upload, place: str) -> None:
        papers, best, notes, holds = upload.choose(history.lesson)
        sender, contents = upload.sender, sorted(p.content or p.path for p in papers if p.problem != CLUTTER)
        attempt = Attempt(
            id=digest([sender.lms, sender.id, sender.serial, upload.dated and upload.time, contents])[:10],
            lms=sender.lms,
            lms_id=sender.id,
            name=sender.name,
            entry=upload.entry,
            place=place,
            time=upload.time,
            serial=sender.serial,
            late=sender.late,
            notebook="",
            content=best.content if best else digest(contents),
            blank=not (best and best.work),
            notes=notes,
            holds=holds,
        )
        stored: dict[str, str] = {}
        set_aside = [paper for paper in upload.papers if paper.lesson not in (None, *upload.lessons)]
        for paper in (paper for paper in papers + set_aside if paper.content):
            name = safe_name(paper.name)
            if stored.setdefault(name.lower(), paper.content) != paper.content:
                name = f"{paper.content[:6]}-{name}"
            write(
                history.home(self.folder) / attempt.id / name,
                (self.sorter.staging / paper.content).read_bytes(),
            )
            if paper is best:
                attempt.notebook = name
        if history.attempts:
            # Our own copy, written just before an interruption; or the old file, sent to the wrong assignment.
            if (
                (place == SUBMITTED or upload.meant_for)
                and attempt.id != history.current.id
                and attempt.content == history.current.content
            ):
                return
            if upload.meant_for and any(earlier.content != attempt.content for earlier in history.attempts):
                attempt.holds.append(
                    f"It came in a download for {upload.meant_for}, and would replace an earlier attempt."
                )
            attempt.time = _time(attempt, history, upload.dated)
        history.attempts = [earlier for earlier in history.attempts if earlier.id != attempt.id] + [attempt]
        history.save(self.folder)


def _time(attempt: Attempt, history: History, dated: bool) -> str:
    """When to count an attempt as made, given that a file's date is often only that of its download."""
    current, time = history.current, attempt.time
    if attempt.place in (SUBMITTED, current.place) and attempt.content != current.content:
        # A file replaced where it lay is the later one, even if its date has not moved on.
        tied = time[:19] == current.time[:19] and attempt.lms in ("folder", "moodle")
        if tied or (attempt.lms == "folder" and not dated and time < current.time):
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
