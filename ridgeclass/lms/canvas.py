"""Canvas: `<lastfirst>[_LATE]_<user id>_<attachment id>_<file>`, and the gradebook export."""

import re

from .sheet import at
from .system import Entries, GradebookFile, Lms, Sender, as_page, if_numeric

NAMED = re.compile(
    r"(?P<name>.+?)_(?P<late>late_)?(?P<id>\d+)_(?:(?P<serial>\d+)_.+|(?:text|link)\.html)", re.I
)
ANONYMOUS = re.compile(r"(?P<late>late_)?(?P<name>anon)_(?P<id>[a-z0-9]+)_(?P<serial>\d+)_.+", re.I)
DATED = re.compile(r"\D*_20\d\d_[01]\d_[0-3]\d")  # a student's own name for a file: notes_2027_01_05.ipynb


class Canvas(Lms):
    name = "canvas"
    names_are_distinctive = False

    def senders(self, entries: Entries) -> dict[str, Sender]:
        return {
            entry: Sender(self.name, m["id"], m["name"], serial=int(m["serial"] or 0), late=bool(m["late"]))
            for entry, read in entries.items()
            if read and not DATED.match(entry) and (m := ANONYMOUS.fullmatch(entry) or NAMED.fullmatch(entry))
        }

    def student(self, sender: Sender) -> str:
        return f"{sender.name}_{sender.id}"

    def feedback_name(self, entry: str, student: str, lesson: str) -> str:
        return as_page(entry)

    def read_gradebook(self, file: GradebookFile) -> GradebookFile | None:
        student, number = file.find("student", "lastname"), file.find("id")
        if student is None or number is None:
            return None
        file.add_columns(r"(?P<title>.+?)[ _]?\(\d+\)")
        for row in file.body:
            if not at(row, number):  # "Points Possible", in some language, or the row of posting policies
                for column in file.columns:
                    column.maximum = if_numeric(at(row, column.index)) or column.maximum
        file.add_people(
            [number, file.find("sisuserid"), file.find("sisloginid")], student, file.find("firstname")
        )
        return file
