"""Edit a lesson's file as an instructor would, and stand in for a later version of the course."""

import json
import shutil

from nbformat.v4 import new_code_cell, new_markdown_cell

from ridgeclass.authoring.layout import save
from ridgeclass.authoring.preparing import prepared
from ridgeclass.authoring.student_copy import load_lesson
from ridgeclass.course.lesson import read_master

from . import tiny
from .courses import ROOT

SVD, SHORT = "02-svd-shrinkage", "08-short"


def question(name, number, reread, power=2, asks="What is"):
    source = f"""\
from ridgelib.answers import Question

check = Question("Question {number} · Find {name}", reread="{reread}")
check.number("{name}")
### BEGIN HIDDEN TESTS
check.given({name}_from=7)
check.vary({name}_from=range(3, 40))
check.prompt("{asks} <<{name}_from>> to the power {power}?")
check.key("{name}", lambda {name}_from: {name}_from**{power}, "Multiply for {name}.")
check.mistake("{name}", lambda {name}_from: {name}_from * {power}, "Times", "A power is no product.")
### END HIDDEN TESTS
check.result()"""
    return tiny.tagged(new_code_cell(source), f"{name}-check", grade=True, points=0)


def text(name, source):
    return tiny.tagged(new_markdown_cell(source), name)


def short_lesson(source, name=SHORT):
    """Three sections with a question each, and a recap that refers to the last."""
    cells = [text("title", "# Short")]
    for number, word in enumerate(["ant", "bee", "cat"], 1):
        cells.append(text(word, f"## {number}. The {word}\n\nAll about the {word}."))
        cells.append(question(word, number, f"{number}. The {word}", number + 1))
    cells.append(text("recap", "## Recap\n\nSee section 3, question 3, and section 2 of the book."))
    ready = "from ridgelib.answers import ready\n\nready()"
    cells.append(new_code_cell(ready, id="ready", metadata={"tags": ["illustration"]}))
    return save(prepared(load_lesson(tiny.write_lesson(source, cells, name)))[0])


def installed(tmp_path, monkeypatch, *shipped):
    """Makes the command take its lessons from a folder of the test's own, which it returns."""
    home = tmp_path / "installed"
    (home / "solutions").mkdir(parents=True)
    (home / "pyproject.toml").touch()
    (home / "docs").symlink_to(ROOT / "docs")
    for name in shipped:
        shutil.copytree(ROOT / "solutions" / name, home / "solutions" / name)
    monkeypatch.setattr("ridgeclass.authoring.student_copy.COMMAND", home / "ridgeclass")
    return home / "solutions"


def change(folder, *edits):
    path = folder / f"{folder.name}.ipynb"
    master = read_master(path)
    for edit in edits:
        edit(master["cells"])
    for cell in master["cells"]:
        cell["source"] = cell["source"].splitlines(keepends=True)
    path.write_text(json.dumps(master, indent=1, sort_keys=True, ensure_ascii=False) + "\n", encoding="utf-8")
    return load_lesson(folder)


def reword(old, new, cell=None):
    def edit(cells):
        found = [c for c in cells if old in c["source"] and cell in (None, c["id"])]
        assert found, old
        for each in found:
            each["source"] = each["source"].replace(old, new)

    return edit


def _section(cells, words):
    starts = [i for i, cell in enumerate(cells) if cell["source"].startswith("## ")]
    [start] = [i for i in starts if words in cells[i]["source"].partition("\n")[0]]
    return slice(start, starts[starts.index(start) + 1])


def cut(section):
    return lambda cells: cells.__delitem__(_section(cells, section))


def move(section, before):
    def edit(cells):
        moved = cells[_section(cells, section)]
        cut(section)(cells)
        at = tiny.at(cells, before)
        cells[at:at] = moved

    return edit


def add(before, *new):
    def edit(cells):
        at = tiny.at(cells, before)
        cells[at:at] = json.loads(json.dumps(new))

    return edit


def delete(*names):
    return lambda cells: [cells.pop(tiny.at(cells, name)) for name in names]


def words(lesson):
    """All that students read."""
    return "\n".join(slot.released for slot in lesson.slots if slot.public)
