"""The spreadsheet of a paper's marks, a row a student: written blank, and read back as a spreadsheet saves it."""

import re
import unicodedata
from pathlib import Path

from ..course import Refusal
from ..course.marking import PaperRow, PaperSheet
from ..term.facts import Paper
from ..term.students import Student
from .marking_sheet import read_mark, rows_under
from .tables import as_csv

# The first of these that a row has says whose it is.
STUDENT = ("student", "student id", "id", "login", "name")
HEADING = re.compile(
    r"(.*?) *(?:[(\[/] *(?:out of )?([0-9]+(?:[.,][0-9]+)?) *(?:points?|pts?|marks?)? *[)\]]?)?"
)
TOTAL = ("total", "score", "mark", "marks", "grade")


def blank_sheet(paper: Paper, students: list[Student]) -> bytes:
    questions = [f"{question.column} ({question.points:g})" for question in paper.questions]
    header = ["quiz", "student", "name", *questions, f"total ({paper.points:g})", "comment"]
    rows = [[paper.quiz, student.name, student.person.name if student.person else ""] for student in students]
    return as_csv(header, [row + [""] * (len(header) - len(row)) for row in rows]).encode("utf-8-sig")


def has_marks(path: Path) -> bool:
    """Whether to write over it could lose anything."""
    try:
        return path.exists() and ((sheet := read_paper_sheet(path)) is None or bool(sheet.rows))
    except Refusal:
        return True


def read_paper_sheet(path: Path) -> PaperSheet | None:
    """Its rows that have been filled in. None if it is another kind of file."""
    header, rows = rows_under(path, _is_header)
    if not header:
        return None
    sheet = PaperSheet(path.name)
    names = [_column(title)[0] for title in header]
    for name, points in map(_column, header):
        if _holds_marks(name):
            if name in sheet.columns:
                raise Refusal(f"{path.name} has two columns for {name}. Nothing was taken.")
            sheet.columns[name] = points
    for number, cells in rows:
        found = dict(zip(names, (re.sub(r"^'(?=[-=+@])", "", cell.strip()) for cell in cells), strict=False))
        student = next((found[name] for name in STUDENT if found.get(name)), "")
        row = PaperRow(f"{path.name} row {number}", student, found.get("quiz", ""), found.get("comment", ""))
        for name in [name for name in sheet.columns if found.get(name)]:
            if (mark := read_mark(found[name])) is None:
                row.problem = (
                    f"“{found[name][:40]}” is not a number. Leave the row empty if they did not sit it"
                )
            else:
                row.marks[name] = mark
        if any(cell.strip() for cell in cells[len(header) :]):
            row.problem = "there are more cells than headings. Put quotes round a cell that holds a comma"
        if row.marks or row.problem or row.comment:
            sheet.rows.append(row)
    return sheet


def _is_header(row: list[str]) -> bool:
    names = [_column(title)[0] for title in row]
    return (
        "answer id" not in names and any(name in STUDENT for name in names) and any(map(_holds_marks, names))
    )


def _holds_marks(name: str) -> bool:
    return name == "total" or bool(re.fullmatch(r"question [0-9]+|written answer( [0-9]+)?", name))


def _column(title: str) -> tuple[str, float | None]:
    """Its name in our spelling, and the points that it states."""
    found = HEADING.fullmatch(
        " ".join(unicodedata.normalize("NFKC", title).lower().replace("_", " ").split())
    )
    assert found
    name = re.sub(r"^(?:question|q)?\.? ?([0-9]+)$", r"question \1", found[1].partition(" · ")[0])
    name = re.sub(r"^written( [0-9]+)?$", r"written answer\1", name)
    return "total" if name in TOTAL else name, read_mark(found[2] or "")
