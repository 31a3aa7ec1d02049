"""For each case that needs the instructor, the whole commands that apply to it."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..course.folder import ClassFolder
from ..term.grades import Grade

# Holds that the automatic marks cannot answer, since they are not marks of what the student was asked.
NOT_ACCEPTABLE = {"other_class", "other_question", "grader_failed", "maximum_changed"}
ABOUT_THE_FILES = {"unusable_file", "two_notebooks", "order_unknown", "blank_attempt"}
ABOUT_CONDUCT = {"after_answers", "instructors_copy"}


@dataclass(frozen=True)
class Remedy:
    words: str
    command: str = ""


class Remedies:
    def __init__(self, folder: ClassFolder):
        self.folder = folder

    def settle(self, grade: Grade, words: str, *options: object) -> Remedy:
        if grade.student.startswith("-"):  # or it would be read as an option
            return Remedy(words, self.folder.command("settle", *options, "--", grade.student, grade.lesson))
        return Remedy(words, self.folder.command("settle", grade.student, grade.lesson, *options))

    def for_held(self, grade: Grade) -> list[Remedy]:
        kinds = {hold.kind for hold in grade.holds}
        if "whose_unknown" in kinds and grade.who.could_be:
            return [self.settle(grade, f"If it is by {s.name}", "--with", s.name) for s in grade.who.could_be]
        if "paper_unclear" in kinds:
            sheet = self.folder.root / "print" / f"{grade.lesson}-marks.csv"
            again = Remedy(
                "Mend the row, and give its file again, as in", self.folder.command("mark", "--take", sheet)
            )
            return [again, self.settle(grade, "If they did not sit it", "--undo")]
        if grade.set_score:
            score = round(grade.set_score.amount * grade.points / (grade.set_score.out_of or 1), 2)
            return [
                self.settle(grade, "Keep its share of the points", "--score", f"{score:g}"),
                *self.for_set_score(grade),
            ]
        return list(self._for_work(grade, set(kinds))) if grade.history else []

    def _for_work(self, grade: Grade, kinds: set[str]) -> Iterator[Remedy]:
        assert grade.history
        history, folder, work = grade.history, self.folder, grade.history.counted.work
        choices = [attempt.path for attempt in history.latest] if "order_unknown" in kinds else []
        choices += [history.worked()[-1].path] if "blank_attempt" in kinds else []
        if "two_notebooks" in kinds:
            choices += [f"originals/{work.folder}/{name}" for name in (work.notebook, *work.rivals)]
        for path in choices:
            yield self.settle(grade, f"Grade {path.rpartition('/')[2]}", "--file", folder.root / path)
        earlier = [attempt for attempt in history.worked() if attempt.work.content != work.content]
        if "after_answers" in kinds and earlier and not choices:
            yield self.settle(grade, "Keep the attempt before", "--file", folder.root / earlier[-1].path)
        if kinds & {"failed_only_here", "grader_failed"}:
            yield Remedy(
                "If a package was missing, install it and run everything again",
                folder.command("grade", "--again"),
            )
        earned = sum(grade.marks[question.id].score or 0 for question in grade.result.questions)
        if work.notebook and not kinds & NOT_ACCEPTABLE and not kinds & {"order_unknown", "two_notebooks"}:
            if kinds - ABOUT_THE_FILES - ABOUT_CONDUCT:
                yield Remedy(
                    "To give that question a mark by hand first, open Formgrader", folder.command("mark")
                )
            yield self.settle(grade, f"Let its marks stand, {earned:g} so far", "--accept")
        if not choices and not kinds & ABOUT_CONDUCT:
            yield self.settle(
                grade,
                "Grade a copy that is mended or sent again: put its path in place of resent.ipynb",
                "--file",
                "resent.ipynb",
            )
        yield self.settle(
            grade,
            f"Set the final score, written answers included, from 0 to {grade.points:g}",
            "--score",
            f"{earned:g}",
        )

    def for_lateness(self, grade: Grade) -> list[Remedy]:
        late = self.settle(grade, "Say how many days late it is", "--days-late", 1)
        return [late, self.settle(grade, "Count it as on time", "--on-time")]

    def for_blank(self, grade: Grade) -> list[Remedy]:
        words = "Grade a copy that is sent again: put its path in place of resent.ipynb"
        return [
            self.settle(grade, words, "--file", "resent.ipynb"),
            self.settle(grade, "If they worked with someone, named as in grades.csv", "--with", "STUDENT"),
            self.settle(grade, "Let the 0 stand", "--accept"),
        ]

    def for_set_score(self, grade: Grade) -> list[Remedy]:
        later = grade.decisions and grade.decisions[-1] is not grade.set_score
        if later and grade.history and grade.history.counted.work.notebook:
            return [self.settle(grade, "Go by the marks again", "--accept")]
        return [] if later else [self.settle(grade, "Take back the score that you set", "--undo")]

    def for_unlisted(self, grade: Grade) -> list[Remedy]:
        words = "Give a new gradebook file, the assignment's own if the LMS has one for each"
        roster = Remedy(words, self.folder.command("roster", "gradebook.csv"))
        credit = self.settle(grade, "Credit it to a student, named as in grades.csv", "--with", "STUDENT")
        return [roster] if grade.by_nbgrader else [roster, credit]

    def for_lone_member(self, grade: Grade) -> list[Remedy]:
        credit = self.settle(grade, "Add each other member, named as in grades.csv", "--with", "STUDENT")
        return [credit, *self._looked_at(grade, "If it is one student's")]

    def for_typed_id(self, grade: Grade) -> list[Remedy]:
        pairs = [
            self.settle(grade, f"If they worked with {name} (once does for both)", "--with", name)
            for name in grade.shares_id_with[:2]
        ]
        return [*pairs, *self._looked_at(grade, "If it is in order as it is")]

    def for_missing(self, grade: Grade) -> list[Remedy]:
        if grade.by_nbgrader:
            return []
        return [
            self.settle(grade, "Excuse them", "--excuse"),
            self.settle(grade, "Send the LMS a 0", "--score", 0),
            self.settle(grade, "If they worked with someone, named as in grades.csv", "--with", "STUDENT"),
        ]

    def for_any_score(self, example: Grade | None) -> list[Remedy]:
        if example is None:
            return []
        return [
            Remedy(
                "Change one question's mark in Formgrader. Then stop it with Ctrl+C",
                self.folder.command("mark"),
            ),
            self.settle(
                example,
                "Or add points to a score, as here",
                "--add",
                0.5,
                "--reason",
                "Your reading is fair.",
            ),
            self.settle(example, "Take that back: each undo is of the student's latest decision", "--undo"),
        ]

    def _looked_at(self, grade: Grade, words: str) -> list[Remedy]:
        """Not for held work, whose hold the same option would lift."""
        is_held = grade.status == "held" and not grade.has_marks
        return [] if is_held else [self.settle(grade, words, "--accept")]
