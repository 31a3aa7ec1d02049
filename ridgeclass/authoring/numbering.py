"""The numbers of a lesson's sections, questions and practices, and the words that refer to them.

A number that stands for one of them can be swapped for a link to its cell, which survives cutting and reordering.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from ..course.lesson import Lesson
from ..course.packaging import unpackaged
from ..course.slot import without_code_blocks
from .layout import Cell, is_generated, last_written, mark_generated

NUMBER = r"[0-9]+\b(?!\.[0-9])"
GAP = r"""(?:[ \u00a0]|\s*["']\s*r?["']|\n)+"""  # in a check cell, a sentence can run over two strings
REFERENCE = re.compile(
    rf"(?P<lesson>[Ll]esson [\w-]+(?:['’]s|,) )?\b(?P<kind>[Ss]ection|[Qq]uestion|Practice)"
    rf"(?:{GAP}{NUMBER}|s{GAP}{NUMBER}(?:(?:,? and |,? or | to |, |–){NUMBER})*)"
    r"(?P<of> of (?!this\b)| in [Ll]esson\b)?"
)
SECTION = re.compile(r"(?m)^## ([0-9]+)\. (.+)")
HEADING = re.compile(rf"(?m)^#+ (Question|Practice) ({NUMBER})")
TITLE = re.compile(rf"""(?m)^\w+ = (?:Question|Practice)\(\s*r?["'](Question|Practice) ({NUMBER})""")
LINK = re.compile("\ue000([^\ue000]*)\ue000")


@dataclass(frozen=True)
class Label:
    kind: str  # section, question or practice
    number: int
    cell: str
    place: int = 0  # among those in its cell
    title: str = ""  # a section's

    @property
    def link(self) -> str:
        return f"{self.kind} {self.cell} {self.place}"


def labels(lesson: Lesson) -> list[Label]:
    """In the lesson's order. A question's heading and its check's title are one label."""
    found: list[Label] = []
    heading = None
    for name, role, cell in _public(lesson):
        if role in ("text", "task"):
            text = without_code_blocks(cell["source"])
            for place, (number, words) in enumerate(SECTION.findall(text)):
                found.append(Label("section", int(number), name, place, words.strip()))
            for place, (kind, number) in enumerate(HEADING.findall(text)):
                found.append(heading := Label(kind.lower(), int(number), name, place))
        elif title := TITLE.search(cell["source"]):
            label = Label(title[1].lower(), int(title[2]), name)
            if heading and (heading.kind, heading.number) == (label.kind, label.number):
                found.remove(heading)
            found.append(label)
            heading = None
    return found


def numbers_in_order(found: list[Label]) -> dict[str, int]:
    """By link. A kind is counted from 1, or from 0 if its first is."""
    numbers, last = {}, dict[str, int]()
    for label in found:
        last[label.kind] = numbers[label.link] = last.get(label.kind, min(label.number, 1) - 1) + 1
    return numbers


def linked(lesson: Lesson) -> Lesson:
    """With a link in place of each number. It is for comparing and moving cells, and is never saved."""
    found = labels(lesson)
    links = {(label.kind, label.number): f"\ue000{label.link}\ue000" for label in found}

    def link(text: str) -> str:
        for label in found:
            if label.title:  # as in its heading, and in a `reread`
                whole = rf"(?<![0-9]){label.number}(?=\. {re.escape(label.title)})"
                text = re.sub(whole, f"\ue000{label.link}\ue000", text)
        return _each_number(text, lambda kind, number: links.get((kind, number), str(number)))

    return _reworded(lesson, link)


def numbered(lesson: Lesson, numbers: Mapping[str, int]) -> Lesson:
    """A linked lesson, with these numbers in place of its links."""
    return _reworded(lesson, lambda text: LINK.sub(lambda link: str(numbers[link[1]]), text))


def renumbered(lesson: Lesson) -> tuple[Lesson, list[str]]:
    """The lesson numbered in order, and each change. It must have no `numbering_faults`."""
    found = labels(lesson)
    numbers = numbers_in_order(found)
    changes = [
        f"{label.kind} {label.number} is now {numbers[label.link]}"
        for label in found
        if label.number != numbers[label.link]
    ]
    return numbered(linked(lesson), numbers) if changes else lesson, changes


def numbering_faults(lesson: Lesson) -> Iterator[tuple[str, str]]:
    """Each cell with a number that stands for nothing, or for two things, and what is wrong."""
    found = labels(lesson)
    count = Counter((label.kind, label.number) for label in found)
    for label in found:
        if count[label.kind, label.number] > 1:
            advice = "Give the new one any number that is free, and `handout` puts them in order"
            yield label.cell, f"is one of two with the number of {label.kind} {label.number}. {advice}"
    for name, _, cell in _public(lesson):
        for reference in [] if is_generated(cell) else _references(cell["source"]):
            kind = reference["kind"].lower()
            missing = [n for n in re.findall(NUMBER, reference[0]) if (kind, int(n)) not in count]
            if missing and any(label.kind == kind for label in found):
                start = max(0, reference.start() - 30)
                words = " ".join(cell["source"][start : reference.end() + 15].split())
                yield name, f"says “…{words}…”, and there is no {kind} {missing[0]}"


def pointing_at(text: str, lesson: str, title: str) -> str:
    """For text that is taken out of its lesson: each reference says which lesson it means, except to `title`."""

    def point(reference: re.Match[str]) -> str:
        is_kept = reference["lesson"] or reference["of"] or re.match(rf"{re.escape(reference[0])}\b", title)
        return reference[0] if is_kept else f"lesson {lesson}’s {reference[0]}"

    return REFERENCE.sub(point, text)


def _references(text: str) -> list[re.Match[str]]:
    """Not those to another lesson or a book, as in "lesson 01's section 3" and "section 3 of the paper"."""
    return [found for found in REFERENCE.finditer(text) if not (found["lesson"] or found["of"])]


def _each_number(text: str, new: Callable[[str, int], str]) -> str:
    for reference in reversed(_references(text)):
        pieces = re.split(f"({NUMBER})", reference[0])
        pieces[1::2] = [new(reference["kind"].lower(), int(number)) for number in pieces[1::2]]
        text = text[: reference.start()] + "".join(pieces) + text[reference.end() :]
    return text


def _public(lesson: Lesson) -> list[tuple[str, str, Cell]]:
    return [cell for i, cell in enumerate(lesson.cells) if lesson.is_public(i)]


def _reworded(lesson: Lesson, reword: Callable[[str], str]) -> Lesson:
    """A generated cell that nobody had edited still counts as unedited."""
    cells = []
    for i, old in enumerate(lesson.master["cells"]):
        cell = old | {"metadata": dict(old["metadata"])}
        if lesson.is_public(i):
            cell["source"] = reword(old["source"])
        if is_generated(old) and last_written(old, unpackaged(old["source"])):
            mark_generated(cell, unpackaged(cell["source"]))
        cells.append(cell)
    return lesson.with_cells(cells)
