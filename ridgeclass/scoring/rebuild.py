"""Rebuild a submission on the master copy: our cells from the lesson, the student's where they put them."""

import difflib
from dataclasses import replace

from ..course.lesson import Lesson
from ..course.notebook import Cell, as_typed, lines
from ..course.notes import Note
from ..course.packaging import STAMP
from ..course.roles import ANSWERS
from ..course.slot import Slot
from ..course.statements import parse, reads, sets, statements
from ..course.versions import AsGiven

SCENERY = ("given", "open", "illustration", "text", "task")
CHECKS = ("check", "test")


def rebuild(given: AsGiven, submitted: list[Cell]) -> tuple[list[Cell], list[Note]]:
    """The cells to grade, and a note for each repair."""
    lesson, earlier_lines, notes = given.lesson, given.earlier_lines, list[Note]()
    cells = _join_split_code([replace(cell, source=STAMP.sub("", cell.source)) for cell in submitted], notes)
    _match_by_label(lesson, cells, notes)
    cells = _without_leftovers(lesson, _without_cut_cells(given, cells), earlier_lines)
    _match_by_content(lesson, cells, notes)
    present = {cell.slot.id for cell in cells if cell.slot}
    for graded in lesson.graded:
        answers = [slot for slot in lesson.asked_in(graded.id) if slot.role in ANSWERS]
        can_be_seen = answers or graded.released.strip()  # a test that is all hidden is an empty cell
        if can_be_seen and not present & {slot.id for slot in (graded, *answers)}:
            text = f"Not in the notebook that was handed in: {lesson.heading(graded)}."
            notes.append(Note("question_absent", text))
    return _merge(lesson, cells, earlier_lines, notes), list(dict.fromkeys(notes))


def _join_split_code(cells: list[Cell], notes: list[Note]) -> list[Cell]:
    joined: list[Cell] = []
    for cell in cells:
        last = joined[-1] if joined else None
        if last and last.kind == cell.kind == "code" and not (parse(last.source) and parse(cell.source)):
            whole = f"{last.source}\n{cell.source}"
            if last.source.strip() and parse(whole):
                last.source, last.ids = whole, last.ids + cell.ids
                notes.append(Note("split_joined", "Code that was split in mid-statement was joined again."))
                continue
        joined.append(cell)
    return joined


def _match_by_label(lesson: Lesson, cells: list[Cell], notes: list[Note]) -> None:
    """Give each slot to at most one cell: by its id, or else by its text."""
    by_id = {slot.id: slot for slot in lesson.slots}
    by_text: dict[str, list[Slot]] = {}
    for slot in lesson.slots:
        by_text.setdefault(as_typed(slot.released), []).append(slot)
    claims: dict[Slot, list[Cell]] = {}
    position, last = {slot: i for i, slot in enumerate(lesson.slots)}, -1
    for cell in cells:
        found = [by_id[i] for i in cell.ids if i in by_id]
        if not found and cell.source.strip():
            # Stubs are all alike, so of several cells with this text it is the next one.
            alike = by_text.get(as_typed(cell.source), [])
            found = [slot for slot in alike if position[slot] > last] or alike[-1:]
        if found:
            claims.setdefault(found[0], []).append(cell)
            last = position[found[0]]
    for slot, rivals in claims.items():
        is_theirs = slot.role in (*ANSWERS, "open")
        # Of an answer cell the edited copy is the one meant, and of one of ours the untouched copy.
        winner = next((cell for cell in rivals if _is_untouched(cell, slot) != is_theirs), rivals[0])
        winner.slot = slot
        if len(rivals) > 1 and slot.role != "text":
            text = f"More than one cell stood for {lesson.label(slot)}; all your own lines were kept."
            notes.append(Note("duplicate_cell", text))
        for cell in rivals:
            if cell is not winner and _is_untouched(cell, slot):
                cell.source, cell.images = "", {}
            elif is_theirs and cell.kind != slot.kind and (cell is winner or slot.kind == "markdown"):
                cell.kind = slot.kind
                notes.append(Note("type_restored", f"The type of {lesson.label(slot)} was changed back."))


