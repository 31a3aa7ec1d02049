"""Join the stages: intake, scoring, the gradebook and the reports."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import groupby
from pathlib import Path
from typing import Any

import psutil

from . import lms
from .authoring.lesson_checks import key_faults, refuse_malformed
from .authoring.student_copy import load_lessons, shipped_solutions
from .course import Refusal
from .course.attempts import History, Key, load_histories
from .course.editions import Editions, record_edition
from .course.exports import Exports
from .course.folder import ClassFolder, code_digest, write
from .course.grades import Grade, key_faults_of
from .course.lesson import Lesson, full_name
from .course.notes import Hold
from .course.results import Result, inputs_digest
from .course.roster import Roster
from .gradebook import autograded
from .gradebook.database import Gradebook, open_gradebook
from .gradebook.shares import share_out
from .gradebook.taking import take
from .gradebook.upgrade import upgrade
from .intake import class_list
from .intake.store import take_in
from .reports import returns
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
from .stored import class_grades, stale_work, stored_grades

Progress = Callable[[Iterable[Any], int], Iterable[Any]]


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
    grader = code_digest(".py")
    with open_gradebook(folder) as book:
        results = book.results()
        stale = stale_work(folder, lessons, histories, results, book.marks())
        due = [h for key, h in histories.items() if again or key in stale or results[key].grader != grader]
        _run(folder, lessons, due, launcher, grader, book, results, progress)
        grades = class_grades(folder, lessons, histories, book.results(), book.marks(), book)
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


def write_outputs(
    folder: ClassFolder, grades: list[Grade], only: str | None = None, make_zips: bool = False
) -> dict[str, returns.FeedbackZip]:
    """The tables and the report, and the feedback of every lesson or of `only` one."""
    write_tables(folder, grades)
    zips = {}
    for name, group in groupby(grades, lambda grade: grade.lesson):
        if only in (None, name) and (made := returns.write_feedback(folder, name, list(group), make_zips)):
            zips[name] = made
    write_report(folder, grades)
    return zips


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
