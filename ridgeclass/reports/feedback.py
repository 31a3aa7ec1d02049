"""One self-contained page for each student and lesson."""

from pathlib import Path

from markupsafe import Markup

from ..course.folder import ClassFolder
from ..course.grades import Grade
from ..course.results import NOTEBOOK_PAGE
from .pages import PAGES


def notebook_page(folder: ClassFolder, grade: Grade) -> Path | None:
    work = grade.history
    return folder.path("autograded", work.student, work.lesson) / NOTEBOOK_PAGE if work else None


def render(grade: Grade, notebook: Path | None, alone: bool = False) -> str:
    """The page shows keys only if the result has been given its solutions. `alone` is for a learner with no marker."""
    shown = {cell for question in grade.result.questions for cell in question.answer_cells}
    as_run = notebook.read_text(encoding="utf-8") if grade.marks and notebook and notebook.exists() else ""
    return PAGES.get_template("feedback.html").render(
        grade=grade,
        questions=grade.result.questions if grade.marks else [],
        comments=[mark.comment for cell, mark in grade.marks.items() if mark.comment and cell not in shown],
        notebook=Markup(as_run),
        alone=alone,
    )
