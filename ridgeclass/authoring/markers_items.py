"""The rubric items that markers added or changed: list them, and keep them in the lesson."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import msgspec

from ..course.folder import write
from ..course.lesson import Lesson, cell_id
from ..course.marking import Entry
from ..course.rubric import HEADING, Item, counts_up, item_lines, rubric_faults, split_rubric
from ..course.slot import MARK_SCHEME, MARKER, Slot, uncommented

# By answer id: the lesson, the written cell, and the points that the marker was told.
Questions = Mapping[str, tuple[Lesson, str, float]]


@dataclass(frozen=True)
class Change:
    """As a marking page saves it."""

    item: Item
    was: Item | None = None  # the lesson's item that it replaces
    earlier: list[Item] = field(default_factory=list, compare=False)  # its other forms, the latest first
    place: str = field(default="", compare=False)

    def __str__(self) -> str:
        what = f"changed “{self.was.text}” ({self.was.points:+g}) to" if self.was else "added"
        return f"{self.place} {what} “{self.item.text}” ({self.item.points:+g})"


class NotKept(Exception):
    """The message says why."""


def changed_items(entries: list[Entry], questions: Questions) -> list[str]:
    """A line for each item that a marker added or changed, and that the lesson does not have."""
    found, said = _changes(entries, questions)
    for (lesson, cell), changes in found.items():
        model = lesson.slots[lesson.ids.index(cell)].model
        said += [f"Rubric of {lesson.name}: {change}." for change in changes if not _has(model, change.item)]
    return said


def keep_items(entries: list[Entry], questions: Questions) -> list[str]:
    """Write those items into the lessons, and say what became of each. A second run changes nothing."""
    found, said = _changes(entries, questions)
    for (lesson, name), changes in found.items():
        notebook = json.loads(lesson.path.read_bytes())  # as it is on disk, so that only one cell changes
        cell = next((cell for i, cell in enumerate(notebook["cells"]) if cell_id(cell, i) == name), None)
        if cell is None:
            said.append(f"Not kept in {lesson.name}: that question is in the course's header or footer.")
            continue
        above, model, below = _around_rubric(lesson.slots[lesson.ids.index(name)])
        before = model
        for change in changes:
            if _has(model, change.item):
                continue
            try:
                model = _with_change(model, change, changes)
                said.append(f"Kept in {lesson.name}: {change}.")
            except NotKept as reason:
                said.append(f"Not kept in {lesson.name}: {change}, but {reason}.")
        if model != before:
            if cell["cell_type"] == "code":
                model = textwrap.indent(model.strip(), "# ", lambda _: True).replace("# \n", "#\n")
            cell["source"] = f"{above}{model.strip() if above else model}{below}".splitlines(keepends=True)
            write(lesson.path, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
    return said


def _around_rubric(slot: Slot) -> tuple[str, str, str]:
    """A cell's source in three, with the markdown that can hold items in the middle. Students get none of that."""
    source, comment = slot.master, "### " if slot.kind == "code" else "=== "
    if slot.kind == "markdown" and slot.role == "written":
        return "", source, ""
    if scheme := MARK_SCHEME.search(source):
        text = uncommented(scheme[1]) if slot.kind == "code" else scheme[1]
        return source[: scheme.start(1)], text, f"\n{source[scheme.end(1) :]}"
    # nbgrader takes a mark scheme in a task, or within a solution.
    ends = [marker.start() for marker in MARKER.finditer(source) if marker.groups() == ("END", "SOLUTION")]
    end = ends[-1] if ends else len(source)
    above, below = f"{source[:end].rstrip()}\n\n", f"\n{source[end:]}".rstrip()
    return f"{above}{comment}BEGIN MARK SCHEME\n", "", f"\n{comment}END MARK SCHEME{below}"


