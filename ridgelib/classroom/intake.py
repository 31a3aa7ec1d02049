"""Take downloads into the class: find each student's notebook, keep the originals, list what was not used."""

import json
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from nbgrader.utils import parse_utc

from . import Refusal, downloads, lms
from .attempts import Attempt, Histories, History, load_histories, safe_name
from .cells import NotANotebook, Recogniser, read_cells
from .downloads import File, Handed
from .folder import ClassFolder, digest, write
from .lesson import Lesson

SUBMITTED = "submitted"


@dataclass
class Paper:
    """One file of an upload, once it has been looked at."""

    path: str
    content: str = ""  # its digest, and its name in the staging folder
    lesson: str | None = None
    work: set[str] = field(default_factory=set)
    problem: str = ""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass
class Upload:
    """What one student handed in at one time."""

    download: str
    sender: lms.Sender
    entry: str
    time: str = ""
    dated: bool = False  # by the LMS or a timestamp.txt, rather than by the file system
    papers: list[Paper] = field(default_factory=list)
    lessons: dict[str, list[Paper]] = field(default_factory=dict)


class Intake:
    def __init__(self, folder: ClassFolder, lessons: dict[str, Lesson]):
        self.folder, self.lessons = folder, lessons
        self.recogniser = Recogniser(lessons)
        self.histories = load_histories(folder)
        self.unused = load_unused(folder)

    def run(self, paths: list[Path]) -> Histories:
        submitted = self.folder.root / SUBMITTED
        for path in paths:
            if self.folder.root.is_relative_to(path.resolve()):
                raise Refusal(f"{path} contains the class folder. Give the download itself.")
        listed = {path: downloads.files_in(path) for path in paths if path.resolve() != submitted}
        with tempfile.TemporaryDirectory() as staging:
            self.staging = Path(staging)
            # First, so that whatever is in submitted/ is kept before anything replaces it.
            self._take(SUBMITTED, self._new_in_submitted(submitted), SUBMITTED)
            for path, files in sorted(listed.items()):
                handed = list(downloads.attribute(files, self.lessons, zipped=path.is_file()))
                self._take(digest(path.resolve()), handed, path.resolve().name)
        write(self.folder.originals / "unused.json", json.dumps(self.unused, indent=1))
        for history in self.histories.values():
            self._place(history)
        return self.histories

    def _new_in_submitted(self, submitted: Path) -> list[Handed]:
        groups: dict[tuple[str, ...], list[File]] = defaultdict(list)
        for file in downloads.files_in(submitted) if submitted.is_dir() else []:
            groups[file.parts[:2] if len(file.parts) > 2 else file.parts[:1]].append(file)
        handed = []
        for (student, *lesson), files in groups.items():
            history = self.histories.get((student, "".join(lesson)))
            if history and _signature(files) == history.placed:
                continue
            sender = lms.Sender("folder", student, student) if len(files[0].parts) > 1 else None
            handed += [Handed(file, None if file.clutter else sender, student) for file in files]
        return handed

    def _take(self, download: str, handed: list[Handed], label: str) -> None:
        uploads: dict[tuple[str, ...], Upload] = {}
        papers: list[Paper] = []
        for item in handed:
            if item.sender is None:
                nameless = "is not named as an LMS names files, and is in no student's folder"
                reason = "is clutter" if item.file.clutter else item.file.problem or nameless
                papers.append(Paper("/".join(item.file.parts), problem=reason))
                continue
            sender, parts = item.sender, item.file.parts
            # A student's folder may hold a folder a lesson, each with its own timestamp.
            within = (
                next((part for part in parts[:-1] if part in self.lessons), "")
                if sender.lms == "folder"
                else ""
            )
            key = (
                sender.lms,
                sender.id,
                sender.time or (item.entry if sender.lms == "brightspace" else ""),
                within,
            )
            self._add(uploads.setdefault(key, Upload(download, sender, item.entry)), item)
        usual = Counter(lesson for upload in uploads.values() for lesson in _worked(upload))
        usual = usual or Counter(p.lesson for u in uploads.values() for p in u.papers if p.lesson)
        in_class = {lesson for _, lesson in self.histories} or {
            n for n, lesson in self.lessons.items() if lesson.graded
        }
        fallback = max(usual, key=usual.__getitem__, default=min(in_class) if len(in_class) == 1 else None)
        namesakes = Counter(name for _, name in {(u.sender.id, u.sender.name) for u in uploads.values()})
        self.known = {(a.lms, a.lms_id): h.student for h in self.histories.values() for a in h.attempts}
        for upload in uploads.values():
            self._sort(upload, fallback)
            student = self._student(upload, namesakes[upload.sender.name] > 1)
            for lesson, candidates in upload.lessons.items():
                self._record(
                    self.histories.setdefault((student, lesson), History(student, lesson)), upload, candidates
                )
            papers += upload.papers
        for paper in papers:
            self.unused.pop(f"{label}/{paper.path}", None)
            if paper.problem:
                self.unused[f"{label}/{paper.path}"] = paper.problem

    def _add(self, upload: Upload, item: Handed) -> None:
        assert item.sender is not None
        if item.sender.serial > upload.sender.serial or lms.is_receipt(upload.entry):
            upload.sender, upload.entry = item.sender, item.entry
        if item.file.parts[-1] == "timestamp.txt" and item.sender.lms == "folder":
            try:
                upload.time = parse_utc(item.file.read().decode("utf-8-sig").strip()).isoformat()
                upload.dated = True
            except (ValueError, OverflowError):
                upload.papers.append(Paper("/".join(item.file.parts), problem="is not a date and time"))
            return
        if item.sender.time or item.sender.lms == "brightspace":
            upload.time, upload.dated = item.sender.time, True
        elif not upload.dated:
            upload.time = max(upload.time, item.file.time)
        upload.papers += [self._look(file, file is not item.file) for file in downloads.unpack(item.file)]

    def _look(self, file: File, nested: bool) -> Paper:
        paper = Paper("/".join(file.parts), problem="is clutter" if file.clutter else file.problem)
        if (
            nested
            and not paper.problem
            and not file.is_zip
            and not {"ipynb", "json"} & set(paper.name.lower().split("."))
        ):
            paper.problem = "is not a notebook"  # and is kept inside its zip
        data = b""
        if not (nested and paper.problem) and file.size <= downloads.LARGEST_FILE:
            try:
                data = file.read()
                paper.content = digest(data)
                (self.staging / paper.content).write_bytes(data)
            except downloads.DAMAGE as error:
                paper.problem, paper.content = f"cannot be read ({error})", ""
        if paper.problem or file.is_zip or lms.is_receipt(paper.name):
            paper.problem = paper.problem or ("" if file.is_zip else "is clutter")
            return paper
        try:
            cells = read_cells(data)
        except NotANotebook as problem:
            paper.problem, paper.lesson = str(problem), self.recogniser.guess(paper.path, data)
        else:
            paper.lesson = self.recogniser.lesson(cells)
            if paper.lesson is None:
                paper.problem = "is a notebook, but not one of this class's lessons"
            else:
                paper.work = {digest(line) for line in self.recogniser.work(paper.lesson, cells)}
        if paper.lesson and not self.lessons[paper.lesson].graded:
            paper.problem, paper.lesson = f"is {paper.lesson}, which is not graded", None
        return paper

    def _sort(self, upload: Upload, fallback: str | None) -> None:
        """Decide which lessons an upload is for. Untouched lessons zipped up with the work are not among them."""
        named = {paper.lesson for paper in upload.papers if paper.lesson}
        damaged = {p.lesson for p in upload.papers if p.lesson and p.problem and ".ipynb" in p.name.lower()}
        chosen = (_worked(upload) | damaged) or (named if len(named) == 1 else set())
        folders = {part for paper in upload.papers for part in paper.path.split("/")[:-1]}
        chosen = chosen or {name for name in folders & self.lessons.keys() if self.lessons[name].graded}
        for lesson in sorted(chosen or ({fallback} if fallback else ())):
            upload.lessons[lesson] = [paper for paper in upload.papers if paper.lesson in (lesson, None)]
        for paper in upload.papers:
            if paper.lesson and paper.lesson not in upload.lessons:
                paper.problem = paper.problem or f"is an unanswered copy of {paper.lesson}"

    def _student(self, upload: Upload, namesake: bool) -> str:
        sender = upload.sender
        if (sender.lms, sender.id) not in self.known:
            name = sender.id if sender.lms in ("folder", "blackboard") else f"{sender.name}_{sender.id}"
            if sender.lms == "moodle" and not namesake:
                # Moodle's id changes with each assignment, so only the name links lessons. It is another
                # student if that name has already handed in these lessons under another id.
                taken = all((safe_name(sender.name), lesson) in self.histories for lesson in upload.lessons)
                name = name if taken else sender.name
            self.known[sender.lms, sender.id] = safe_name(name)
        return self.known[sender.lms, sender.id]

    def _record(self, history: History, upload: Upload, papers: list[Paper]) -> None:
        best, notes, holds = _choose(papers)
        sender, contents = upload.sender, sorted(paper.content or paper.path for paper in papers)
        attempt = Attempt(
            id=digest([sender.lms, sender.id, sender.serial, upload.dated and upload.time, contents])[:10],
            lms=sender.lms,
            lms_id=sender.id,
            name=sender.name,
            entry=upload.entry,
            download=upload.download,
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
        for paper in filter(lambda paper: paper.content, papers):
            name = safe_name(paper.name)
            name = (
                name
                if stored.setdefault(name.lower(), paper.content) == paper.content
                else f"{paper.content[:6]}-{name}"
            )
            write(history.home(self.folder) / attempt.id / name, (self.staging / paper.content).read_bytes())
            if paper is best:
                attempt.notebook = name
        if history.attempts:
            current = history.current
            if upload.download == SUBMITTED and attempt.content == current.content:
                return  # our own copy, written just before an interruption
            # A file replaced where it lay is the later one, whatever its date says.
            in_place = upload.download == SUBMITTED or (
                upload.download == current.download and sender.lms in ("folder", "moodle")
            )
            undated = sender.lms == "folder" and not upload.dated
            stale = attempt.time[:19] == current.time[:19] or (undated and attempt.time < current.time)
            if in_place and stale and attempt.id != current.id and attempt.content != current.content:
                attempt.time = _just_after(current.time)
        for earlier in history.attempts:
            if earlier.id == attempt.id:
                attempt.time = earlier.time if sender.serial else max(attempt.time, earlier.time)
        history.attempts = [earlier for earlier in history.attempts if earlier.id != attempt.id] + [attempt]
        history.save(self.folder)

    def _place(self, history: History) -> None:
        """Keep `submitted/` as nbgrader expects it: the attempt that counts, under the lesson's name."""
        target, current = self.folder.path(SUBMITTED, history.student, history.lesson), history.current
        if current.download != SUBMITTED:
            source = history.notebook(self.folder)
            wanted = {f"{history.lesson}.ipynb": source.read_bytes()} if source else {}
            if wanted and current.time:
                wanted["timestamp.txt"] = f"{current.time[:19].replace('T', ' ')} UTC".encode()
            for old in target.glob("*") if target.is_dir() else []:
                # Only what `originals/` holds a copy of.
                if old.name not in wanted and old.is_file() and old.stat().st_size <= downloads.LARGEST_FILE:
                    old.unlink()
            for name, data in wanted.items():
                write(target / name, data)
        placed = _signature(downloads.files_in(target)) if target.is_dir() else ""
        if placed != history.placed:
            history.placed = placed
            history.save(self.folder)


def load_unused(folder: ClassFolder) -> dict[str, str]:
    path = folder.originals / "unused.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def _worked(upload: Upload) -> set[str]:
    return {paper.lesson for paper in upload.papers if paper.lesson and paper.work}


def _choose(papers: list[Paper]) -> tuple[Paper | None, list[str], list[str]]:
    """The notebook to grade among the files of one upload, with notes and reasons to hold it."""
    readable = sorted((p for p in papers if p.lesson and not p.problem), key=lambda p: (-len(p.work), p.path))
    faults = [f"{p.name} {p.problem}." for p in papers if p.problem and p.problem != "is clutter"][:3]
    if not readable:
        return None, [], faults or ["No notebook was handed in."]
    best, *others = readable
    notes, holds = [], []
    for other in others:
        if not other.work <= best.work:
            holds.append(f"{best.name} and {other.name} hold different work, and the final one is not known.")
        other.problem = f"was passed over for {best.name}, which has " + (
            "more work" if best.work - other.work else "the same work"
        )
        notes.append(f"{other.name} {other.problem}.")
    if not best.work and faults:  # the work may be in a file that could not be used
        holds += [f"{best.name} has no answers.", *faults]
    return best, notes, holds


def _signature(files: list[File]) -> str:
    return digest(sorted((file.parts[-1], digest(file.read())) for file in files if not file.clutter))


def _just_after(time: str) -> str:
    try:
        return (datetime.fromisoformat(time) + timedelta(microseconds=1)).isoformat()
    except ValueError:
        return datetime.now().isoformat()
