"""What needs the instructor, each case with the commands that settle it. The report and the terminal both show it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .. import lms
from ..course.folder import ClassFolder
from ..term.attempts import Attempt
from ..term.exports import changed_scores
from ..term.grades import Grade
from ..term.sharing import shared_before, unmarked
from ..term.term import Term
from .fill import is_lone_member
from .remedies import Remedies, Remedy


@dataclass
class Case:
    grade: Grade
    text: str
    remedies: Callable[[], list[Remedy]] = list  # only worked out for the cases that are shown


@dataclass
class Section:
    heading: str
    label: str  # starts each of its lines in the terminal; empty to leave them out
    cases: list[Case]
    advice: str = ""


@dataclass
class Needs:
    grades: list[Grade]
    key_faults: list[str]
    sections: list[Section]
    versions: Counter[tuple[str, str]]  # by lesson and note: how many had another version of a question
    unused: dict[str, str]  # by path: why, or nothing if it needs nobody
    steps: list[Remedy] = field(default_factory=list)


def needs(
    folder: ClassFolder, term: Term, grades: list[Grade], key_faults: list[str], just_exported: bool
) -> Needs:
    rows = [grade for grade in grades if not grade.who.dropped]
    # What is said of the work itself is said once, of its sender.
    own = [grade for grade in rows if grade.history is grade.upload]
    groups = {id(grade.group): grade.group for grade in own if grade.group}
    own = [grade for grade in own if not grade.group] + list(groups.values())
    sections = [section for section in _sections(Remedies(folder), grades, rows, own) if section.cases]
    kinds = ("not_given", "earlier_version")
    versions = Counter((row.lesson, note.text) for row in rows for note in row.notes if note.kind in kinds)
    found = Needs(grades, key_faults, sections, versions, _unused(term, [*rows, *groups.values()]))
    found.steps = list(_steps(folder, term, found, rows, just_exported))
    return found


def _sections(
    remedies: Remedies, grades: list[Grade], rows: list[Grade], own: list[Grade]
) -> Iterator[Section]:
    def cases(
        grades: list[Grade], text: Callable[[Grade], str], remedy: Callable[[Grade], list[Remedy]]
    ) -> list[Case]:
        return [Case(g, words, lambda g=g: remedy(g)) for g in grades if (words := text(g))]  # type: ignore[misc]

    def no_remedy(_: Grade) -> list[Remedy]:
        return []

    yield Section(
        "Exported scores that have fallen", "Score fell", cases(grades, lambda g: g.fall, no_remedy)
    )
    changes = cases(rows, lambda g: g.upgrade_change, no_remedy)
    yield Section(
        "Scores that changed with the upgrade", "Changed", changes, "CHANGELOG.md says which marks change."
    )
    by_decision = ("maximum_changed", "paper_unclear")  # holds that are the student's, whoever sent the work
    held = own + [g for g in rows if g.history is not g.upload and g.holds and g.holds[0].kind in by_decision]
    yield Section("Held, with no score", "Held", cases(held, _holds, remedies.for_held))
    yield Section(
        "The late rule cannot be applied",
        "Lateness not known",
        cases(own, lambda g: g.late_doubt, remedies.for_lateness),
        "These scores wait. Their written answers can be marked meanwhile.",
    )
    yield Section(
        "Marks and decisions that a new attempt withdrew",
        "",
        cases(own, _withdrawn, no_remedy),
        "Give them again if they still apply. The student's feedback says that they were withdrawn.",
    )
    yield Section(
        "Notebooks with no answer",
        "Blank",
        cases(own, blank, remedies.for_blank),
        "The 0 stands unless you change it. The student may have sent the wrong copy, or one that was not saved.",
    )
    yield Section("Marks that do not count", "No effect", cases(own, _marked_in_vain, remedies.for_set_score))
    unlisted = cases(own, _unlisted, remedies.for_unlisted)
    yield Section("Work that is not matched to the class list", "Not on the class list", unlisted)
    yield Section("Groups with one member credited", "", cases(own, _lone_member, remedies.for_lone_member))
    yield Section(
        "Typed ids that are shared, or not the student's own",
        "Typed id",
        cases(rows, _typed_id, remedies.for_typed_id),
        "Each was graded on the numbers of the id that was typed, and its score stands.",
    )
    missing = cases(
        rows, lambda g: "Nothing was handed in." * (g.counted.status == "missing"), remedies.for_missing
    )
    yield Section(
        "Missing",
        "",
        missing,
        "They count as 0 in `totals.csv`, and their cells in the LMS are left as they are.",
    )


def _holds(grade: Grade) -> str:
    return " ".join(hold.text for hold in grade.holds if hold.kind != "lateness_unknown")


def _withdrawn(grade: Grade) -> str:
    return " ".join(
        note.text for note in grade.notes if note.kind == "withdrawn" and not grade.attempt_exported
    )


def blank(grade: Grade) -> str:
    """It needs the instructor until they have settled it, or exported its 0."""
    if (
        not grade.history
        or grade.status != "graded"
        or grade.score
        or grade.is_settled
        or grade.attempt_exported
    ):
        return ""
    wrote = any(grade.result.answers.get(q.id) for q in grade.result.questions if q.written)
    is_blank = not wrote and (
        grade.history.is_blank or any(n.kind == "nothing_answered" for n in grade.notes)
    )
    return f"Nothing is answered in {grade.history.counted.path}, so it has 0." if is_blank else ""


def _marked_in_vain(grade: Grade) -> str:
    return (
        f"A mark was changed after the score was set to {grade.score:g}, which stands."
        if grade.marked_since
        else ""
    )


def _unlisted(grade: Grade) -> str:
    if grade.unlisted and grade.by_nbgrader and not grade.who.could_be:
        return "nbgrader has it under this id, which is no listed student's login, id or name."
    if grade.unlisted and grade.upload and not (grade.is_settled or grade.who.could_be):
        return f"It came as {grade.upload.counted.upload.entry}"
    return ""


def _lone_member(grade: Grade) -> str:
    if grade.upload and grade.who.person and is_lone_member(grade, grade.who.person):
        entry = grade.upload.counted.upload.entry
        return f"It came under a group's name, or a former one, with no other member: {entry}"
    return ""


def _typed_id(grade: Grade) -> str:
    shared = f"Typed the same id, {grade.result.typed_id}, as {', '.join(grade.shares_id_with)}."
    return f"{shared if grade.shares_id_with else ''} {grade.other_id}".strip()


def _unused(term: Term, grades: list[Grade]) -> dict[str, str]:
    """A file needs the instructor until the first export after its download."""
    found: dict[str, str] = {}
    for download in term.log.downloads:
        is_new = download.number > term.log.last_export
        found |= {path: why if is_new else "" for path, why in download.unused.items()}
    for grade in grades:
        for attempt in _passed_over(grade):
            other = attempt.download.lesson or "another assignment"
            why = f"is {grade.lesson} with other answers, sent along with work for {other}"
            found[attempt.path] = why if attempt.download.number > term.log.last_export else ""
    return dict(sorted(found.items()))


def _passed_over(grade: Grade) -> list[Attempt]:
    """Work that came along gives way to an attempt, to a partner's work, and to a score that was set without it."""
    if not grade.upload:
        return []
    own, seen = grade.upload.counted, grade.set_score.attempts if grade.set_score else None
    gave_way = grade.history is not grade.upload or (seen is not None and own.id not in seen)
    return grade.upload.passed_over() + ([own] if own.came_along and gave_way else [])


