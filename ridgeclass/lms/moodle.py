"""Moodle: `<Full Name or group>_<its id>_assignsubmission_file`, and the offline grading worksheet."""

import re

from .sheet import at
from .system import Column, Entries, GradebookFile, Lms, Person, Sender, if_numeric

ENTRY = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_.*)?", re.I)
IDENTIFIER = re.compile(r"\D+?(\d+)")  # "Participant 123", in some language
GROUP = "group gruppe groupe grupo gruppo groep grupa grupp ryhmä skupina группа グループ 小组".split()
GRADE = """grade bewertung note calificación nota valutazione voto cijfer beoordeling ocena betyg karakter
    arvosana hodnocení оценка 評点 成绩""".split()


class Moodle(Lms):
    name = "moodle"
    id_lasts = False

    def senders(self, entries: Entries) -> dict[str, Sender]:
        return {
            entry: Sender(self.name, m["id"], m["name"]) for entry in entries if (m := ENTRY.fullmatch(entry))
        }

    def student(self, sender: Sender) -> str:
        return f"{sender.name}_{sender.id}"

    def feedback_name(self, entry: str, student: str, lesson: str) -> str:
        prefix = re.sub(r"(?i)(_assignsubmission_[a-z]+)_.+", r"\1_", entry)
        return f"{entry}/{lesson}.html" if prefix == entry else f"{prefix}{lesson}.html"

    def read_gradebook(self, file: GradebookFile) -> GradebookFile | None:
        header = file.header
        identifier = file.find("identifier") or next((i for i, title in enumerate(header) if title), 0)
        found = [(row, match[1]) for row in file.body if (match := IDENTIFIER.fullmatch(at(row, identifier)))]
        is_header = sum(map(bool, header)) >= 3 and not re.search(r"[\d\0]", "".join(header))
        if not (is_header and found and found[0][0] is file.body[0]):
            return None
        name, stated = file.find("fullname") or identifier + 1, file.find("maximumgrade")
        group = file.find(*GROUP)
        for row, number in found:
            alias = at(row, identifier).removesuffix(number)
            file.people.append(Person(row, [number], at(row, name), at(row, group), alias))
        for i, title in enumerate(header):
            # Under a translated heading, the maximum is known by its place after the grade.
            first = file.body[0]
            maximum = (at(first, stated) or "an empty cell") if stated else if_numeric(at(first, i + 1))
            file.columns.append(Column(i, title, maximum, is_the_grade=title.casefold() in GRADE))
        return file
