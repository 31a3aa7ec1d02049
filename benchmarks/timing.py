"""Time shell commands, and make simulated downloads for them."""

import contextlib
import os
import subprocess
import sysconfig
import time
import zipfile

import psutil

from ridgeclass.authoring.simulate import fallible

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
ENVIRONMENT["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]


def timed(*commands, cwd, environment=ENVIRONMENT, memory=False):
    """Seconds for shell commands run side by side, and the peak memory of all their processes."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    running = [subprocess.Popen(line, shell=True, cwd=cwd, env=environment, **quiet) for line in commands]
    while memory and running[0].poll() is None:
        total = 0
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                total += process.memory_info().rss  # shared pages count in each process, so this errs high
        peak = max(peak, total)
        time.sleep(0.25)
    assert not any(process.wait() for process in running), commands
    return time.perf_counter() - start, peak


def write_download(path, lesson, count, serial=1, edit=list):
    """A Canvas zip. A higher `serial` makes it a later attempt, with other answers."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for i in range(count):
            student = fallible(lesson, f"s{i}" if serial == 1 else f"s{i}-{serial}")
            archive.writestr(f"simulated_{i}_{serial}_x.ipynb", student.notebook(lesson, edit))
