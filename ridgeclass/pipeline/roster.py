"""Take in the class list."""

from pathlib import Path

from .. import lms
from ..authoring.student_copy import load_lessons
from ..course.attempts import load_histories
from ..course.folder import ClassFolder
from ..course.lesson import full_name
from ..course.roster import Roster
from ..intake import class_list


def enrol(folder: ClassFolder, path: Path, lesson: str | None) -> list[str]:
    """Take the class list from an LMS's gradebook file. Returns what to tell the instructor."""
    file, roster, histories = lms.read_gradebook(path), Roster.load(folder), load_histories(folder)
    lesson = lesson and full_name(lesson, load_lessons(folder.source))
    said = class_list.enrol(roster, file, histories)
    if not file.lms.id_lasts:
        found = class_list.add_worksheet(roster, file, histories, lesson)
        said.append(
            f"Its groups and lateness are taken for {found}."
            if found
            else "It is not yet clear which lesson this file is for. Once its work is graded, --lesson can name it."
        )
    roster.save(folder)
    return said
