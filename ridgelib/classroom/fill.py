"""Write final scores into a copy of the LMS's own gradebook file."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from . import Refusal
from .folder import ClassFolder, write
from .layouts import MOODLE_GRADE, Column, Layout, Person, read_layout
from .pages import number
from .sheet import at
from .standing import Standing

LARGEST_SHEET = 50 * 2**20


def fill(
    folder: ClassFolder, rows: list[Standing], path: Path, lesson: str | None, column: str | None
) -> list[str]:
    """Returns what to tell the instructor."""
    if path.stat().st_size > LARGEST_SHEET:
        raise Refusal(f"{path.name} is larger than {LARGEST_SHEET // 2**20} MB, which no gradebook file is.")
    layout = read_layout(path.read_bytes(), path.name)
    by_lesson: dict[str, list[Standing]] = defaultdict(list)
    for row in rows:
        by_lesson[row.lesson.name].append(row)
    said = []
    for name, target in _targets(
        layout, {lesson: by_lesson[lesson]} if lesson else by_lesson, column
    ).items():
        said += _fill_column(layout, by_lesson.pop(name), rows, target)
    if by_lesson and not lesson:
        said.append(f"No column for {', '.join(by_lesson)}. Name one with --lesson and --column.")
    copy = folder.root / f"{path.stem}-filled{path.suffix}"
    write(copy, layout.sheet.to_bytes())
    return [*said, f"Upload this file: {copy}"]


def _targets(layout: Layout, lessons: dict[str, list[Standing]], title: str | None) -> dict[str, Column]:
    """The column for each lesson. A guess could overwrite another assignment, so doubt is refused."""
    columns = layout.columns
    listing = ", ".join(f'"{column.title}"' for column in columns) or "none"
    if layout.lms == "moodle":  # a worksheet is for one assignment, which its participant ids reveal
        ids = {person.ids[0] for person in layout.people}
        hits = {
            name: sum(bool(_lms_ids(row, "moodle") & ids) for row in rows) for name, rows in lessons.items()
        }
        likely = {name: rows for name, rows in lessons.items() if 2 * hits[name] > max(hits.values())}
        lessons = likely or lessons
        columns = columns if title else [c for c in columns if c.title.casefold() in MOODLE_GRADE]
    if title:
        columns = [c for c in columns if _words(title) in (_words(c.title), _words(layout.header[c.index]))]
    if title or layout.lms == "moodle":
        targets = dict.fromkeys(lessons, columns)
    else:
        homework = [c for c in columns if not re.search(r"(?i)exam|term|quiz|final|test", c.title)]
        empty = [c for c in homework if not any(at(person.row, c.index) for person in layout.people)]
        # Only a title in the lesson's own words is sure enough to write over scores.
        targets = {
            name: found
            for name in lessons
            if (found := [c for c in homework if _names(c, name)] or [c for c in empty if _numbers(c, name)])
        }
        if not targets and len(lessons) == len(columns) == 1:
            targets = dict.fromkeys(lessons, empty)
    chosen = {name: found[0] for name, found in targets.items() if len(found) == 1}
    if not chosen or len(chosen) < len(targets) or len({c.index for c in chosen.values()}) < len(chosen):
        raise Refusal(
            f"It is not clear which column is for which lesson. Lessons: {', '.join(lessons) or 'none'}. "
            f"Columns: {listing}. Name one of each, with --lesson and --column."
        )
    return chosen


def _names(column: Column, lesson: str) -> bool:
    named = {word for word in _words(lesson) if not word.isdigit()}
    return bool(named) and named <= set(_words(column.title))


def _numbers(column: Column, lesson: str) -> bool:
    first = _words(lesson)[0]
    return first.isdigit() and bool(
        re.search(rf"\b(lesson|ridge) 0*{int(first)}\b", " ".join(_words(column.title)))
    )


def _words(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+|\d+", plain)


def _lms_ids(row: Standing, lms: str) -> set[str]:
    return {a.lms_id.casefold() for a in row.history.attempts if a.lms == lms} if row.history else set()


def _match(layout: Layout, rows: list[Standing], everyone: list[Standing]) -> dict[str, Person]:
    """Pair students with lines of the file, by the surest evidence first, and only where it is one to one."""
    ids: dict[str, set[str]] = defaultdict(set)
    for row in rows if layout.lms == "moodle" else everyone:
        ids[row.student] |= _lms_ids(row, layout.lms)

    def name(row: Standing) -> str:
        return " ".join(sorted(_words(row.history.current.name if row.history else row.student)))

    def their_name(person: Person) -> str:
        return " ".join(sorted(_words(person.name)))

    # Brightspace's downloads carry a number that its gradebook leaves out, so names must serve.
    by_id = layout.lms != "brightspace"
    rules: list[tuple[Callable[[Standing], set[str]], Callable[[Person], set[str]]]] = [
        (lambda r: ids[r.student] if by_id else set(), lambda p: {p.ids[0]}),
        (lambda r: set() if ids[r.student] else {r.student.casefold()}, lambda p: set(p.ids)),
        (lambda r: set() if by_id and ids[r.student] else {name(r)}, lambda p: {their_name(p)}),
        # A typed id could be anyone's, so it only ever decides between namesakes.
        (
            lambda r: set() if by_id and ids[r.student] else {f"{name(r)}/{r.record.typed_id}"},
            lambda p: {f"{their_name(p)}/{i}" for i in p.ids if i},
        ),
    ]
    pairs: dict[str, Person] = {}
    for ours, theirs in rules:
        index: dict[str, list[Person]] = defaultdict(list)
        for person in layout.people:
            for key in theirs(person) - {""}:
                index[key].append(person)
        found = {
            r.student: [p for key in ours(r) for p in index[key]]
            for r in rows
            if r.history and r.student not in pairs
        }
        claims = Counter(id(p) for people in (*found.values(), pairs.values()) for p in people)
        pairs |= {
            student: people[0]
            for student, people in found.items()
            if len(people) == claims[id(people[0] if people else 0)] == 1
        }
    return pairs


def _fill_column(layout: Layout, rows: list[Standing], everyone: list[Standing], column: Column) -> list[str]:
    lesson, pairs = rows[0].lesson, _match(layout, rows, everyone)
    maximum = _maximum(column) or lesson.points
    numbers = [c.maximum for c in layout.columns] + [
        at(p.row, c.index) for p in layout.people for c in layout.columns
    ]
    marks = {match[1] for text in numbers if (match := re.fullmatch(r"\d+([.,])\d{1,2}", text))}
    comma = marks == {","} or (not marks and layout.sheet.separator == ";")
    lists: dict[str, list[str]] = defaultdict(list)
    filled = 0
    for row in rows:
        person = pairs.get(row.student)
        if not row.history:
            continue
        if not person:
            lists["Handed in, but not matched to one line of the file"].append(row.student)
        elif row.status != "graded" or row.score is None:
            lists[f"Not filled in, because {row.status.replace('_', ' ')}"].append(row.student)
        elif re.search(r"(?i)^ex(cused|empt)?$", old := at(person.row, column.index)):
            lists["Left as excused"].append(row.student)
        else:
            score = number(round(row.score * maximum / lesson.points, 2))
            if re.fullmatch(r"\d+([.,]\d+)?", old) and float(old.replace(",", ".")) != float(score):
                lists["An earlier score was replaced"].append(f"{row.student} ({old})")
            layout.sheet.put(person.row, column.index, score.replace(".", ",") if comma else score)
            filled += 1
    matched = {id(person) for person in pairs.values()}
    lists["In the file, with no work matched"] = [p.label for p in layout.people if id(p) not in matched]
    scale = f", scaled from {lesson.points:g} to {maximum:g} points" * (maximum != lesson.points)
    scale += f", out of {lesson.points:g}, as the file gives no maximum" * (not _maximum(column))
    said = [f'{lesson.name}: {filled} scores written to "{column.title}"{scale}.']
    if (
        layout.lms == "brightspace"
        and len(pairs) < sum(bool(row.history) for row in rows)
        and not any(person.name for person in layout.people)
    ):
        said.append(
            "  Brightspace's downloads name students only by name. Export with Last Name and First Name."
        )
    return said + [f"  {title}: {'; '.join(names)}" for title, names in lists.items() if names]


def _maximum(column: Column) -> float:
    if not column.maximum:
        return 0
    if not re.fullmatch(r"\d+([.,](\d{1,2}|\d{4,}))?", column.maximum):
        raise Refusal(
            f'The maximum of "{column.title}", {column.maximum}, is not a plain number such as 100 or 12.5.'
        )
    return float(column.maximum.replace(",", "."))
