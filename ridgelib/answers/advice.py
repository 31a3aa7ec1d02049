"""Warnings that need the code that the student ran, and not only its value. They never change a mark."""

import ast
from dataclasses import replace

from .statements import behind, parse, stale_blanks
from .verdicts import Verdict

CARET = "Outside quotes, `^` is not a power: Python reads `5^2` as 7. Write `5**2`."
STALE = "Delete the line `{} = ...`, which wipes out what you wrote above it."


def advised(verdict: Verdict, cell: str) -> Verdict:
    """The verdict on a number or vector. `cell` is the code that set it, if that is known."""
    trees = [parse(statement.code) for _, statement in behind(verdict.part, [cell])]
    nodes = [node for tree in trees if tree for node in ast.walk(tree)]
    if verdict.state != "right" and any(isinstance(node, ast.BitXor) for node in nodes):
        state = "unreadable" if verdict.state == "unchecked" else verdict.state
        return replace(verdict, state=state, message=f"{verdict.message} {CARET}".strip())
    return verdict


def wiped_out(verdict: Verdict, cell: str) -> Verdict:
    """The verdict on any answer, if a blank was left below the work. The grader skips such a line."""
    tree = parse(cell)
    if not tree or verdict.state not in ("unanswered", "unreadable"):
        return verdict
    stale = [name for name in stale_blanks(tree.body).values() if name == verdict.part]
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == verdict.part:
            stale += stale_blanks(node.body).values()
    return replace(verdict, state="unreadable", message=STALE.format(stale[0])) if stale else verdict
