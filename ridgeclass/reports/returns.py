"""Write a lesson's feedback, and send it back the way the work came: in a zip, or through nbgrader's exchange."""

import json
import secrets
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from .. import lms
from ..course.attempts import SECRET, History
from ..course.folder import ClassFolder, code_digest, digest, write
from ..course.grades import Grade
from .feedback import notebook_page, render
from .formats import converted


@dataclass
class FeedbackZip:
    path: Path
    systems: list[lms.Lms] = field(default_factory=list)  # that its files are named for
    left_out: list[str] = field(default_factory=list)  # students whose page the LMS cannot take
    digest: str = ""  # of its pages


def write_feedback(
    folder: ClassFolder, lesson: str, grades: list[Grade], make_zip: bool
) -> FeedbackZip | None:
    """Only pages whose grade has changed are written again. No page or zip is left with old marks, or with keys."""
    record = folder.root / "feedback" / f".{lesson}.json"
    before = json.loads(record.read_bytes()) if record.exists() else {}
    record.unlink(missing_ok=True)  # so that an interrupted command leaves nothing on trust
    grades = [grade for grade in grades if grade.has_page]
    now = {grade.student: _fingerprint(folder, grade) for grade in grades}
    pages = {path.parts[-3]: path for path in folder.root.glob(f"feedback/*/{lesson}/{lesson}.html")}
    for student in pages.keys() - now.keys():
        pages[student].unlink()
    for grade in grades:
        if grade.student not in pages or before.get(grade.student) != now[grade.student]:
            write(folder.feedback_page(grade.student, lesson), render(grade, notebook_page(folder, grade)))
    _write_exchange_files(folder, grades)
    is_due = make_zip or (before != now and (folder.root / f"feedback-{lesson}.zip").exists())
    made = write_zip(folder, lesson, grades) if is_due else None
    write(record, json.dumps(now))
    return made and replace(made, digest=digest(now))


def _fingerprint(folder: ClassFolder, grade: Grade) -> str:
    notebook = notebook_page(folder, grade)
    changed = notebook.stat().st_mtime_ns if notebook and notebook.exists() else 0
    shown = replace(grade, fall="", attempt_exported=False)
    return digest(msgspec.json.encode([shown, changed, code_digest(".py", ".html")]))


def write_zip(folder: ClassFolder, lesson: str, grades: list[Grade]) -> FeedbackZip:
    """A zip for one lesson, since an LMS takes feedback one assignment at a time."""
    made, names = FeedbackZip(folder.root / f"feedback-{lesson}.zip"), set()
    with zipfile.ZipFile(made.path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for grade in (grade for grade in grades if grade.lesson == lesson and grade.has_page):
            if grade.upload is None:
                made.left_out.append(grade.student)
                continue
            # A file sent by other means goes back through the LMS, if the student is known there.
            attempt = max(grade.upload.attempts, key=lambda a: (a.lms != lms.FOLDER.name, a.serial, a.time))
            system, shown = lms.system(attempt.lms), grade.group or grade
            name = system.feedback_name(attempt.entry, grade.upload.student, lesson)
            if name in names:  # a group has one page, which holds nothing that was decided for one member
                data = None
            elif name.endswith(".html") and not grade.group:
                data = folder.feedback_page(grade.student, lesson).read_bytes()
            else:
                data = converted(name, shown, notebook_page(folder, shown))
            if data:
                archive.writestr(name, data)
                names.add(name)
                made.systems += [] if system in made.systems else [system]
            if name not in names or grade.decisions != shown.decisions:
                made.left_out.append(grade.student)
    return made


def _write_exchange_files(folder: ClassFolder, grades: list[Grade]) -> None:
    """`nbgrader release_feedback` stops at any page of a lesson that lacks these two files beside it."""
    found = [_secret(folder, grade.upload) if grade.upload else b"" for grade in grades]
    for grade, secret in zip(grades, found, strict=True) if any(found) else ():
        home = folder.path("feedback", grade.student, grade.lesson)
        handed_in = grade.upload.current.handed_in if grade.upload else ""
        write(home / "timestamp.txt", f"{handed_in.replace('T', ' ')} UTC" if handed_in else "")
        # The secret names the released page, so one that nobody is to fetch gets a secret that nobody knows.
        if secret or not (home / SECRET).exists():
            write(home / SECRET, secret or secrets.token_hex(64))


def _secret(folder: ClassFolder, history: History) -> bytes:
    collected = (a for a in history.attempts if a.lms == lms.FOLDER.name)
    paths = (
        history.home(folder) / a.id / SECRET for a in sorted(collected, key=lambda a: a.time, reverse=True)
    )
    return next((path.read_bytes() for path in paths if path.is_file()), b"")


def uploads(
    zips: dict[str, FeedbackZip], filled: tuple[Path, lms.Lms] | None, answers: list[str]
) -> list[str]:
    """What is left for the instructor to do. Scores go first: feedback can make an LMS take them for stale."""
    steps = [f"Scores: {filled[0]}\n   {filled[1].takes_scores}"] if filled else []
    systems = list(dict.fromkeys(system for made in zips.values() for system in made.systems))
    if not filled and any(system is not lms.FOLDER for system in systems):
        steps.append("Scores: download the LMS's gradebook file, and export again with --fill and its name.")
    for lesson, made in zips.items():
        how = "".join(f"\n   {system.takes_feedback}" for system in made.systems)
        steps += [f"Feedback{' with answers' if lesson in answers else ''}: {made.path}{how}"] if how else []
        if made.left_out:
            pages = made.path.parent / "feedback" / "STUDENT" / lesson
            steps.append(
                f"Send these students their own page yourself, from {pages}: {'; '.join(made.left_out)}"
            )
    return (
        ["", "To upload, in this order:", *(f"{i}. {step}" for i, step in enumerate(steps, 1))]
        if steps
        else []
    )
