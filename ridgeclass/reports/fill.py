"""Write final scores into a copy of the LMS's own gradebook file."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from .. import lms
from ..course import Refusal
from ..course.folder import ClassFolder, write
from ..course.grades import Grade
from ..lms.sheet import at
from ..lms.system import Column, GradebookFile, Person
from .pages import number

LARGEST_SHEET = 50 * 2**20
# Words that a column's title may add to a lesson's without meaning another assignment.
FILLERS = {"a", "the", "ridge", "regression", "lesson", "notebook", "homework", "hw", "assignment"}


def fill(
    folder: ClassFolder, rows: list[Grade], path: Path, lesson: str | None, column: str | None
) -> list[str]:
    """Returns what to tell the instructor."""
    if path.stat().st_size > LARGEST_SHEET:
        raise Refusal(f"{path.name} is larger than {LARGEST_SHEET // 2**20} MB, which no gradebook file is.")
    file = lms.read_gradebook(path.read_bytes(), path.name)
    by_lesson: dict[str, list[Grade]] = defaultdict(list)
    for row in rows:
        by_lesson[row.lesson].append(row)
    said = []
    for name, target in _targets(file, {lesson: by_lesson[lesson]} if lesson else by_lesson, column).items():
        said += _fill_column(file, by_lesson.pop(name), rows, target)
    if by_lesson and not lesson:
        said.append(f"No column for {', '.join(by_lesson)}. Name one with --lesson and --column.")
    copy = folder.root / f"{path.stem}-filled{path.suffix}"
    write(copy, file.sheet.to_bytes())
    return [*said, f"Upload this file: {copy}"]


def _targets(file: GradebookFile, lessons: dict[str, list[Grade]], title: str | None) -> dict[str, Column]:
    """The column for each lesson. A guess could overwrite another assignment, so doubt is refused."""
    if not file.lms.id_lasts:  # the file is for one assignment, which its ids reveal
        ids = {person.ids[0] for person in file.people}
        lessons = {
            n: rows for n, rows in lessons.items() if any(_lms_ids(r, file) & ids for r in rows)
        } or lessons
    if title:
        named = [c for c in file.columns if _words(title) in (_words(c.title), _words(file.header[c.index]))]
        targets = dict.fromkeys(lessons, named)
    else:
        targets = {
            name: [c for c in file.columns if _is_for(c, rows[0], file)] for name, rows in lessons.items()
        }
    chosen = {name: found[0] for name, found in targets.items() if found}
    if not chosen or len({column.index for column in chosen.values()}) < sum(map(len, targets.values())):
        listing = ", ".join(f'"{column.title}"' for column in file.columns) or "none"
        raise Refusal(
            f"It is not clear which column is for which lesson. Lessons: {', '.join(lessons) or 'none'}. "
            f"Columns: {listing}. Name one of each, with --lesson and --column."
        )
    return chosen


def _is_for(column: Column, grade: Grade, file: GradebookFile) -> bool:
    """Whether the title is the lesson's name or heading and nothing else, or is "Lesson 2" over no scores."""
    title = set(_words(column.title))
    for name in (set(_words(grade.lesson)), set(_words(grade.result.title))):
        if (
            words := {word for word in name if not word.isdigit()} - FILLERS
        ) and words <= title <= name | FILLERS:
            return True
    numbered = title - FILLERS == set(filter(str.isdigit, _words(grade.lesson)[:1])) != set()
    empty = all(at(person.row, column.index) in ("", "N/A") for person in file.people)
    return column.is_the_grade or (numbered and empty and bool(title & {"lesson", "ridge"}))


