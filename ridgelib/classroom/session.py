"""One submission's running notebook. If its process dies, a new one picks up without the cell to blame."""

import base64
from fractions import Fraction
from typing import Any

import numpy as np

from ..answers.calls import Outcome
from ..answers.forms import Form, Reading
from .launcher import Launcher, Process, Stopped, Unsure

MOST_STOPS = 6


class Session:
    def __init__(self, launcher: Launcher, modules: list[str], files: dict[str, bytes], tidy: bool):
        self.launch = lambda: launcher.launch(modules, files)
        self.tidy = tidy
        self.process: Process | None = None
        self.history: list[tuple[str, bool]] = []
        self.stopped_functions: dict[str, Outcome] = {}
        self.call_errors: dict[str, str] = {}
        self.stops = 0
        self.rebound = False

    def close(self) -> None:
        if self.process:
            self.process.close()
        self.process = None

    def run(self, code: str, ours: bool) -> tuple[list[Any], dict[str, str] | None]:
        """A cell's outputs, and its error if it had one."""
        try:
            reply = self._ask("run", code, ours, self.tidy)
            if reply["error"] and reply["error"]["family"] == "MemoryError":
                raise self._stop(Stopped("ran out of memory"))  # what it filled may still be held
        except Stopped as stopped:
            return [], {
                "name": "Stopped",
                "family": "Stopped",
                "text": f"This cell {stopped}, and was left out.",
            }
        self.history.append((code, ours))
        self.rebound |= bool(reply["rebound"])
        error = reply["error"] and {key: _text(reply["error"][key]) for key in ("name", "family", "text")}
        return list(reply["outputs"]), error

    def read(self, name: str, form: Form) -> Reading:
        try:
            reply = self._ask("read", name, form)
        except Stopped as stopped:
            return Reading(problem=f"Reading this answer {stopped}.")
        values = tuple(Fraction(int(top), int(bottom)) for top, bottom in reply["values"][:1000])
        exact = tuple(bool(reply["exact"][i]) for i in range(len(values)))
        return Reading(_text(reply["text"]), values, exact, _text(reply["latex"]), _text(reply["problem"]))

    def call(self, name: str, arguments: tuple[Any, ...]) -> Outcome:
        if name in self.stopped_functions:  # waiting out the limit once is enough
            return self.stopped_functions[name]
        try:
            reply = self._ask("call", name, arguments)
        except Stopped as stopped:
            outcome = Outcome(
                problem=f"The function {stopped}.", error="MemoryError" * ("memory" in str(stopped))
            )
            return self.stopped_functions.setdefault(name, outcome)
        if "floats" in reply:
            return Outcome(np.frombuffer(base64.b64decode(reply["floats"])).reshape(reply["shape"]))
        if reply["error"]:
            self.call_errors[name] = _text(reply["error"])
        return Outcome(problem=_text(reply["problem"]), error=_text(reply["error"]))

    def tampered(self) -> bool:
        return bool(self._ask("tampered")["changed"])

    def _ask(self, action: str, *arguments: Any) -> dict[str, Any]:
        if self.process is None:
            self.process = self.launch()
            try:
                for code, ours in self.history:
                    self.process.ask("run", code, ours, self.tidy)
            except Stopped as stopped:
                raise Unsure(f"a cell that had run once {stopped} the second time") from None
        try:
            return self.process.ask(action, *arguments)
        except Stopped as stopped:
            raise self._stop(stopped) from None

    def _stop(self, stopped: Stopped) -> Exception:
        self.close()
        self.stops += 1
        return Unsure(f"more than {MOST_STOPS} cells hung or crashed") if self.stops > MOST_STOPS else stopped


def _text(value: Any) -> str:
    return str(value)[:1000].encode(errors="replace").decode()
