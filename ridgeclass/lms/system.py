"""What the rest of the command needs to know of a learning management system."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..course.attempts import SECRET, Attempt
from ..course.roster import Person
from .sheet import Field, Sheet, at

# The names at one level of a download, each with a way to read it, or None for a folder.
Entries = Mapping[str, Callable[[], bytes] | None]


@dataclass(frozen=True)
class Sender:
    lms: str
    id: str
    name: str
    time: str = ""  # when the entry's name states it
    serial: int = 0  # a number that grows with each upload
    late: bool = False
    gradebook_id: str = ""


@dataclass
class Column:
    index: int
    title: str
    maximum: str = ""
    is_the_grade: bool = False  # in a file that is for one assignment
    unfit: str = ""  # why it cannot take a number


@dataclass
class GradebookFile:
    lms: "Lms"
    sheet: Sheet
    header: list[str]
    body: list[list[Field]]
    columns: list[Column] = field(default_factory=list)
    rows: dict[Person, list[Field]] = field(default_factory=dict)

    @property
    def people(self) -> list[Person]:
        return list(self.rows)

    def find(self, *titles: str) -> int | None:
        plain = [re.sub(r"[ _#-]", "", title).casefold() for title in self.header]
        return next((plain.index(title) for title in titles if title in plain), None)

    def add_columns(self, pattern: str) -> None:
        """The pattern has a group called `title`, and perhaps one called `max`."""
        for i, title in enumerate(self.header):
            if match := re.fullmatch(pattern, title, re.I):
                self.columns.append(Column(i, match["title"].strip(), match.groupdict().get("max") or ""))

    def add_people(self, ids: list[int | None], *names: int | None) -> None:
        names = names or (self.find("firstname"), self.find("lastname", "surname"))
        for row in self.body:
            if any(known := [id_at(row, column) for column in ids]):
                name = " ".join(at(row, column) for column in names)
                self.rows[Person(known, " ".join(name.split()))] = row


class Lms:
    """The defaults describe no system at all: a plain folder with a subfolder for each student."""

    name = "folder"
    names_state_time = False  # in local time, with no zone
    names_state_lateness = False
    names_are_distinctive = True  # no student would give a file of their own such a name
    id_lasts = True  # False if a student gets a new id, and the gradebook a new file, with each assignment
    id_in_gradebook = True
    no_score = ""  # a pattern for what a gradebook's cell can say while it has no score
    excused = ""  # what to write in a cell to excuse a student, if the system reads that
    # For the instructor
    no_time = "It has no `timestamp.txt` that can be read."
    takes_scores = ""
    takes_feedback = (
        "It has a folder for each student. With nbgrader's exchange, run `nbgrader release_feedback`."
    )

    def senders(self, entries: Entries) -> dict[str, Sender]:
        return {}

    def student(self, sender: Sender) -> str:
        """What the class folder calls this student."""
        return sender.id

    def student_names(self, person: Person) -> list[str]:
        """What to call someone on the class list who has sent nothing, best first."""
        return [self.student(Sender(self.name, known, person.name)) for known in person.ids if known]

    def lasting_ids(self, person: Person) -> list[str]:
        return [known for known in person.ids[0 if self.id_lasts else 1 :] if known]

    def names_a_group(self, attempt: Attempt, person: Person) -> bool:
        """Whether a download gives one person's id under the name of a group, whose members it leaves out."""
        return False

    def is_receipt(self, entry: str) -> bool:
        """Whether the system wrote this file itself."""
        return self.name == Lms.name and entry == SECRET

    def feedback_name(self, entry: str, student: str, lesson: str) -> str:
        """The name under which the system takes a file back for the student who sent this entry."""
        return f"{student}/{lesson}.html"

    def read_gradebook(self, file: GradebookFile) -> GradebookFile | None:
        """The file with its columns and people filled in, if it is this system's."""
        return None


def as_page(entry: str) -> str:
    return re.sub(r"(\.[A-Za-z]\w{1,4})+$", "", entry) + ".html"


def id_at(row: list[Field], column: int | None) -> str:
    return re.sub(r"^[#']+|(?<=\d)\.0$", "", at(row, column)).casefold()


def if_numeric(text: str) -> str:
    return text if re.fullmatch(r"\d[\d.,eE+]*", text) else ""
