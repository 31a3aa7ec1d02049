"""The same work earns the same marks and diagnoses in fractions and in four-place decimals."""

import random
from dataclasses import replace

import pytest

from ridgelib.answers.namespace import Namespace
from ridgelib.answers.values import ValuePart, plain

from ..courses import GRADED, LESSONS


def numeric_parts(question):
    return [
        p for p in question.parts.values() if isinstance(p, ValuePart) and p.form.kind in ("number", "vector")
    ]


def work(question, student_id, slip, route, places=None, carry=False):
    """Make one mistake and go on from it. With `carry`, each step starts from the rounded answers before it."""
    theirs, answers = question.givens(student_id), {"student_id": student_id}
    for part in numeric_parts(question):
        step = slip.value if any(slip is m for m in part.mistakes) else None
        if step is None:
            step = part.follows[route % len(part.follows)] if part.follows else part.key
        # Only the steps that the question declares start from the student's own earlier answers.
        reading = part.expected(
            step, question.givens(student_id) if step is part.key and not part.follows else theirs
        )
        rounded = replace(reading, values=tuple(round(value, places or 60) for value in reading.values))
        if places or not all(reading.exact) or any(value.denominator > 2**40 for value in reading.values):
            answers[part.name] = [float(value) for value in rounded.values]
        else:
            answers[part.name] = list(reading.values)
        if not reading.problem:
            theirs[part.name] = plain(rounded if carry else reading)
    return answers


def outcome(question, answers):
    return [(v.part, v.state, v.earned, v.mistakes) for v in question.mark(Namespace(answers))]


def cases(name):
    chance = random.Random(name)
    for question in LESSONS[name].questions.values():
        for student_id in [str(chance.getrandbits(32)) for _ in range(40 if question.pools else 1)]:
            for slip in [None, *(mistake for part in numeric_parts(question) for mistake in part.mistakes)]:
                yield question, student_id, slip, chance.randrange(2)


@pytest.mark.parametrize("name", GRADED)
def test_fractions_and_four_places_are_marked_alike(name):
    for question, student_id, slip, route in cases(name):
        try:
            exact = work(question, student_id, slip, route)
        except ZeroDivisionError:  # nobody carries this mistake on
            continue
        for carry in (False, True):
            decimals = work(question, student_id, slip, route, 4, carry)
            assert outcome(question, decimals) == outcome(question, exact), (exact, decimals)


@pytest.mark.parametrize("name", GRADED)
@pytest.mark.parametrize("places", [2, 3])
def test_a_rounded_mistake_is_never_called_close(name, places):
    for question, student_id, slip, _ in cases(name):
        givens = question.givens(student_id)
        for part in (part for part in numeric_parts(question) if any(slip is m for m in part.mistakes)):
            values = [float(round(value, places)) for value in part.expected(slip.value, givens).values]
            verdicts = question.mark(Namespace({"student_id": student_id, part.name: values}))
            assert [v.state for v in verdicts if v.part == part.name] != ["rounded"], (part.name, values)
