"""What commands record. A fact is never changed or removed: a later one may take its place."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

from .. import lms
from ..course.folder import digest
from ..course.lesson import Notebook
from ..course.notes import Hold, Note
from ..lms.people import Person, Sender, cleaned

# A handle is how a fact refers to somebody: as a sender in a download, or as a line of a class list.
# Unlike a student's name, it means the same whatever is learnt later.
Handle = str
DecisionKind = Literal[
    "accept", "file", "score", "add", "on_time", "days_late", "excuse", "partner", "unclear"
]


@dataclass(eq=False)
class Fact:
    number: int = field(default=0, kw_only=True)  # its place in the log


@dataclass
class Work:
    """The files that would be graded for one lesson."""

    lesson: str
    digest: str  # of the notebook, or of the other files if there is none
    notebook: str = ""  # its name, if one could be read
    enclosures: dict[str, str] = field(default_factory=dict)  # digests of files for a marker to see, by name
    writing: str = ""  # a digest of the student's own lines; empty if no answer was touched
    rivals: list[str] = field(default_factory=list)  # other notebooks with other answers
    notes: list[Note] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    folder: str = ""  # under `originals/`

    @property
    def content(self) -> str:
        """The same for the same files, whatever they are called."""
        return " ".join([self.digest, *sorted(self.enclosures.values())])

    @property
    def run(self) -> str:
        """What its result is kept under. The feedback shows the names of enclosures, so they count here."""
        return f"{self.lesson}/{digest([self.digest, self.enclosures]) if self.enclosures else self.digest}"

    def repeats(self, other: "Work") -> bool:
        """Whether it is the other notebook again, perhaps saved anew."""
        same_lines = bool(self.writing) and self.writing == other.writing
        return self.lesson == other.lesson and (self.digest == other.digest or same_lines)


@dataclass
class Upload:
    """What one sender handed in at one time."""

    sender: Sender
    entry: str  # its name in the download
    date: str  # of its files: in UTC for a plain folder, else by the LMS's clock. Empty if it is no guide.
    works: list[Work]
    known_as: str = ""  # the student's name in a class folder of an earlier format

    @cached_property
    def handle(self) -> Handle:
        return lms.system(self.sender.lms).handle(self.sender)

    def attempt_id(self, work: Work) -> str:
        return f"{self.handle}/{self.sender.serial or self.sender.time}/{work.lesson}/{work.content}"


@dataclass(eq=False)
class Download(Fact):
    id: str  # a digest of all that it held
    place: str  # the folder that it was read from, whose content can change; for a zip, its id
    lesson: str  # empty if it is for none, so that all its work only came along
    saved: float  # when its file was last changed, in seconds since 1970
    uploads: list[Upload]
    unused: dict[str, str] = field(default_factory=dict)  # by path: why, or nothing if it needs nobody


@dataclass(eq=False)
class ClassList(Fact):
    """An LMS's gradebook file. One that is for a single assignment is also called a worksheet."""

    id: str  # a digest of its people
    lms: str
    people: list[Person]
    saved: float
    enrols: bool  # it was given as the class list, and not only to be filled in
    lesson: str = ""  # a worksheet's, if that is known

    def handle(self, line: int) -> Handle:
        return f"line/{self.id}/{line}"

    @cached_property
    def keys(self) -> list[list[str]]:
        """For each line, what identifies it. An id that two lines share identifies neither."""
        found = [lms.system(self.lms).keys(person) for person in self.people]
        holders = defaultdict(set)
        for line, keys in enumerate(found):
            for key in keys:
                holders[key].add(line)
        return [[key for key in keys if len(holders[key]) == 1] for keys in found]

    def own_line(self, sender: Sender) -> int | None:
        return self._lines.get(lms.system(sender.lms).key(sender))

    def group_lines(self, sender: Sender) -> list[int]:
        """The members of the group that has the sender's name, if just one has."""
        lines = self._groups.get(cleaned(sender.name), []) if sender.lms == self.lms else []
        return lines if len({self.people[line].group for line in lines}) == 1 else []

    @cached_property
    def _lines(self) -> dict[str, int]:
        return {key: line for line, keys in enumerate(self.keys) for key in keys}

    @cached_property
    def _groups(self) -> dict[str, list[int]]:
        groups = defaultdict(list)
        for line, person in enumerate(self.people):
            if person.group:
                groups[cleaned(person.group)].append(line)
        return groups


@dataclass(eq=False)
class Decision(Fact):
    student: Handle
    lesson: str
    kind: DecisionKind
    amount: float = 0  # points, or days
    partner: Handle = ""
    reason: str = ""
    attempts: list[str] | None = None  # those that it is about, if it lapses with another
    out_of: float = 0  # the lesson's points when a score was set
    work: Work | None = None  # the notebook to grade instead
    paper: int = 0  # the number of the Paper that a score is out of
    marks: dict[str, float] = field(default_factory=dict)  # on that paper, by question, if they were given

    def __str__(self) -> str:
        return {
            "accept": "the automatic marks stand",
            "file": "another notebook is graded",
            "score": f"a score of {self.amount:g}",
            "add": f"{self.amount:+g} points",
            "on_time": "on time",
            "days_late": f"days late: {self.amount:g}",
            "excuse": "excused",
            "partner": "partners",
            "unclear": "held, as its marks on paper could not be taken",
        }[self.kind]


