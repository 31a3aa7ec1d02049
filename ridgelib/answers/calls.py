"""Call a function that a student wrote, and turn what it does into numbers or a plain message."""

import contextlib
import copy
import io
import sys
import warnings
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from ..inputs import Array
from .forms import NOT_ANSWERED

LARGEST_RESULT = 1_000_000
SOLVERS = ("ridgelib.ridge", "ridgelib.shrinkage", "ridgelib.validation", "ridgelib.exact", "sklearn.")


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one call of a student's function gave: numbers, or a problem and the exception behind it."""

    array: Array | None = None
    problem: str = ""
    error: str = ""


def call(name: str, function: Any, arguments: tuple[Any, ...]) -> Outcome:
    if function is ...:
        return Outcome(problem=NOT_ANSWERED)
    if not callable(function):
        return Outcome(problem=f"`{name}` must be a function.")
    borrowed: set[str] = set()

    def watch(frame: FrameType, event: str, _: Any) -> None:
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(SOLVERS):
            borrowed.add(module.partition(".")[0])

    arguments, tracer = copy.deepcopy(arguments), sys.gettrace()
    try:
        with quiet():
            sys.settrace(watch)
            result = function(*arguments)
    except (Exception, SystemExit) as error:
        kind = next(base.__name__ for base in type(error).__mro__ if not base.__name__.startswith("_"))
        return Outcome(problem=f"The function stopped with {kind}: {str(error)[:200]}", error=kind)
    finally:
        sys.settrace(tracer)
    if borrowed:
        return Outcome(problem=f"The function hands its work to {min(borrowed)}. Write it with numpy.")
    return _numbers(result)


def _numbers(result: Any) -> Outcome:
    if result is ...:
        return Outcome(problem=NOT_ANSWERED)
    if result is None:
        return Outcome(problem="The function returns `None`. Is its `return` missing?")
    try:
        with quiet():
            array = np.array(np.real_if_close(result), dtype=float).squeeze()
    except Exception:
        return Outcome(problem=f"The function returns a `{type(result).__name__}` that is not all numbers.")
    if array.size > LARGEST_RESULT:
        return Outcome(problem=f"The function returns {array.size:,} numbers, far more than were asked for.")
    return Outcome(array)


@contextlib.contextmanager
def quiet() -> Any:
    """nbgrader scores a cell 0 for any warning, and a right answer that warns is still right."""
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        yield