def _steps(
    folder: ClassFolder, term: Term, found: Needs, rows: list[Grade], just_exported: bool
) -> Iterator[Remedy]:
    """What is left of the week, in order."""
    next_download = folder.command("grade", "submissions.zip")
    if found.key_faults:
        yield Remedy(
            "Mend the key or the model answer in `source/`, and grade again.", folder.command("grade")
        )
    if not rows:
        yield Remedy(
            "No work has been handed in. Download it from your LMS, and give the zip's name.", next_download
        )
        return
    if waiting := sum(row.status == "held" or bool(row.late_doubt) for row in rows):
        yield Remedy(
            f"Settle the work that is held ({waiting}). The report has the commands, under “What needs you”."
        )
    answers = unmarked(rows)
    shared = list(zip(shared_before(term, answers), answers, strict=True))
    files = {f"{grade.lesson}-{share.page}-marks.csv" for share, (grade, _) in shared if share}
    if unshared := sum(share is None for share, _ in shared):
        words = f"Make a page for the written answers ({unshared}). For more markers, raise the number."
        pages = max((share.pages for share, _ in shared if share), default=1)
        yield Remedy(words, folder.command("mark", "--pages", pages))
    if files:
        words = (
            "Mark the pages in `marking/`, and press Save marks. Then give the saved files, with their paths."
        )
        yield Remedy(words, folder.command("mark", "--take", *sorted(files)))
    if in_formgrader := sorted(
        {row.lesson for row in rows if row.by_nbgrader and row.status == "needs_marking"}
    ):
        yield Remedy(f"Mark {', '.join(in_formgrader)} in Formgrader.", folder.command("mark"))
    if (
        answers
        or in_formgrader
        or waiting
        or (not just_exported and changed_scores(found.grades, term.exported))
    ):
        systems = {row.upload.counted.system for row in rows if row.upload} - {lms.FOLDER}
        if systems := systems | {lms.system(class_list.lms) for class_list in term.log.lists}:
            has_worksheets = any(system.has_worksheets for system in systems)
            file = "the assignment's grading worksheet" if has_worksheets else "your LMS's gradebook file"
            words = f"Download {file}, and give its name. A copy is filled in for you to upload."
            yield Remedy(words, folder.command("export", "--fill", "gradebook.csv"))
        else:
            yield Remedy("Export the grades and the feedback.", folder.command("export"))
    else:
        yield Remedy(
            "The scores so far are exported. Once they are uploaded, grade the next download.",
            next_download,
        )
