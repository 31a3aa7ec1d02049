"""One self-contained page for each student and lesson, and a zip of them for the LMS."""

import re
import zipfile
from typing import Any

from markupsafe import Markup

from . import autograded, lms
from .folder import ClassFolder, write
from .lesson import Slot
from .pages import PAGES
from .standing import Standing


def write_page(folder: ClassFolder, row: Standing, with_answers: bool) -> None:
    lesson = row.lesson
    notebook = folder.path("autograded", row.student, lesson.name) / autograded.PAGE
    questions = [_question(row, slot, with_answers) for slot in lesson.graded] if row.marks else []
    shown = {cell.id for slot in lesson.graded for cell in lesson.answer_slots(slot)} if row.marks else set()
    page = PAGES.get_template("feedback.html").render(
        row=row,
        questions=questions,
        comments=[mark.comment for cell, mark in row.marks.items() if mark.comment and cell not in shown],
        notebook=Markup(notebook.read_text(encoding="utf-8")) if row.marks and notebook.exists() else "",
    )
    write(folder.feedback_page(row.student, lesson.name), page)


def write_zips(folder: ClassFolder, rows: list[Standing]) -> dict[str, str]:
    """A zip for each lesson, since an LMS takes feedback one assignment at a time."""
    names = {}
    for lesson in sorted({row.lesson.name for row in rows}):
        names[lesson] = f"feedback-{lesson}.zip"
        with zipfile.ZipFile(folder.root / names[lesson], "w", zipfile.ZIP_DEFLATED) as archive:
            for row in rows:
                if row.history and row.lesson.name == lesson:
                    # A file sent by other means goes back through the LMS, if the student is known there.
                    attempts = sorted(
                        row.history.attempts, key=lambda a: (a.lms != "folder", a.serial, a.time)
                    )
                    name = lms.feedback_name(attempts[-1].lms, attempts[-1].entry, row.student, lesson)
                    archive.write(folder.feedback_page(row.student, lesson), name)
    return names


def _question(row: Standing, slot: Slot, with_answers: bool) -> dict[str, Any]:
    lesson, answer_slots = row.lesson, row.lesson.answer_slots(slot)
    parts: list[dict[str, Any]] = []
    for verdict in row.record.verdicts.get(slot.id, []):
        key, worked, program = None, "", ""
        if with_answers:
            question = lesson.questions[slot.id]
            if row.record.typed_id or not question.pools:
                key, worked = question.solution(verdict.part, row.record.typed_id)
            for cell in answer_slots:
                if f"def {verdict.part}(" in cell.master:
                    program = cell.model_code
        parts.append(
            {
                "verdict": verdict,
                "latex": verdict.latex or typeset(verdict.read),
                "key": key,
                "key_latex": key and (key.latex or typeset(key.text)),
                "worked": worked,
                "program": program,
            }
        )
    return {
        "title": lesson.heading(slot),
        "points": slot.points,
        "mark": row.marks[slot.id],
        "parts": parts,
        "written": slot.role == "written",
        "comments": [
            row.marks[c.id].comment for c in answer_slots if c.id in row.marks and row.marks[c.id].comment
        ],
        "model": slot.master if with_answers and slot.role == "written" else "",
        "mistakes": list(dict.fromkeys(name for part in parts for name in part["verdict"].mistakes)),
    }


def typeset(text: str) -> str:
    """LaTeX for a number or vector that holds fractions, and nothing for any other text."""
    if "/" not in text or not re.fullmatch(r"[-\d./, ()]+", text):
        return ""
    return re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", text).replace(", ", r",\ ")