def _changes(
    entries: list[Entry], questions: Questions
) -> tuple[dict[tuple[Lesson, str], list[Change]], list[str]]:
    """By question, at what it is worth now; and the rows that cannot be read. A marker's last file speaks."""
    latest: dict[tuple[str, str, str], Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.saved_at, reverse=True):
        if entry.answer_id in questions:
            lesson, cell, _ = questions[entry.answer_id]
            if cell in lesson.ids:
                latest.setdefault((lesson.name, cell, entry.saved_by), entry)
    found: dict[tuple[Lesson, str], list[Change]] = defaultdict(list)
    unread = []
    for entry in sorted(latest.values(), key=lambda entry: entry.place):
        lesson, cell, told = questions[entry.answer_id]
        scale = lesson.slots[lesson.ids.index(cell)].points / (told or 1)
        file = entry.place.rpartition(" row ")[0]
        try:
            saved = msgspec.json.decode(entry.items or "[]", type=list[Change])
        except msgspec.DecodeError:
            unread.append(
                f"The rubric items in {entry.place} cannot be read. Ask for the file as the page saved it."
            )
            continue
        for each in saved:
            earlier = [form.scaled(scale) for form in each.earlier]
            change = Change(each.item.scaled(scale), each.was and each.was.scaled(scale), earlier, file)
            if change not in found[lesson, cell]:
                found[lesson, cell].append(change)
    for (lesson, cell), changes in found.items():
        model = lesson.slots[lesson.ids.index(cell)].model
        changes[:] = [_against(model, change, changes) for change in changes]
        # Items with a minus come first, so that one with a plus never stands alone in a new rubric.
        changes.sort(key=lambda change: change.item.points > 0)
    return found, unread


def _against(model: str, change: Change, changes: list[Change]) -> Change:
    """The lesson may have kept an earlier form of the item since the page was made. That is the one to replace."""
    if change.was and _has(model, change.was):
        return change
    in_use = [other.item for other in changes]
    kept = (form for form in change.earlier if _has(model, form) and form not in in_use)
    return replace(change, was=next(kept, change.was))


def _same(first: Item, second: Item) -> bool:
    return first.text == second.text and abs(first.points - second.points) < 1e-3  # scaling rounds them


def _has(model: str, item: Item) -> bool:
    return any(_same(item, other) for other in split_rubric(model)[1])


def _with_change(model: str, change: Change, changes: list[Change]) -> str:
    for other in changes:
        is_rival = other.item.text == change.item.text or (change.was and other.was == change.was)
        if is_rival and other.item != change.item:
            raise NotKept(f"{other.place} has it otherwise")
    if change.was is None:
        changed = _with_new_item(model, change.item)
    elif line := next((line for line, item in item_lines(model) if _same(item, change.was)), None):
        changed = f"{model[: line.start()]}- {change.item}{model[line.end('words') :]}"
    else:
        raise NotKept("the lesson's item has changed since")
    before, after = split_rubric(model)[1], split_rubric(changed)[1]
    if not _has(changed, change.item) or MARKER.search(change.item.text):
        raise NotKept("it cannot be written as a line of the rubric")
    if set(rubric_faults(changed)) - set(rubric_faults(model)):
        raise NotKept("the lesson has those words with other points")
    if counts_up(before) != counts_up(after):
        raise NotKept("it would change whether marks count up from 0 or down from full marks")
    return changed


def _with_new_item(model: str, item: Item) -> str:
    """It follows the last item, and stays within the markers that hide the model answer."""
    if lines := list(item_lines(model)):
        end = lines[-1][0].end("words")
        return f"{model[:end]}\n- {item}{model[end:]}"
    heading = HEADING.search(model)
    closing = (
        marker for marker in MARKER.finditer(model, heading.end() if heading else 0) if marker[1] == "END"
    )
    end = next((marker.start() for marker in closing), len(model))
    title = "" if heading else "**Rubric.**\n\n"
    return f"{model[:end].rstrip()}\n\n{title}- {item}\n\n{model[end:]}".rstrip()
