"""Write final scores into a copy of the LMS's own gradebook file."""

import re
from collections import Counter, defaultdict

from ..course import Refusal
from ..lms.people import Person, words
from ..lms.sheet import at
from ..lms.system import Column, GradebookFile
from ..term.facts import ClassList, Exported
from ..term.grades import Grade, as_counted
from ..term.term import Term
from .pages import number

# Words that a column's title may add to a lesson's without meaning another assignment.
FILLERS = {"a", "the", "ridge", "regression", "lesson", "notebook", "homework", "hw", "assignment"}


class Matcher:
    """Finds each grade's lines in the file, by the table that says who is who, with this file added to it."""

    def __init__(self, term: Term, file: ClassList):
        others = [other for other in term.log.lists if other.lms == file.lms and other.id != file.id]
        self.lesson, self.students = file.lesson, term.students_by([*others, file])
        self.filled_before = {
            lesson: title for export in term.log.all(Exported) for lesson, title in export.columns.items()
        }
        self.lines = {self.students.of(file.handle(line)): person for line, person in enumerate(file.people)}

    def match(self, grades: list[Grade]) -> dict[str, list[Person]]:
        """A line that two students could claim is given to neither."""
        found = {grade.student: self._lines(grade) for grade in grades}
        claims = Counter(person for people in found.values() for person in people)
        return {
            name: people for name, people in found.items() if people and all(claims[p] == 1 for p in people)
        }

    def _lines(self, grade: Grade) -> list[Person]:
        # With no class list, only a name links a student's lessons, so this lesson's own sender says more.
        for handles in ([grade.handle], grade.who.handles):
            students = [student for student in dict.fromkeys(map(self.students.of, handles)) if student]
            members = [
                member for student in students for member in self.students.members(student, grade.lesson)
            ]
            lines = [self.lines[student] for student in members or students if student in self.lines]
            if members or len(lines) == 1:
                return lines
            if grade.upload and not grade.who.person:
                break
        return []


def fill(
    file: GradebookFile, matcher: Matcher, grades: list[Grade], lesson: str, column: str | None
) -> tuple[list[str], dict[str, str]]:
    """Changes the file in memory. Returns what to tell the instructor, and each lesson's column."""
    by_lesson: dict[str, list[Grade]] = defaultdict(list)
    for grade in as_counted(grades):
        by_lesson[grade.lesson].append(grade)
    if lesson and matcher.lesson and lesson != matcher.lesson:
        raise Refusal(f"That file is the worksheet of {matcher.lesson}, and not of {lesson}.")
    only = lesson or matcher.lesson
    if only and only not in by_lesson:
        raise Refusal(f"{only} has no grades to fill in.")
    said = []
    targets = _targets(file, {only: by_lesson[only]} if only else by_lesson, column, matcher.filled_before)
    for name, target in targets.items():
        said += _fill_column(file, matcher, by_lesson.pop(name), target)
    if by_lesson and not only:
        said.append(f"No column for {', '.join(by_lesson)}. Name one with --lesson and --column.")
    return said, {name: target.title for name, target in targets.items()}


