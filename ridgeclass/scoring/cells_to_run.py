"""Decide what code to run for a rebuilt submission."""

from ..course.notebook import Cell
from ..course.statements import reads, sets, statements

ANY_NAME = {"globals", "locals", "vars", "eval", "exec"}


def cells_to_run(cells: list[Cell]) -> dict[int, str]:
    """The code of each cell that must run, by position."""
    code = {i: cell.source for i, cell in enumerate(cells) if cell.kind == "code" and cell.role != "check"}
    figures = {i: code.pop(i) for i in list(code) if cells[i].role == "illustration"}
    figures = {i: source for i, source in figures.items() if "set_up" not in sets(source)}  # the practices
    _drop_stale_blanks(cells, code)
    # An illustration runs only if something that runs reads a name that it sets.
    wanted = {name for source in code.values() for name in reads(source)}
    while needed := [i for i, source in figures.items() if wanted & (sets(source) | ANY_NAME)]:
        for i in needed:
            code[i] = figures.pop(i)
            wanted |= reads(code[i])
    return {i: code[i] for i in sorted(code) if code[i].strip()}


def _drop_stale_blanks(cells: list[Cell], code: dict[int, str]) -> None:
    """An untouched `name = ...` must not wipe out the answer that was typed above it."""
    slots = [cell.slot for cell in cells if cell.slot and cell.role == "answer"]
    blanks = {statement.code for slot in slots for statement in statements(slot.released) if statement.blank}
    answered: set[str] = set()
    for i, text in code.items():
        rows = text.split("\n")
        for statement in statements(text):
            if statement.code not in blanks:
                answered |= statement.sets
            elif statement.sets & answered and ";" not in rows[statement.rows.start]:
                rows[statement.rows.start : statement.rows.stop] = [""] * len(statement.rows)
        code[i] = "\n".join(rows)