def _is_untouched(cell: Cell, slot: Slot) -> bool:
    return as_typed(cell.source) == as_typed(slot.released)


def _without_cut_cells(given: AsGiven, cells: list[Cell]) -> list[Cell]:
    """Of the cells that the lesson no longer has, those stay that the student's other answers may need."""
    kept = []
    for cell in cells:
        slot = None if cell.slot else next((given.cut[name] for name in cell.ids if name in given.cut), None)
        cell.was_cut = slot is not None
        if not (slot and slot.role in ("check", "illustration") and _is_untouched(cell, slot)):
            kept.append(cell)
    return kept


def _without_leftovers(lesson: Lesson, cells: list[Cell], earlier_lines: set[str]) -> list[Cell]:
    """Empty cells, and pieces of our own from a split or another version, are not the student's work."""
    ours = {
        "code": lines(slot.released for slot in lesson.slots if slot.role == "check"),
        "markdown": _text_lines(lesson) | earlier_lines,
    }
    return [cell for cell in cells if cell.slot or cell.images or lines([cell.source]) - ours[cell.kind]]


def _text_lines(lesson: Lesson) -> set[str]:
    return lines(slot.released for slot in lesson.slots if slot.role in ("text", "task"))


def _match_by_content(lesson: Lesson, cells: list[Cell], notes: list[Note]) -> None:
    """An answer cell with no label is known by what it assigns, and a written one by where it stands."""
    matched = {cell.slot for cell in cells}
    for slot in lesson.slots:
        if slot in matched or slot.role not in (*ANSWERS, "open"):
            continue
        if slot.role == "answer":
            found = [c for c in cells if not c.slot and c.kind == "code" and slot.blanks & sets(c.source)]
        else:
            gap = [cell for cell in _gap(lesson, slot, cells) if cell.kind == slot.kind]
            found = [cell for cell in gap if slot.kind == "code" and _is_like(cell, slot)]
            found = found or (gap if slot.role != "open" else [])
        if found:
            found[0].slot = slot
        if found and slot.role != "open":
            text = "Some answer cells had lost their labels, and were found by their content."
            notes.append(Note("found_by_content", text))


def _is_like(cell: Cell, slot: Slot) -> bool:
    return bool(slot.blanks & sets(cell.source) or lines([slot.released]) & lines([cell.source]))


def _gap(lesson: Lesson, slot: Slot, cells: list[Cell]) -> list[Cell]:
    """The unmatched cells that follow the last matched cell before this slot."""
    earlier = {other.id for other in lesson.slots[: lesson.slots.index(slot)]}
    start = max((i + 1 for i, cell in enumerate(cells) if cell.slot and cell.slot.id in earlier), default=0)
    end = next((i for i in range(start, len(cells)) if cells[i].slot), len(cells))
    return cells[start:end]


