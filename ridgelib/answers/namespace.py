"""Fetch answers from a notebook's variables."""

import re
from typing import Any, Protocol

from .calls import Outcome, call, quiet
from .forms import Form, Reading
from .reading import read


class Answers(Protocol):
    """Where answers come from: the notebook itself, or a confined process that is running it."""

    def read(self, name: str, form: Form) -> Reading: ...

    def call(self, name: str, arguments: tuple[Any, ...]) -> Outcome: ...


class Namespace:
    def __init__(self, variables: dict[str, Any]):
        self.variables = variables

    def read(self, name: str, form: Form) -> Reading:
        with quiet():
            return read(self.variables.get(name, ...), form)

    def call(self, name: str, arguments: tuple[Any, ...]) -> Outcome:
        return call(name, self.variables.get(name, ...), arguments)

    def cell_that_set(self, name: str) -> str:
        """The last cell that was run and assigns to this name, or nothing outside a notebook."""
        shell = self.variables.get("get_ipython", lambda: None)()
        cells = shell.history_manager.input_hist_raw if shell else []
        assigns = re.compile(rf"(?m)^[ \t]*(def +{name}\b|[\w, ]*\b{name}\b[\w, ]*=(?!=))")
        return next((cell for cell in reversed(cells) if name in cell and assigns.search(cell)), "")
