"""The `ridgelib` command. nbgrader takes a second to import, so each command loads only what it needs."""

import io
import os
import re
import shutil
import signal
import subprocess
import sys
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from . import Refusal
from .folder import ClassFolder
from .stamp import Stamp

if TYPE_CHECKING:
    from .standing import Standing

app = typer.Typer(
    help="Run the ridge regression course. Try `demo` first; then go `new`, `handout`, `grade`, `mark`, `export`.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
)
Class = Annotated[Path, typer.Argument(metavar="CLASS", help="The class folder.", show_default=False)]
Unconfined = Annotated[
    bool,
    typer.Option("--unconfined", help="Run student code with your own rights. Needed on macOS and Windows."),
]
LONGEST_TABLE = 30


def say(*lines: str) -> None:
    # File names come from students, and must not be able to steer the terminal.
    typer.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", "\n".join(lines)))


@app.command()
def demo(
    directory: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to make the class.")] = Path(
        "demo-class"
    ),
    students: Annotated[int, typer.Option(min=1, max=5000, help="How many simulated students.")] = 24,
) -> None:
    """Make a class of simulated students, grade it, and say what to open."""
    from . import confine
    from .demo import LESSON, is_untouched_demo, seal, write_download
    from .handout import new_class

    if is_untouched_demo(directory):
        shutil.rmtree(directory)
    folder = new_class(directory)
    grade(directory, [write_download(folder, students)], unconfined=bool(confine.unavailable()))
    seal(directory)
    student = "simulatedmistakes_1002" if students > 1 else "simulatedperfect_1001"
    say(f"A feedback page: {folder.feedback_page(student, LESSON)}")


@app.command()
def new(folder: Class) -> None:
    """Make a class folder, with its own editable copy of the lessons."""
    from .handout import new_class

    say(f"Made {new_class(folder).root}. Its lessons are in source/.", f"Next: ridgelib handout {folder}")


@app.command()
def handout(
    folder: Class,
    lessons: Annotated[
        list[str] | None, typer.Argument(help="Names or numbers, such as 01 02. By default, all.")
    ] = None,
) -> None:
    """Check the lessons, and make one zip for students with no keys in it."""
    from . import handout as handouts

    course = ClassFolder(folder)
    with course.locked():
        path, names = handouts.handout(course, lessons or [])
    say(f"Give students {path}", f"It holds {', '.join(names)}.")


@app.command()
def grade(
    folder: Class,
    submissions: Annotated[
        list[Path] | None,
        typer.Argument(
            help="LMS zips, or folders with a subfolder a student. CLASS/submitted is always read."
        ),
    ] = None,
    unconfined: Unconfined = False,
    again: Annotated[
        bool, typer.Option("--again", help="Run everything again, as after installing a package.")
    ] = False,
) -> None:
    """Grade what is new or changed, and write feedback, grades.csv and report.html."""
    course = ClassFolder(folder)
    with course.locked():
        _grade(course, submissions or [], unconfined, again)


@app.command()
def settle(
    folder: Class,
    student: Annotated[str, typer.Argument(help="As in grades.csv.")],
    lesson: Annotated[str, typer.Argument(help="Its name or number.")],
    accept: Annotated[bool, typer.Option("--accept", help="Let the automatic marks stand.")] = False,
    file: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Grade this notebook instead.")
    ] = None,
    score: Annotated[float | None, typer.Option(help="Give this total for the lesson.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back an earlier decision.")] = False,
    unconfined: Unconfined = False,
) -> None:
    """Decide a held submission, and bring the grades up to date."""
    from . import grade as pipeline

    if [accept, file is not None, score is not None, undo].count(True) != 1:
        raise Refusal("Give one of --accept, --file, --score and --undo.")
    course = ClassFolder(folder)
    with course.locked():
        pipeline.settle(course, student, lesson, score, file, undo)
        _grade(course, [], unconfined, again=False)


