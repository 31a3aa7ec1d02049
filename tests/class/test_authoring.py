"""The handout, the wheel and the command line, from outside the checkout."""

import base64
import os
import re
import shutil
import site
import subprocess
import sys
import venv
import zipfile

import nbformat
import pytest

from ridgeclass.authoring.simulate import parts
from ridgeclass.course import Refusal
from ridgeclass.course.folder import package_files
from ridgeclass.gradebook import database

from .. import tiny
from ..courses import LESSONS, ROOT, command, ridgelib


def test_the_handout_works_alone_and_holds_nothing_secret(fresh_class, tmp_path):
    root = shutil.copytree(fresh_class, tmp_path / "class")
    lesson = root / "source" / "01-dual-solve"
    for stray in (
        "answers.txt",
        "01-dual-solve-Copy1.ipynb",
        "data/.ipynb_checkpoints/x.csv",
        "data/extra.csv",
    ):
        (lesson / stray).parent.mkdir(parents=True, exist_ok=True)
        (lesson / stray).write_text("1")
    command("handout", root)
    archive = zipfile.ZipFile(root / "handout.zip")
    names = [name.removeprefix("ridge-course/") for name in archive.namelist()]
    assert {name for name in names if not name.startswith("ridgelib/")} == {
        *(f"{name}.ipynb" for name in LESSONS),
        *(
            "README.txt",
            "LIBRARY.md",
            "environment.yml",
            "requirements.txt",
            "pyproject.toml",
            "data/extra.csv",
        ),
    }
    assert all(re.fullmatch(r"[\w./-]+", name, re.ASCII) for name in names)
    assert {name for name in names if name.startswith("ridgelib/")} == {
        path.relative_to(ROOT).as_posix() for path in package_files(ROOT / "ridgelib")
    }
    text = "".join(archive.read(name).decode() for name in archive.namelist() if not name.endswith(".npz"))
    assert not re.search("HIDDEN TESTS|BEGIN SOLUTION|Rubric|import nbgrader", text)
    assert not [part.name for lesson in LESSONS.values() for _, part in parts(lesson) if part.worked in text]
    archive.extractall(tmp_path)
    code = "import ridgelib as r; r.answers, r.plots, r.exact, r.datasets.khan(); print(r.__file__)"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "ridge-course", text=True)
    assert found.startswith(str(tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("### BEGIN HIDDEN TESTS", "### BEGIN HIDEN TESTS", "shows a key"),
        ("### END HIDDEN TESTS", "", "cannot make a student copy"),
        (
            'check.key("share", "5/6"',
            'check.key("share", "1/7"',
            "does not accept the model answer for `share`",
        ),
        ('check.key("share", "5/6"', 'check.key("share", "five"', "cannot be worked out"),
        ('"1/6", "Reversed"', '0.8333, "Reversed"', "cannot tell apart the key and “Reversed”"),
        ('"share", points=2', '"share"', "is worth 2 in its nbgrader metadata, but its parts add up to 1"),
        ('check.key("length", 5)', "", "has no key for `length`"),
        ("share = ...", "share = 5 / 6", "finds `share` answered in the student copy"),
        ("check.result()", "assert share", "must make one Question"),
    ],
)
def test_a_faulty_lesson_is_not_handed_out(course, old, new, words):
    cells = tiny.cells()
    for cell in cells:
        cell.source = cell.source.replace(old, new)
    tiny.write_lesson(course.root / "source", cells)
    with pytest.raises(Refusal, match=words):
        command("handout", course.root, "7")
    assert not (course.root / "handout.zip").exists()


def test_only_what_is_known_to_be_public_reaches_students(course):
    cells, picture = tiny.cells(), {"image/png": base64.b64encode(b"SECRET").decode()}
    written, check, text = (cells[tiny.at(cells, name)] for name in ("w", "a-check", "a-text"))
    written.source += " ![](attachment:model.png)"
    written.attachments = {"model.png": picture}
    text.source += " ![](attachment:my%20figure.png)"
    text.attachments = {"my figure.png": {"image/png": "UFVCTElD"}, "deleted.png": picture}
    check.source = check.source.replace("check.number", "_answer = 'SECRET'  # SECRET\ncheck.number")
    check.source = check.source.replace(
        "check.result()", "check.mistake('share', 9, 'SECRET', '')\ncheck.result()"
    )
    check.metadata |= {"note": "SECRET", "tags": ["SECRET"]}
    cells[1].outputs = [nbformat.v4.new_output("stream", text="SECRET")]
    cells.insert(tiny.at(cells, "w") + 1, nbformat.v4.new_markdown_cell("Rubric: SECRET"))
    cells.append(nbformat.v4.new_code_cell("print('SECRET')"))
    tiny.write_lesson(course.root / "source", cells)
    assert command("handout", course.root).count("Left out of 07-tiny") == 2
    copy = zipfile.ZipFile(course.root / "handout.zip").read(f"ridge-course/{tiny.NAME}.ipynb").decode()
    assert "SECRET" not in copy and picture["image/png"] not in copy and "UFVCTElD" in copy
    assert course.scores(course.zip({"s/x.ipynb": tiny.worked(course.lesson)})) == {"s": "10"}
    assert "SECRET" not in course.feedback("s")


