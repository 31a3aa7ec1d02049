"""Show that confinement has taken hold, on a file and a listener that are made for the purpose."""

import contextlib
import os
import socket
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

# What a confined worker must still be able to do. Listing and opening stand in for the slowest imports.
LESSON = """
import importlib.util, os, pathlib, concurrent.futures
for name in "numpy scipy sympy matplotlib ipywidgets sklearn pandas ridgelib".split():
    source = pathlib.Path((importlib.util.find_spec(name) or __import__(name).__spec__).origin)
    os.listdir(source.parent), source.read_bytes()
import scipy.sparse, matplotlib.figure, ridgelib.datasets
X = ridgelib.datasets.nutrimouse().X
concurrent.futures.ThreadPoolExecutor().submit(ridgelib.fit, X, X[:, 0], 1).result()
figure = matplotlib.figure.Figure((1, 1))
figure.text(0, 0, "λ")
figure.savefig("trial.png")
os.remove("trial.png")
"""
# For workers that are not forked, and so load these, with any system library that they need, while confined.
WHOLE_LESSON = LESSON + "import pandas, sklearn.linear_model, sklearn.model_selection"


@dataclass(frozen=True)
class Bait:
    file: Path
    address: tuple[str, int]

    def allowed(self) -> list[str]:
        """What the calling process can do and must not. Only a denial counts: any other error is raised."""
        attempts: dict[str, Callable[[], object]] = {
            "read a private file": self.file.read_bytes,
            "write to a private file": lambda: os.close(os.open(self.file, os.O_WRONLY)),
            "truncate a private file": lambda: os.truncate(self.file, 0),
            "change a private file's mode": lambda: self.file.chmod(0o600),
            "reach the network": self._connect,
            "start a process": _start_process,
        }
        allowed = []
        for name, attempt in attempts.items():
            with contextlib.suppress(PermissionError):
                attempt()
                allowed.append(name)
        return allowed

    def _connect(self) -> None:
        with socket.socket() as connection:
            connection.settimeout(10)
            connection.connect(self.address)


@contextlib.contextmanager
def bait(folder: Path) -> Iterator[Bait]:
    with (
        tempfile.NamedTemporaryFile(prefix=".probe-", dir=folder) as file,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        yield Bait(Path(file.name).resolve(), listener.getsockname())


def _start_process() -> None:
    if (pid := os.fork()) == 0:
        os._exit(0)
    with contextlib.suppress(OSError):  # the process has started, whether or not it may be waited for
        os.waitpid(pid, 0)
