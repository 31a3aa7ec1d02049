"""A class folder, open for one command: its lessons, its facts, and the grades that follow."""

import contextlib
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from ..authoring.student_copy import load_lessons
from ..course import Refusal
from ..course.assignments import left_to_nbgrader, other_notebooks
from ..course.folder import ClassFolder, Quiz, digest
from ..course.lesson import Lesson, full_name
from ..course.results import Result
from ..course.versions import Version
from ..gradebook import edits, view
from ..gradebook.database import Gradebook, open_gradebook
from ..gradebook.formgrader import guard
from ..gradebook.other_assignments import other_assignments
from ..term.facts import LessonVersion
from ..term.grades import Grade
from ..term.grading import all_grades
from ..term.term import Term


class Ungraded(Refusal):
    """Some work must be run before any grade can be given."""


class Class:
    def __init__(self, folder: ClassFolder, book: Gradebook):
        self.folder, self.book, self.lessons = folder, book, load_lessons(folder.source)
        self.graded = [name for name, lesson in self.lessons.items() if lesson.is_graded]
        self.others = {path.parent.name for path in other_notebooks(folder.source, self.lessons)}
        rule = folder.settings.late
        try:
            if listed := self.lessons.keys() & set(folder.settings.left_to_nbgrader):
                raise Refusal(
                    f"{min(listed)} has ridgelib's questions, whose keys nbgrader's feedback would show."
                )
            self.due = {self.named(name, self.lessons): time for name, time in rule.due.items()}
            self.optional = {
                full_name(name, [*self.lessons, *self.others]) for name in folder.settings.optional
            }
            self.resits = {
                name: Quiz(quiz.versions, self.named(quiz.replaces, self.graded), quiz.cap)
                for name, quiz in folder.settings.quizzes.items()
                if quiz.replaces and name in self.lessons
            }
            self.resat = {quiz.replaces for quiz in self.resits.values()}
            if both := self.resat & self.resits.keys():
                raise Refusal(f"{min(both)} is a resit, so nothing can replace it.")
        except Refusal as refusal:
            raise Refusal(f"In {folder.root / 'ridgelib.toml'}: {refusal}") from None

    def named(self, name: str, lessons: Collection[str]) -> str:
        """One of these lessons' whole names."""
        if name in self.others:
            raise Refusal(left_to_nbgrader(name))
        return full_name(name, lessons)

    def reopened(self) -> "Class":
        """After a lesson's file or the settings have been changed."""
        return Class(ClassFolder(self.folder.root), self.book)

    @cached_property
    def results(self) -> dict[str, Result]:
        return self.book.results()

    def term(self) -> Term:
        """As it stands now, with whatever has been entered in Formgrader."""
        edits.record_edits(self.book)
        rule, others = self.folder.settings.late, edits.students_without_work(self.book)
        due = {name: rule.on_clock(time) for name, time in (edits.due_dates(self.book) | self.due).items()}
        assignments = other_assignments(self.folder, self.book, self.lessons)
        left = self.folder.settings.left_to_nbgrader
        term = Term(
            self.book.log(),
            self.results,
            self.outline,
            rule,
            due,
            self.optional,
            others,
            assignments,
            left,
            self.resits,
        )
        for name in term.lessons:
            if name in self.others:
                raise Refusal(
                    f"ridgelib has work for {name}, so it cannot now be left to nbgrader. Keep one Python notebook "
                    f"in {self.folder.source / name}, with no AUTOTEST line, and do not list it in `left_to_nbgrader`."
                )
            if name not in self.graded:
                raise Refusal(
                    f"There is work or a score for {name}, but {self.folder.source} no longer has its questions."
                )
        return term

    def current_term(self) -> Term:
        """The term, if all the work that counts has been run by the lessons as they are."""
        term = self.term()
        if stale := sorted(
            {work.lesson for work in term.counted() if not self.is_current(work.run, work.lesson)}
        ):
            command = self.folder.command("grade")
            raise Ungraded(f"{', '.join(stale)} or its work has changed since it was graded. Run: {command}")
        return term

    def grades(self) -> tuple[Term, list[Grade]]:
        """Every grade, with no student code run. Formgrader is brought up to date with them."""
        with self.book.transaction():
            term = self.current_term()
            grades = all_grades(term)
            self.show(term, grades)
        return term, grades

    def show(self, term: Term, grades: list[Grade]) -> None:
        view.show(
            self.folder, self.book, self.lessons, {name: self.outline(name) for name in term.attempts}, grades
        )

    def key_faults(self, term: Term) -> list[str]:
        """In a plain assignment, a test that the model answer fails is a fault until some student passes it."""
        found = [fault for name in term.lessons for fault in self.outline(name).lesson_faults]
        for name in term.lessons:
            if faults := self.outline(name).test_faults:
                results = [self.results[work.run] for work in term.counted() if work.lesson == name]
                passed = {q.id for result in results for q in result.questions if q.automatic == q.points}
                found += [
                    f"{faults[test]} No student passes it either." for test in faults if test not in passed
                ]
        return found

    def is_current(self, run: str, lesson: str) -> bool:
        """Whether the run was made with the lesson and the limits as they are now."""
        result = self.results.get(run)
        return result is not None and (result.lesson, result.limits) == (
            self.lessons[lesson].digest,
            self.limits,
        )

    @cached_property
    def limits(self) -> str:
        return digest(self.folder.limits)

    def outline(self, name: str) -> Result:
        if not self.is_current(name, name):
            self.results[name] = Result.empty(self.lessons[name])
            self.results[name].lesson, self.results[name].limits = self.lessons[name].digest, self.limits
        return self.results[name]

    def versions(self, name: str) -> list[Version]:
        recorded = [fact for fact in self.book.log().all(LessonVersion) if fact.lesson == name]
        return [Version(name, fact.master, fact.handed_out) for fact in recorded]

    def record_versions(self, lessons: list[Lesson], handed_out: bool) -> None:
        last = {fact.lesson: fact for fact in self.book.log().all(LessonVersion)}
        new = []
        for lesson in lessons:
            before = last.get(lesson.name)
            if not before or before.digest != lesson.digest or (handed_out and not before.handed_out):
                new.append(LessonVersion(lesson.name, lesson.digest, lesson.master, handed_out))
        self.book.append(*new)


@contextlib.contextmanager
def opened(root: Path) -> Iterator[Class]:
    """The class in today's format, locked against other commands."""
    folder = ClassFolder(root)
    with folder.locked(), open_gradebook(folder) as book:
        if not book.has_table("ridgelib_fact"):
            from ..upgrade import upgrade

            upgrade(folder, load_lessons(folder.source), book)
        guard(folder)
        yield Class(folder, book)
