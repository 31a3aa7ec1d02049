"""Take the installed lessons into a class.

A lesson is saved before the record of what it started from. If the command is killed between the two, the next run
finds the same changes on both sides, and makes none.
"""

import shutil
from collections.abc import Callable

from ..authoring.layout import save
from ..authoring.lesson_checks import refuse_malformed
from ..authoring.merging import merged, three_way
from ..authoring.new_class import STARTED_FROM
from ..authoring.preparing import OwnNumbers
from ..authoring.settings import spell_out_lessons
from ..authoring.structure import broken
from ..authoring.student_copy import load_lessons, shipped_solutions
from ..course import Refusal
from ..course.folder import digest, write
from ..course.lesson import Lesson
from .opened import Class


def update(course: Class, say: Callable[..., None]) -> None:
    folder, started = course.folder, course.folder.root / STARTED_FROM
    bases = load_lessons(started) if started.is_dir() else {}
    numbers, changed, unknown = OwnNumbers(folder, course.lessons, course.book.log()), False, []
    for name, ours in load_lessons(shipped_solutions()).items():
        base, theirs = bases.get(name), course.lessons.get(name)
        if base and (base.digest == ours.digest or not theirs):  # a lesson that they have removed stays out
            continue
        try:
            if base and theirs:
                said = _merge(course, base, theirs, ours, numbers)
            elif not (folder.source / name).exists():
                said = _add(course, ours, numbers)
            elif theirs and {*theirs.ids} & {*ours.ids}:
                said = []
                unknown.append(name)
            else:
                raise Refusal(f"You have your own {name}. Rename it, if you want ours too.")
        except Refusal as refusal:
            say(f"{name} is left as it was. {refusal}")
            continue
        _copy(ours, ours.copied_to(started / name / ours.path.name))
        if said:
            say(f"{name}:", *(f"  {line}" for line in said))
        changed |= bool(said)
    if unknown:
        say(
            f"There is no record of what these started from, so they are left as they are: {', '.join(unknown)}.",
            f"Mends made from now on will reach them. For today's version of one, copy it from {shipped_solutions()}",
        )
    if not changed:
        return say("No lesson has changed.")
    say("Reload any of these that is open in an editor.", f"Next: {folder.command('handout')}")
    if course.book.log().downloads:
        say(f"Then, to regrade by the mended keys: {folder.command('grade')}")


def _merge(course: Class, base: Lesson, theirs: Lesson, ours: Lesson, numbers: OwnNumbers) -> list[str]:
    files = [{name: digest(data) for name, data in each.data_files.items()} for each in (base, theirs, ours)]
    take, clash = three_way(*files)
    _take_files(take, ours.data_files, theirs)  # first, as a definition may read them
    try:
        merge = merged(base, theirs.with_master(theirs.master), ours)
        lesson, drawn = numbers.given_to(merge.lesson)
        refuse_malformed(lesson)
    except Refusal:
        _take_files(take, theirs.data_files, theirs)
        raise
    # Students may have it, though it was not handed out here.
    course.record_versions([theirs], handed_out=False)
    save(lesson)
    said = [*merge.said, *drawn, *(f"Took our change to {name}." for name in sorted(take))]
    said += [f"Kept your {name}, which differs from ours in {ours.folder}." for name in sorted(clash)]
    return said + [f"To mend before `handout`: {line.strip()}" for line in broken(lesson)]


def _take_files(names: set[str], files: dict[str, bytes], lesson: Lesson) -> None:
    for name in names:
        if name in files:
            write(lesson.folder / name, files[name])
        else:
            (lesson.folder / name).unlink(missing_ok=True)


def _add(course: Class, ours: Lesson, numbers: OwnNumbers) -> list[str]:
    folder = course.folder
    made = folder.root / ".unfinished-lesson"
    shutil.rmtree(made, ignore_errors=True)
    lesson = ours.copied_to(made / ours.path.name)
    _copy(ours, lesson)
    save(numbers.given_to(lesson)[0])
    spell_out_lessons(folder, [*course.lessons, *course.others], ours.name)
    made.rename(folder.source / ours.name)
    return [f"Added this new lesson{', on numbers of the class’s own' if numbers.seed else ''}."]


def _copy(lesson: Lesson, to: Lesson) -> None:
    shutil.rmtree(to.folder / "data", ignore_errors=True)
    for name, data in lesson.data_files.items():
        write(to.folder / name, data)
    write(to.path, lesson.path.read_bytes())
