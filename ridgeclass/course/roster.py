"""The class list, and what the LMS's file for one assignment says of each student."""

from dataclasses import dataclass, field

import msgspec

from .folder import ClassFolder, write


@dataclass(eq=False)
class Person:
    """One line of an LMS's gradebook file."""

    ids: list[str]  # the first is the one in a download's file names, if the file has it
    name: str
    group: str = ""
    alias: str = ""  # what a download calls them when marking is anonymous
    days_late: int | None = None  # None: the file does not say
    submitted: bool = False  # the file says that they had handed in
    attempt: str = ""  # the one that `days_late` is about
    student: str = ""  # what the class folder calls them
    dropped: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} ({next(filter(None, self.ids))})".strip()

    @property
    def own_ids(self) -> set[str]:
        """What they might rightly type as their id."""
        return {plain_id(form) for known in self.ids for form in (known, known.partition("@")[0])} - {""}


@dataclass
class Worksheet:
    """A gradebook file that is for one assignment."""

    people: list[Person]
    lesson: str = ""  # empty until work arrives that shows which


@dataclass
class Roster:
    lms: str = ""
    people: list[Person] = field(default_factory=list)  # empty in a class with no list
    worksheets: list[Worksheet] = field(default_factory=list)

    @classmethod
    def load(cls, folder: ClassFolder) -> "Roster":
        path = folder.root / "roster.json"
        return msgspec.json.decode(path.read_bytes(), type=cls) if path.exists() else cls()

    def save(self, folder: ClassFolder) -> None:
        write(folder.root / "roster.json", msgspec.json.encode(self))

    def lines(self, lesson: str) -> list[Person]:
        return next((sheet.people for sheet in self.worksheets if sheet.lesson == lesson), [])


def plain_id(text: str) -> str:
    """A spreadsheet drops leading zeros, and so does a student who types an id as a number."""
    return "".join(text.casefold().split()).lstrip("0")
