"""Decide, from a sample of a worker at each tick, whether it has passed a limit."""

from dataclasses import dataclass
from typing import Literal

from ..course.folder import Limits

TICK = 0.2


class Stopped(Exception):
    """The worker died, or passed a limit. The message completes "It …"."""

    def __init__(self, cause: Literal["crash", "time", "memory", "disk"], message: str):
        super().__init__(message)
        self.cause = cause


class Unsure(Exception):
    """The run went wrong in a way that may not be the student's doing."""


@dataclass(frozen=True)
class Sample:
    request: object = None  # the one in progress, if any
    used: float = 0.0  # the worker's processor seconds so far
    sleeping: bool | None = None  # None where the system does not say
    idle: float = 0.0  # the machine's idle processor seconds so far
    memory: int = 0
    disk: int = 0


class Account:
    """Counts the time that a request spends running or asleep, but not waiting for a busy processor."""

    def __init__(self, limits: Limits):
        self.limits, self.last = limits, Sample()
        self.spent, self.waited, self.baseline = 0.0, 0.0, 0

    def step(self, now: Sample) -> Stopped | Unsure | None:
        last, self.last, limits = self.last, now, self.limits
        if now.request is None or now.request is not last.request:
            self.spent = self.waited = 0.0
            return None
        self.spent += TICK if _asleep(last, now) else now.used - last.used
        self.waited += TICK
        self.baseline = self.baseline or min(now.memory, 2**28)
        if self.spent > limits.seconds:
            return Stopped("time", f"ran for more than {limits.seconds:g} seconds")
        if now.memory - self.baseline > limits.memory_mb * 2**20:
            return Stopped("memory", "ran out of memory")
        if now.disk > limits.disk_mb * 2**20:
            return Stopped("disk", f"wrote more than {limits.disk_mb:g} MB of files")
        if self.waited > 20 * limits.seconds + 60:
            return Unsure("a cell made no progress, perhaps because the machine was too busy")
        return None


def _asleep(last: Sample, now: Sample) -> bool:
    if now.used - last.used > TICK / 25:  # a loop of short sleeps uses a little
        return False
    if now.sleeping is None:  # a worker that wanted a processor would have taken one that stood idle
        return now.idle - last.idle > TICK / 2
    return now.sleeping
