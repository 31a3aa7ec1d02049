"""Brightspace: `<n>-<n> - <Name> - <time>`, as a folder or before a file's name, and the grade export."""

import re

from dateutil import parser

from .system import Entries, GradebookFile, Lms, Sender, as_page

ENTRY = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<date>(?:(?! - ).)*?\d{4}(?:(?! - ).)*?),?\s"
    r"(?P<hour>\d{1,2})[:._]?(?P<minute>\d\d)\s?(?P<half>[ap]\.?m\.?)?(?P<file> - .+)?",
    re.I,
)


class Brightspace(Lms):
    name = "brightspace"
    names_state_time = True
    id_in_gradebook = False

    def senders(self, entries: Entries) -> dict[str, Sender]:
        return {
            e: Sender(self.name, m["id"], m["name"], _time(m)) for e in entries if (m := ENTRY.fullmatch(e))
        }

    def student(self, sender: Sender) -> str:
        return f"{sender.name}_{sender.id}"

    def feedback_name(self, entry: str, student: str, lesson: str) -> str:
        match = ENTRY.fullmatch(entry)
        return as_page(entry) if match and match["file"] else f"{entry}/{lesson}.html"

    def read_gradebook(self, file: GradebookFile) -> GradebookFile | None:
        file.add_columns(r"(?P<title>.+?)[ _]Points[ _]Grade(?:.*?Max[ _]?Points:[ _]?(?P<max>[\d.,]+))?.*")
        ids = [file.find("orgdefinedid"), file.find("username")]
        if ids == [None, None] or not (file.columns or file.find("endoflineindicator")):
            return None
        file.add_people(ids)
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
