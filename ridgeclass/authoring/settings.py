"""Change a class's `ridgelib.toml`, and keep the instructor's comments and layout."""

from collections.abc import Collection
from typing import Any

import msgspec
import tomlkit

from ..course import Refusal
from ..course.folder import FORMAT, SETTINGS, ClassFolder, Quiz, write
from ..course.lesson import full_name


def without_dates(folder: ClassFolder) -> str:
    """For the class that follows this one."""
    settings = _read(folder)
    settings["format"] = FORMAT
    for lesson in folder.settings.late.due:
        del settings["late"]["due"][lesson]
    return tomlkit.dumps(settings)


def save_quiz(folder: ClassFolder, name: str, quiz: Quiz) -> None:
    settings = _read(folder)
    settings.setdefault("quizzes", tomlkit.table(is_super_table=True))[name] = msgspec.to_builtins(quiz)
    write(folder.root / SETTINGS, tomlkit.dumps(settings))


def spell_out_lessons(folder: ClassFolder, lessons: Collection[str], new: str) -> None:
    """Where the settings name a lesson by a number that the new one has too, give its whole name."""

    def spelt(name: str) -> str:
        try:
            is_plain = full_name(name, [*lessons, new]) != new
        except Refusal:
            is_plain = False
        return name if is_plain else full_name(name, lessons)

    settings = _read(folder)
    due, optional = settings.get("late", {}).get("due", {}), settings.get("optional", [])
    for name in [name for name in due if spelt(name) != name]:
        due[spelt(name)] = due.pop(name)
    for i, name in enumerate(optional):
        optional[i] = spelt(name)
    for quiz in settings.get("quizzes", {}).values():
        if quiz.get("replaces"):
            quiz["replaces"] = spelt(quiz["replaces"])
    write(folder.root / SETTINGS, tomlkit.dumps(settings))


def _read(folder: ClassFolder) -> Any:
    return tomlkit.parse((folder.root / SETTINGS).read_text(encoding="utf-8-sig"))
