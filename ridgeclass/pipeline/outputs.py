"""Write the tables, the feedback and the report, and export them."""

from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from .. import lms
from ..course import Refusal
from ..course.assignments import left_to_nbgrader
from ..course.folder import write
from ..course.lesson import full_name
from ..intake.class_list import class_list, is_recorded
from ..intake.store import has_collected_more
from ..reports import returns
from ..reports.class_report import write_report
from ..reports.fill import Matcher, fill
from ..reports.summary import summary
from ..reports.tables import write_tables
from ..term.exports import changed_scores
from ..term.facts import AnswersOut, Exported
from ..term.grades import Grade
from ..term.grading import all_grades
from ..term.term import Term
from .opened import Class


def write_outputs(course: Class, term: Term, grades: list[Grade]) -> list[str]:
    """Returns what to tell the instructor."""
    _write_feedback(course, term, grades, make_zips=False)
    write_tables(course.folder, grades)
    return summary(course.folder, write_report(course.folder, term, grades, course.key_faults(term)))


def export(
    course: Class,
    answers: bool | None = None,
    gradebook: Path | None = None,
    lesson: str | None = None,
    column: str | None = None,
) -> list[str]:
    """`answers` puts the keys in the feedback, or takes them out. Returns what to tell the instructor."""
    folder, book = course.folder, course.book
    with book.transaction():  # a refusal leaves no trace
        if has_collected_more(folder, course.graded, book.log()):
            raise Refusal(f"`submitted/` has work that has not been graded. Run: {folder.command('grade')}")
        term = course.term()
        lessons, others = term.lessons, [other.name for other in term.other_assignments]
        lesson = full_name(lesson, [*lessons, *others]) if lesson else ""
        if answers is not None and lesson in others:
            raise Refusal(left_to_nbgrader(lesson))
        if answers is not None and not lesson and len(lessons) > 1:
            raise Refusal(f"Say whose answers you mean, with --lesson and one of: {', '.join(lessons)}.")
        if gradebook and lesson in course.resits:
            raise Refusal(
                f"{lesson} has no column: it counts through {course.resits[lesson].replaces}. Name that."
            )
        if gradebook:
            file = lms.read_gradebook(gradebook)
            people = class_list(file, gradebook.stat().st_mtime, book.log(), lesson, enrols=False)
            if file.lms.has_worksheets and not is_recorded(people, book.log()):
                book.append(people)
        for name in [lesson] if lesson else lessons:
            if answers is not None:
                _record_answers(course, name, answers)
        term = course.current_term()
        if faults := course.key_faults(term):
            advice = "Mend the key or the model answer, and grade again. Nothing was exported."
            raise Refusal("\n".join([*faults, advice]))
        grades = all_grades(term)
        said, columns = fill(file, Matcher(term, people), grades, lesson, column) if gradebook else ([], {})
        course.show(term, grades)
    zips = _write_feedback(course, term, grades, make_zips=True)
    before = {name: made for export in term.log.all(Exported) for name, made in export.feedback.items()}
    changed = {name: made for name, made in zips.items() if made.digest != before.get(name)}
    said += [f"Feedback as it was last exported: {zips[name].path}" for name in zips if name not in changed]
    feedback = {name: made.digest for name, made in changed.items()}
    book.append(Exported(changed_scores(grades, term.exported), feedback, columns))
    filled = None
    if gradebook:
        path, data = folder.root / f"{gradebook.stem}-filled{gradebook.suffix}", file.sheet.to_bytes()
        filled = path if data != gradebook.read_bytes() else None, file.lms
        write(path, data)
    uploads = returns.uploads(folder, changed, filled)
    write_tables(folder, grades)
    needs = write_report(folder, term, grades, [], uploads, said)
    steps = [f"{i}. {step}" for i, step in enumerate(uploads, 1)]
    return summary(folder, needs, [*said, *(["", "To upload, in this order:", *steps, ""] if steps else [])])


def _record_answers(course: Class, lesson: str, shown: bool) -> None:
    term = course.term()
    if term.shows_answers(lesson) != shown:
        earlier = sorted({attempt.id for attempt in term.attempts.get(lesson, [])})
        course.book.append(
            AnswersOut(lesson, shown, datetime.now(UTC).replace(tzinfo=None).isoformat(), earlier)
        )


def _write_feedback(
    course: Class, term: Term, grades: list[Grade], make_zips: bool
) -> dict[str, returns.FeedbackZip]:
    by_lesson = {name: list(group) for name, group in groupby(grades, lambda grade: grade.lesson)}
    made = {
        name: returns.write_feedback(
            course.folder, name, by_lesson.get(name, []), term.shows_answers(name), make_zips
        )
        for name in course.graded
    }
    return {name: feedback for name, feedback in made.items() if name in by_lesson}