@dataclass(eq=False)
class Undo(Fact):
    decision: int  # its number


@dataclass(eq=False)
class Extension(Fact):
    """One that was granted in Formgrader."""

    student: Handle
    lesson: str
    seconds: float


@dataclass(frozen=True)
class Answer:
    """One cell of one attempt."""

    attempt: str
    run: str
    cell: str
    points: float  # what it was worth then


@dataclass(frozen=True)
class Line:
    """What a marker's file said of an answer, beside its mark."""

    comment: str
    saved_by: str
    saved_at: str


@dataclass(eq=False)
class Marked(Fact):
    """All that people have put on an answer."""

    answer: Answer
    manual: float | None = None
    extra: float | None = None
    comment: str = ""
    line: Line | None = None  # the one that was taken, unless this was typed in Formgrader


@dataclass(eq=False)
class Shared(Fact):
    """An answer was put on a marker's page."""

    answer_id: str
    answer: Answer
    page: int
    pages: int


@dataclass(eq=False)
class LessonVersion(Fact):
    lesson: str
    digest: str
    master: Notebook
    handed_out: bool


@dataclass
class PaperQuestion:
    id: str  # of its graded cell
    title: str
    points: float
    source: str  # of that cell
    versions: list[dict[str, Any]]  # the numbers that were drawn for each

    @property
    def column(self) -> str:
        """Its heading in the spreadsheet of marks."""
        return self.title.partition(" · ")[0]


@dataclass(eq=False)
class Paper(Fact):
    """A quiz, as it was made for printing."""

    quiz: str
    questions: list[PaperQuestion]

    @property
    def points(self) -> float:
        return sum(question.points for question in self.questions)


@dataclass
class Score:
    """A score as it was exported, with what is needed to say why it has changed since."""

    student: Handle
    lesson: str
    score: float | None  # None: excused
    points: float
    attempt: str = ""
    sender: Handle = ""
    decisions: list[int] | None = None  # their numbers, if they are known
    version: str = ""  # the lesson's digest
    automatic: dict[str, float | None] = field(default_factory=dict)  # by question
    final: dict[str, float | None] = field(default_factory=dict)
    penalty: float = 0
    by_nbgrader: bool = False
    with_resit: bool = False


@dataclass(eq=False)
class Exported(Fact):
    scores: list[Score]  # those that differ from the export before
    feedback: dict[str, str]  # by lesson, a digest of its pages
    columns: dict[str, str] = field(default_factory=dict)  # by lesson, the title of the LMS's that was filled


@dataclass(eq=False)
class AnswersOut(Fact):
    """A lesson's keys were put in its feedback, or taken out again."""

    lesson: str
    shown: bool
    time: str  # UTC
    earlier: list[str]  # the attempts that had been handed in


@dataclass(eq=False)
class Upgraded(Fact):
    """The scores as an earlier format left them, by lesson and student, for listing any that change."""

    scores: dict[str, dict[Handle, float | None]]


Kind = TypeVar("Kind", bound=Fact)


class Log:
    def __init__(self, facts: list[Fact]):
        self._by_kind, self._count = defaultdict(list), len(facts)
        # One that is given again takes the place of the first, but its people were still first seen then.
        self._latest: dict[tuple[str, str], Download | ClassList] = {}
        for fact in facts:
            self._by_kind[type(fact)].append(fact)
            if isinstance(fact, Download | ClassList):
                key = fact.id, fact.place if isinstance(fact, Download) else ""
                fact.number = self._latest.pop(key, fact).number
                self._latest[key] = fact

    def __len__(self) -> int:
        return self._count

    def all(self, kind: type[Kind]) -> list[Kind]:
        return self._by_kind[kind]  # type: ignore[return-value]

    @cached_property
    def downloads(self) -> list[Download]:
        """In the order in which they were last read."""
        return [fact for fact in self._latest.values() if isinstance(fact, Download)]

    @cached_property
    def lists(self) -> list[ClassList]:
        """The oldest file first, in whatever order they were given."""
        lists = [fact for fact in self._latest.values() if isinstance(fact, ClassList)]
        return sorted(lists, key=lambda class_list: class_list.saved)

    @property
    def class_lists(self) -> list[ClassList]:
        """Those that say who the students are. Worksheets that were only filled in make no class list."""
        return self.lists if any(class_list.enrols for class_list in self.lists) else []

    @cached_property
    def decisions(self) -> list[Decision]:
        """Those that have not been taken back."""
        undone = {undo.decision for undo in self.all(Undo)}
        return [decision for decision in self.all(Decision) if decision.number not in undone]

    def papers(self, quiz: str) -> list[Paper]:
        return [paper for paper in self.all(Paper) if paper.quiz == quiz]

    @cached_property
    def last_export(self) -> int:
        return max((export.number for export in self.all(Exported)), default=0)
