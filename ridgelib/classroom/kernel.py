"""The process in which student code runs. It is sent cells and asked for answers, and never sees a key.

Requests arrive as pickles. Replies go back as JSON, because the grader cannot trust this side.
"""

import base64
import builtins
import contextlib
import gc
import importlib
import json
import os
import pickle
import random
import signal
import socket
import sys
import tempfile
import types
from dataclasses import asdict
from fractions import Fraction
from typing import Any

import numpy as np

from ..answers.forms import Form
from ..answers.namespace import Namespace
from . import confine
from .folder import Limits
from .shell import Shell

WARM_UP = """
import numpy, scipy.linalg, ipywidgets, matplotlib.pyplot, ridgelib.datasets, ridgelib.exact, ridgelib.plots
from ridgelib.answers import formulas
formulas.read_formula("2lam / (1.5 + lam)^2", ("lam",))
matplotlib.pyplot.plot([1, 2]);
"""


class Kernel:
    def __init__(self, profile: str):
        self.shell = Shell.create(profile)
        self.shell.execute(WARM_UP, 0)
        self.shell.reset(new_session=False)
        self.answers = Namespace(self.shell.user_ns)
        self.checker = _checker()
        self.confinement = confine.Confinement()
        self.given: dict[str, Any] = {}

    def serve(self) -> None:
        """Answer requests on standard input and output, which student code then no longer finds there."""
        requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        null = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(null, descriptor)
        load, dumps = pickle.load, json.dumps
        while True:
            try:
                action, arguments = load(requests)
            except EOFError:
                os._exit(0)
            try:
                reply = getattr(self, action)(*arguments)
            except MemoryError:
                os._exit(1)
            except Exception as error:
                reply = {"failed": f"{type(error).__name__}: {error}"}
            replies.write(dumps(reply).encode() + b"\n")
            replies.flush()

    def start(self, scratch: str, limits: Limits, confined: bool) -> dict[str, Any]:
        os.chdir(scratch)
        os.environ.update(HOME=scratch, USERPROFILE=scratch, TMPDIR=scratch)
        tempfile.tempdir, self.room = scratch, int(limits.output_kb * 1000)
        random.seed()  # forks would otherwise share a stream
        np.random.seed()
        confine.cap(limits)
        if confined:
            self.confinement.apply(scratch)
        return {}

    def run(self, code: str, ours: bool, tidy: bool) -> dict[str, Any]:
        """Run a cell. With `tidy`, undo what it does to builtins and to names that the lesson set."""
        variables = self.shell.user_ns
        before = dict(variables)
        reply = self.shell.execute(code, self.room)
        if ours:
            self.given |= {k: v for k, v in variables.items() if k[0] != "_" and before.get(k, self) is not v}
        shadowed = [name for name in variables.keys() & vars(builtins).keys() if name[0] != "_"]
        shadowed = [name for name in shadowed if name not in self.shell.user_ns_hidden]
        reply["rebound"] = bool(shadowed) or any(
            variables.get(k, self) is not v for k, v in self.given.items()
        )
        if tidy:
            for name in shadowed:
                del variables[name]
            variables.update(self.given)
        return reply

    def read(self, name: str, form: Form) -> dict[str, Any]:
        reading = self.answers.read(name, form)
        return asdict(reading) | {"values": [value.as_integer_ratio() for value in reading.values]}

    def call(self, name: str, arguments: tuple[Any, ...]) -> dict[str, Any]:
        outcome = self.answers.call(name, arguments)
        if outcome.array is None:
            return {"problem": outcome.problem, "error": outcome.error}
        return {"shape": outcome.array.shape, "floats": base64.b64encode(outcome.array.tobytes()).decode()}

    def tampered(self) -> dict[str, Any]:
        now = _checker()
        return {"changed": [name for name, value in self.checker.items() if now.get(name) != value]}


def _checker() -> dict[str, Any]:
    """The checker's code and constants, by value, so that reloading it is not a change."""
    modules = {name: module for name, module in sys.modules.items() if name.startswith("ridgelib.answers")}
    modules["ridgelib:answers"] = getattr(sys.modules.get("ridgelib"), "answers", None)  # type: ignore[assignment]
    return {
        f"{module}.{name}": _by_value(value)
        for module in modules
        for name, value in getattr(modules[module], "__dict__", {}).items()
        if not name.startswith("__")
    }


def _by_value(value: Any) -> Any:
    if isinstance(value, property):
        value = value.fget
    if isinstance(value, types.FunctionType):
        return value.__code__
    if isinstance(value, type) and value.__module__.startswith("ridgelib.answers"):
        return {
            k: _by_value(v) for k, v in vars(value).items() if isinstance(v, types.FunctionType | property)
        }
    return value if isinstance(value, int | str | Fraction) else type(value).__name__


def main() -> None:
    """Serve one submission, or, given a socket, fork a fresh process for each."""
    kernel = Kernel(os.getcwd())
    if len(sys.argv) == 1:
        kernel.serve()
    control = socket.socket(fileno=int(sys.argv[1]))
    children: set[int] = set()
    gc.freeze()
    while True:
        message, pipes, _, _ = socket.recv_fds(control, 65536, 2)
        if not message:  # the grader has gone
            os.killpg(0, signal.SIGKILL)
        for module in set(message.decode().split()) - sys.modules.keys():
            with contextlib.suppress(Exception):  # the cell that imports it will show the error
                importlib.import_module(module)
            gc.freeze()
        children -= {pid for pid in children if os.waitpid(pid, os.WNOHANG)[0]}
        if (pid := os.fork()) == 0:
            try:
                os.dup2(pipes[0], 0)
                os.dup2(pipes[1], 1)
                for descriptor in (control.detach(), *pipes):
                    os.close(descriptor)
                kernel.serve()
            finally:
                os._exit(1)
        children.add(pid)
        for descriptor in pipes:
            os.close(descriptor)
        control.send(str(pid).encode())
