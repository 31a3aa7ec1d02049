"""Start the worker processes that run student code."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO, Any

import psutil

from ..course import Refusal
from ..course.folder import COMMAND, Limits, write
from . import confinement
from .process import Process, Stopped, Unsure

CAN_FORK = sys.platform == "linux"
# What Python and numpy need to start. HOME finds matplotlib's font cache, and is replaced before any cell runs.
INHERITED = """HOME USERPROFILE SYSTEMROOT LD_LIBRARY_PATH PYTHONPATH PYTHONHOME PYTHONUSERBASE
    OPENBLAS_CORETYPE OPENBLAS_L2_SIZE""".split()
ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")},
    "VECLIB_MAXIMUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONBREAKPOINT": "0",
    "PIP_DRY_RUN": "1",
    "PIP_NO_INDEX": "1",
}


class Launcher:
    """Forks each process from one that has imported the libraries and has never held a key or a submission."""

    def __init__(self, limits: Limits, confined: bool):
        if confined and (reason := confinement.unavailable()):
            raise Refusal(
                f"Nothing was run, because student code cannot be confined here: {reason}. Grade on a recent "
                "Linux, or in WSL 2 on Windows. Or pass --unconfined, which lets each submission do "
                "whatever you can do on this computer."
            )
        self.limits, self.confined = limits, confined
        self.home = tempfile.TemporaryDirectory(prefix="ridgelib-", ignore_cleanup_errors=True)
        self.lock, self.server = threading.Lock(), None
        if CAN_FORK:
            self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
                self.server = self._python(str(theirs.fileno()), pass_fds=[theirs.fileno()], **quiet)

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        self.home.cleanup()

    def close(self) -> None:
        if self.server:
            self.control.close()  # the server then kills its whole process group
            self.server.wait()

    def launch(self, modules: list[str], files: dict[str, bytes]) -> "Process":
        scratch = tempfile.TemporaryDirectory(dir=self.home.name, ignore_cleanup_errors=True)
        for name, data in files.items():
            write(Path(scratch.name, name), data)
        try:
            if self.server:
                process = Process(*self._fork(modules), scratch, self.limits)
            else:
                child = self._python(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                assert child.stdin and child.stdout
                process = Process(child.pid, child.stdin, child.stdout, scratch, self.limits, child)
            process.ask("start", scratch.name, self.limits, self.confined, watched=False)
        except (OSError, ValueError, psutil.Error, Stopped, Unsure) as error:
            raise Refusal(f"The process that runs student code could not be started: {error}") from None
        return process

    def _fork(self, modules: list[str]) -> tuple[int, IO[bytes], IO[bytes]]:
        (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
        try:
            with self.lock:
                socket.send_fds(
                    self.control, [" ".join(["os", *modules]).encode()], [their_input, their_output]
                )
                pid = int(self.control.recv(32))
        finally:
            os.close(their_input)
            os.close(their_output)
        return pid, open(requests, "wb"), open(replies, "rb")

    def _python(self, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
        inherited = [*INHERITED, "PATH"] if sys.platform == "win32" else INHERITED  # conda needs it there
        environment = {name: os.environ[name] for name in inherited if name in os.environ} | ENVIRONMENT
        code = f"import sys; sys.path.append({str(COMMAND.parent)!r}); import ridgeclass.sandbox.worker as w; w.main()"
        command = [sys.executable, "-P", "-c", code, *arguments]
        return subprocess.Popen(
            command, env=environment, cwd=self.home.name, start_new_session=True, **options
        )
