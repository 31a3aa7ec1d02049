"""Group a download's files into what each student handed in, and find the notebook to grade in each."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.utils import parse_utc

from . import downloads, lms
from .cells import NotANotebook, Recogniser, read_cells
from .downloads import File, Handed
from .folder import digest

CLUTTER = "is clutter"
NAMELESS = "is not named as an LMS names files, and is in no student's folder"


@dataclass
class Paper:
    """One file, once it has been looked at."""

    path: str
    problem: str = ""  # why it is not used
    content: str = ""  # its digest, and its name in the staging folder
    lesson: str | None = None
    work: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass
class Upload:
    """What one student handed in at one time."""

    sender: lms.Sender
    entry: str
    container: tuple[str, ...]  # the folder or inner zip that the entry is in
    within: str  # the lesson folder that it is in, if any
    time: str = ""
    dated: bool = False  # by the LMS or a timestamp.txt, rather than by the file system
    papers: list[Paper] = field(default_factory=list)
    lessons: list[str] = field(default_factory=list)
    meant_for: str = ""  # the lesson that its download is for, when the upload is of another

    def worked(self) -> set[str]:
        return {paper.lesson for paper in self.papers if paper.lesson and paper.work}

    def choose(self, lesson: str) -> tuple[list[Paper], Paper | None, list[str], list[str]]:
        """The files that belong to a lesson, the one to grade, notes, and reasons to hold it."""
        papers = [paper for paper in self.papers if paper.lesson in (lesson, None)]
        readable = sorted(
            (p for p in papers if p.lesson and not p.problem), key=lambda p: (-len(p.work), p.path)
        )
        faults = [f"{p.name} {p.problem}." for p in papers if p.problem not in ("", CLUTTER)][:3]
        if not readable:
            return papers, None, [], faults or ["No notebook was handed in."]
        best, *others = readable
        notes, holds = [], []
        for other in others:
            if not other.work <= best.work:
                holds.append(
                    f"{best.name} and {other.name} hold different work, and the final one is not known."
                )
            amount = "more" if best.work - other.work else "the same"
            other.problem = f"was passed over for {best.name}, which has {amount} work"
            notes.append(f"{other.name} {other.problem}.")
        if not best.work and faults:  # the work may be in a file that could not be used
            holds += [f"{best.name} has no answers.", *faults]
        return papers, best, notes, holds


class Sorter:
    def __init__(self, recogniser: Recogniser, staging: Path):
        self.recogniser, self.lessons, self.staging = recogniser, recogniser.lessons, staging

    def sort(self, handed: Iterable[Handed], only_lesson: str | None) -> tuple[list[Upload], list[Paper]]:
        """The uploads, and the files that are nobody's. `only_lesson` is a last resort for unreadable ones."""
        uploads: dict[tuple[object, ...], Upload] = {}
        strays = []
        for item in handed:
            sender, file = item.sender, item.file
            if sender is None:
                strays.append(
                    Paper("/".join(file.parts), CLUTTER if file.clutter else file.problem or NAMELESS)
                )
                continue
            container, entry = file.parts[: item.level], file.parts[item.level]
            # A student's folder may hold a folder a lesson, each with its own timestamp.
            folders = [part for part in file.parts[item.level : -1] if part in self.lessons]
            within = folders[0] if folders and sender.lms == "folder" else ""
            when = sender.time or entry * (sender.lms == "brightspace")
            key = (container, sender.lms, sender.id, when, within)
            self._add(uploads.setdefault(key, Upload(sender, entry, container, within)), sender, entry, file)
        votes: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for upload in uploads.values():
            votes[upload.container].update(upload.worked() or {p.lesson for p in upload.papers if p.lesson})
        for upload in uploads.values():
            usual = votes[upload.container].most_common(1)
            self._name_lessons(upload, usual[0][0] if usual else only_lesson)
            if usual and upload.sender.lms != "folder":
                _keep_to_the_assignment(upload, votes[upload.container])
        return list(uploads.values()), strays

    def _add(self, upload: Upload, sender: lms.Sender, entry: str, file: File) -> None:
        if sender.serial > upload.sender.serial or lms.is_receipt(upload.entry):
            upload.sender, upload.entry = sender, entry
        if file.parts[-1].lower() == "timestamp.txt" and sender.lms == "folder":
            try:
                upload.time, upload.dated = (
                    parse_utc(file.read().decode("utf-8-sig").strip()).isoformat(),
                    True,
                )
            except (ValueError, OverflowError):
                upload.papers.append(Paper("/".join(file.parts), "is not a date and time"))
            return
        if sender.time or sender.lms == "brightspace":
            upload.time, upload.dated = sender.time, True
        elif not upload.dated:
            upload.time = max(upload.time, file.time)
        upload.papers += [self._look(member, member is not file) for member in downloads.unpack(file)]

    def _look(self, file: File, nested: bool) -> Paper:
        clutter = file.clutter or lms.is_receipt(file.parts[-1])
        paper = Paper("/".join(file.parts), CLUTTER if clutter else file.problem)
        endings = set(paper.name.lower().split(".")[1:])
        if nested and (paper.problem or not endings & {"ipynb", "json", "zip"}):
            paper.problem = paper.problem or "is not a notebook"
            if not file.is_zip:
                return paper  # it is kept inside its zip
        try:
            data = file.read()
        except downloads.DAMAGE as error:
            paper.problem = f"cannot be read ({error})"
            return paper
        if data or not paper.problem:
            paper.content = digest(data)
            (self.staging / paper.content).write_bytes(data)
        if not paper.problem and not file.is_zip:
            self._recognise(paper, data)
        return paper

    def _recognise(self, paper: Paper, data: bytes) -> None:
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

    def _name_lessons(self, upload: Upload, usual: str | None) -> None:
        """Untouched lessons that were zipped up with the work are not among them."""
        named = {paper.lesson for paper in upload.papers if paper.lesson}
        damaged = {p.lesson for p in upload.papers if p.lesson and p.problem and ".ipynb" in p.name.lower()}
        guesses = [
            upload.worked() | damaged,
            named if len(named) == 1 else set(),
            {upload.within or usual or ""},
        ]
        chosen = next(filter(None, guesses))
        upload.lessons = sorted(name for name in chosen if name in self.lessons and self.lessons[name].graded)
        for paper in upload.papers:
            if paper.lesson and paper.lesson not in upload.lessons:
                paper.problem = paper.problem or f"is an unanswered copy of {paper.lesson}"


def _keep_to_the_assignment(upload: Upload, votes: Counter[str]) -> None:
    """An LMS download is for one assignment. A lesson that markedly fewer of its students sent is not part of it."""
    [(usual, most)] = votes.most_common(1)
    assigned = [lesson for lesson in upload.lessons if 4 * votes[lesson] >= 3 * most]
    if not assigned:
        upload.meant_for = usual
        return
    for paper in upload.papers:
        if paper.lesson in upload.lessons and paper.lesson not in assigned:
            paper.problem = f"is {paper.lesson}, sent along with work for {usual}"
    upload.lessons = assigned
