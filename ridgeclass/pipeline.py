"""Join the stages: intake, scoring, the gradebook and the reports."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import psutil

from . import lms
from .authoring.lesson_checks import key_faults, refuse_malformed
from .authoring.student_copy import load_lessons, shipped_solutions
from .course import Refusal
from .course.attempts import Histories, History, Key, by_lesson, load_histories
from .course.credit import Credit
from .course.decisions import Decision, load_decisions
from .course.editions import Editions, record_edition
from .course.exports import Exports
from .course.folder import COMMAND, LIBRARY, ClassFolder, digest, package_files, write
from .course.grades import Grade, Mark, key_faults_of
from .course.lesson import Lesson, full_name
from .course.notes import Hold
from .course.results import NOTEBOOK_PAGE, Result, inputs_digest
from .course.roster import Roster
from .course.standing import Standing, fullest
from .gradebook import autograded
from .gradebook.database import Gradebook, open_gradebook
from .gradebook.shares import share_out
from .gradebook.taking import take
from .gradebook.upgrade import upgrade
from .intake import class_list, timing
from .intake.store import take_in
from .reports import feedback, returns
from .reports.class_report import write_report
from .reports.fill import fill
from .reports.marking_pages import write_pages
from .reports.marking_sheet import read_sheet
from .reports.summary import summary
from .reports.tables import write_tables
from .sandbox import confinement
from .sandbox.launcher import Launcher
from .sandbox.process import Unsure
from .scoring.attempt import grade_attempt

Progress = Callable[[Iterable[Any], int], Iterable[Any]]


class Ungraded(Refusal):
    """Some work must be run before any grade can be given."""


def grade(
    folder: ClassFolder,
    paths: list[Path],
    launcher: Launcher,
    again: bool = False,
    progress: Progress = lambda jobs, _: jobs,
) -> tuple[list[Grade], int]:
    """Grade what is new or changed. Returns the grades, and how many submissions were run."""
    if launcher.confined:
        _refuse_readable([folder.root, Path.home(), shipped_solutions(), *paths])
    lessons = load_lessons(folder.source)
    histories = take_in(folder, lessons, paths)
    if (roster := Roster.load(folder)).worksheets:
        class_list.attach_worksheets(roster, histories)
        roster.save(folder)
    grader = digest(
        [digest(path.read_bytes()) for path in package_files(LIBRARY, COMMAND) if path.suffix == ".py"]
    )
    with open_gradebook(folder) as book:
        results = book.results()
        stale = _stale(folder, lessons, histories, results, book.marks())
        due = [h for key, h in histories.items() if again or key in stale or results[key].grader != grader]
        _run(folder, lessons, due, launcher, grader, book, results, progress)
        grades = _grades(folder, lessons, histories, book.results(), book.marks(), book)
    write_outputs(folder, grades)
    return grades, len(due)


def _run(
    folder: ClassFolder,
    lessons: dict[str, Lesson],
    due: list[History],
    launcher: Launcher,
    grader: str,
    book: Gradebook,
    earlier: dict[Key, Result],
    progress: Progress,
) -> None:
    in_hand = [lessons[name] for name in sorted({history.lesson for history in due})]
    for lesson in in_hand:
        refuse_malformed(lesson)  # before any mark changes
    for lesson in in_hand:
        record_edition(folder, lesson)
        book.sync(lesson)
    editions = {lesson.name: Editions(folder, lesson) for lesson in in_hand}
    # The threads mostly wait on workers, so one spare keeps every core busy.
    pool = ThreadPoolExecutor(_cores() + 1)
    try:
        checks = {lesson.name: pool.submit(list, key_faults(lesson, launcher)) for lesson in in_hand}
        jobs = {pool.submit(_grade_one, folder, editions[h.lesson], h, launcher, grader): h for h in due}
        for job in progress(as_completed(jobs), len(jobs)):
            history, result = jobs.pop(job), job.result()
            result.lesson_faults = checks[history.lesson].result()
            book.record(history, result, earlier.get((history.student, history.lesson)))
    except BaseException:
        launcher.close()  # so that the threads end now, not when their notebooks do
        raise
    finally:
        pool.shutdown(cancel_futures=True)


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


def _grades(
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
    standing, work = Standing(results, marks, students, people, late, rule), by_lesson(histories)
    unsent = {decision.lesson for decision in decisions if decision.kind == "score" and not decision.attempt}
    names = sorted({*work, *unsent, *exports.scores} & lessons.keys())
    grades = []
    for name, credit in credits(names, histories, results, roster, decisions).items():
        if name in unsent or not work[name]:
            outline = Result.empty(lessons[name])
        else:
            outline = fullest([results[history.student, name] for history in work[name]])
        grades += standing.grades(name, credit, outline)
    for grade in grades:
        exports.compare(grade)
    return grades


def enrol(folder: ClassFolder, path: Path, lesson: str | None) -> list[str]:
    """Take the class list from an LMS's gradebook file. Returns what to tell the instructor."""
    file, roster, histories = lms.read_gradebook(path), Roster.load(folder), load_histories(folder)
    lesson = lesson and full_name(lesson, load_lessons(folder.source))
    said = class_list.enrol(roster, file, histories)
    if not file.lms.id_lasts:
        found = class_list.add_worksheet(roster, file, histories, lesson)
        said.append(
            f"Its groups and lateness are taken for {found}."
            if found
            else "It is not yet clear which lesson this file is for. Once its work is graded, --lesson can name it."
        )
    roster.save(folder)
    return said


