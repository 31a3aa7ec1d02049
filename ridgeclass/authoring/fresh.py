"""Put a lesson's questions on numbers that are a class's own."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ridgelib.answers import Question

from ..course.folder import digest
from ..course.lesson import Lesson
from .cells import with_generated_cells
from .check_source import on_numbers
from .draws import varies
from .met import unmet

SEED = "seed.txt"


def seed_of(root: Path) -> str:
    """Empty for a class that has the public numbers."""
    return (root / SEED).read_text(encoding="utf-8").strip() if (root / SEED).is_file() else ""


def edition_of(seed: str) -> str:
    """A public tag, from which the seed cannot be found."""
    return digest(["edition", seed])[:6]


def freshened(
    lesson: Lesson, seed: str, met: Callable[[], list[Question]] = list, handed_out: Sequence[Lesson] = ()
) -> tuple[Lesson, list[str]]:
    """Draw each question that is not yet on the seed's numbers, unless students already have it as it is.

    Also returns what to tell the instructor.
    """
    cells, said = [], []
    for name, cell in zip(lesson.ids, lesson.master["cells"], strict=True):
        question = lesson.questions.get(name)
        if question and question.edition != edition_of(seed) and not _is_out(name, question, handed_out):
            with lesson.in_folder():
                numbers, remark = _drawn(lesson, question, f"{seed}/{name}", met)
                cell = cell | {"source": on_numbers(cell["source"], numbers, edition_of(seed))}
            said += [f"{question.title} {remark}."] if remark else []
        cells.append(cell)
    changed = cells != lesson.master["cells"]
    return with_generated_cells(lesson.with_cells(cells)) if changed else lesson, said


def _is_out(name: str, question: Question, handed_out: Sequence[Lesson]) -> bool:
    given = [version.questions[name] for version in handed_out if name in version.questions]
    return any(
        (old.edition, repr(old.numbers)) == (question.edition, repr(question.numbers)) for old in given
    )


def _drawn(
    lesson: Lesson, question: Question, seed: str, met: Callable[[], list[Question]]
) -> tuple[dict[str, object], str]:
    if not varies(question):
        return {}, ""
    practices = list(lesson.practices.values())
    if drawn := unmet(question, seed, [question, *met()], practices):
        return drawn.numbers, NEW
    if drawn := unmet(question, seed, [question], practices):
        return drawn.numbers, "is on numbers that have been set before, as it has no others. Widen its `vary`"
    return {}, "keeps its numbers, as it has no others that are fit to ask. Widen its `vary`"


NEW = "now has numbers of this class's own"
