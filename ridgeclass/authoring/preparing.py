"""Bring a master in line with what its author wrote: generated cells, numbering, and the class's numbers."""

from collections.abc import Mapping

from ..course.folder import ClassFolder
from ..course.lesson import Lesson
from ..term.facts import Log
from .cells import with_generated_cells
from .fresh import freshened, seed_of
from .met import Met
from .numbering import renumbered
from .structure import refuse_broken


def prepared(lesson: Lesson) -> tuple[Lesson, list[str]]:
    """The lesson, not yet saved, and what to tell its author."""
    if lesson.is_plain:
        return lesson, []
    lesson = with_generated_cells(lesson)
    refuse_broken(lesson)
    lesson, changes = renumbered(lesson)
    if not changes:
        return lesson, []
    return with_generated_cells(lesson), [f"Renumbered, with every reference: {'; '.join(changes)}."]


class OwnNumbers:
    """Gives a class's numbers to the questions that have been added or copied into it."""

    def __init__(self, folder: ClassFolder, lessons: Mapping[str, Lesson], log: Log):
        self.seed, self.quizzes = seed_of(folder.root), folder.settings.quizzes
        self.met = Met(lessons, log)

    def given_to(self, lesson: Lesson) -> tuple[Lesson, list[str]]:
        if lesson.is_plain or not self.seed:
            return lesson, []
        handed_out = self.met.handed_out(lesson)
        if lesson.name in self.quizzes:
            done = freshened(lesson, f"{self.seed}/{lesson.name}", self.met.like, handed_out)
        else:
            done = freshened(lesson, self.seed, lambda _: self.met.graded, handed_out)
        said = [f"{title} now has this class's own numbers." for title in done.changed]
        return done.lesson, said + done.problems
