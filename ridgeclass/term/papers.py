"""Decide which rows of a paper's spreadsheet become scores, and say what became of each."""

from collections import defaultdict
from collections.abc import Collection

from ..course import Refusal
from ..course.marking import PaperRow, PaperSheet
from .facts import Decision, Paper, PaperQuestion
from .names import Names
from .students import Student
from .taking import Taken
from .term import Term


def take_paper_marks(
    term: Term, sheets: list[PaperSheet], quizzes: Collection[str], replace: bool, taken: Taken
) -> None:
    by_quiz: dict[str, list[tuple[PaperRow, Paper]]] = {}
    for sheet in sheets:
        named = {row.quiz for row in sheet.rows if row.student} - {""}
        for row in sheet.rows:
            if not row.student:  # such as a row of sums
                taken.left.append(f"{row.place} names no student.")
                continue
            paper = _paper(term, sheet, {row.quiz} if row.quiz else named, quizzes)
            by_quiz.setdefault(paper.quiz, []).append((row, paper))
    for quiz, rows in by_quiz.items():
        _take(term, quiz, rows, replace, taken)


def _paper(term: Term, sheet: PaperSheet, named: set[str], quizzes: Collection[str]) -> Paper:
    """The latest that has the sheet's columns, since the quiz may have been edited after it was sat."""
    printed = [quiz for quiz in quizzes if term.log.papers(quiz)]
    found = [quiz for quiz in printed if not named or quiz.casefold() in map(str.casefold, named)]
    if len(found) != 1 or len(named) > 1:
        raise Refusal(
            f"It is not clear which paper {sheet.name} is for. Give it a column `quiz`, with one of these "
            f"in each row: {', '.join(printed) or 'none, as no quiz has a paper'}. Nothing was taken."
        )
    for paper in reversed(term.log.papers(found[0])):
        points = {_column(question): question.points for question in paper.questions}
        is_whole = sheet.columns.keys() - {"total"} in (set(), points.keys())
        points["total"] = paper.points
        if is_whole and all(stated in (None, points[name]) for name, stated in sheet.columns.items()):
            return paper
    latest = term.log.papers(found[0])[-1]
    wanted = ", ".join(f"{_column(question)} ({question.points:g})" for question in latest.questions)
    raise Refusal(
        f"The columns of {sheet.name} are not those of the paper of {found[0]}, which has {wanted}. "
        f"Give all of those, or only total ({latest.points:g}). Nothing was taken."
    )


def _take(term: Term, quiz: str, rows: list[tuple[PaperRow, Paper]], replace: bool, taken: Taken) -> None:
    names, credit = Names(term, quiz), term.credit(quiz)
    by_student: dict[Student, list[tuple[PaperRow, Paper]]] = defaultdict(list)
    for row, paper in rows:
        if student := names.find(row.student):
            by_student[student].append((row, paper))
        else:
            problem = "no one student has that name or id. Spell it as grades.csv does, or run `roster`"
            taken.left.append(f"{row.student}, {quiz}: in {row.place}, {problem}.")
    for student, [(row, paper), *others] in by_student.items():
        about, decided = f"{student.name}, {quiz}", credit.decided.get(student, [])
        new = Decision(credit.handle(student), quiz, "score", out_of=paper.points, paper=paper.number)
        rivals = [
            other.place for other, _ in others if (other.marks, other.problem) != (row.marks, row.problem)
        ]
        problem = f"another row, {rivals[0]}, is for the same student" if rivals else _problem(row, paper)
        if problem:
            taken.left.append(f"{about}: in {row.place}, {problem}.")
            # They sat it, so they must not count as missing while the row is mended.
            if (row.marks or rivals) and not any(d.kind in ("score", "excuse", "unclear") for d in decided):
                new.kind, new.reason = "unclear", f"in {row.place}, {problem}"
                taken.facts.append(new)
            continue
        new.marks = {q.id: row.marks[_column(q)] for q in paper.questions if _column(q) in row.marks}
        new.amount = round(sum(new.marks.values()), 4) if new.marks else row.marks["total"]
        new.reason = row.comment
        _record(new, [d for d in decided if d.kind in ("score", "excuse")], about, replace, taken)


def _record(new: Decision, earlier: list[Decision], about: str, replace: bool, taken: Taken) -> None:
    """A sheet that is given again does not overrule what has been decided since."""
    standing = earlier[-1:] if replace else [decision for decision in earlier if decision.paper][-1:]
    if standing and _marks(standing[0]) == _marks(new):
        taken.same += 1
    elif earlier and not replace:
        problem = f"it stands as {earlier[-1]}, and the sheet has other marks or words, with a total of {new.amount:g}"
        taken.left.append(f"{about}: {problem}. Add --replace to overwrite it.")
    else:
        taken.facts.append(new)
        taken.new += not earlier
        taken.changes += [f"{about}: was {decision}, and is now {new.amount:g}." for decision in earlier[-1:]]


def _problem(row: PaperRow, paper: Paper) -> str:
    points = {_column(question): question.points for question in paper.questions}
    given = {name: mark for name, mark in row.marks.items() if name != "total"}
    if row.problem or not row.marks:
        return row.problem or "there is a comment but no mark"
    for name, mark in row.marks.items():
        if not 0 <= mark <= points.get(name, paper.points):
            return f"the mark {mark:g} for {name} is out of range, which is 0 to {points.get(name, paper.points):g}"
    if given and (blank := [name for name in points if name not in given]):
        return f"{blank[0]} has no mark. Enter 0 if it earned none"
    if given and abs(row.marks.get("total", sum(given.values())) - sum(given.values())) > 1e-4:
        return f"the marks add up to {sum(given.values()):g}, and the total says {row.marks['total']:g}"
    return ""


def _column(question: PaperQuestion) -> str:
    return question.column.lower()


def _marks(decision: Decision) -> tuple[object, ...]:
    return decision.amount, decision.out_of, decision.marks, decision.reason
