"""Write a graded submission twice: as a notebook for Formgrader, and as HTML for the feedback page."""

import html
import json
from pathlib import Path
from typing import Any

from ridgelib.answers.verdicts import Check

from ..course import safe_html
from ..course.folder import write
from ..course.lesson import WRITTEN_ANSWER, Lesson
from ..course.notebook import Cell
from ..course.notes import ABOUT_SCORE
from ..course.results import NOTEBOOK, NOTEBOOK_PAGE, SOLUTIONS, Result
from ..course.roles import BY_HAND
from ..course.rubric import model_html
from ..course.slot import Slot
from ..term.grades import Grade
from .written_answers import save_written

ELSEWHERE = (
    '<p class="text-warning">This student also wrote in other cells, headed “Added by the student”.</p>'
)


def save(target: Path, lesson: Lesson, cells: list[Cell], result: Result) -> None:
    """The HTML holds no key and no hidden test, which are in a file of their own."""
    notebook: list[dict[str, Any]] = []
    page, titles = [], {question.id: question.title for question in result.questions}
    checks = {q.id: Check(q.title, q.verdicts) for q in result.questions if not q.written}
    rubric: list[dict[str, Any]] = []  # waits until any cells that continue the written answer have passed
    for cell in cells:
        slot = cell.slot
        if slot and not slot.public:
            continue
        if slot:
            notebook, rubric = notebook + rubric, _for_marker(slot, result)
        metadata = {"nbgrader": slot.metadata["nbgrader"]} if slot and "nbgrader" in slot.metadata else {}
        if slot and slot.role in (*BY_HAND, "test") and titles[slot.id] != WRITTEN_ANSWER:
            page.append(f'<p class="soft">{html.escape(titles[slot.id])}</p>')  # no cell shows its title
        whose = "yours" if cell.by_student else "ours"
        if cell.kind == "markdown":
            body = safe_html.with_pictures(cell.source, cell.images, cell.by_student)
            linked = body if cell.by_student else safe_html.with_anchors(body)
            page.append(f'<div class="text {whose}">{linked}</div>')
            if cell.role == "written":
                if any(other.role == "extra" and other.kind == "markdown" for other in cells):
                    body += ELSEWHERE
            elif cell.role == "extra":
                body = f"<p><b>Added by the student:</b></p>{body}"
            notebook.append(safe_html.sealed_cell(body, metadata))
            continue
        shown = [safe_html.output(item) for item in cell.outputs]
        outputs: list[dict[str, Any]] = [
            {"output_type": "display_data", "metadata": {}, "data": {"text/html": part}} for part in shown
        ]
        if slot and (check := checks.get(slot.id)):
            data = {"text/plain": repr(check), "text/html": check.render(safe_html.formula)}
            mark = {"output_type": "execute_result", "execution_count": None, "metadata": {}, "data": data}
            outputs = [*outputs, mark]
        notebook.append(
            {
                "cell_type": "code",
                "source": cell.source,
                "metadata": metadata,
                "execution_count": None,
                "outputs": outputs,
            }
        )
        listing = f'<pre class="code">{safe_html.code(cell.source)}</pre>'
        if cell.by_student:
            page.append(f'<div class="yours">{listing}{"".join(shown)}</div>')
        elif cell.role in ("given", "test") and cell.source.strip():
            page.append(f'<div class="ours">{listing}{"".join(shown)}</div>')
        elif (
            slot and cell.role == "illustration" and not slot.metadata.get("jupyter", {}).get("source_hidden")
        ):
            page.append(f"<details><summary>Lesson code, not run for grading</summary>{listing}</details>")
    notebook += rubric
    for i, entry in enumerate(notebook):
        entry["id"] = f"cell-{i}"
    document = {
        "cells": notebook,
        "metadata": lesson.student_copy["metadata"],
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    write(target / NOTEBOOK, json.dumps(document))
    write(target / SOLUTIONS, json.dumps(result.solutions))
    save_written(target, cells, lesson.is_plain)
    write(target / NOTEBOOK_PAGE, "\n".join(page))


def _for_marker(slot: Slot, result: Result) -> list[dict[str, Any]]:
    """A cell for Formgrader alone, with the model answer or the hidden tests."""
    hidden = result.solutions.get(slot.id, {})
    if slot.role in BY_HAND and slot.model:
        body = f"<b>{'Mark scheme' if slot.role == 'task' else 'Model answer'}, for the marker</b>"
        body += model_html(slot.model)
    elif "tests" in hidden:
        body = f"<b>With its hidden tests, for the marker</b><pre>{html.escape(hidden['tests'])}</pre>"
        body += safe_html.output({"text": hidden["printed"]}) if hidden["printed"] else ""
    else:
        return []
    cell = safe_html.sealed_cell(f'<div class="well">{body}</div>', {})
    return [cell | {"source": f"<!-- BEGIN MARK SCHEME -->\n\n{cell['source']}\n\n<!-- END MARK SCHEME -->"}]


def notice(grade: Grade) -> str:
    """What a marker in Formgrader must know, where the marks on the page are not the whole score. In HTML."""
    said = [note.text for note in grade.notes if note.kind in ABOUT_SCORE]
    if grade.status == "held":
        heading = "This work is held, and has no score."
        said = [hold.text for hold in grade.holds]
        said.append(
            "Marks that you give here are kept, and count once it is settled. `report.html` says how."
        )
    elif grade.set_score:
        heading = (
            "This lesson is excused." if grade.score is None else f"The score was set to {grade.score:g}."
        )
        said.append(
            "Marks that you give here do not change it, until that is taken back with `settle --undo`."
        )
    elif grade.penalty or any(decision.kind == "add" for decision in grade.decisions):
        heading = "The score is not just the sum of the marks on this page."
    else:
        return ""
    return f"<p><b>{heading}</b></p>" + "".join(f"<p>{safe_html.typed(text)}</p>" for text in said)


def write_for_formgrader(source: Path, target: Path, notice: str) -> None:
    """A run's notebook, with the notice at its top and above each written answer."""
    if not source.exists():  # `grade` runs it again
        return
    if not notice:
        return write(target, source.read_bytes())
    document, cells = json.loads(source.read_bytes()), []
    warning = safe_html.sealed_cell(f'<div class="alert alert-warning">{notice}</div>', {})
    for cell in document["cells"]:
        flags = cell["metadata"].get("nbgrader", {})
        is_by_hand = flags.get("task") or (flags.get("grade") and flags.get("solution"))
        cells += [warning, cell] if is_by_hand else [cell]
    document["cells"] = [cell | {"id": f"cell-{i}"} for i, cell in enumerate([warning, *cells])]
    write(target, json.dumps(document))
