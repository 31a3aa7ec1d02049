"""Bring a class folder of format 1 to format 2. Each step can be repeated, so an interruption does no harm."""

import json
import re
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sql

from ridgelib.answers.verdicts import Verdict

from ..course.attempts import History, by_lesson, load_histories, load_unused, save_unused
from ..course.credit import Credit
from ..course.decisions import Decision, load_decisions, save_decisions
from ..course.editions import record_edition
from ..course.exports import Exports
from ..course.folder import ClassFolder, digest, write
from ..course.grade_calculator import GradeCalculator, fullest
from ..course.lesson import Lesson
from ..course.notes import Hold, Note
from ..course.results import Result, inputs_digest, solutions
from .database import Gradebook


def upgrade(folder: ClassFolder, lessons: Mapping[str, Lesson], book: Gradebook) -> None:
    for path in folder.originals.glob("*/*/attempts.json"):
        if "settlement" in (saved := json.loads(path.read_bytes())):
            saved["decision"] = saved.pop("settlement")
            if saved["decision"] and saved["decision"]["score"] is not None:
                _keep_score(folder, saved)
            for attempt in saved["attempts"]:
                stamp = folder.path("submitted", saved["student"], saved["lesson"]) / "timestamp.txt"
                collected = attempt["place"] == "submitted" and stamp.exists()
                attempt["dated"] = bool(attempt["time"]) and (
                    collected or attempt["lms"] in ("blackboard", "brightspace")
                )
                for field in ("notes", "holds"):
                    attempt[field] = [{"kind": "from_format_1", "text": text} for text in attempt[field]]
            write(path, json.dumps(saved, indent=1))
    save_unused(
        folder, {name: None if why == "is clutter" else why for name, why in load_unused(folder).items()}
    )
    histories = load_histories(folder)
    if sql.inspect(book.book.engine).has_table("ridgelib_record"):
        for student, name, text in book.db.execute(sql.text("SELECT * FROM ridgelib_record")).all():
            result = _result(json.loads(text), folder, lessons.get(name), histories[student, name], book)
            book.save_result((student, name), result)
        exports, results = Exports.load(folder), book.results()
        calculator, decisions, grades = GradeCalculator(results, book.marks()), load_decisions(folder), []
        for name, group in by_lesson({key: histories[key] for key in results}).items():
            credit = Credit(group, {}, [decision for decision in decisions if decision.lesson == name], ())
            grades += calculator.grades(name, credit, fullest([results[h.student, name] for h in group]))
        # Format 1 kept no record of what was exported, but only `export` made a feedback zip.
        exports.add(
            [g for g in grades if g.result.inputs and (folder.root / f"feedback-{g.lesson}.zip").exists()], []
        )
        exports.save(folder)
        book.db.execute(sql.text("DROP TABLE ridgelib_record"))
        book.db.commit()
    for name in {name for _, name in histories} & lessons.keys():
        record_edition(folder, lessons[name])
    settings = folder.root / "ridgelib.toml"
    write(settings, re.sub(rb"(format\s*=\s*)1", rb"\g<1>2", settings.read_bytes(), count=1))


def _keep_score(folder: ClassFolder, saved: dict[str, Any]) -> None:
    """Format 1 kept a score with the choice of notebook, and now it is a decision of its own."""
    old = saved["decision"]
    score = Decision(
        saved["student"],
        saved["lesson"],
        "score",
        old["score"],
        attempt=old["attempt"],
        out_of=old.get("out_of", 0),
    )
    save_decisions(folder, list(dict.fromkeys([*load_decisions(folder), score])))
    saved["decision"] = old if old["notebook"] else None


def _result(
    record: dict[str, Any], folder: ClassFolder, lesson: Lesson | None, history: History, book: Gradebook
) -> Result:
    """A result with no `inputs` is out of date, and the next `grade` makes it again."""
    path = history.notebook(folder)
    result = Result("", [])
    if (
        lesson
        and _is_as_graded(lesson, book)
        and (not path or record["notebook"] == digest(path.read_bytes()))
    ):
        result = Result.empty(lesson)
        result.inputs = inputs_digest(lesson, history, folder.limits)
        result.lesson = lesson.digest
        result.solutions = solutions(lesson, record["typed_id"])
    for question in result.questions:
        verdicts = record["verdicts"].get(question.id, [])
        question.verdicts = [Verdict(**verdict) for verdict in verdicts]
        question.automatic = record["scores"].get(question.id)
    result.notebook, result.answers, result.typed_id = (
        record["notebook"],
        record["answers"],
        record["typed_id"],
    )
    result.notes = [Note("from_format_1", text) for text in record["notes"]]
    result.holds = [Hold("from_format_1", text) for text in record["holds"]]
    result.withdrawn = [Note("comment_withdrawn", text) for text in record["withdrawn"]]
    return result


def _is_as_graded(lesson: Lesson, book: Gradebook) -> bool:
    """Format 1 kept a copy of each check cell in the gradebook, as it was when it last graded."""
    notebook = book.book.find_notebook(lesson.name, lesson.name)
    sources = {cell.name: cell.source.strip() for cell in notebook.source_cells}
    points = {cell.name: cell.max_score for cell in notebook.grade_cells}
    same_keys = all(sources.get(s.id) == s.master.strip() for s in lesson.graded if s.role == "check")
    return same_keys and points == {slot.id: slot.points for slot in lesson.graded}
