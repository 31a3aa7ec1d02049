"""What a cell's code reads and sets, found without running it."""

import ast
import re
import symtable
import threading
from functools import lru_cache
from typing import NamedTuple

PARSING = threading.Lock()  # CPython 3.11 can raise SystemError if two threads build a syntax tree at once


class Names(NamedTuple):
    reads: frozenset[str]  # globals that it may read before it has set them
    sets: frozenset[str]


@lru_cache(maxsize=2048)
def parse(source: str) -> ast.Module | None:
    try:
        with PARSING:
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@lru_cache(maxsize=2048)
def names(source: str) -> Names:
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
        return Names(frozenset(re.findall(r"\w+", source)), frozenset(assigned(source)))
    return Names(frozenset(reads), frozenset(sets))


def assigned(source: str) -> set[str]:
    """Names assigned or defined at the left margin. Unlike a parser, this survives a syntax error."""
    found = re.findall(r"(?m)^(?:def +(\w+)|(\w[\w, ]*?) *(?::[^=\n]+)?=(?!=))", source)
    return {name for pair in found for name in re.findall(r"\w+", " ".join(pair))}
