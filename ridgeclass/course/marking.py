"""What goes out to a marker, and what comes back."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .results import QuestionResult, Result
from .safe_html import BOX
from .written import Written

# What a spreadsheet saves for text that it took for a formula.
FORMULA_ERRORS = re.compile(r"#(NAME\?|VALUE!|ERROR!|REF!|DIV/0!|N/A|NOM\s?\?|¿NOMBRE\?)|Err:5[0-9]{2}")
# What is in a spreadsheet's copy of an answer, but is no part of the answer.
ADDED_TO_ANSWER = re.compile(
    r"^\[(Written \w+|Code answer|Task)( [0-9]+)?\] ?|\[See the page for the rest\.\]$|_x000D_"
)
ENOUGH_LETTERS = 40  # to know an answer that was cut short


@dataclass
class Share:
    """An unmarked answer, dealt to a page."""

    answer_id: str
    page: int
    lesson: str
    result: Result  # with its solutions
    run: Path  # the folder that holds its written answers
    question: QuestionResult
    rubric: str  # names the question in this class, for a browser to keep a marker's own items under


@dataclass
class Entry:
    """One line of a marker's file."""

    place: str  # the file and the row
    answer_id: str
    mark: float | None
    comment: str
    saved_by: str = ""  # the browser that saved the file; empty in a spreadsheet filled by hand
    saved_at: str = ""
    problem: str = ""  # why the line cannot be used
    items: str = ""  # the rubric items that the marker added or changed, as the page's JSON
    answer: str = ""  # the row's copy of the answer, if the file has that column


@dataclass
class PaperRow:
    """One student's marks on a paper."""

    place: str  # the file and the row
    student: str
    quiz: str
    comment: str
    marks: dict[str, float] = field(default_factory=dict)  # by column, for those that are filled in
    problem: str = ""


@dataclass
class PaperSheet:
    name: str
    # Those for marks, with any points that they state.
    columns: dict[str, float | None] = field(default_factory=dict)
    rows: list[PaperRow] = field(default_factory=list)


def out_of_step(entry: Entry, written: Written) -> bool:
    """Whether a row shows another answer than its id stands for, as after only some columns were sorted.

    Only letters and digits are compared, since spreadsheets change quotes, spaces and line endings.
    """
    copy, answer = (BOX.sub("", ADDED_TO_ANSWER.sub("", text)) for text in (entry.answer, written.text))
    became_a_date = len(copy) < 20 and re.search("[0-9]", copy) and re.fullmatch(r"[\W0-9]+", answer)
    if not copy or FORMULA_ERRORS.fullmatch(copy) or became_a_date:
        return False
    # Letters that only Windows-1252 has are left out, as a wrong encoding makes those from any others.
    seen = [c.lower() for c in copy if c.isalnum() and (c.isascii() or not c.encode("cp1252", "ignore"))]
    matched = {0}  # how many of those can be accounted for so far
    for c in answer:
        if not c.isascii():  # it was kept, or lost, or became a plain letter such as a for α
            matched |= {
                i + 1 for i in matched if i < len(seen) and (seen[i] == c.lower() or seen[i].isascii())
            }
        elif c.isalnum():
            matched = {i + 1 for i in matched if i < len(seen) and seen[i] == c.lower()}
        if len(seen) >= ENOUGH_LETTERS and len(seen) in matched:
            return False
    return len(seen) not in matched
