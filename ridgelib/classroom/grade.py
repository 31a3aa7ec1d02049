"""The pipeline: intake, rebuild, run, score, record, export."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import psutil

from ..answers.verdicts import Result
from . import Refusal, autograded, confine
from .attempts import Histories, History, Settlement, load_histories
from .cells import Cell, NotANotebook, Recogniser, read_cells
from .digests import answer_digests
from .export import export
from .feedback import write_zips
from .folder import ClassFolder, digest, library_files, write
from .gradebook import Record, open_gradebook
from .intake import take_in
from .launcher import Launcher, Unsure
from .lesson import Lesson, full_name, load_lessons, shipped_solutions
from .proof import faults
from .rebuild import rebuild
from .score import score
from .standing import Standing, inputs, is_current, standings

Progress = Callable[[Iterable[Any], int], Iterable[Any]]


def grade(
    folder: ClassFolder,
    paths: list[Path],
    launcher: Launcher,
    again: bool = False,
    progress: Progress = lambda jobs, _: jobs,
) -> tuple[list[Standing], int, list[str]]:
    """Grade what is new or changed. Returns the standings, how many were run, and any faults in their lessons."""
    if launcher.confined:
        _refuse_readable([folder.root, Path.home(), *paths])
    lessons = load_lessons(folder.source)
    histories = take_in(folder, lessons, paths)
    _check_lessons(folder, lessons, histories)
    grader = digest([digest(path.read_bytes()) for path in library_files() if path.suffix == ".py"])
    with open_gradebook(folder) as book:
        records, marks = book.records(), book.marks()

        def is_due(key: tuple[str, str]) -> bool:
            record, lesson = records.get(key, Record()), lessons[key[1]]
            deleted = record.verdicts and not (folder.path("autograded", *key) / autograded.PAGE).exists()
            return (
                bool(deleted)
                or record.grader != grader
                or not is_current(folder, lesson, histories[key], record, marks[key])
            )

        due = [history for key, history in histories.items() if again or is_due(key)]
        in_hand = [lessons[name] for name in sorted({history.lesson for history in due})]
        for lesson in in_hand:
            book.sync(lesson)
        # The threads mostly wait on student processes, so one spare keeps every core busy.
        pool = ThreadPoolExecutor(_cores() + 1)
        try:
            proofs = [pool.submit(list, faults(lesson, launcher)) for lesson in in_hand]
            jobs = {pool.submit(_grade_one, folder, lessons[h.lesson], h, launcher, grader): h for h in due}
            for job in progress(as_completed(jobs), len(jobs)):
                history = jobs[job]
                earlier = records.get((history.student, history.lesson), Record())
                book.record(lessons[history.lesson], history, job.result(), earlier)
            found = [fault for proof in proofs for fault in proof.result()]
        except BaseException:
            launcher.close()  # so that the threads end now, not when their notebooks do
            raise
        finally:
            pool.shutdown(cancel_futures=True)
        rows = standings(folder, lessons, histories, book)
    export(folder, rows)
    # An earlier zip would keep old marks, and any answers that were put in.
    if any(folder.root.glob("feedback-*.zip")):
        write_zips(folder, rows)
    return rows, len(due), found


def current_standings(folder: ClassFolder) -> list[Standing]:
    lessons, histories = load_lessons(folder.source), load_histories(folder)
    _check_lessons(folder, lessons, histories)
    with open_gradebook(folder) as book:
        return standings(folder, lessons, histories, book)


def settle(
    folder: ClassFolder, student: str, name: str, points: float | None, file: Path | None, undo: bool
) -> None:
    """Record the instructor's decision on a student's latest attempt."""
    lessons = load_lessons(folder.source)
    name = full_name(name, lessons)
    history = load_histories(folder).get((student, name))
    if history is None:
        raise Refusal(f"{student} has no attempt at {name}. Spell the student as grades.csv does.")
    if points is not None and not 0 <= points <= lessons[name].points:
        raise Refusal(f"The score must be between 0 and {lessons[name].points:g}.")
    chosen = history.settled.notebook if history.settled else ""
    settlement = Settlement(
        history.current.id, points, chosen, accepted=not file, out_of=lessons[name].points
    )
    if file:
        data = file.read_bytes()
        try:
            if Recogniser(lessons).lesson(read_cells(data)) != name:
                raise NotANotebook(f"is not a copy of {name}")
        except NotANotebook as problem:
            raise Refusal(f"{file.name} {problem}.") from None
        settlement.notebook = f"settled-{digest(data)[:6]}.ipynb"
        write(history.home(folder) / history.current.id / settlement.notebook, data)
    elif points is None and not undo and history.notebook(folder) is None:
        raise Refusal("That attempt has no readable notebook to accept. Give --file or --score.")
    history.settlement = None if undo else settlement
    history.save(folder)


def _grade_one(
    folder: ClassFolder, lesson: Lesson, history: History, launcher: Launcher, grader: str
) -> Record:
    record, settled = Record(inputs(folder, lesson, history), grader), history.settled
    record.holds = [] if settled else history.holds()
    cells: list[Cell] = []
    target = folder.path("autograded", history.student, lesson.name)
    try:
        if path := history.notebook(folder):
            data = path.read_bytes()
            record.notebook = digest(data)
            cells, record.notes = rebuild(lesson, read_cells(data))
            result = score(lesson, cells, launcher)
            record.verdicts, record.typed_id = result.verdicts, result.typed_id
            record.answers = answer_digests(lesson, cells, result.verdicts)
            record.notes += dict.fromkeys(result.notes)
            if all(v.state == "unanswered" for verdicts in result.verdicts.values() for v in verdicts):
                record.notes.append("No automatically graded question is answered.")
            record.holds += [] if settled and settled.accepted else dict.fromkeys(result.holds)
            record.notes += ["The instructor reviewed this submission."] * bool(settled)
        autograded.save(target, lesson, cells, record.verdicts)
    except (Refusal, OSError):
        raise
    except Exception as error:  # whatever went wrong, it is this submission that waits, not the class
        cause = str(error) if isinstance(error, Unsure) else f"{type(error).__name__}: {error}"
        record = Record(record.inputs, holds=[*record.holds, f"Grading could not finish: {cause[:300]}."])
        autograded.save(target, lesson, [], {})
    if not record.holds and record.answers:
        for slot in lesson.graded:
            if slot.role == "check":
                record.scores[slot.id] = Result("", record.verdicts[slot.id]).score
            elif not record.answers[slot.id]:
                record.scores[slot.id] = 0
    return record


def _check_lessons(folder: ClassFolder, lessons: dict[str, Lesson], histories: Histories) -> None:
    for name in sorted({lesson for _, lesson in histories}):
        if name not in lessons or not lessons[name].graded:
            raise Refusal(
                f"Work has been handed in for {name}, but {folder.source} no longer has its questions."
            )
        lessons[name].questions  # noqa: B018 - a faulty question stops the run before any mark changes


def _refuse_readable(secrets: list[Path]) -> None:
    for secret in [*secrets, shipped_solutions()]:
        for path in confine.readable():
            if secret.resolve().is_relative_to(path):
                raise Refusal(f"{secret} lies inside {path}, which student code can read. Move it elsewhere.")


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
