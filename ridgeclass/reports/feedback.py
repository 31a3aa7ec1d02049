"""One self-contained page for each student and lesson, and a zip of them for the LMS."""

import zipfile
from pathlib import Path

from markupsafe import Markup

from .. import lms
from ..course.folder import ClassFolder, write
from ..course.grades import Grade
from ..course.results import NOTEBOOK_PAGE
from .pages import PAGES


def write_page(folder: ClassFolder, grade: Grade) -> None:
    notebook = folder.path("autograded", grade.student, grade.lesson) / NOTEBOOK_PAGE
    write(folder.feedback_page(grade.student, grade.lesson), render(grade, notebook))


def render(grade: Grade, notebook: Path, alone: bool = False) -> str:
    """The page shows keys only if the result has been given its solutions. `alone` is for a learner with no marker."""
    shown = {cell for question in grade.result.questions for cell in question.answer_cells}
    return PAGES.get_template("feedback.html").render(
        grade=grade,
        questions=grade.result.questions if grade.marks else [],
        comments=[mark.comment for cell, mark in grade.marks.items() if mark.comment and cell not in shown],
        notebook=Markup(notebook.read_text(encoding="utf-8")) if grade.marks and notebook.exists() else "",
        alone=alone,
    )


def write_zip(folder: ClassFolder, lesson: str, grades: list[Grade]) -> Path:
    """A zip for one lesson, since an LMS takes feedback one assignment at a time."""
    path = folder.root / f"feedback-{lesson}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for grade in grades:
            if grade.history and grade.lesson == lesson:
                # A file sent by other means goes back through the LMS, if the student is known there.
                attempt = max(
                    grade.history.attempts, key=lambda a: (a.lms != lms.FOLDER.name, a.serial, a.time)
                )
                name = lms.system(attempt.lms).feedback_name(attempt.entry, grade.student, lesson)
                archive.write(folder.feedback_page(grade.student, lesson), name)
    return path
