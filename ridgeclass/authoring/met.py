"""The numbers that a class has met, and drawing others."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from ridgelib.answers import Question
from ridgelib.answers.own import as_fractions
from ridgelib.answers.question import question_in

from ..course.lesson import Lesson
from ..term.facts import LessonVersion, Log, Paper
from .contents import contents
from .draws import draws, numeric_keys, repeats, same_numbers
from .student_copy import load_lessons, shipped_solutions

COMPARED = 40  # draws, in looking for the one with fewest answers that were right before


class Met:
    """Of a class's lessons and quizzes, each copy that it was handed, their papers, and the public course."""

    def __init__(self, lessons: Mapping[str, Lesson], log: Log):
        self.lessons, self.log = lessons, log

    @cached_property
    def versions(self) -> list[Lesson]:
        earlier = [
            self.lessons[fact.lesson].with_master(fact.master)
            for fact in self.log.all(LessonVersion)
            if fact.handed_out and fact.lesson in self.lessons
        ]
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

    @cached_property
    def practised(self) -> list[Question]:
        drawn: dict[str, list[dict[str, Any]]] = {}
        for lesson in self.versions:
            for source, others in contents(lesson).practices:
                known = drawn.setdefault(source, [{}])
                known += [numbers for numbers in others if numbers not in known]
        return [each for source, every in drawn.items() for each in map(question_in(source).on, every)]

    @cached_property
    def everything(self) -> list[Question]:
        return self.graded + self.practised


def unmet(
    question: Question, seed: str, met: Iterable[Question], apart_from: Sequence[Question] = ()
) -> Question | None:
    """The question on numbers that are not among those met, with as few as can be of the answers that were.

    `apart_from` is as for `draws`. None if there are no such numbers.
    """
    # A student's own numbers can be any in the pools. To avoid all of those would leave this question none.
    met = [other for other in met if not (other.pools and other.parts.keys() == question.parts.keys())]
    same = [other for other in met if other.parts.keys() & question.parts.keys()]
    by_givens = [(other, _givens(other)) for other in met]

    def is_new(drawn: Question) -> bool:
        ours = _givens(drawn)
        alike = (other for other, theirs in by_givens if theirs and (theirs <= ours or ours <= theirs))
        return not (any(same_numbers(drawn, o) for o in met) or any(_shares_a_key(drawn, o) for o in alike))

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


def _givens(question: Question) -> Counter[tuple[Any, ...]]:
    """Without their names, which a practice and its question need not share."""
    orders = {f"{name}_order" for name in question.options}
    values = [value for name, value in question.numbers.items() if name not in orders]
    return Counter(tuple(np.ravel(as_fractions(value))) for value in values)


def _shares_a_key(drawn: Question, other: Question) -> bool:
    ours, theirs = ({key.values for key in numeric_keys(each).values()} for each in (drawn, other))
    return bool(ours & theirs)
