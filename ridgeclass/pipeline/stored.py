"""The grades as they stand, from what is stored, with no student code run."""

from collections.abc import Collection, Iterable

from ..authoring.student_copy import load_lessons
from ..course import Refusal
from ..course.attempts import Histories, Key, by_lesson, load_histories
from ..course.credit import Credit
from ..course.decisions import Decision, load_decisions
from ..course.exports import Exports
from ..course.folder import ClassFolder
from ..course.grade_calculator import GradeCalculator, fullest
from ..course.grades import Grade, Mark
from ..course.lesson import Lesson, full_name
from ..course.results import NOTEBOOK_PAGE, Result, inputs_digest
from ..course.roster import Roster
from ..gradebook.database import Gradebook, open_gradebook
from ..gradebook.upgrade import upgrade
from ..intake import class_list, timing


class Ungraded(Refusal):
    """Some work must be run before any grade can be given."""


def stored_grades(folder: ClassFolder, with_answers: Collection[str] = ()) -> list[Grade]:
    """The grades as they stand, with no code run. Results of the lessons in `with_answers` get their solutions."""
    lessons, histories = load_lessons(folder.source), load_histories(folder)
    with open_gradebook(folder) as book:
        results, marks = book.results(), book.marks()
        if stale := stale_work(folder, lessons, histories, results, marks):
            names = ", ".join(sorted({lesson for _, lesson in stale}))
            raise Ungraded(
                f"{names} or its work has changed since it was graded. Run: ridgelib grade {folder.root}"
            )
        for key in (key for key in histories if key[1] in with_answers):
            results[key].solutions = book.solutions(*key)
        return class_grades(folder, lessons, histories, results, marks, book)


def stale_work(
    folder: ClassFolder,
    lessons: dict[str, Lesson],
    histories: Histories,
    results: dict[Key, Result],
    marks: dict[Key, dict[str, Mark]],
) -> set[Key]:
    """Work whose result is missing or out of date, or whose automatic marks something else has rewritten."""
    stale = set()
    for key, history in histories.items():
        if key[1] not in lessons or not lessons[key[1]].is_graded:
            raise Refusal(
                f"Work has been handed in for {key[1]}, but {folder.source} no longer has its questions."
            )
        result = results.get(key)
        if (
            result is None
            or result.inputs != inputs_digest(lessons[key[1]], history, folder.limits)
            or any(marks[key][q.id].auto != (None if result.holds else q.automatic) for q in result.questions)
            or (
                not result.holds
                and not (folder.path("autograded", *key) / NOTEBOOK_PAGE).exists()
                and result.answers
            )
        ):
            stale.add(key)
    return stale


def credits(
    lessons: Iterable[str],
    histories: Histories,
    results: dict[Key, Result],
    roster: Roster,
    decisions: list[Decision],
) -> dict[str, Credit]:
    work, listed = by_lesson(histories), {person.student for person in roster.people}
    return {
        name: Credit(
            work[name],
            class_list.owners(roster, name, work[name], results),
            [decision for decision in decisions if decision.lesson == name],
            listed,
        )
        for name in lessons
    }


def class_grades(
    folder: ClassFolder,
    lessons: dict[str, Lesson],
    histories: Histories,
    results: dict[Key, Result],
    marks: dict[Key, dict[str, Mark]],
    book: Gradebook,
) -> list[Grade]:
    """A grade for every student, in each lesson in which anyone has work or a score."""
    roster, decisions, exports = Roster.load(folder), load_decisions(folder), Exports.load(folder)
    rule, people = folder.settings.late, {person.student: person for person in roster.people}
    due = book.due_dates() | {full_name(name, lessons): rule.deadline(name) for name in rule.due}
    late = timing.lateness(histories, roster, rule, due, book.extensions())
    students = {student for student, person in people.items() if not person.dropped}
    if not people:
        students = {*book.students(), *(student for student, _ in histories)}
    calculator, work = GradeCalculator(results, marks, students, people, late, rule), by_lesson(histories)
    unsent = {decision.lesson for decision in decisions if decision.kind == "score" and not decision.attempt}
    names = sorted({*work, *unsent, *exports.scores} & lessons.keys())
    grades = []
    for name, credit in credits(names, histories, results, roster, decisions).items():
        if name in unsent or not work[name]:
            outline = Result.empty(lessons[name])
        else:
            outline = fullest([results[history.student, name] for history in work[name]])
        grades += calculator.grades(name, credit, outline)
    optional = {full_name(name, lessons) for name in folder.settings.optional}
    grades = [grade for grade in grades if grade.status != "missing" or grade.lesson not in optional]
    for grade in grades:
        exports.compare(grade)
    return grades


def upgrade_class(folder: ClassFolder) -> None:
    with open_gradebook(folder) as book:
        upgrade(folder, load_lessons(folder.source), book)
