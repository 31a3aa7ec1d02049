"""What the command prints about a class."""

from collections import Counter

from ridgelib.tables import aligned

from ..course.folder import ClassFolder
from ..course.grades import Grade, key_faults_of
from ..course.notes import ABOUT_SCORE
from .class_report import edition_notes, late_doubts, unused_files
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
    holds = [
        (g, hold) for g in grades if not g.dropped for hold in g.holds if hold.kind != "lateness_unknown"
    ]
    lines += _first([f"Held: {g.student}, {g.lesson}: {hold.text}" for g, hold in holds])
    lines += [
        f"The late rule cannot be applied to {len(students)} in {lesson}, whose scores wait. {missing} "
        "The report names them. Settle one with --days-late N or --on-time."
        for (lesson, missing), students in late_doubts(grades).items()
    ]
    lines += _first(
        [
            f"Not on the class list: {g.student}, {g.lesson}"
            for g in grades
            if g.unlisted and g.upload and not g.is_settled
        ],
        10,
    )
    lines += _first(
        [f"{g.student}, {g.lesson}: {g.other_id}" for g in grades if g.other_id and not g.dropped], 10
    )
    lines += [f"Score fell: {grade.student}, {grade.lesson}: {grade.fall}" for grade in grades if grade.fall]
    lines += [
        f"{lesson}: {text} ({count} students)" for (lesson, text), count in edition_notes(grades).items()
    ]
    lines += [
        f"CHECK THE KEY. Nothing can be exported until it is mended. {fault}"
        for fault in key_faults_of(grades)
    ]
    lines += _first(
        [f"Not used: {name} {reason}." for name, reason in unused_files(folder, grades).items() if reason], 10
    )
    if not grades:
        lines.append("No work has been handed in. Name an LMS download after the class folder.")
    if any(grade.status == "needs_marking" and not grade.dropped for grade in grades):
        lines.append(f"To mark the written answers: ridgelib mark {folder.root} --pages 1")
    files = {"Grades": "grades.csv", "Totals": "totals.csv", "Report": "report.html"}
    return [*lines, *(f"{title}: {folder.root / name}" for title, name in files.items())]


def settled(grades: list[Grade], lesson: str, students: list[str]) -> list[str]:
    """Where a decision leaves these students, and those who worked with them."""
    lines = []
    for grade in (g for g in grades if g.lesson == lesson and set(g.team) & set(students)):
        score = f"{number(grade.score) or '-'} / {grade.points:g}"
        lines.append(f"{grade.student}, {lesson}: {score}, {grade.status}")
        texts = [hold.text for hold in grade.holds] + [n.text for n in grade.notes if n.kind in ABOUT_SCORE]
        lines += [f"  {text}" for text in (*texts, grade.late_doubt, grade.fall) if text]
    return lines


def _first(lines: list[str], most: int = LONGEST_LIST) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"The report lists {len(lines) - most} more."]
