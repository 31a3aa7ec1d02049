"""Warnings that need the code that the student ran, and not only its value. They never change a mark."""

import ast
import re
from dataclasses import replace

from .verdicts import Verdict

CARET = "Outside quotes, `^` is not a power: Python reads `5^2` as 7. Write `5**2`."
SHORT = "If this is rounded, give four places or a fraction."


def advised(verdict: Verdict, cell: str) -> Verdict:
    """The verdict on a number or vector. `cell` is the code that set it, if that is known."""
    nodes = _behind(verdict.part, cell)
    if verdict.state != "right" and any(isinstance(node, ast.BitXor) for node in nodes):
        state = "unreadable" if verdict.state == "unchecked" else verdict.state
        return replace(verdict, state=state, message=f"{verdict.message} {CARET}".strip())
    # 7/4 is read as 1.75, but nobody rounded it.
    could_be_rounded = not nodes or any(re.search(r"\.\d|round", _word(node)) for node in nodes)
    # 12.9310 is read as 12.931, but was typed with four places.
    short = [
        places
        for places in re.findall(r"\.\d{1,3}(?![\de])", verdict.read)
        if places.ljust(5, "0") not in cell
    ]
    if verdict.state == "unchecked" and could_be_rounded and short:
        return replace(verdict, message=SHORT)
    return verdict


def _behind(name: str, cell: str) -> list[ast.AST]:
    """Every piece of the assignments in a cell that lead to this name."""
    try:
        statements = ast.parse(cell).body
    except SyntaxError:  # a cell can hold magics
        return []
    wanted, found = {name}, []
    for statement in reversed(statements):
        if isinstance(statement, ast.Assign) and wanted & (targets := _names(*statement.targets)):
            wanted = (wanted - targets) | _names(statement.value)
            found += list(ast.walk(statement.value))
    return found


def _names(*trees: ast.AST) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _word(node: ast.AST) -> str:
    return ast.unparse(node) if isinstance(node, ast.Constant | ast.Name | ast.Attribute) else ""