def export(
    folder: ClassFolder,
    with_answers: list[str],
    gradebook: Path | None = None,
    lesson: str | None = None,
    column: str | None = None,
) -> list[str]:
    """Write everything afresh, and record that it has gone out. Returns what to tell the instructor."""
    file, roster = lms.read_gradebook(gradebook) if gradebook else None, Roster.load(folder)
    if file and not file.lms.id_lasts and roster.lms in ("", file.lms.name):
        class_list.add_worksheet(roster, file, load_histories(folder), lesson)
        roster.save(folder)
    grades = stored_grades(folder, with_answers)
    if faults := key_faults_of(grades):
        raise Refusal(
            "\n".join([*faults, "Mend the key or the model answer, and grade again. Nothing was exported."])
        )
    said = fill(file, grades, lesson, column) if file else []
    exports = Exports.load(folder)
    exports.add(grades, with_answers)
    exports.save(folder)  # first, so that no key is ever out without a record of it
    zips = write_outputs(folder, grades, make_zips=True)
    filled = None
    if file and gradebook:
        filled = folder.root / f"{gradebook.stem}-filled{gradebook.suffix}", file.lms
        write(filled[0], file.sheet.to_bytes())
    return [*summary(folder, grades), *said, *returns.uploads(zips, filled, with_answers)]


def marking_pages(folder: ClassFolder, pages: int) -> list[str]:
    grades = stored_grades(folder, load_lessons(folder.source))
    with open_gradebook(folder) as book:
        return write_pages(folder, share_out(folder, book, grades, pages), grades)


def take_marks(folder: ClassFolder, files: list[Path], replace: bool) -> tuple[list[Grade], list[str]]:
    """Returns the grades, and what became of the marks."""
    entries = [entry for file in files for entry in read_sheet(file)]
    stored_grades(folder)  # refuses if the answers or their points may have changed unseen
    with open_gradebook(folder) as book:
        taken = take(folder, book, entries, replace)
    grades = stored_grades(folder)
    write_outputs(folder, grades)
    return grades, taken.lines()


def upgrade_class(folder: ClassFolder) -> None:
    with open_gradebook(folder) as book:
        upgrade(folder, load_lessons(folder.source), book)


def stored_grades(folder: ClassFolder, with_answers: Collection[str] = ()) -> list[Grade]:
    """The grades as they stand, with no code run. Results of the lessons in `with_answers` get their solutions."""
    lessons, histories = load_lessons(folder.source), load_histories(folder)
    with open_gradebook(folder) as book:
        results, marks = book.results(), book.marks()
        if stale := _stale(folder, lessons, histories, results, marks):
            names = ", ".join(sorted({lesson for _, lesson in stale}))
            raise Ungraded(
                f"{names} or its work has changed since it was graded. Run: ridgelib grade {folder.root}"
            )
        for key in (key for key in histories if key[1] in with_answers):
            results[key].solutions = book.solutions(*key)
        return _grades(folder, lessons, histories, results, marks, book)


def write_outputs(
    folder: ClassFolder, grades: list[Grade], only: str | None = None, make_zips: bool = False
) -> dict[str, returns.FeedbackZip]:
    """The tables and the report, and the feedback of every lesson or of `only` one."""
    write_tables(folder, grades)
    chosen = [grade for grade in grades if only in (None, grade.lesson)]
    feedback.write_pages(folder, chosen)
    returns.write_exchange_files(folder, chosen)
    write_report(folder, grades)
    return {
        name: returns.write_zip(folder, name, chosen)
        for name in sorted({grade.lesson for grade in chosen})
        if make_zips
        or (folder.root / f"feedback-{name}.zip").exists()  # it would keep old marks, and any keys
    }


def _stale(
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


def _grade_one(
    folder: ClassFolder, editions: Editions, history: History, launcher: Launcher, grader: str
) -> Result:
    lesson, target = editions.current, folder.path("autograded", history.student, history.lesson)
    try:
        result, cells = grade_attempt(folder, editions, history, launcher)
        autograded.save(target, lesson, cells, result)
        result.grader = grader
    except (Refusal, OSError):
        raise
    except Exception as error:  # whatever went wrong, it is this submission that waits, not the class
        cause = str(error) if isinstance(error, Unsure) else f"{type(error).__name__}: {error}"
        result = Result.empty(lesson)
        result.holds = [Hold("grader_failed", f"Grading could not finish: {cause[:300]}.")]
        autograded.save(target, lesson, [], result)
    result.inputs, result.lesson = inputs_digest(lesson, history, folder.limits), lesson.digest
    return result


def _refuse_readable(secrets: list[Path]) -> None:
    for path in confinement.readable():
        for secret in secrets:
            if secret.resolve().is_relative_to(path):
                raise Refusal(f"{secret} lies inside {path}, which student code can read. Move it elsewhere.")


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