@app.command()
def mark(
    folder: Class,
    port: Annotated[int, typer.Option(help="The port to try first.")] = 8888,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
) -> None:
    """Open Formgrader, to mark the written answers. Stop it with Ctrl+C."""
    root = ClassFolder(folder).root
    say(f"Marks are saved as you enter them. Afterwards, press Ctrl+C and run: ridgelib export {folder}")
    options = ["--ip=127.0.0.1", f"--port={port}", "--LabApp.default_url=/formgrader/gradebook", "-y"]
    if not browser:
        options += ["--no-browser"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options += ["--allow-root"]
    server = subprocess.Popen([sys.executable, "-P", "-m", "jupyterlab", *options], cwd=root)
    signal.signal(signal.SIGTERM, lambda *_: server.terminate())
    raise typer.Exit(server.wait())


@app.command()
def export(
    folder: Class,
    fill: Annotated[
        Path | None,
        typer.Option(
            metavar="LMS.csv",
            exists=True,
            dir_okay=False,
            help="The LMS's gradebook file. A copy is filled in.",
        ),
    ] = None,
    lesson: Annotated[
        str | None, typer.Option(help="Apply --fill or --with-answers to this lesson only.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="With --fill: the title of the column to fill.")] = None,
    with_answers: Annotated[
        bool, typer.Option("--with-answers", help="Put keys and worked solutions in the feedback.")
    ] = False,
) -> None:
    """Bring grades, feedback and the report up to date, and make the files to upload. Runs no student code."""
    from . import export as exports
    from . import feedback
    from . import fill as fills
    from .grade import current_standings
    from .lesson import full_name

    if (column and not fill) or (lesson and not (fill or with_answers)):
        raise Refusal("--column goes with --fill, and --lesson with --fill or --with-answers.")
    course = ClassFolder(folder)
    with course.locked():
        rows = current_standings(course)
        names = sorted({row.lesson.name for row in rows})
        lesson = lesson and full_name(lesson, names)
        answers_for = ([lesson] if lesson else names) * with_answers
        exports.export(course, rows, answers_for)
        say(_summary(course, rows))
        for name, file in feedback.write_zips(course, rows).items():
            say(f"Feedback to upload{', with answers' * (name in answers_for)}: {course.root / file}")
        if fill:
            say(*fills.fill(course, rows, fill, lesson, column))


@app.command(hidden=True)
def release(source: Path, target: Path) -> None:
    """Write the student copies of the lessons in SOURCE to TARGET."""
    from .handout import release
    from .lesson import load_lessons

    release(list(load_lessons(source).values()), target)


def _grade(course: ClassFolder, downloads: list[Path], unconfined: bool, again: bool) -> None:
    stamp = Stamp(course, downloads)
    if not again and (summary := stamp.summary()):
        say("Nothing has changed since the last run.", summary)
        return
    from .launcher import Launcher

    with Launcher(course.limits, not unconfined) as launcher:  # it warms up while nbgrader is imported
        from .grade import grade

        rows, count, faults = grade(course, downloads, launcher, again, _progress)
    doubts = [f"CHECK THE KEY before you export. {fault}" for fault in faults]
    summary = "\n".join([_summary(course, rows), *doubts])
    say(f"Ran {count} submission{'s' * (count != 1)}.", summary)
    if all(row.record.grader for row in rows if row.history):
        stamp.save(summary)


def _progress(jobs: Iterable[Any], total: int) -> Iterable[Any]:
    from rich.progress import track

    return track(jobs, "Grading", total, transient=True, disable=not sys.stdout.isatty())


def _summary(course: ClassFolder, rows: list["Standing"]) -> str:
    from ..tables import aligned
    from .intake import load_unused
    from .pages import number
    from .uploads import CLUTTER

    lines = []
    if 0 < len(rows) <= LONGEST_TABLE:
        scores = [f"{number(row.score) or '-'} / {row.lesson.points:g}" for row in rows]
        table = [
            [row.student, row.lesson.name, score, row.status] for row, score in zip(rows, scores, strict=True)
        ]
        lines += ["", *aligned([["student", "lesson", "score", "status"], *table], str.ljust), ""]
    for lesson in sorted({row.lesson.name for row in rows}):
        counts = Counter(row.status for row in rows if row.lesson.name == lesson)
        lines.append(
            f"{lesson}: " + ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        )
    lines += [f"Held: {r.student}, {r.lesson.name}: {' '.join(r.holds)}" for r in rows if r.holds][
        :LONGEST_TABLE
    ]
    unused = [
        f"Not used: {name} {reason}." for name, reason in load_unused(course).items() if reason != CLUTTER
    ]
    lines += unused[:10] + [f"The report lists {len(unused) - 10} more files that were not used."] * (
        len(unused) > 10
    )
    if not rows:
        lines.append("No work has been handed in. Name an LMS download after the class folder.")
    if any(row.status == "needs_marking" for row in rows):
        lines.append(f"To mark the written answers: ridgelib mark {course.root}")
    return "\n".join(
        [*lines, f"Grades: {course.root / 'grades.csv'}", f"Report: {course.root / 'report.html'}"]
    )


def main() -> None:
    warnings.simplefilter("ignore", SyntaxWarning)  # about students' code, from reading it
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows console may lack λ, or a student's alphabet
    try:
        app(prog_name="ridgelib")
    except (Refusal, OSError) as error:
        typer.echo(f"ridgelib: {error}", err=True)
        sys.exit(1)
