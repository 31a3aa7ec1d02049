"""Talk to one worker process, and stop it if it passes a limit."""

import contextlib
import json
import os
import pickle
import subprocess
import tempfile
import threading
from typing import IO, Any, Literal

import psutil

from ..course.folder import Limits

LONGEST_REPLY = 16_000_000
TICK = 0.2


class Stopped(Exception):
    """The worker died, or passed a limit. The message completes "It …"."""

    def __init__(self, cause: Literal["crash", "time", "memory", "disk"], message: str):
        super().__init__(message)
        self.cause = cause


class Unsure(Exception):
    """The run went wrong in a way that may not be the student's doing."""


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
        self.cause: Exception = Stopped("crash", "crashed Python")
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
                    self.cause = Stopped("time", f"ran for more than {self.limits.seconds:g} seconds")
                elif memory - baseline > self.limits.memory_mb * 2**20:
                    self.cause = Stopped("memory", "ran out of memory")
                elif _size(self.scratch.name) > self.limits.disk_mb * 2**20:
                    self.cause = Stopped("disk", f"wrote more than {self.limits.disk_mb:g} MB of files")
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
