"""Make a quiz or a resit, and keep its paper in step with it."""

import secrets
import shutil

import msgspec

from ..authoring.fresh import seed_of
from ..authoring.met import Met
from ..authoring.paper import as_printed, draw_paper, on_paper
from ..authoring.quiz import picked, refuse_name, subjects, write_quiz
from ..authoring.settings import save_quiz
from ..course import Refusal
from ..course.folder import Quiz, digest, write
from ..course.lesson import Lesson
from ..reports.paper import keys_page, paper_page
from ..reports.paper_sheet import blank_sheet, has_marks
from ..term.students import alphabetical
from .opened import Class

VERSIONS = 4


def make_quiz(
    course: Class,
    name: str,
    questions: list[str],
    versions: int | None,
    replaces: str | None,
    cap: float | None,
) -> list[str]:
    """Or change the options of a quiz that is there. Returns what to tell the instructor."""
    folder, picks = course.folder, picked(questions, course.lessons)
    settings, met = _settings(course, name, versions, replaces, cap), Met(course.lessons, course.book.log())
    if quiz := course.lessons.get(name):
        is_quiz = name in folder.settings.quizzes or quiz.ids[0] == f"{name}-title"
        if not is_quiz or (picks and subjects(picks) != subjects((quiz, slot) for slot in quiz.graded)):
            raise Refusal(f"{folder.source} already has a lesson called {name}. Choose another name.")
        save_quiz(folder, name, settings)
        return [*_about(course, quiz, settings), *print_quiz(course, quiz, settings.versions, met)]
    refuse_name(name, folder.source, course.lessons)
    if not picks:
        raise Refusal(f"There is no quiz {name} yet. Name its questions, such as 02:1 02:w.")

    seed = f"{seed_of(folder.root) or secrets.token_hex(16)}/{name}"
    made = folder.root / ".unfinished-quiz"  # it joins the class's lessons only when all of it is made
    shutil.rmtree(made, ignore_errors=True)
    try:
        quiz, said = write_quiz(made / name, picks, seed, met)
        said += print_quiz(course, quiz, settings.versions, met)
        save_quiz(folder, name, settings)
        (made / name).rename(folder.source / name)
    finally:
        shutil.rmtree(made, ignore_errors=True)
    return [*_about(course, quiz, settings), *said]


def print_quiz(course: Class, quiz: Lesson, versions: int, met: Met) -> list[str]:
    """Make the paper, if any question suits one. Returns what to tell the instructor."""
    home = course.folder.root / "print"
    paper, said = draw_paper(quiz, versions, met)
    if not paper.questions:
        return said
    printed = as_printed(quiz, paper)
    left_off = [quiz.heading(slot).partition(" · ")[0] for slot in quiz.graded if not on_paper(quiz, slot)]
    files = {
        f"{quiz.name}.html": paper_page(quiz.title, printed, left_off).encode(),
        f"{quiz.name}-keys.html": keys_page(quiz.title, printed).encode(),
    }
    students = [student for student in course.term().students.expected if not student.dropped]
    sheet = home / f"{quiz.name}-marks.csv"
    earlier = course.book.log().papers(quiz.name)
    is_new = not earlier or msgspec.json.encode(earlier[-1].questions) != msgspec.json.encode(paper.questions)

    # The earlier paper may have been sat already, and its marker needs its keys.
    old = {name: (home / name).read_bytes() for name in files if (home / name).exists()}
    if old and old != files:
        kept = home / "earlier" / f"{quiz.name}-{digest(b''.join(old.values()))[:6]}"
        for name, data in old.items():
            write(kept / name, data)
        said.append(f"The paper has changed. The one before it is in {kept}")
    if is_new:
        course.book.append(paper)
    for name, data in files.items():
        write(home / name, data)
    if not has_marks(sheet):
        write(sheet, blank_sheet(paper, sorted(students, key=lambda student: alphabetical(student.name))))
    return [
        *said,
        f"To print, out of {paper.points:g}: {home / quiz.name}.html",
        f"For the marker only: {home / quiz.name}-keys.html",
        f"Enter the marks in {sheet}, and run: {course.folder.command('mark', '--take', sheet)}",
    ]


def _settings(
    course: Class, name: str, versions: int | None, replaces: str | None, cap: float | None
) -> Quiz:
    """An option that is not given stays as it was."""
    before = (
        course.folder.settings.quizzes.get(name, Quiz(VERSIONS)) if name in course.lessons else Quiz(VERSIONS)
    )
    lesson = course.named(replaces, course.graded) if replaces else before.replaces
    if cap is not None and not lesson:
        raise Refusal("--cap limits what a resit can give. Say which lesson it is for, with --replaces.")
    if replaces and (lesson == name or lesson in course.resits or name in course.resat):
        raise Refusal(f"A resit cannot have a resit of its own. Let {name} replace the first lesson.")
    return Quiz(versions or before.versions, lesson, before.cap if cap is None else cap)


def _about(course: Class, quiz: Lesson, settings: Quiz) -> list[str]:
    said = [
        f"{quiz.name} is in {course.folder.source / quiz.name}, out of {quiz.points:g}.",
        f"To give it as a notebook: {course.folder.command('handout', quiz.name)}",
    ]
    if settings.replaces:
        cap = "" if settings.cap is None else f", and the resit can give at most {settings.cap:g}%"
        said.append(f"{settings.replaces} now counts the better of the two scores{cap}.")
    return said
