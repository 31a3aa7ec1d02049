"""Write final scores into a copy of the LMS's own gradebook file."""

import re
from collections import defaultdict

from ..course import Refusal
from ..course.attempts import Attempt
from ..course.grades import Grade
from ..course.roster import Person
from ..lms.people import Clues, People, words
from ..lms.sheet import at
from ..lms.system import Column, GradebookFile, Lms
from .pages import number

# Words that a column's title may add to a lesson's without meaning another assignment.
FILLERS = {"a", "the", "ridge", "regression", "lesson", "notebook", "homework", "hw", "assignment"}
LONE_MEMBER = (
    "Sent under a group's name, or a former one. The files name no other member: add each with `--with`"
)


def fill(file: GradebookFile, rows: list[Grade], lesson: str | None, column: str | None) -> list[str]:
    """Changes the file in memory. Returns what to tell the instructor."""
    by_lesson: dict[str, list[Grade]] = defaultdict(list)
    for row in rows:
        by_lesson[row.lesson].append(row)
    if lesson and lesson not in by_lesson:
        raise Refusal(f"{lesson} has no grades to fill in.")
    said = []
    for name, target in _targets(file, {lesson: by_lesson[lesson]} if lesson else by_lesson, column).items():
        said += _fill_column(file, by_lesson.pop(name), rows, target)
    if by_lesson and not lesson:
        said.append(f"No column for {', '.join(by_lesson)}. Name one with --lesson and --column.")
    return said


def _targets(file: GradebookFile, lessons: dict[str, list[Grade]], title: str | None) -> dict[str, Column]:
    """The column for each lesson. A guess could overwrite another assignment, so doubt is refused."""
    if not file.lms.id_lasts:  # the file is for one assignment, which its ids reveal
        people = People(file.lms, file.people)
        sent = {
            r.lesson
            for rows in lessons.values()
            for r in rows
            if r.history and people.sent(r.history.current)
        }
        lessons = {name: rows for name, rows in lessons.items() if name in sent} or lessons
    if title:
        named = [c for c in file.columns if words(title) in (words(c.title), words(file.header[c.index]))]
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
    title = set(words(column.title))
    for name in (set(words(grade.lesson)), set(words(grade.result.title))):
        needed = {word for word in name if not word.isdigit()} - FILLERS
        if needed and needed <= title <= name | FILLERS:
            return True
    numbered = title - FILLERS == set(filter(str.isdigit, words(grade.lesson)[:1])) != set()
    empty = all(
        re.fullmatch(f"({file.lms.no_score})?", at(row, column.index), re.I) for row in file.rows.values()
    )
    return column.is_the_grade or (numbered and empty and bool(title & {"lesson", "ridge"}))


def _match(file: GradebookFile, rows: list[Grade], everyone: list[Grade]) -> dict[str, list[Person]]:
    people = People(file.lms, file.people)
    here = [g.upload.current for g in rows if g.upload and g.upload.current.lms == file.lms.name]
    if not file.lms.id_lasts and here and not any(map(people.sent, here)):
        return {}  # the file of another assignment, though it has the same students
    attempts: dict[str, list[Attempt]] = defaultdict(list)
    names = {}
    for grade in (grade for grade in everyone + rows if grade.upload and not grade.group):
        assert grade.upload
        names[grade.student] = grade.upload.current.name
        if file.lms.id_lasts or grade.lesson == rows[0].lesson:
            attempts[grade.student] += grade.upload.attempts
    clues = {}
    for grade in (grade for grade in rows if grade.status != "missing"):
        person, typed = grade.person, grade.result.typed_id if grade.history is grade.upload else ""
        name = person.name if person else names.get(grade.student, "")
        clues[grade.student] = Clues(
            attempts[grade.student], name, typed, file.lms.lasting_ids(person) if person else []
        )
    return people.match(clues)


def _fill_column(file: GradebookFile, rows: list[Grade], everyone: list[Grade], column: Column) -> list[str]:
    if column.unfit:
        raise Refusal(f'"{column.title}" {column.unfit}, and download the file again.')
    matched, points = _match(file, rows, everyone), max(row.points for row in rows)
    maximum, comma = _maximum(column) or points, _uses_decimal_comma(file)
    lists: dict[str, list[str]] = defaultdict(list)
    filled = 0
    for row in (row for row in rows if row.status != "missing"):
        if row.student not in matched:
            if not row.dropped:
                lists["Handed in, but not matched to one line of the file"].append(row.student)
        elif row.status == "excused" and file.lms.excused:
            for person in matched[row.student]:
                file.sheet.put(file.rows[person], column.index, file.lms.excused)
            lists["Written as excused"].append(row.student)
        elif row.status == "excused":
            lists["Excuse these in the LMS yourself, as its file cannot say so"].append(row.student)
        elif row.status != "graded" or row.score is None:
            lists[f"Not filled in, because {row.status.replace('_', ' ')}"].append(row.student)
        else:
            score = number(round(row.score * maximum / row.points, 2))
            for person in matched[row.student]:
                old = at(file.rows[person], column.index)
                if re.search(r"(?i)^ex(cused|empt)?$", old):
                    lists["Left as excused"].append(row.student)
                    continue
                if re.fullmatch(r"\d+([.,]\d+)?", old) and float(old.replace(",", ".")) != float(score):
                    lists["An earlier score was replaced"].append(f"{row.student} ({old})")
                if row.score > row.points:
                    lists["Above the maximum, which the LMS may refuse"].append(row.student)
                if is_lone_member(row, person, file.lms):
                    lists[LONE_MEMBER].append(row.student)
                file.sheet.put(file.rows[person], column.index, score.replace(".", ",") if comma else score)
                filled += 1
    with_work = {person for people in matched.values() for person in people}
    lists["In the file, with no work matched"] = [
        p.label for p in file.people if p not in with_work and not p.dropped
    ]
    scale = f", scaled from {points:g} to {maximum:g} points" if maximum != points else ""
    if not _maximum(column):
        scale = f", out of {points:g}, as the file gives no maximum"
    said = [f'{rows[0].lesson}: {filled} scores written to "{column.title}"{scale}.']
    if not (filled or file.lms.id_in_gradebook or any(person.name for person in file.people)):
        said.append("  This system's downloads give only names. Export with Last Name and First Name.")
    return said + [f"  {title}: {'; '.join(names)}" for title, names in lists.items() if names]


def is_lone_member(grade: Grade, person: Person, system: Lms) -> bool:
    """Whether this is a group's work, with which only one member has been credited."""
    alone = len(grade.team) == 1 and not grade.is_settled
    return alone and grade.upload is not None and system.names_a_group(grade.upload.current, person)


def _uses_decimal_comma(file: GradebookFile) -> bool:
    numbers = [c.maximum for c in file.columns] + [
        at(row, c.index) for row in file.rows.values() for c in file.columns
    ]
    signs = {match[1] for text in numbers if (match := re.fullmatch(r"\d+([.,])\d{1,2}", text))}
    return signs == {","} or (not signs and file.sheet.separator == ";")


def _maximum(column: Column) -> float:
    if not column.maximum:
        return 0
    if not re.fullmatch(r"\d+([.,](\d{1,2}|\d{4,}))?", column.maximum):
        raise Refusal(
            f'The maximum of "{column.title}", {column.maximum}, is not a plain number such as 100 or 12.5.'
        )
    return float(column.maximum.replace(",", "."))
