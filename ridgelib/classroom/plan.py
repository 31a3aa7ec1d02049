"""Decide what code to run for a rebuilt submission."""

import ast
from functools import lru_cache

from .cells import Cell, asked
from .syntax import names, parse

ANY_NAME = {"globals", "locals", "vars", "eval", "exec"}


def plan(cells: list[Cell]) -> dict[int, str]:
    """The code of each cell that must run, by position."""
    code = {i: cell.source for i, cell in enumerate(cells) if cell.kind == "code" and cell.role != "check"}
    figures = {i: code.pop(i) for i in list(code) if cells[i].role == "illustration"}
    _drop_stale_blanks(cells, code)
    # An illustration runs only if something that runs reads a name that it sets.
    wanted = {name for source in code.values() for name in names(source).reads}
    while needed := [i for i, source in figures.items() if wanted & (names(source).sets | ANY_NAME)]:
        for i in needed:
            code[i] = figures.pop(i)
            wanted |= names(code[i]).reads
    return {i: code[i] for i in sorted(code) if code[i].strip()}


def _drop_stale_blanks(cells: list[Cell], code: dict[int, str]) -> None:
    """An untouched `name = ...` must not wipe out the answer that was typed above it."""
    slots = [cell.slot for cell in cells if cell.slot and cell.role == "answer"]
    blanks = {
        dump: bound for slot in slots for dump, bound, _ in _statements(slot.released) if bound & asked(slot)
    }
    answered: set[str] = set()
    for i, text in code.items():
        rows = text.split("\n")
        for dump, bound, (first, last) in _statements(text):
            if dump in blanks and bound & answered and ";" not in rows[first]:
                rows[first:last] = [""] * (last - first)
            elif dump not in blanks:
                answered |= bound
        code[i] = "\n".join(rows)


@lru_cache(maxsize=2048)
def _statements(source: str) -> list[tuple[str, frozenset[str], tuple[int, int]]]:
    tree = parse(source)
    if tree is None:
        return [(source, names(source).sets, (0, 0))]
    texts = [(ast.unparse(statement), statement) for statement in tree.body]
    return [(text, names(text).sets, (s.lineno - 1, s.end_lineno or s.lineno)) for text, s in texts]
