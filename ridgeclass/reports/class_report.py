"""The class report: what needs the instructor, and what to teach again."""

import statistics
from collections import Counter, defaultdict
from typing import Any

from ..course.folder import ClassFolder, write
from ..course.results import QuestionResult
from ..term.grades import Grade, all_questions
from ..term.term import Term
from .needs import Needs, blank, needs
from .pages import PAGES
from .remedies import Remedies

MOST_WITH_REMEDIES = 200  # in one section; the rest are only named
FEWEST_FOR_CORRELATION = 20
BINS = 10


def write_report(
    folder: ClassFolder,
    term: Term,
    grades: list[Grade],
    key_faults: list[str],
    uploads: list[str] | None = None,
    remarks: list[str] | None = None,
) -> Needs:
    """`uploads` are what an export has just made, and `remarks` what it said of them."""
    found, by_lesson = needs(folder, term, grades, key_faults, uploads is not None), defaultdict(list)
    for grade in grades:
        by_lesson[grade.lesson].append(grade)
    rows = [grade for grade in grades if not grade.who.dropped]
    scored = (row for row in rows if row.has_page and row.score is not None)
    page = PAGES.get_template("report.html").render(
        name=folder.root.name,
        needs=found,
        notebook_name=folder.notebook_name,
        uploads=uploads or [],
        remarks=remarks or [],
        roster=None if term.students.roster else folder.command("roster", "gradebook.csv"),
        most=MOST_WITH_REMEDIES,
        statuses=Counter(row.counted.status if row.status == "missing" else row.status for row in rows),
        absent=Counter(
            (r.lesson, note.text) for r in rows for note in r.notes if note.kind == "question_absent"
        ),
        overridden=[(row, text) for row in rows if (text := _overrides(row))],
        noted=[row for row in rows if row.status != "held" and row.notes and not blank(row)],
        changes=Remedies(folder).for_any_score(next(scored, None)),
        lessons=[_lesson(lesson, group) for lesson, group in by_lesson.items()],
        fewest=FEWEST_FOR_CORRELATION,
    )
    write(folder.root / "report.html", page)
    return found


def _overrides(grade: Grade) -> str:
    """Each automatic mark that a person has changed."""
    marks = [
        (question, grade.marks[question.id])
        for question in grade.result.questions
        if question.id in grade.marks
    ]
    return " ".join(
        f"{question.title}: {mark.score:g}, where the automatic mark is {mark.auto:g}."
        for question, mark in marks
        if mark.auto is not None and mark.score != mark.auto
    )


def _lesson(lesson: str, rows: list[Grade]) -> dict[str, Any]:
    scores = [row.score for row in rows if row.score is not None]
    # Work that counts for several students says once what to teach again.
    marked = list({row.history.counted.id: row for row in rows if row.history and row.has_marks}.values())
    by_question = [question_scores(row) for row in marked + [r for r in rows if r.is_on_paper and r.marks]]
    bins = Counter(
        min(int(BINS * row.score / row.points + 1e-9), BINS - 1) for row in rows if row.score is not None
    )
    made: dict[str, set[str]] = defaultdict(set)
    places: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    strange: Counter[tuple[str, str, str]] = Counter()
    for row in marked:
        for question in row.result.questions:
            for verdict in question.verdicts:
                for mistake in verdict.mistakes:
                    made[mistake].add(row.student)
                    places[mistake][question.title.partition(" · ")[0], verdict.reread] += 1
                # On own numbers, equal wrong answers are a coincidence.
                if (
                    verdict.state == "wrong"
                    and verdict.part
                    and not (verdict.mistakes or question.own_numbers)
                ):
                    strange[question.title, verdict.part, verdict.alike or verdict.read] += 1
    return {
        "name": lesson,
        "by_nbgrader": rows[0].by_nbgrader,
        "on_paper": any(row.is_on_paper for row in rows),
        "title": rows[0].result.title,
        "points": max(row.points for row in rows),
        "count": len(scores),
        "unmarked": sum(row.status == "needs_marking" for row in rows),
        "median": statistics.median(scores) if scores else None,
        "range": (min(scores, default=None), max(scores, default=None)),
        "bins": [bins[i] for i in range(BINS)],
        "questions": [
            {"title": question.title, "points": question.points} | item_statistics(by_question, question)
            for question in all_questions(rows)
        ],
        "mistakes": [
            {
                "name": name,
                "students": len(students),
                "questions": sorted({question for question, _ in places[name]}, key=lambda q: (len(q), q)),
                "reread": places[name].most_common(1)[0][0][1],
            }
            for name, students in sorted(made.items(), key=lambda item: (-len(item[1]), item[0]))
        ],
        "strange": [(*key, count) for key, count in strange.most_common(8)],
    }


def question_scores(row: Grade) -> tuple[dict[str, float | None], float]:
    """By question, and the sum of those that are marked automatically."""
    scores = {question.id: row.marks[question.id].score for question in row.result.questions}
    return scores, sum(scores[question.id] or 0 for question in row.result.questions if not question.written)


def item_statistics(
    rows: list[tuple[dict[str, float | None], float]], question: QuestionResult
) -> dict[str, float | None]:
    """A question's mean, and its correlation with the sum of the other automatically marked questions."""
    given = [(scores[question.id], total) for scores, total in rows if question.id in scores]
    # A blank written answer is marked at once, so until the rest are marked the mean would be of blanks alone.
    if not given or any(score is None for score, _ in given):
        return {"mean": None, "correlation": None}
    scores = [score or 0 for score, _ in given]
    rest = [round(total - (0 if question.written else score or 0), 4) for score, total in given]
    meaningful = len(scores) >= FEWEST_FOR_CORRELATION and len(set(scores)) > 1 and len(set(rest)) > 1
    return {
        "mean": statistics.fmean(scores),
        "correlation": statistics.correlation(scores, rest) if meaningful else None,
    }
