"""What the command prints about a class."""

from collections import Counter

from ridgelib.tables import aligned

from ..course.attempts import load_unused
from ..course.folder import ClassFolder
from ..course.grades import Grade, key_faults_of
from .class_report import edition_notes
from .pages import number

LONGEST_LIST = 30


def summary(folder: ClassFolder, grades: list[Grade]) -> list[str]:
    lines = []
    if 0 < len(grades) <= LONGEST_LIST:
        table = [[g.student, g.lesson, f"{number(g.score) or '-'} / {g.points:g}", g.status] for g in grades]
        lines += ["", *aligned([["student", "lesson", "score", "status"], *table], str.ljust), ""]
    for lesson in sorted({grade.lesson for grade in grades}):
        counts = Counter(grade.status for grade in grades if grade.lesson == lesson)
        lines.append(
            f"{lesson}: " + ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        )
    lines += _first([f"Held: {g.student}, {g.lesson}: {hold.text}" for g in grades for hold in g.holds])
    lines += [f"Score fell: {grade.student}, {grade.lesson}: {grade.fall}" for grade in grades if grade.fall]
    lines += [
        f"{lesson}: {text} ({count} students)" for (lesson, text), count in edition_notes(grades).items()
    ]
    lines += [
        f"CHECK THE KEY. Nothing can be exported until it is mended. {fault}"
        for fault in key_faults_of(grades)
    ]
    lines += _first(
        [f"Not used: {name} {reason}." for name, reason in load_unused(folder).items() if reason], 10
    )
    if not grades:
        lines.append("No work has been handed in. Name an LMS download after the class folder.")
    if any(grade.status == "needs_marking" for grade in grades):
        lines.append(f"To mark the written answers: ridgelib mark {folder.root}")
    return [*lines, f"Grades: {folder.root / 'grades.csv'}", f"Report: {folder.root / 'report.html'}"]


def _first(lines: list[str], most: int = LONGEST_LIST) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"The report lists {len(lines) - most} more."]