def _words(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+|[1-9]\d*", plain)


def _lms_ids(row: Grade, file: GradebookFile) -> set[str]:
    return (
        {a.lms_id.casefold() for a in row.history.attempts if a.lms == file.lms.name}
        if row.history
        else set()
    )


def _match(file: GradebookFile, rows: list[Grade], everyone: list[Grade]) -> dict[str, Person]:
    """Pair students with lines of the file, by the surest evidence first, and only where it is one to one."""
    ids: dict[str, set[str]] = defaultdict(set)
    for row in everyone if file.lms.id_lasts else rows:
        ids[row.student] |= _lms_ids(row, file)

    def name(row: Grade) -> str:
        return " ".join(sorted(_words(row.history.current.name if row.history else row.student)))

    def their_name(person: Person) -> str:
        return " ".join(sorted(_words(person.name)))

    by_id = file.lms.id_in_gradebook
    rules: list[tuple[Callable[[Grade], set[str]], Callable[[Person], set[str]]]] = [
        (lambda r: ids[r.student] if by_id else set(), lambda p: {p.ids[0]}),
        (lambda r: set() if ids[r.student] else {r.student.casefold()}, lambda p: set(p.ids)),
        (lambda r: set() if by_id and ids[r.student] else {name(r)}, lambda p: {their_name(p)}),
        # A typed id could be anyone's, so it only ever decides between namesakes.
        (
            lambda r: set() if by_id and ids[r.student] else {f"{name(r)}/{r.result.typed_id}"},
            lambda p: {f"{their_name(p)}/{i}" for i in p.ids if i},
        ),
    ]
    pairs: dict[str, Person] = {}
    for ours, theirs in rules:
        index: dict[str, list[Person]] = defaultdict(list)
        for person in file.people:
            for key in theirs(person) - {""}:
                index[key].append(person)
        found = {
            r.student: [p for key in ours(r) for p in index[key]]
            for r in rows
            if r.history and r.student not in pairs
        }
        claims = Counter(person for people in (*found.values(), pairs.values()) for person in people)
        pairs |= {student: one[0] for student, one in found.items() if len(one) == 1 and claims[one[0]] == 1}
    return pairs


def _fill_column(file: GradebookFile, rows: list[Grade], everyone: list[Grade], column: Column) -> list[str]:
    lesson, points, pairs = rows[0].lesson, max(row.points for row in rows), _match(file, rows, everyone)
    maximum = _maximum(column) or points
    numbers = [c.maximum for c in file.columns] + [
        at(p.row, c.index) for p in file.people for c in file.columns
    ]
    marks = {match[1] for text in numbers if (match := re.fullmatch(r"\d+([.,])\d{1,2}", text))}
    comma = marks == {","} or (not marks and file.sheet.separator == ";")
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
            score = number(round(row.score * maximum / row.points, 2))
            if re.fullmatch(r"\d+([.,]\d+)?", old) and float(old.replace(",", ".")) != float(score):
                lists["An earlier score was replaced"].append(f"{row.student} ({old})")
            file.sheet.put(person.row, column.index, score.replace(".", ",") if comma else score)
            filled += 1
    matched = set(pairs.values())
    lists["In the file, with no work matched"] = [p.label for p in file.people if p not in matched]
    scale = f", scaled from {points:g} to {maximum:g} points" if maximum != points else ""
    if not _maximum(column):
        scale = f", out of {points:g}, as the file gives no maximum"
    said = [f'{lesson}: {filled} scores written to "{column.title}"{scale}.']
    if (
        not file.lms.id_in_gradebook
        and len(pairs) < sum(bool(row.history) for row in rows)
        and not any(person.name for person in file.people)
    ):
        said.append("  This system's downloads give only names. Export with Last Name and First Name.")
    return said + [f"  {title}: {'; '.join(names)}" for title, names in lists.items() if names]


def _maximum(column: Column) -> float:
    if not column.maximum:
        return 0
    if not re.fullmatch(r"\d+([.,](\d{1,2}|\d{4,}))?", column.maximum):
        raise Refusal(
            f'The maximum of "{column.title}", {column.maximum}, is not a plain number such as 100 or 12.5.'
        )
    return float(column.maximum.replace(",", "."))
