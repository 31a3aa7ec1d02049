"""`ridgelib grade` beside nbgrader, from the start of the command to feedback written.

Usage: python benchmarks/grading.py [STUDENTS], by default 100. Nearly all of its time is nbgrader's.
"""

import compileall
import csv
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import zipfile
from pathlib import Path

import psutil
from nbgrader.api import Gradebook

from ridgeclass.authoring.new_class import new_class
from ridgeclass.authoring.simulate import fallible
from ridgeclass.authoring.student_copy import load_lessons, shipped_solutions
from ridgeclass.course.folder import COMMAND

MAIN = "02-svd-shrinkage"
SAMPLE = 10  # nbgrader's cost is the same for each notebook, so other lessons time it on this many
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
ENVIRONMENT["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]


def timed(*commands, cwd, environment=ENVIRONMENT, memory=False):
    """Seconds for shell commands run side by side, and the peak memory of all their processes."""
    start, peak = time.perf_counter(), 0
    options = {
        "shell": True,
        "cwd": cwd,
        "env": environment,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    running = [subprocess.Popen(command, **options) for command in commands]
    while memory and running[0].poll() is None:
        total = 0
        for process in psutil.Process().children(recursive=True):
            try:
                total += (
                    process.memory_info().rss
                )  # counts shared pages again in each process, so it errs high
            except psutil.Error:
                continue
        peak = max(peak, total)
        time.sleep(0.25)
    assert not any(process.wait() for process in running), commands
    return time.perf_counter() - start, peak


def without_illustrations(cells):
    cells[:] = [cell for cell in cells if "illustration" not in cell["metadata"].get("tags", [])]


def ours(lesson, count, root):
    new_class(root)
    with zipfile.ZipFile(root.parent / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for i in range(count):
            archive.writestr(f"simulated_{i}_{i + 1}_x.ipynb", fallible(lesson, f"s{i}").notebook(lesson))
    first, peak = timed("ridgelib grade . ../download.zip", cwd=root, memory=True)
    again, _ = timed("ridgelib grade . ../download.zip", cwd=root)
    with open(root / "grades.csv", encoding="utf-8") as file:
        scores = {row["student"]: float(row["score"]) for row in csv.DictReader(file)}
    return first, again, peak, scores


def theirs(lesson, count, root, best=False):
    """At its best, nbgrader runs as two processes with a gradebook each, and skips the same cells."""
    halves = [root / str(k) for k in range(2 if best else 1)]
    for k, half in enumerate(halves):
        shutil.copytree(lesson.folder, half / "source" / lesson.name)
        timed(f"nbgrader generate_assignment {lesson.name}", cwd=half)
        for i in range(k, count, len(halves)):
            target = half / "submitted" / f"simulated_{i}" / lesson.name
            target.mkdir(parents=True)
            notebook = fallible(lesson, f"s{i}").notebook(lesson, without_illustrations if best else list)
            (target / f"{lesson.name}.ipynb").write_bytes(notebook)
    steps = f"nbgrader autograde {lesson.name} && nbgrader generate_feedback {lesson.name}"
    environment = ENVIRONMENT | ({"OPENBLAS_NUM_THREADS": "1"} if best else {})
    took, _ = timed(*(f"cd {half.name} && {steps}" for half in halves), cwd=root, environment=environment)
    scores = {}
    for half in halves:
        with Gradebook(f"sqlite:///{half / 'gradebook.db'}") as book:
            scores |= {s.student_id: s.score for s in book.assignment_submissions(lesson.name)}
    return took, scores


def main(count, scratch):
    compileall.compile_dir(COMMAND, quiet=1)
    lessons = {name: lesson for name, lesson in load_lessons(shipped_solutions()).items() if lesson.graded}
    print(f"{count} submissions on {psutil.cpu_count()} cores\n")
    print("| Lesson | Against | ridgelib, s | nbgrader, s | Speed-up |\n|---|---|--:|--:|--:|")
    results = {}
    for name, lesson in lessons.items():
        first, _, _, scores = results[name] = ours(lesson, count, scratch / name)
        for best in (False, True) if name == MAIN else (False,):
            sample = count if name == MAIN else min(SAMPLE, count)
            took, plain = theirs(lesson, sample, scratch / f"{name}-{best}", best)
            assert all(abs(scores[student] - score) < 1e-6 for student, score in plain.items()), (
                "the marks differ"
            )
            if sample < count:  # its start-up is paid once, not once a sample
                startup, _ = timed("nbgrader --version && nbgrader --version", cwd=scratch)
                took = startup + (took - startup) * count / sample
            against = "nbgrader at its best" if best else "nbgrader"
            print(
                f"| {name} | {against} | {first:.1f} | {took:.0f}{'*' * (sample < count)} | {took / first:.1f}× |"
            )
    first, again, peak, _ = results[MAIN]
    print(f"\nAgain, with nothing changed: {again:.2f} s, {again / first:.1%} of the first run")
    large, _, large_peak, _ = ours(lessons[MAIN], 10 * count, scratch / "large")
    for size, took, memory in [(count, first, peak), (10 * count, large, large_peak)]:
        print(f"{size} submissions: {1000 * took / size:.0f} ms each, {memory / 2**20:.0f} MB in all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(int(sys.argv[1]) if sys.argv[1:] else 100, Path(directory))
