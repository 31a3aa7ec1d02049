"""A marker's CSV: written beside each page, and read back as a spreadsheet or the page saves it."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ..course import Refusal
from ..course.folder import write
from ..course.marking import FORMULA_ERRORS, Entry
from .tables import as_csv

COLUMNS = ["answer_id", "answer", "mark", "comment"]
LONGEST_CELL = 30_000  # Excel spills a cell of over 32,767 characters into the next rows
MARK = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?[0-9]+)?")


def write_sheet(path: Path, answers: Iterable[tuple[str, str]]) -> None:
    rows = []
    for answer_id, answer in answers:
        rest = " [See the page for the rest.]" if len(answer) > LONGEST_CELL else ""
        rows.append([answer_id, answer[:LONGEST_CELL].replace("\0", "") + rest, "", ""])
    write(path, as_csv(COLUMNS, rows).encode("utf-8-sig"))  # without the byte-order mark, Excel garbles λ


def read_sheet(path: Path) -> list[Entry]:
    """The lines that a marker has filled in. A page's blank lines count too, as they may withdraw a mark."""
    header, rows = rows_under(path, _is_header)
    if not header:
        raise Refusal(
            f"{path.name} has no row with the headings answer_id, mark and comment, or for a paper, student and "
            "total. Give the file that a page's Save button makes, or the spreadsheet saved as CSV. Nothing was taken."
        )
    entries = [_entry(f"{path.name} row {number}", _names(header), row) for number, row in rows]
    return [e for e in entries if e.mark is not None or e.comment or e.problem or e.saved_by]


def rows_under(
    path: Path, is_header: Callable[[list[str]], bool]
) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The first row that is such a header, and the numbered rows below it. Both are empty if there is none."""
    data = path.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:  # Excel's plain "CSV"
        text = data.decode("cp1252", errors="replace")
    for separator in ",;\t":
        rows = enumerate(csv.reader(io.StringIO(text, newline=None), delimiter=separator, strict=True), 1)
        header = None
        try:
            if header := next((row for _, row in rows if is_header(row)), None):
                return header, list(rows)
        except csv.Error as error:
            if header:  # or else its quotes just make no sense with this separator
                raise Refusal(f"{path.name} is cut short or damaged: {error}. Nothing was taken.") from None
    return [], []


def read_mark(text: str) -> float | None:
    text = text.replace("−", "-")
    return float(text.replace(",", ".")) if MARK.fullmatch(text) else None


def _is_header(row: list[str]) -> bool:
    return all(_names(row).count(name) == 1 for name in ("answer_id", "mark", "comment"))


def _names(header: list[str]) -> list[str]:
    return ["_".join(name.lower().split()) for name in header]


def _entry(place: str, header: list[str], row: list[str]) -> Entry:
    cells = dict(zip(header, (cell.strip() for cell in row), strict=False))
    mark, comment = cells.get("mark", ""), cells.get("comment", "")
    entry = Entry(place, cells.get("answer_id", "").lower(), None, re.sub(r"^'(?='*[-=+@])", "", comment))
    entry.items, entry.answer = cells.get("items", ""), cells.get("answer", "")
    entry.saved_by, entry.saved_at = cells.get("saved_by", ""), cells.get("saved_at", "")
    if any(row[len(header) :]) or (len(row) > len(header) and comment.isdecimal()):
        entry.problem = "there are more cells than headings. Put quotes round a cell that holds a comma"
    elif FORMULA_ERRORS.fullmatch(comment):
        entry.problem = "the spreadsheet took the comment for a formula. Begin it with a letter"
    elif mark:
        entry.mark = read_mark(mark)
        entry.problem = f"the mark “{mark[:40]}” is not a number" if entry.mark is None else ""
    return entry
