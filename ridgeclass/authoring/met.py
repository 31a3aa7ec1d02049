"""The numbers that a class has met, and drawing others."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from ridgelib.answers import Question
from ridgelib.answers.question import question_in

from ..course.lesson import Lesson
from ..term.facts import LessonVersion, Log, Paper
from .contents import other_draws
from .draws import draws, numeric_keys, possible_values, repeats, same_numbers, shared_givens
from .student_copy import load_lessons, shipped_solutions

COMPARED = 40  # draws, in looking for the one with fewest answers that were right before


class Met:
    """Of a class's lessons and quizzes, each copy that it was handed, their papers, and the public course."""

    def __init__(self, lessons: Mapping[str, Lesson], log: Log):
        self.lessons, self.log = lessons, log

    def handed_out(self, lesson: Lesson) -> list[Lesson]:
        facts = (fact for fact in self.log.all(LessonVersion) if fact.lesson == lesson.name)
        return [lesson.with_master(fact.master) for fact in facts if fact.handed_out]

    @cached_property
    def versions(self) -> list[Lesson]:
        earlier = [version for lesson in self.lessons.values() for version in self.handed_out(lesson)]
        every = [*self.lessons.values(), *earlier, *load_lessons(shipped_solutions()).values()]
        return list({lesson.digest: lesson for lesson in every if not lesson.is_plain}.values())

    @cached_property
    def graded(self) -> list[Question]:
        found = [question for lesson in self.versions for question in lesson.questions.values()]
        for paper in self.log.all(Paper):
            quiz = self.lessons.get(paper.quiz)
            for printed in [printed for printed in paper.questions if any(printed.versions)]:
                question = quiz.question(printed.id, printed.source) if quiz else question_in(printed.source)
                found += map(with_pools_to_vary(question).on, printed.versions)
        return found

    def like(self, question: Question) -> list[Question]:
        """Every graded question, and every draw of each practice that could be asking the same as this one."""
        slips, found = {slip.name for slip in question.slips}, list(self.graded)
        for lesson in self.versions:
            for name, practice in lesson.practices.items():
                if shared_givens(question, practice) or slips & {slip.name for slip in practice.slips}:
                    found += map(practice.on, [{}, *other_draws(lesson, name)])
        return found


def unmet(
    question: Question, seed: str, met: Iterable[Question], apart_from: Sequence[Question] = ()
) -> Question | None:
    """The question on numbers that are not among those met, with as few as can be of the answers that were.

    `apart_from` is as for `draws`. None if there are no such numbers.
    """
    # A student's own numbers can be any in the pools. To avoid all of those would leave this question none.
    met = [other for other in met if not (other.pools and other.parts.keys() == question.parts.keys())]
    same = [other for other in met if other.parts.keys() & question.parts.keys()]
    by_name = [other for other in met if shared_givens(question, other)]
    by_givens = [(other, theirs) for other in met if (theirs := _givens(other))]

    def is_new(drawn: Question) -> bool:
        ours = _givens(drawn)
        alike = (other for other, theirs in by_givens if theirs <= ours or ours <= theirs)
        is_asked_before = any(same_numbers(drawn, other) for other in by_name)
        return not (is_asked_before or any(_shares_a_key(drawn, other) for other in alike))

    best = None
    for drawn in islice(filter(is_new, draws(question, seed, apart_from=apart_from)), COMPARED):
        cost = repeats(drawn, [question]), repeats(drawn, same)
        if best is None or cost < best[0]:
            best = cost, drawn
        if not any(cost):
            break
    return best[1] if best else None


def with_pools_to_vary(question: Question) -> Question:
    """On paper there is no id to draw a student's own numbers from, so they are drawn for each version."""
    if not question.pools:
        return question
    varied = question.on({})
    varied.numbers |= {name: np.asarray(pool[0]).tolist() for name, pool in question.pools.items()}
    varied.others, varied.pools = question.others | question.pools, {}
    return varied


def _givens(question: Question) -> set[str]:
    """Without their names, which a practice and its question need not share."""
    names = question.numbers.keys() - {f"{name}_order" for name in question.options}
    return {value for name in names for value in possible_values(question)[name]}


def _shares_a_key(drawn: Question, other: Question) -> bool:
    ours, theirs = ({key.values for key in numeric_keys(each).values()} for each in (drawn, other))
    return bool(ours & theirs)
