"""What is said about a submission. Code goes by the kind; the text is for people."""

from dataclasses import dataclass
from typing import Literal

NoteKind = Literal[
    # About the upload
    "late", "several_attempts", "file_passed_over",
    # Repairs to the notebook
    "split_joined", "duplicate_cell", "type_restored", "found_by_content", "cell_restored", "lines_kept",
    "cell_moved", "question_absent",
    # About the lesson
    "not_given", "earlier_version",
    # About the run
    "blank_skipped", "stopped", "rest_of_cell_run", "below_check", "name_restored", "saved_check", "nothing_answered",
    "unsure",
    # What people did
    "reviewed", "score_set", "adjusted", "partner", "withdrawn", "comment_withdrawn", "from_format_1",
]  # fmt: skip
ABOUT_SCORE = ("late", "score_set", "adjusted", "partner")  # shown beside it, not with the notes on the file
HoldKind = Literal[
    "unusable_file", "two_notebooks", "order_unknown", "blank_attempt", "after_answers",
    "instructors_copy", "other_question", "other_class",
    "failed_only_here", "differs_here", "no_id", "other_id",
    "tests_undermined", "test_overflow", "left_to_nbgrader",
    "text_cell", "misnamed", "two_answers", "grader_failed", "maximum_changed", "lateness_unknown", "whose_unknown",
    "paper_unclear",
    "from_format_1",
]  # fmt: skip


@dataclass(frozen=True)
class Note:
    """Something that the student and the instructor should know. It does not stop the score."""

    kind: NoteKind
    text: str


@dataclass(frozen=True)
class Hold:
    """A reason to give no score until a person has looked."""

    kind: HoldKind
    text: str


WITHDRAWN = Note(
    "withdrawn", "The instructor's decision on an earlier attempt was withdrawn, as this one replaces it."
)
