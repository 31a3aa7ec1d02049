"""Draw other numbers for a question, and reject those that would make a poor question."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from ridgelib.answers import Question
from ridgelib.answers.forms import Reading
from ridgelib.answers.own import as_fractions, draw
from ridgelib.answers.values import ValuePart, parameters, worked_out

from ..course.folder import digest

APART = 0.001
EASY_DENOMINATOR = 30
TRIES = 3000


def varies(question: Question) -> bool:
    """A prompt that was written by hand would keep the old numbers."""
    return bool(question.wording and (question.others or question.options))


def drawn_givens(question: Question) -> list[str]:
    """The names of the numbers that a draw decides."""
    return [*question.others, *(f"{name}_order" for name in question.options)]


def drawn_numbers(question: Question) -> dict[str, Any]:
    return {name: question.numbers[name] for name in drawn_givens(question) if name in question.numbers}


def draws(question: Question, seed: str, apart_from: Sequence[Question] = ()) -> Iterator[Question]:
    """The question on other fit numbers, each once, in an order that the seed decides.

    `apart_from` holds other questions, whose numbers and keys must not come up.
    """
    taken = {key.values for other in apart_from if not other.pools for key in numeric_keys(other).values()}
    hardest = max(EASY_DENOMINATOR, _denominator(keys(question)))
    seen = [question.numbers]
    for attempt in range(TRIES if varies(question) else 0):
        numbers = _numbers(question, f"{seed}/{attempt}")
        if numbers is None or numbers in seen:
            continue
        seen.append(numbers)
        drawn = question.on(numbers)
        if any(same_numbers(drawn, other) for other in apart_from) or unfit(drawn, hardest):
            continue
        if not taken & {key.values for key in _drawn_keys(drawn).values()}:
            yield drawn


def repeats(drawn: Question, others: Sequence[Question]) -> int:
    """How often one of its answers would also have been right in these other askings of it."""
    return sum(
        _close(key, keys(other)[name])
        for other in others
        for name, key in _drawn_keys(drawn).items()
        if name in other.parts and name in keys(other)
    )


def _drawn_keys(drawn: Question) -> dict[str, Reading]:
    """Yes or no is left to chance: if it had to change, the old answer would give away the new."""
    return {name: key for name, key in keys(drawn).items() if _is_drawn(drawn, name, but="truth")}


def can_draw(question: Question, numbers: dict[str, Any]) -> bool:
    """Whether numbers that were once drawn for a question still could be, after an edit."""
    if numbers.keys() != {*drawn_givens(question)}:
        return False
    for name in question.options:
        order = numbers[f"{name}_order"]
        if len(order) != len(question.forms[name].letters) or max(order) >= len(question.options[name]):
            return False
    numbers = question.numbers | numbers
    in_pools = all(
        numbers[name] in _as_written(_values(rule, numbers)) for name, rule in question.others.items()
    )
    return in_pools and not unfit(question.on(numbers))


def practice_draws(practice: Question, graded: Sequence[Question], most: int) -> list[Question]:
    """Further draws, each needing other answers than the one before. The first follows the last."""
    found, asked = [practice], [_unshuffled(practice)]
    for drawn in draws(practice, practice.title, apart_from=graded):
        if _unshuffled(drawn) not in asked and _needs_other_answers(drawn, found[-1]):
            found.append(drawn)
            asked.append(_unshuffled(drawn))
        if len(found) > most:
            break
    while len(found) > 2 and not _needs_other_answers(found[1], found[-1]):
        found.pop()
    return found[1:]


def _unshuffled(question: Question) -> tuple[dict[str, Any], list[set[str]]]:
    """What a draw asks, whatever the order of its options."""
    orders = [f"{name}_order" for name in question.options]
    numbers = {name: value for name, value in question.numbers.items() if name not in orders}
    return numbers, [{option.text for option in question.shown(name).values()} for name in question.options]


def _needs_other_answers(drawn: Question, before: Question) -> bool:
    """Of a choice, both the letters and the statements that they stand for must change."""

    def true_options(question: Question, name: str) -> set[str]:
        return {o.text for letter, o in question.shown(name).items() if letter in question.parts[name].key}

    if repeats(drawn, [before]):
        return False
    return all(true_options(drawn, name) != true_options(before, name) for name in drawn.options)


def unfit(question: Question, hardest: float = float("inf")) -> str:
    """Why these numbers make a poor question, or nothing. `hardest` is the largest denominator allowed."""
    for name in question.options:
        part = question.parts[name]
        if not part.key or not part.mistakes or ("," in part.key and question.forms[name].kind == "choice"):
            return f"`{name}` has too few or too many true options"
    try:
        if alike := options_alike(question):
            return alike
        found = keys(question)
        if _denominator(found) > hardest:
            return "the fractions are too hard"
        if not all(worked_out(condition, question.givens("0")) for condition in question.conditions):
            return "a requirement is not met"
        return _degenerate(question, found) or next(iter(coincidences(question, "0", True, APART)), "")
    except ZeroDivisionError:
        return "a key or mistake divides by zero"


def options_alike(question: Question) -> str:
    """Two options of a choice that are the same once their numbers are in, or nothing."""
    for name in question.options:
        shown = {
            letter: question.fill(option.text).strip() for letter, option in question.shown(name).items()
        }
        for first, second in combinations(shown, 2):
            if shown[first] == shown[second]:
                return f"options {first} and {second} of `{name}` both read “{shown[first]}”"
    return ""


@lru_cache(maxsize=64)
def keys(question: Question) -> dict[str, Reading]:
    givens = question.givens("0")
    return {
        name: part.expected(part.key, givens)
        for name, part in question.parts.items()
        if isinstance(part, ValuePart)
    }


def same_numbers(question: Question, other: Question) -> bool:
    """Whether the givens that they share could have the other's values."""
    ours, theirs, shared = possible_values(question), possible_values(other), shared_givens(question, other)
    return bool(shared) and all(ours[name] & theirs[name] for name in shared)


