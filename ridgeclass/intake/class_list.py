"""Keep the class list in step with the LMS's gradebook file, and say whose each submission is."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from .. import lms
from ..course import Refusal
from ..course.attempts import Histories, History, Key, by_lesson
from ..course.folder import safe_name
from ..course.results import Result
from ..course.roster import Person, Roster, Worksheet
from ..lms.people import Clues, People, letters
from ..lms.system import GradebookFile, Lms


def enrol(roster: Roster, file: GradebookFile, histories: Histories) -> list[str]:
    """Add those who are new in the file, and drop those who are gone. Returns what to tell the instructor."""
    system, lines = file.lms, [line for line in file.people if not line.dropped]
    if roster.people and roster.lms != system.name:
        raise Refusal(
            f"The class list is from {roster.lms.title()}, and this file is from {system.name.title()}."
        )
    if not lines:
        raise Refusal("The file lists no students. The class list is as it was.")
    if not all(line.name or (system.id_in_gradebook and system.id_lasts) for line in lines):
        raise Refusal("The file does not name every student. Export it with names, and not anonymously.")
    if twice := [
        number for number, count in Counter(line.ids[0] for line in lines).items() if number and count > 1
    ]:
        raise Refusal(
            f"The file has more than one line for {', '.join(twice[:5])}. Keep one for each student."
        )
    was_active = {person.student for person in roster.people if not person.dropped}
    _link(roster, system, lines)
    linked = {line.student for line in lines}
    # A namesake with no id cannot be told from the others who are already on the list.
    nameless = {
        letters(p.name) for p in roster.people if p.student not in linked and not system.lasting_ids(p)
    }
    unsure = [line for line in lines if not line.student and letters(line.name) in nameless]
    unsure_names = {letters(line.name) for line in unsure}
    _name(
        [line for line in lines if not line.student and line not in unsure], lines, roster, system, histories
    )
    people = {p.student: replace(p, dropped=letters(p.name) not in unsure_names) for p in roster.people}
    for line in (line for line in lines if line.student):
        ids = line.ids if system.id_lasts else ["", *line.ids[1:]]
        people[line.student] = Person(ids, line.name, student=line.student)
    roster.lms, roster.people = system.name, list(people.values())
    for sheet in roster.worksheets:  # one may have been read before its students were on the list
        _link(roster, system, sheet.people)
    active = {student for student, person in people.items() if not person.dropped}
    lists = {
        "Joined": sorted(active - was_active) if was_active else [],
        "Dropped": sorted(was_active - active),
        "Namesakes whom the file gives no lasting id, such as an email address": [
            line.label for line in unsure
        ],
    }
    said = [f"{title}: {'; '.join(names)}" for title, names in lists.items() if names]
    return [f"The class list has {len(active)} student{'' if len(active) == 1 else 's'}.", *said]


def _link(roster: Roster, system: Lms, lines: list[Person]) -> None:
    """Give each line the student that it already is on the class list."""
    clues = {p.student: Clues([], p.name, ids=system.lasting_ids(p)) for p in roster.people}
    # Where a system has an id of its own, the others can be blank, or be given to someone else.
    if system.id_lasts and system.id_in_gradebook:
        own = {p.ids[0]: p.student for p in roster.people if p.ids[0]}
    else:
        own = {p.ids[0]: p.student for sheet in roster.worksheets for p in sheet.people}
    for line in lines:
        line.student = line.student or own.get(line.ids[0], "")
        clues.pop(line.student, None)
    for student, [line] in People(system, [line for line in lines if not line.student]).match(clues).items():
        line.student = student


def _name(new: list[Person], lines: list[Person], roster: Roster, system: Lms, histories: Histories) -> None:
    """A student keeps the name that their work is filed under, unless a namesake could have it too."""
    people, filed = People(system, lines, system.id_lasts), dict[Person, str]()
    for group in by_lesson(histories).values():
        for student, (line, *others) in people.match(_clues(group, {})).items():
            if not others and letters(student) != letters(line.group):
                filed[line] = filed.get(line, student)
    namesakes = Counter(letters(line.name) for line in lines)
    taken = {person.student.casefold() for person in roster.people}
    for line in new:
        taken |= {safe_name(line.name).casefold()} if namesakes[letters(line.name)] > 1 else set()
        names = [filed.get(line, ""), *map(safe_name, system.student_names(line))]
        free = (name for name in names if name and name.casefold() not in taken)
        line.student = next(free, f"{names[-1]}_{len(taken)}")
        taken.add(line.student.casefold())


def add_worksheet(roster: Roster, file: GradebookFile, histories: Histories, lesson: str | None) -> str:
    """Keep what a file for one assignment says of groups and lateness. Returns its lesson, if that is known."""
    _link(roster, file.lms, file.people)
    numbers, sheet = {line.ids[0] for line in file.people}, Worksheet(file.people)
    earlier = [other for other in roster.worksheets if any(line.ids[0] in numbers for line in other.people)]
    others = [other for other in roster.worksheets if other not in earlier]
    lessons = _lessons_of(sheet, file.lms, histories)
    known = [lesson] if lesson else [other.lesson for other in earlier if other.lesson]
    if not (known and known[0] in lessons):
        known = sorted(lessons - {other.lesson for other in others})
    if len(known) == 1:
        _attach(sheet, known[0], file.lms, histories, is_fresh=True)
    roster.lms = file.lms.name
    roster.worksheets = [
        *(other for other in others if not sheet.lesson or other.lesson != sheet.lesson),
        sheet,
    ]
    return sheet.lesson


def attach_worksheets(roster: Roster, histories: Histories) -> None:
    """Worksheets that were read before the work came."""
    system = lms.system(roster.lms)
    waiting = [sheet for sheet in roster.worksheets if not sheet.lesson]
    for sheet in reversed(waiting):
        lessons = _lessons_of(sheet, system, histories) - {other.lesson for other in roster.worksheets}
        if len(lessons) == 1:
            _attach(sheet, lessons.pop(), system, histories, is_fresh=False)


def _lessons_of(sheet: Worksheet, system: Lms, histories: Histories) -> set[str]:
    people = People(system, sheet.people)
    return {history.lesson for history in histories.values() if people.sent(history.current)}


def _attach(sheet: Worksheet, lesson: str, system: Lms, histories: Histories, is_fresh: bool) -> None:
    people, sheet.lesson = People(system, sheet.people), lesson
    for history in by_lesson(histories)[lesson]:
        for line in people.sent(history.current):
            line.attempt = history.current.id if is_fresh or line.submitted else ""


def owners(
    roster: Roster, lesson: str, histories: list[History], results: Mapping[Key, Result]
) -> dict[str, list[str]]:
    """The students behind each name under which a lesson's work is filed."""
    if not roster.people:
        return {}
    system, lines = lms.system(roster.lms), {line.student: line for line in roster.lines(lesson)}
    people = [lines.get(person.student, person) for person in roster.people]
    matched = People(system, people, system.id_lasts).match(_clues(histories, results))
    found = {}
    listed = {person.student for person in people}
    for history in histories:
        name = history.student
        # Work that is not known to be a listed student's must not pass for theirs by its name.
        stranger = safe_name(f"{name}_{history.current.lms_id}") if name in listed else name
        found[name] = [person.student for person in matched.get(name, [])] or [stranger]
    return found


def filed_under(roster: Roster, histories: Histories) -> dict[Key, str]:
    """The name under which each listed student's own work on a lesson is filed."""
    return {
        (students[0], lesson): name
        for lesson, group in by_lesson(histories).items()
        for name, students in owners(roster, lesson, group, {}).items()
        if len(students) == 1
    }


def _clues(histories: list[History], results: Mapping[Key, Result]) -> dict[str, Clues]:
    clues = {}
    for history in histories:
        result = results.get((history.student, history.lesson))
        clues[history.student] = Clues(
            history.attempts, history.current.name, result.typed_id if result else ""
        )
    return clues
