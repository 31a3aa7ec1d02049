"""The class report: what needs the instructor, and what to teach again."""

import statistics
from collections import Counter, defaultdict
from typing import Any

from .. import lms
from ..course.attempts import load_unused
from ..course.folder import ClassFolder, safe_name, write
from ..course.grades import Grade, all_questions, key_faults_of
from ..course.roster import Roster
from .fill import LONE_MEMBER, is_lone_member
from .pages import PAGES

FEWEST_FOR_CORRELATION = 20
BINS = 10


def write_report(folder: ClassFolder, rows: list[Grade]) -> None:
    by_lesson: dict[str, list[Grade]] = defaultdict(list)
    for row in rows:
        by_lesson[row.lesson].append(row)
    unused = sorted(unused_files(folder, rows).items())
    rows = [row for row in rows if not row.dropped]
    shared = defaultdict(list)
    for row in (row for row in rows if row.shares_id_with):
        shared[row.lesson, row.result.typed_id].append(row)
    system = lms.system(Roster.load(folder).lms)
    page = PAGES.get_template("report.html").render(
        name=folder.root.name,
        rows=rows,
        by_status={
            s: [r for r in rows if r.status == s] for s in ("held", "missing", "needs_marking", "graded")
        },
        held=[row for row in rows if any(hold.kind != "lateness_unknown" for hold in row.holds)],
        shared=sorted(
            (*key, *sorted({student for row in group for student in (row.student, *row.shares_id_with)}))
            for key, group in shared.items()
        ),
        doubts=late_doubts(rows),
        other_ids=[row for row in rows if row.other_id],
        unlisted=[row for row in rows if row.unlisted and row.upload and not row.is_settled],
        lone=[row for row in rows if row.person and is_lone_member(row, row.person, system)],
        lone_member=LONE_MEMBER,
        absent=Counter(
            (r.lesson, note.text) for r in rows for note in r.notes if note.kind == "question_absent"
        ),
        unused=[item for item in unused if item[1]],
        clutter=[name for name, reason in unused if reason is None],
        noted=[row for row in rows if row.status != "held" and row.notes],
        faults=key_faults_of(rows),
        fallen=[row for row in rows if row.fall],
        editions=edition_notes(rows),
        withdrawn=[(r, n) for r in rows for n in r.notes if n.kind == "withdrawn" and not r.attempt_exported],
        lessons=[_lesson(lesson, group) for lesson, group in by_lesson.items()],
        fewest=FEWEST_FOR_CORRELATION,
    )
    write(folder.root / "report.html", page)


def unused_files(folder: ClassFolder, rows: list[Grade]) -> dict[str, str | None]:
    """Each with the reason, or with None if it needs nobody: it is clutter, or its attempt has been dealt with."""
    dealt_with = set()
    for row in rows:
        upload = row.upload
        if upload and (row.dropped or row.is_settled or upload.decided or row.history is not upload):
            kept = (upload.home(folder) / upload.current.id).glob("*")
            dealt_with |= {(upload.current.entry, path.name) for path in kept}
    unused = load_unused(folder)
    for path in unused:
        parts = path.split("/")
        if any((part, safe_name(parts[-1])) in dealt_with for part in parts):
            unused[path] = None
    return unused


def late_doubts(rows: list[Grade]) -> dict[tuple[str, str], list[str]]:
    """The students to whom the late rule cannot be applied, by lesson and by what is missing."""
    doubts = defaultdict(list)
    for row in (row for row in rows if row.late_doubt and not row.dropped):
        doubts[row.lesson, row.late_doubt].append(row.student)
    return doubts


def edition_notes(rows: list[Grade]) -> Counter[tuple[str, str]]:
    """How many students had another version of a question than the lesson has now, or none."""
    return Counter(
        (r.lesson, n.text) for r in rows for n in r.notes if n.kind in ("not_given", "earlier_version")
    )


def _lesson(lesson: str, rows: list[Grade]) -> dict[str, Any]:
    scores = [row.score for row in rows if row.score is not None]
    # Work that counts for several students says once what to teach again.
    marked = list({row.history.student: row for row in rows if row.history and row.marks}.values())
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
                if verdict.state == "wrong" and not verdict.mistakes and not question.own_numbers:
                    strange[question.title, verdict.part, verdict.alike or verdict.read] += 1
    return {
        "name": lesson,
        "title": rows[0].result.title,
        "points": max(row.points for row in rows),
        "count": len(scores),
        "unmarked": sum(row.status == "needs_marking" for row in rows),
        "median": statistics.median(scores) if scores else None,
        "range": (min(scores, default=None), max(scores, default=None)),
        "bins": [bins[i] for i in range(BINS)],
        "questions": [
            {"title": question.title, "points": question.points} | item_statistics(marked, question.id)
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


def item_statistics(rows: list[Grade], cell: str) -> dict[str, float | None]:
    """A question's mean, and its correlation with the sum of the other automatically marked questions."""
    rows = [row for row in rows if any(question.id == cell for question in row.result.questions)]
    answered = [row for row in rows if row.marks[cell].score is not None]
    scores = [row.marks[cell].score or 0 for row in answered]
    rest = [
        round(
            sum(row.marks[q.id].score or 0 for q in row.result.questions if q.id != cell and not q.written), 4
        )
        for row in answered
    ]
    # A blank written answer is marked at once, so until the rest are marked the mean would be of blanks alone.
    if not scores or len(answered) < len(rows):
        return {"mean": None, "correlation": None}
    meaningful = len(scores) >= FEWEST_FOR_CORRELATION and len(set(scores)) > 1 and len(set(rest)) > 1
    return {
        "mean": statistics.fmean(scores),
        "correlation": statistics.correlation(scores, rest) if meaningful else None,
    }
