"""What the rest of the command needs to know of a learning management system."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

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


@dataclass
class Column:
    index: int
    title: str
    maximum: str = ""
    is_the_grade: bool = False  # in a file that is for one assignment


@dataclass(eq=False)
class Person:
    row: list[Field]
    ids: list[str]  # the first is the one in a download's file names, if the file has it
    name: str
    group: str = ""
    alias: str = ""  # what a download calls them when marking is anonymous

    @property
    def label(self) -> str:
        return f"{self.name} ({next(filter(None, self.ids))})".strip()


@dataclass
class GradebookFile:
    lms: "Lms"
    sheet: Sheet
    header: list[str]
    body: list[list[Field]]
    columns: list[Column] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)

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
            known = [re.sub(r"^[#']+|(?<=\d)\.0$", "", at(row, column)).casefold() for column in ids]
            if any(known):
                self.people.append(Person(row, known, " ".join(at(row, column) for column in names).strip()))


class Lms:
    """The defaults describe no system at all: a plain folder with a subfolder for each student."""

    name = "folder"
    names_state_time = False
    names_are_distinctive = True  # no student would give a file of their own such a name
    id_lasts = True  # False if a student gets a new id, and the gradebook a new file, with each assignment
    id_in_gradebook = True

    def senders(self, entries: Entries) -> dict[str, Sender]:
        return {}

    def student(self, sender: Sender) -> str:
        """What the class folder calls this student."""
        return sender.id

    def is_receipt(self, entry: str) -> bool:
        """Whether the system wrote this file itself."""
        return False

    def feedback_name(self, entry: str, student: str, lesson: str) -> str:
        """The name under which the system takes a file back for the student who sent this entry."""
        return f"{student}/{lesson}.html"

    def read_gradebook(self, file: GradebookFile) -> GradebookFile | None:
        """The file with its columns and people filled in, if it is this system's."""
        return None


def as_page(entry: str) -> str:
    return re.sub(r"(\.[A-Za-z]\w{1,4})+$", "", entry) + ".html"


def if_numeric(text: str) -> str:
    return text if re.fullmatch(r"\d[\d.,eE+]*", text) else ""
