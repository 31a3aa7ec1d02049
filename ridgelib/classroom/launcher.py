"""Start the processes that run student code, talk to them, and stop those that pass a limit."""

import contextlib
import json
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO, Any

import psutil

from . import Refusal, confine
from .folder import PACKAGE, Limits, write

CAN_FORK = sys.platform == "linux"
LONGEST_REPLY = 16_000_000
TICK = 0.2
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


class Stopped(Exception):
    """The student's code ended its process, or passed a limit. The message completes "It …"."""


class Unsure(Exception):
    """The run went wrong in a way that may not be the student's doing."""


class Launcher:
    """Forks each process from one that has imported the libraries and has never held a key or a submission."""

    def __init__(self, limits: Limits, confined: bool):
        if confined and (reason := confine.unavailable()):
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
        inherited = INHERITED + ["PATH"] * (sys.platform == "win32")  # conda finds its libraries by it
        environment = {name: os.environ[name] for name in inherited if name in os.environ} | ENVIRONMENT
        code = f"import sys; sys.path.append({str(PACKAGE.parent)!r}); import ridgelib.classroom.kernel as k; k.main()"
        command = [sys.executable, "-P", "-c", code, *arguments]
        return subprocess.Popen(
            command, env=environment, cwd=self.home.name, start_new_session=True, **options
        )


class Process:
    def __init__(
        self,
        pid: int,
        requests: IO[bytes],
        replies: IO[bytes],
        scratch: tempfile.TemporaryDirectory[str],
        limits: Limits,
        child: subprocess.Popen[bytes] | None = None,
    ):
        self.process, self.requests, self.replies = psutil.Process(pid), requests, replies
        self.scratch, self.limits, self.child = scratch, limits, child
        self.request: object = None  # a fresh object for each request in progress
        self.cause: Exception = Stopped("crashed Python")
        self.closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, action: str, *arguments: Any, watched: bool = True) -> dict[str, Any]:
        self.request = object() if watched else None
        try:
            self.requests.write(pickle.dumps((action, arguments)))
            self.requests.flush()
            line = self.replies.readline(LONGEST_REPLY)
        except OSError:
            line = b""
        self.request = None
        if not line:
            raise self.cause
        try:
            reply = dict(json.loads(line))
        except (ValueError, TypeError, RecursionError):
            raise Unsure("the notebook interfered with the grader's messages") from None
        if "failed" in reply:
            raise Unsure(str(reply["failed"])[:200])
        return reply

    def close(self) -> None:
        self.closed.set()
        self._kill()
        for pipe in (self.requests, self.replies):
            with contextlib.suppress(OSError):
                pipe.close()
        if self.child:
            self.child.wait()
        self.scratch.cleanup()

    def _family(self) -> list[psutil.Process]:
        # On Windows a virtual environment's python.exe is only a stub, whose child does the work.
        return [self.process, *(self.process.children(recursive=True) if self.child else [])]

    def _kill(self) -> None:
        with contextlib.suppress(psutil.Error):
            for process in self._family():
                process.kill()

    def _watch(self) -> None:
        """Count time spent running or asleep, but not time spent waiting for a busy processor."""
        request, spent, waited, used, baseline = None, 0.0, 0.0, 0.0, None
        with contextlib.suppress(psutil.Error):
            while not self.closed.wait(TICK):
                family = self._family()
                before, used = used, sum(sum(process.cpu_times()[:2]) for process in family)
                if self.request is None or self.request is not request:
                    request, spent, waited = self.request, 0.0, 0.0
                    continue
                asleep = used == before and family[-1].status() == psutil.STATUS_SLEEPING
                spent, waited = spent + (TICK if asleep else used - before), waited + TICK
                memory = sum(process.memory_info().rss for process in family)
                baseline = baseline or min(memory, 2**28)
                if spent > self.limits.seconds:
                    self.cause = Stopped(f"ran for more than {self.limits.seconds:g} seconds")
                elif memory - baseline > self.limits.memory_mb * 2**20:
                    self.cause = Stopped("ran out of memory")
                elif _size(self.scratch.name) > self.limits.disk_mb * 2**20:
                    self.cause = Stopped(f"wrote more than {self.limits.disk_mb:g} MB of files")
                elif waited > 20 * self.limits.seconds + 60:
                    self.cause = Unsure("a cell made no progress, perhaps because the machine was too busy")
                else:
                    continue
                self._kill()
                return


def _size(folder: str) -> int:
    total = 0
    for parent, folders, files in os.walk(folder):
        total += 4096 * (len(folders) + len(files))
        for name in files:
            with contextlib.suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