@pytest.mark.parametrize("cell", ["setup", "a-text"])
def test_a_cell_with_no_type_that_students_need_stops_the_handout(course, cell):
    cells = tiny.cells()
    cells[tiny.at(cells, cell)].metadata = {}
    tiny.write_lesson(course.root / "source", cells)
    with pytest.raises(Refusal, match=f"`{cell}` has no type"):
        command("handout", course.root)


def test_students_are_shown_the_pools_that_they_are_marked_on(course):
    cells = tiny.cells()
    shown = "from ridgelib.answers import own_numbers\nks = [3, 7, 13]\nmine = own_numbers(student_id, k=ks)"
    cells.insert(tiny.at(cells, "e-check"), tiny.tagged(nbformat.v4.new_code_cell(shown), "mine"))
    tiny.write_lesson(course.root / "source", cells)
    with pytest.raises(Refusal, match="other pools than the cell that shows them"):
        command("handout", course.root)


def test_an_nbgrader_with_other_tables_is_refused(course, monkeypatch):
    monkeypatch.setitem(database.THEIR_TABLES, "grade", "id a_column_of_another_version")
    with pytest.raises(Refusal, match="`grade` table in a form"):
        course.grade()


def test_the_command_never_overwrites_a_folder(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    for name, words in [("demo", "not empty"), ("grade", "not a class folder")]:
        done = ridgelib(name, tmp_path, check=False)
        assert done.returncode == 1 and words in done.stderr and "Traceback" not in done.stderr
    assert os.listdir(tmp_path) == ["mine.txt"]


def test_from_a_wheel_in_an_environment_that_is_not_on_the_path(tmp_path):
    """The new environment borrows this one's other packages, so that the test needs no network."""
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    [wheel] = tmp_path.glob("*.whl")
    assert not [
        n for n in zipfile.ZipFile(wheel).namelist() if n.startswith("ridgelib/") and n.endswith(".ipynb")
    ]
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env" / "bin" / "python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel]
    subprocess.run(install, check=True)
    [packages] = (tmp_path / "env" / "lib").glob("python*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    def run(*arguments):
        line = [python.parent / "ridgelib", *arguments]
        return subprocess.check_output(
            line, cwd=tmp_path, env={"HOME": os.environ["HOME"], "PATH": ""}, text=True
        )

    scores = dict(re.findall(r"simulated([a-z]+)_\d+ +\S+ +(\S+) / 27", run("demo", "--students", "11")))
    assert [scores[kind] for kind in ("perfect", "messy", "blank", "truncated")] == ["25", "25", "0", "-"]
    assert [scores[kind] for kind in ("decimals", "outoforder", "oldernumpy")] == ["23", "25", "25"]
    assert 0 < float(scores["mistakes"]) < float(scores["rounding"]) < 25
    assert "Ran 1 submission" in run("demo", "--students", "1")  # an untouched demo is replaced

    [key] = (tmp_path / "env" / "share").glob("ridgelib/solutions/02*/*.ipynb")
    lesson = LESSONS["02-svd-shrinkage"]
    probe = tiny.insert(None, f"import sys; print('runs in', sys.prefix)\nopen({str(key)!r})")
    (tmp_path / "in" / "s").mkdir(parents=True)
    (tmp_path / "in" / "s" / "x.ipynb").write_bytes(tiny.worked(lesson, probe))
    run("grade", "demo-class", "in")
    page = (tmp_path / "demo-class" / "feedback" / "s" / lesson.name / f"{lesson.name}.html").read_text()
    assert f"runs in {tmp_path / 'env'}" in page and "PermissionError" in page
