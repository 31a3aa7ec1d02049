"""Brightspace: `<n>-<n> - [<OrgDefinedId> - ]<Name> - <time>`, as a folder or a prefix, and the grade export."""

import re

from dateutil import parser

from ..course.roster import Person
from .system import Entries, GradebookFile, Lms, Sender, as_page

ENTRY = re.compile(
    r"(?P<id>\d+)-\d+ - (?:(?P<org>[^\s\d]*\d\S*) - )?(?P<name>.+?) ?- "
    r"(?P<date>(?:(?!- ).)*?\d{4}(?:(?!- ).)*?),?\s"
    r"(?P<hour>\d{1,2})[:._]?(?P<minute>\d\d)\s?(?P<half>[ap]\.?m\.?)?(?P<file> - .+)?",
    re.I,
)


class Brightspace(Lms):
    name = "brightspace"
    names_state_time = True
    id_in_gradebook = False
    no_time = "The date in its name could not be read in only one way."
    takes_scores = "In Brightspace: Grades, Enter Grades, Import."
    takes_feedback = "In Brightspace: the assignment's submissions, Add Feedback Files."

    def senders(self, entries: Entries) -> dict[str, Sender]:
        return {
            e: Sender(self.name, m["id"], m["name"], _time(m), gradebook_id=m["org"] or "")
            for e in entries
            if (m := ENTRY.fullmatch(e))
        }

    def student(self, sender: Sender) -> str:
        return f"{sender.name}_{sender.id}"

    def student_names(self, person: Person) -> list[str]:
        """Not in a download's form, where the same number could be a namesake's."""
        return [f"{person.name}_id{known}" for known in person.ids if known]

    def feedback_name(self, entry: str, student: str, lesson: str) -> str:
        match = ENTRY.fullmatch(entry)
        return as_page(entry) if match and match["file"] else f"{entry}/{lesson}.html"

    def read_gradebook(self, file: GradebookFile) -> GradebookFile | None:
        file.add_columns(r"(?P<title>.+?)[ _]Points[ _]Grade(?:.*?Max[ _]?Points:[ _]?(?P<max>[\d.,]+))?.*")
        ids = [file.find("orgdefinedid"), file.find("username")]
        if ids == [None, None] or not (file.columns or file.find("endoflineindicator")):
            return None
        file.add_people([*ids, file.find("email")])
        return file


def _time(match: re.Match[str]) -> str:
    # A date in digits alone could be day first or month first, unless the year leads.
    if not re.search(r"[a-z]|^\d{4}", match["date"], re.I):
        return ""
    half = (match["half"] or "").replace(".", "")
    try:
        return str(parser.parse(f"{match['date']} {match['hour']}:{match['minute']} {half}").isoformat())
    except (ValueError, OverflowError):
        return ""
