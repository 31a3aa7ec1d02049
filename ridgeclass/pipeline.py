"""Join the stages: intake, scoring, the gradebook and the reports."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import psutil

from .authoring.lesson_checks import key_faults, refuse_malformed
from .authoring.student_copy import load_lessons, shipped_solutions
from .course import Refusal
from .course.attempts import Decision, Histories, History, Key, load_histories
from .course.editions import Editions, record_edition
from .course.exports import Exports
from .course.folder import COMMAND, LIBRARY, ClassFolder, digest, package_files, write
from .course.grades import Grade, class_grades, key_faults_of
from .course.lesson import Lesson, full_name
from .course.notebook import NotANotebook, read_notebook
from .course.notes import Hold
from .course.results import NOTEBOOK_PAGE, Result, inputs_digest
from .gradebook import autograded
from .gradebook.database import Gradebook, open_gradebook
from .gradebook.shares import share_out
from .gradebook.taking import take
from .gradebook.upgrade import upgrade
from .intake.recognise import Recogniser
from .intake.store import take_in
from .reports import feedback
from .reports.class_report import write_report
from .reports.marking_pages import write_pages
from .reports.marking_sheet import read_sheet
from .reports.tables import write_tables
from .sandbox import confinement
from .sandbox.launcher import Launcher
from .sandbox.process import Unsure
from .scoring.attempt import grade_attempt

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
    grader = digest(
        [digest(path.read_bytes()) for path in package_files(LIBRARY, COMMAND) if path.suffix == ".py"]
    )
    with open_gradebook(folder) as book:
        results = book.results()
        stale = _stale(folder, lessons, histories, results, book)
        due = [h for key, h in histories.items() if again or key in stale or results[key].grader != grader]
        _run(folder, lessons, due, launcher, grader, book, results, progress)
        grades = _grades(folder, histories, book.results(), book)
    write_outputs(folder, grades)
    for name in {grade.lesson for grade in grades}:
        if (folder.root / f"feedback-{name}.zip").exists():  # it would keep old marks, and any keys
            feedback.write_zip(folder, name, grades)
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


def _grades(
    folder: ClassFolder, histories: Histories, results: dict[Key, Result], book: Gradebook
) -> list[Grade]:
    grades, exports = (
        class_grades(book.students(), histories, results, book.marks(), book.late()),
        Exports.load(folder),
    )
    for grade in grades:
        exports.compare(grade)
    return grades


def export(folder: ClassFolder, with_answers: list[str]) -> tuple[list[Grade], dict[str, Path]]:
    """Write everything afresh, and record that it has gone out. Returns the grades and each lesson's zip."""
    grades = stored_grades(folder, with_answers)
    if faults := key_faults_of(grades):
        raise Refusal(
            "\n".join([*faults, "Mend the key or the model answer, and grade again. Nothing was exported."])
        )
    exports = Exports.load(folder)
    exports.add(grades, with_answers)
    exports.save(folder)  # first, so that no key is ever out without a record of it
    write_outputs(folder, grades)
    names = sorted({grade.lesson for grade in grades})
    return grades, {name: feedback.write_zip(folder, name, grades) for name in names}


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
        results = book.results()
        if stale := _stale(folder, lessons, histories, results, book):
            names = ", ".join(sorted({lesson for _, lesson in stale}))
            raise Refusal(
                f"{names} or its work has changed since it was graded. Run: ridgelib grade {folder.root}"
            )
        for key in (key for key in histories if key[1] in with_answers):
            results[key].solutions = book.solutions(*key)
        return _grades(folder, histories, results, book)


def write_outputs(folder: ClassFolder, grades: list[Grade]) -> None:
    write_tables(folder, grades)
    for grade in grades:
        if grade.history:
            feedback.write_page(folder, grade)
    write_report(folder, grades)


def settle(
    folder: ClassFolder, student: str, name: str, points: float | None, file: Path | None, undo: bool
) -> None:
    """Record the instructor's decision on a student's latest attempt."""
    lessons = load_lessons(folder.source)
    name = full_name(name, lessons)
    history = load_histories(folder).get((student, name))
    with open_gradebook(folder) as book:
        result = book.results().get((student, name))
    # The student's copy may have had fewer questions than the lesson has now.
    is_current = result and result.lesson == lessons[name].digest
    maximum = (
        sum(question.points for question in result.questions)
        if result and is_current
        else lessons[name].points
    )
    if history is None:
        raise Refusal(f"{student} has no attempt at {name}. Spell the student as grades.csv does.")
    if points is not None and not 0 <= points <= maximum:
        raise Refusal(f"The score must be between 0 and {maximum:g}.")
    chosen = history.decided.notebook if history.decided else ""
    decision = Decision(history.current.id, points, chosen, accepted=not file, out_of=maximum)
    if file:
        data = file.read_bytes()
        try:
            if Recogniser(lessons).lesson(read_notebook(data)) != name:
                raise NotANotebook(f"is not a copy of {name}")
        except NotANotebook as problem:
            raise Refusal(f"{file.name} {problem}.") from None
        decision.notebook = f"settled-{digest(data)[:6]}.ipynb"
        write(history.home(folder) / history.current.id / decision.notebook, data)
    elif points is None and not undo and history.notebook(folder) is None:
        raise Refusal("That attempt has no readable notebook to accept. Give --file or --score.")
    history.decision = None if undo else decision
    history.save(folder)


def _stale(
    folder: ClassFolder,
    lessons: dict[str, Lesson],
    histories: Histories,
    results: dict[Key, Result],
    book: Gradebook,
) -> set[Key]:
    """Work whose result is missing or out of date, or whose automatic marks something else has rewritten."""
    marks, stale = book.marks(), set()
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
