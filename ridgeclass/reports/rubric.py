"""The rubric's items, read from the model answer of a written question."""

import re
from dataclasses import dataclass

from ..course import safe_html
from ..course.folder import digest

HEADING = "**Rubric.**"
ITEM = re.compile(r"(?m)^[-*+] +\*\*([-−–+]) ?([0-9]*\.?[0-9]+)\*\* +(.+(?:\n +\S.*)*)\n?")
QUESTIONS = re.compile(r"(?i)\bquestions? ((?:[0-9]+(?:,? and |,? or |, )?)+)")


@dataclass
class Item:
    id: str
    points: float
    text: str
    html: str


def split_rubric(model: str, scale: float) -> tuple[str, list[Item]]:
    """The model answer without the items, and the items."""
    answer, heading, rubric = model.partition(HEADING)
    items = []
    for sign, size, words in ITEM.findall(rubric):
        points, text = round(scale * float(size if sign == "+" else f"-{size}"), 4), " ".join(words.split())
        items.append(Item(digest([points, text]), points, text, safe_html.markdown(text)))
    rest = ITEM.sub("", rubric)
    return answer + heading + rest if rest.strip() else answer, items


def questions_named(text: str) -> set[str]:
    """The numbers in such words as "questions 5 and 6"."""
    return {number for found in QUESTIONS.findall(text) for number in re.findall("[0-9]+", found)}
