"""Decide what code to run for a rebuilt submission."""

import ast
import re
import symtable
from functools import lru_cache

from .cells import Cell, asked, assigned
from .rebuild import parse

ANY_NAME = {"globals", "locals", "vars", "eval", "exec"}


def plan(cells: list[Cell]) -> dict[int, str]:
    """The code of each cell that must run, by position."""
    code = {i: cell.source for i, cell in enumerate(cells) if cell.kind == "code" and cell.role != "check"}
    figures = {i: code.pop(i) for i in list(code) if cells[i].role == "illustration"}
    _drop_stale_blanks(cells, code)
    # An illustration runs only if something that runs reads a name that it sets.
    wanted = {name for source in code.values() for name in names(source)[0]}
    while needed := [i for i, source in figures.items() if wanted & (names(source)[1] | ANY_NAME)]:
        for i in needed:
            code[i] = figures.pop(i)
            wanted |= names(code[i])[0]
    return {i: code[i] for i in sorted(code) if code[i].strip()}


@lru_cache(maxsize=2048)
def names(source: str) -> tuple[frozenset[str], frozenset[str]]:
    """The globals that code may read before it has set them, and those that it may set."""
    tree = parse(source)
    reads: set[str] = set()
    sets: set[str] = set()
    certain: set[str] = set()
    try:
        if tree is None:
            raise SyntaxError
        for statement in tree.body:
            scopes = [symtable.symtable(ast.unparse(statement), "cell", "exec")]
            bound = {s.get_name() for s in scopes[0].get_symbols() if s.is_assigned() or s.is_imported()}
            for scope in scopes:
                scopes += scope.get_children()
                used = [
                    s
                    for s in scope.get_symbols()
                    if s.is_referenced() and (s.is_global() or scope is scopes[0])
                ]
                reads |= {symbol.get_name() for symbol in used} - certain
            sets |= bound
            if isinstance(statement, ast.Assign | ast.FunctionDef | ast.Import | ast.ImportFrom):
                certain |= bound
            else:  # `x += 1` reads x too
                reads |= (
                    bound - certain
                    if any(isinstance(n, ast.AugAssign) for n in ast.walk(statement))
                    else set()
                )
    except (SyntaxError, RecursionError, ValueError):  # magics, or broken code: assume the most
        return frozenset(re.findall(r"\w+", source)), frozenset(assigned(source))
    return frozenset(reads), frozenset(sets)


def _drop_stale_blanks(cells: list[Cell], code: dict[int, str]) -> None:
    """An untouched `name = ...` must not wipe out the answer that was typed in another cell."""
    slots = [cell.slot for cell in cells if cell.slot and cell.role == "answer"]
    blanks = {
        dump: bound for slot in slots for dump, bound, _ in _statements(slot.released) if bound & asked(slot)
    }
    answered = {
        name
        for text in code.values()
        for dump, bound, _ in _statements(text)
        if dump not in blanks
        for name in bound
    }
    for i, text in code.items():
        rows = text.split("\n")
        for dump, bound, (first, last) in _statements(text):
            if dump in blanks and bound & answered and ";" not in rows[first]:
                rows[first:last] = [""] * (last - first)
        code[i] = "\n".join(rows)


@lru_cache(maxsize=2048)
def _statements(source: str) -> list[tuple[str, frozenset[str], tuple[int, int]]]:
    tree = parse(source)
    if tree is None:
        return [(source, names(source)[1], (0, 0))]
    texts = [(ast.unparse(statement), statement) for statement in tree.body]
    return [(text, names(text)[1], (s.lineno - 1, s.end_lineno or s.lineno)) for text, s in texts]