def _merge(lesson: Lesson, cells: list[Cell], earlier_lines: set[str], notes: list[Note]) -> list[Cell]:
    slots, theirs = lesson.slots, {cell.slot.id: cell for cell in cells if cell.slot}
    position = {slot.id: i for i, slot in enumerate(slots)}
    # Cells still in the lesson's order are anchors. A check is not, or moving it would move an answer.
    order = [cell.slot.id for cell in cells if cell.slot and cell.role not in CHECKS]
    blocks = difflib.SequenceMatcher(None, order, sorted(order, key=position.__getitem__), autojunk=False)
    anchors = {i for start, _, size in blocks.get_matching_blocks() for i in order[start : start + size]}
    rebuilt: list[Cell] = []
    waiting = {cell.slot.id for cell in cells if cell.slot and cell.by_student}
    done = 0

    def advance(to: int) -> None:
        nonlocal done
        for slot in slots[done:to]:
            cell = theirs.get(slot.id)
            if cell is None and slot.role not in ("text", "illustration") and slot.public and slot.released:
                text = f"The lesson's copy of {lesson.label(slot)} was put in, as yours had none."
                notes.append(Note("cell_restored", text))
            if slot.id not in waiting:  # otherwise the student moved it, and there it stays
                rebuilt.extend(_restore(lesson, slot, cell, earlier_lines, notes))
        done = max(done, to)

    for cell in cells:
        if cell.slot is None:
            while done < len(slots) and slots[done].id not in theirs and slots[done].role in SCENERY:
                advance(done + 1)  # a deleted set-up cell goes before the code that needs it
            rebuilt.append(cell)
            continue
        at = position[cell.slot.id]
        waiting.discard(cell.slot.id)
        if cell.slot.id in anchors or at == done:
            advance(at + 1)
        elif cell.role in CHECKS and at > done and not waiting & {slot.id for slot in slots[done:at]}:
            advance(at + 1 if all(slot.id not in anchors for slot in slots[done:at]) else done)
        elif cell.by_student and at < done:
            rebuilt.append(cell)
        elif cell.by_student and not any(
            reads(cell.source) & sets(s.released)
            for s in slots[done:at]
            if s.kind == "code" and s.role not in CHECKS
        ):
            rebuilt.append(cell)  # moved up, and needing nothing that it passed
            waiting.add(cell.slot.id)
        elif cell.role != "text":
            text = f"A cell had been moved, and {lesson.label(cell.slot)} was put back in its place."
            notes.append(Note("cell_moved", text))
    advance(len(slots))
    return rebuilt


def _restore(
    lesson: Lesson, slot: Slot, cell: Cell | None, earlier_lines: set[str], notes: list[Note]
) -> list[Cell]:
    """The cell for a slot, with anything that the student typed into one of our cells kept beside it."""
    if cell and cell.by_student:
        return [cell]
    ours = Cell(slot.kind, slot.released, images=slot.images, slot=slot)
    if cell and slot.role == "test":
        if cell.is_untouched:  # then what it did on their computer is evidence
            ours.ran_cleanly, ours.error = cell.ran_cleanly, cell.error
        elif lines([cell.source]) - lines([slot.released]) - earlier_lines:
            text = f"{lesson.label(slot)} had been changed, and was run as the lesson has it."
            notes.append(Note("cell_restored", text))
            typed = [
                s for s in statements(_additions(slot, cell, earlier_lines)) if s.sets & lesson.answer_names
            ]
            if typed:  # it may be an answer, which is then found below its test
                return [ours, Cell("code", "\n".join(statement.code for statement in typed))]
        return [ours]
    if not cell or cell.source == slot.released:
        return [ours]
    # In another version, our text may have been cut into cells at other places.
    elsewhere = _text_lines(lesson) if slot.kind == "markdown" else set()
    if not (added := _additions(slot, cell, earlier_lines | elsewhere)):
        return [ours]
    if slot.role in ("given", "check"):
        text = f"The lesson's copy of {lesson.label(slot)} was used, with your extra lines beside it."
        notes.append(Note("lines_kept", text))
    extra = Cell(
        slot.kind, added, images={n: data for n, data in cell.images.items() if n not in slot.images}
    )
    return [extra, ours] if slot.role == "check" else [ours, extra]


def _reworded(line: str, known: set[str]) -> bool:
    """Whether a line is ours, from a copy that is not on record, rather than ours with an answer added."""
    near = difflib.get_close_matches(line, known, 1, 0.8)
    return bool(near) and near[0] not in line and len(line) < len(near[0]) + 40


def _additions(slot: Slot, cell: Cell, earlier_lines: set[str]) -> str:
    """What the student typed into one of our cells."""
    known, rows = lines([slot.released]), cell.source.split("\n")
    new = lines([cell.source]) - known - earlier_lines
    if not new or slot.kind == "markdown":
        return "\n".join(row for row in rows if row.strip() in new and not _reworded(row.strip(), known))
    if slot.role == "illustration":
        return cell.source  # their own variation on a figure
    ours = {statement.code for statement in statements(slot.released)}
    checker = {"Question", "check"} if slot.role == "check" else set()
    typed = [s for s in statements(cell.source) if lines(rows[s.rows.start : s.rows.stop]) & new]
    return "\n".join(s.code for s in typed if s.code not in ours and not checker & (s.reads | s.sets))
