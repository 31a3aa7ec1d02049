"""Write the tables, the feedback and the report, and export them."""

from itertools import groupby
from pathlib import Path

from .. import lms
from ..course import Refusal
from ..course.attempts import load_histories
from ..course.exports import Exports
from ..course.folder import ClassFolder, write
from ..course.grades import Grade, key_faults_of
from ..course.roster import Roster
from ..intake import class_list
from ..reports import returns
from ..reports.class_report import write_report
from ..reports.fill import fill
from ..reports.summary import summary
from ..reports.tables import write_tables
from .stored import stored_grades


def export(
    folder: ClassFolder,
    with_answers: list[str],
    gradebook: Path | None = None,
    lesson: str | None = None,
    column: str | None = None,
) -> list[str]:
    """Write everything afresh, and record that it has gone out. Returns what to tell the instructor."""
    file, roster = lms.read_gradebook(gradebook) if gradebook else None, Roster.load(folder)
    if file and not file.lms.id_lasts and roster.lms in ("", file.lms.name):
        class_list.add_worksheet(roster, file, load_histories(folder), lesson)
        roster.save(folder)
    grades = stored_grades(folder, with_answers)
    if faults := key_faults_of(grades):
        raise Refusal(
            "\n".join([*faults, "Mend the key or the model answer, and grade again. Nothing was exported."])
        )
    said = fill(file, grades, lesson, column) if file else []
    exports = Exports.load(folder)
    exports.add(grades, with_answers)
    exports.save(folder)  # first, so that no key is ever out without a record of it
    zips = write_outputs(folder, grades, make_zips=True)
    filled = None
    if file and gradebook:
        filled = folder.root / f"{gradebook.stem}-filled{gradebook.suffix}", file.lms
        write(filled[0], file.sheet.to_bytes())
    changed = {name: made for name, made in zips.items() if made.digest != exports.feedback.get(name)}
    said += [f"Feedback as it was last exported: {zips[name].path}" for name in zips if name not in changed]
    exports.feedback |= {name: made.digest for name, made in changed.items()}
    exports.save(folder)
    return [*summary(folder, grades), *said, *returns.uploads(changed, filled, with_answers)]


def write_outputs(
    folder: ClassFolder, grades: list[Grade], only: str | None = None, make_zips: bool = False
) -> dict[str, returns.FeedbackZip]:
    """The tables and the report, and the feedback of every lesson or of `only` one."""
    write_tables(folder, grades)
    zips = {}
    for name, group in groupby(grades, lambda grade: grade.lesson):
        if only in (None, name) and (made := returns.write_feedback(folder, name, list(group), make_zips)):
            zips[name] = made
    write_report(folder, grades)
    return zips