@lru_cache(maxsize=4096)
def possible_values(question: Question) -> dict[str, set[str]]:
    """By given: its value, or each in its pool, in a form that is the same for 0.5 and "1/2"."""
    values = {name: [value] for name, value in question.numbers.items()} | dict(question.pools)
    return {name: {str(np.asarray(as_fractions(v)).tolist()) for v in pool} for name, pool in values.items()}


def shared_givens(question: Question, other: Question) -> set[str]:
    """The names of the givens that both have, if they are two or more, or the other's only one."""
    theirs = {*other.numbers, *other.pools}
    shared = question.numbers.keys() & theirs
    return shared if len(shared) >= min(2, len(theirs)) else set()


def coincidences(
    question: Question, student_id: str, between_mistakes: bool, within: float = 0.0001
) -> list[str]:
    """Pairs of a key and a mistake, or of two mistakes, that are too close to tell apart for this id."""
    givens, found = question.givens(student_id), []
    for part in question.parts.values():
        if isinstance(part, ValuePart):
            named = [
                ("the key", part.key),
                *((f"“{mistake.name}”", mistake.value) for mistake in part.mistakes),
            ]
            values = [(name, part.expected(value, givens)) for name, value in named]
            for (first, a), (second, b) in combinations(values, 2):
                if (between_mistakes or first == "the key") and _close(a, b, within):
                    found.append(f"{first} and {second} for `{part.name}`, at {a.text}")
    return found


def _numbers(question: Question, seed: str) -> dict[str, Any] | None:
    """None if a rule leaves nothing to draw from."""
    numbers = dict(question.numbers)
    for name, rule in question.others.items():
        if not (pool := _values(rule, numbers)):
            return None
        numbers[name] = _as_written(draw(seed, {name: pool})[name])
    for name, options in question.options.items():
        shuffled = sorted((digest([seed, name, i]), i) for i in range(len(options)))
        numbers[f"{name}_order"] = [i for _, i in shuffled[: len(question.forms[name].letters)]]
    return numbers


def _values(rule: Any, numbers: dict[str, Any]) -> list[Any]:
    return list(worked_out(rule, {given: as_fractions(numbers[given]) for given in parameters(rule)}))


def _as_written(value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray):
        return [_as_written(entry) for entry in value]
    if isinstance(value, Fraction):
        return int(value) if value.denominator == 1 else str(value)
    return value.item() if isinstance(value, np.generic) else value


def _degenerate(question: Question, found: dict[str, Reading]) -> str:
    """A key that a student could reach by guessing, or by copying a given or another answer."""
    givens = [np.ravel(as_fractions(value)) for value in question.numbers.values()]
    in_view = {tuple(given) for given in givens} | {(0,), (1,)}
    for name, part in question.parts.items():
        if isinstance(part, ValuePart) and part.form.is_numeric and _is_drawn(question, name):
            values = found[name].values
            if not part.among_givens and (values in in_view or set(values) <= {0, 1}):
                return f"`{name}` is 0, 1, a given or another answer"
            in_view.add(values)
    return ""


def _is_drawn(question: Question, name: str, but: str = "") -> bool:
    """Whether a part's key depends on the draw, and it is not of the kind `but`."""
    depends = name in question.options or bool(parameters(question.parts[name].key))
    return depends and question.forms[name].kind != but


def numeric_keys(question: Question) -> dict[str, Reading]:
    return {name: key for name, key in keys(question).items() if question.forms[name].is_numeric}


def _denominator(found: dict[str, Reading]) -> int:
    """The largest among the keys that are plain fractions."""
    fractions = [key for key in found.values() if not key.latex and "sqrt" not in key.text]
    entries = [entry for key in fractions for entry in zip(key.values, key.exact, strict=True)]
    return max((value.denominator for value, exact in entries if exact), default=1)


def _close(a: Reading, b: Reading, within: float = APART) -> bool:
    return len(a.values) == len(b.values) and all(
        abs(x - y) <= within for x, y in zip(a.values, b.values, strict=True)
    )