def _targets(
    file: GradebookFile, lessons: dict[str, list[Grade]], title: str | None, filled_before: dict[str, str]
) -> dict[str, Column]:
    """The column for each lesson. A guess could overwrite another assignment, so doubt is refused."""
    if title:
        named = [c for c in file.columns if words(title) in (words(c.title), words(file.header[c.index]))]
        targets = dict.fromkeys(lessons, named)
    else:
        targets = {
            name: [c for c in file.columns if c.title == filled_before.get(name)]
            or [c for c in file.columns if _is_for(c, rows[0], file)]
            for name, rows in lessons.items()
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
    if column.is_the_grade or words(column.title) == words(grade.lesson):
        return True
    title = set(words(column.title))
    for name in (set(words(grade.lesson)), set(words(grade.result.title))):
        needed = {word for word in name if not word.isdigit()} - FILLERS
        if needed and needed <= title <= name | FILLERS:
            return True
    first_word = words(grade.lesson)[0] if words(grade.lesson) else ""
    if not (first_word.isdigit() and title - FILLERS == {first_word} and title & {"lesson", "ridge"}):
        return False
    return all(
        re.fullmatch(f"({file.lms.no_score})?", at(row, column.index), re.I) for row in file.rows.values()
    )


def _fill_column(file: GradebookFile, matcher: Matcher, grades: list[Grade], column: Column) -> list[str]:
    if column.unfit:
        raise Refusal(f'"{column.title}" {column.unfit}, and download the file again.')
    lesson, points = grades[0].lesson, max(grade.points for grade in grades)
    maximum, comma = _maximum(column) or points, _uses_decimal_comma(file)
    grades = [grade for grade in grades if grade.status != "missing" or grade.excuse_exported]
    is_another = _is_another_assignments(file, matcher, grades)
    matched = {} if is_another else matcher.match(grades)
    lists: dict[str, list[str]] = defaultdict(list)
    filled = 0
    for grade in grades:
        people = matched.get(grade.student, [])
        if not people and not grade.who.dropped:
            lists["Handed in, but not matched to one line of the file"].append(grade.student)
        for person in people:
            cell, remarks = _cell(file, grade, person, at(file.rows[person], column.index), maximum)
            if cell:
                file.sheet.put(file.rows[person], column.index, cell.replace(".", ",") if comma else cell)
                filled += grade.score is not None
            for remark, about in remarks:
                lists[remark] += [] if about in lists[remark][-1:] else [about]
    with_work = {person for people in matched.values() for person in people}
    lists["In the file, with no work matched"] = [
        p.label for p in file.people if p not in with_work and not p.dropped
    ]
    scale = f", scaled from {points:g} to {maximum:g} points" if maximum != points else ""
    if not _maximum(column):
        scale = f", out of {points:g}, as the file gives no maximum"
    said = [f'{lesson}: {filled} scores written to "{column.title}"{scale}.']
    if is_another:
        said.append(
            "  No line matches its work, so this may be another assignment's worksheet. Grade that download first."
        )
    if not filled and file.lms.needs_names and not any(person.name for person in file.people):
        said.append("  This system's downloads give only names. Export with Last Name and First Name.")
    return said + [f"  {title}: {'; '.join(names)}" for title, names in lists.items() if names]


def _is_another_assignments(file: GradebookFile, matcher: Matcher, grades: list[Grade]) -> bool:
    """A worksheet has the same students as every other, so it must be known to be this lesson's."""
    attempts = (attempt for grade in grades if grade.upload for attempt in grade.upload.attempts)
    was_sent_there = any(attempt.system is file.lms and not attempt.came_along for attempt in attempts)
    return file.lms.has_worksheets and not matcher.lesson and was_sent_there


def _cell(
    file: GradebookFile, grade: Grade, person: Person, old: str, maximum: float
) -> tuple[str, list[tuple[str, str]]]:
    """What to write in a student's cell, if anything, and each list that they belong in."""
    system, student = file.lms, grade.student
    if grade.status == "excused":
        remark = (
            "Written as excused"
            if system.excused
            else "Excuse these in the LMS yourself, as its file cannot say so"
        )
        return system.excused, [(remark, student)]
    is_excused_there = re.fullmatch(r"(?i)ex(cused|empt)?", old)
    if grade.status != "graded" or grade.score is None:
        stale = [("Take off the excuse in the LMS yourself, as there is no score to replace it", student)]
        because = f"Not filled in, because {grade.status.replace('_', ' ')}"
        return "", [(because, student), *(stale if is_excused_there and grade.excuse_exported else [])]
    if is_excused_there and not grade.excuse_exported:
        return "", [("Left as excused", student)]
    score = round(grade.score * maximum / grade.points, 2)
    applies = {
        "Above the maximum, which the LMS may refuse": grade.score > grade.points,
        "Sent under a group's name, or a former one, and no other member is credited": is_lone_member(
            grade, person
        ),
        "Enter these zeros in the LMS yourself, as its import may pass over a 0": system.skips_zero
        and not score,
        system.own_late_policy: bool(system.own_late_policy and grade.penalty),
    }
    remarks = [(remark, student) for remark in applies if applies[remark]]
    if re.fullmatch(r"\d+([.,]\d+)?", old) and float(old.replace(",", ".")) != score:
        remarks.append(("An earlier score was replaced", f"{student} ({old})"))
    return number(score), remarks


def is_lone_member(grade: Grade, person: Person) -> bool:
    """Whether this is a group's work, with which only one member has been credited."""
    if grade.upload is None or len(grade.team) > 1 or grade.is_settled:
        return False
    return grade.upload.counted.system.names_a_group(grade.upload.counted.upload.sender, person)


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
