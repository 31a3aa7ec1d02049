"""All that grades follow from, and what is worked out once for the whole term."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from ..course.folder import Quiz
from ..course.lateness import LateRule
from ..course.results import Result
from ..lms.people import plain_id
from . import exports
from .attempts import Attempt, attempts_in, latest
from .credit import Credit
from .facts import AnswersOut, ClassList, Decision, Handle, Log, Marked, Paper, Work
from .marks import Marks
from .other_assignments import OtherAssignment
from .students import Students


@dataclass
class Term:
    log: Log
    results: Mapping[str, Result]  # by run
    outline: Callable[[str], Result]  # a lesson's questions, for students with no work
    rule: LateRule = LateRule()
    due: Mapping[str, datetime] = field(default_factory=dict)  # by lesson
    optional: Collection[str] = ()
    others: Collection[str] = ()  # students whom only nbgrader's gradebook knows
    other_assignments: Sequence[OtherAssignment] = ()
    # Work that was taken in for these no longer counts, unless it has marks.
    left_to_nbgrader: Collection[str] = ()
    resits: Mapping[str, Quiz] = field(default_factory=dict)

    @cached_property
    def attempts(self) -> dict[str, list[Attempt]]:
        """By lesson."""
        found, marked = defaultdict(list), {fact.answer.attempt for fact in self.log.all(Marked)}
        for attempt in attempts_in(self.log.downloads):
            if attempt.work.lesson not in self.left_to_nbgrader or attempt.id in marked:
                found[attempt.work.lesson].append(attempt)
        return dict(found)

    @cached_property
    def students(self) -> Students:
        lists = self.log.class_lists
        return self.students_by(lists, () if lists else self.others)

    def students_by(self, lists: list[ClassList], others: Collection[str] = ()) -> Students:
        with_work = sorted({student for other in self.other_assignments for student in other.work})
        return Students(self.log.downloads, lists, self._typed_ids, [*others, *with_work])

    @cached_property
    def lessons(self) -> list[str]:
        """Those in which, or in whose resit, anyone has work or a score."""
        scored = {decision.lesson for decision in self.log.decisions if decision.kind in ("score", "unclear")}
        exported = {name for name, scores in self.exported.items() if not scores[-1].by_nbgrader}
        found = {*self.attempts, *scored, *exported}
        return sorted(found | {quiz.replaces for name, quiz in self.resits.items() if name in found})

    @cached_property
    def exported(self) -> exports.Scores:
        return exports.last_scores(self.log)

    @cached_property
    def marks(self) -> Marks:
        return Marks(self.log.all(Marked), self.results)

    @cached_property
    def credits(self) -> dict[str, Credit]:
        return {lesson: self.credit(lesson) for lesson in self.lessons}

    def credit(self, lesson: str) -> Credit:
        decisions = [decision for decision in self.log.decisions if decision.lesson == lesson]
        return Credit(self.students, self.attempts.get(lesson, []), decisions, self.rule)

    def counted(self) -> list[Work]:
        """The work that must have been run before there are grades."""
        return [
            history.counted.work for credit in self.credits.values() for history in credit.uploads.values()
        ]

    def to_run(self) -> list[Work]:
        """Also whatever a class list could make count, and work with marks, whose answers are compared."""
        works = self.counted()
        marked = {fact.answer.run for fact in self.log.all(Marked)}
        for attempts in self.attempts.values():
            by_sender = defaultdict(list)
            for attempt in attempts:
                by_sender[attempt.upload.handle].append(attempt)
            works += [latest(own, self.rule)[0].work for own in by_sender.values()]
            works += [attempt.work for attempt in attempts if attempt.work.run in marked]
        return works + [d.work for d in self.log.all(Decision) if d.work and d.work.run in marked]

    def paper_sat(self, lesson: str) -> Paper | None:
        """The paper that a student with no notebook would have sat: none, if the class has only sent notebooks."""
        marked = [d.paper for d in self.log.decisions if d.lesson == lesson and d.paper]
        papers = [paper for paper in self.log.papers(lesson) if not marked or paper.number == marked[-1]]
        return papers[-1] if papers and (marked or lesson not in self.attempts) else None

    def shows_answers(self, lesson: str) -> bool:
        return next((out.shown for out in reversed(self.log.all(AnswersOut)) if out.lesson == lesson), False)

    def _typed_ids(self, handle: Handle) -> set[str]:
        results = [self.results[run] for run in self._runs[handle] if run in self.results]
        return {plain_id(result.typed_id) for result in results}

    @cached_property
    def _runs(self) -> dict[Handle, list[str]]:
        runs = defaultdict(list)
        for attempt in attempts_in(self.log.downloads):
            runs[attempt.upload.handle].append(attempt.work.run)
        return runs
