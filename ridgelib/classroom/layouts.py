"""Find the students and the grade columns in an LMS's gradebook file."""

import re
from dataclasses import dataclass, field

from . import Refusal
from .sheet import Field, Sheet, at

# Moodle translates its headings.
MOODLE_GRADE = """grade bewertung note calificación nota valutazione voto cijfer beoordeling ocena betyg karakter
    arvosana hodnocení оценка 評点 成绩""".split()
MOODLE_ID = re.compile(r"\D+?(\d+)")


@dataclass
class Column:
    index: int
    title: str
    maximum: str = ""


@dataclass
class Person:
    row: list[Field]
    label: str
    ids: list[str]  # the first is the one that the LMS puts in a download's file names, if there is one
    name: str = ""


@dataclass
class Layout:
    lms: str
    sheet: Sheet
    header: list[str]
    columns: list[Column] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)


def read_layout(data: bytes, name: str) -> Layout:
    for separator in ",;\t|":
        sheet = Sheet(data, separator)
        for start, row in enumerate(sheet.rows[:30]):
            header = [" ".join(cell.text.split()) for cell in row]
            body = [row for row in sheet.rows[start + 1 :] if any(cell.text for cell in row)]
            body = [row for row in body if [cell.text for cell in row] != header]
            for reader in (_canvas, _brightspace, _blackboard, _moodle):
                if len(header) > 1 and (layout := reader(sheet, header, body)):
                    return layout
    raise Refusal(
        f"{name} has no header row of a Canvas, Moodle, Blackboard or Brightspace gradebook. "
        "Export it again, or save it from the spreadsheet as CSV UTF-8."
    )


def _find(header: list[str], *names: str) -> int | None:
    plain = [re.sub(r"[ _#-]", "", title).casefold() for title in header]
    return next((plain.index(name) for name in names if name in plain), None)


def _if_numeric(text: str) -> str:
    return text if re.fullmatch(r"\d[\d.,eE+]*", text) else ""


def _columns(header: list[str], pattern: str) -> list[Column]:
    matches = [(i, re.fullmatch(pattern, title, re.I)) for i, title in enumerate(header)]
    return [
        Column(i, match["title"].strip(), match.groupdict().get("max") or "") for i, match in matches if match
    ]


def _people(
    body: list[list[Field]], header: list[str], ids: list[int | None], *names: int | None
) -> list[Person]:
    names = names or (_find(header, "firstname"), _find(header, "lastname", "surname"))
    people = []
    for row in body:
        known = [re.sub(r"^[#']+|(?<=\d)\.0$", "", at(row, column)).casefold() for column in ids]
        name = " ".join(at(row, column) for column in names).strip()
        if any(known):
            people.append(Person(row, f"{name} ({next(filter(None, known))})".strip(), known, name))
    return people


def _canvas(sheet: Sheet, header: list[str], body: list[list[Field]]) -> Layout | None:
    student, number = _find(header, "student", "lastname"), _find(header, "id")
    if student is None or number is None:
        return None
    columns = _columns(header, r"(?P<title>.+?)[ _]?\(\d+\)")
    for row in body:
        if not at(row, number):  # "Points Possible", in some language, or the row of posting policies
            for column in columns:
                column.maximum = _if_numeric(at(row, column.index)) or column.maximum
    ids = [number, _find(header, "sisuserid"), _find(header, "sisloginid")]
    return Layout(
        "canvas", sheet, header, columns, _people(body, header, ids, student, _find(header, "firstname"))
    )


def _brightspace(sheet: Sheet, header: list[str], body: list[list[Field]]) -> Layout | None:
    columns = _columns(
        header, r"(?P<title>.+?)[ _]Points[ _]Grade(?:.*?Max[ _]?Points:[ _]?(?P<max>[\d.,]+))?.*"
    )
    ids = [_find(header, "orgdefinedid"), _find(header, "username")]
    if ids == [None, None] or not (columns or _find(header, "endoflineindicator")):
        return None
    return Layout("brightspace", sheet, header, columns, _people(body, header, ids))


def _blackboard(sheet: Sheet, header: list[str], body: list[list[Field]]) -> Layout | None:
    if (username := _find(header, "username")) is None:
        return None
    columns = _columns(header, r"(?P<title>.+?)[ _]?\[Total[ _]Pts:[ _]?(?P<max>[\d.,]+).*?\][ _]?\|\d+")
    return Layout(
        "blackboard", sheet, header, columns, _people(body, header, [username, _find(header, "studentid")])
    )


def _moodle(sheet: Sheet, header: list[str], body: list[list[Field]]) -> Layout | None:
    # The identifier reads "Participant 123" in some language, and Moodle puts it first.
    identifier = _find(header, "identifier") or next((i for i, title in enumerate(header) if title), 0)
    found = [(row, match) for row in body if (match := MOODLE_ID.fullmatch(at(row, identifier)))]
    is_header = sum(map(bool, header)) >= 3 and not re.search(r"[\d\0]", "".join(header))
    if not (is_header and found and found[0][0] is body[0]):
        return None
    name = _find(header, "fullname") or identifier + 1
    people = [Person(row, f"{at(row, name)} ({match[1]})", [match[1]], at(row, name)) for row, match in found]
    layout = Layout("moodle", sheet, header, people=people)
    for i, title in enumerate(header):
        if stated := _find(header, "maximumgrade"):
            maximum = at(found[0][0], stated) or "an empty cell"
        else:  # in any language, it follows the grade
            maximum = _if_numeric(at(found[0][0], i + 1))
        layout.columns.append(Column(i, title, maximum))
    return layout
