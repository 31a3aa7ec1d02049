"""What Formgrader's pages, and the command's own help, tell an instructor."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from nbgrader.apps import NbGrader, NbGraderAPI
from nbgrader.coursedir import CourseDirectory
from nbgrader.server_extensions.formgrader import base

from ..courses import command
from ..tiny import NAME, retype, worked


@pytest.fixture
def canvas(course):
    """Work that needs marking, is held, has its score set, and is excused."""
    written = worked(course.lesson, written="Because it shrinks.")
    misnamed = worked(course.lesson, retype("a", "Share = 5 / 6"))
    sent = {"leeann_1": written, "kimbo_2": misnamed, "odecy_3": written, "foxdi_4": written}
    course.grade(course.zip({f"{student}_9_x.ipynb": data for student, data in sent.items()}))
    command("settle", course.root, "odecy_3", NAME, "--score", 4.5)
    command("settle", course.root, "foxdi_4", NAME, "--excuse")
    return course


def formgrader_api(course, monkeypatch):
    monkeypatch.chdir(course.root)
    app = NbGrader()
    app.load_config_file()
    app.config.Exchange.root = str(course.root.parent / "no-exchange")
    return base.NbGraderAPI(CourseDirectory(config=app.config), config=app.config)


def test_every_list_has_the_work_from_an_lms_and_its_true_score(canvas, monkeypatch):
    api = formgrader_api(canvas, monkeypatch)
    wanted = {
        "leeann_1": (10, None),
        "kimbo_2": (None, "held"),
        "odecy_3": (4.5, "set by settle"),
        "foxdi_4": (None, "excused"),
    }
    for rows in (
        api.get_submissions(NAME),
        api.get_notebook_submissions(NAME, NAME),
        [api.get_student_submissions(student)[0] for student in wanted],
        [api.get_student_notebook_submissions(student, NAME)[0] for student in wanted],
    ):
        assert {row["student"]: (row["score"], row.get("overruled")) for row in rows} == wanted
    assert api.get_assignment(NAME)["num_submissions"] == 4
    assert api.get_assignment(NAME)["average_score"] == api.get_notebooks(NAME)[0]["average_score"] == 7.25
    for reply, name in (
        (api.generate_assignment(NAME), "handout"),
        (api.autograde(NAME, "leeann_1"), "grade"),
        (api.generate_feedback(NAME), "export"),
        (api.release_feedback(NAME, "leeann_1"), "export"),
    ):
        assert "error" not in reply and f"Run `ridgelib {name} {canvas.root}" in reply["log"]
    assert not list(canvas.root.glob("submitted/*"))

    (canvas.root / "ridgelib.toml").unlink()
    assert type(formgrader_api(canvas, monkeypatch)) is NbGraderAPI


def test_a_name_from_a_file_gives_way_to_the_class_list_but_a_typed_one_stays(course, monkeypatch, tmp_path):
    course.grade(course.zip({f"{name}_9_x.ipynb": worked(course.lesson) for name in ("leeann_1", "kimbo_2")}))
    api = formgrader_api(course, monkeypatch)

    def names():
        return [(student["last_name"], student["first_name"]) for student in api.get_students()]

    assert names() == [("kimbo", ""), ("leeann", "")]
    with api.gradebook as book:
        book.update_or_create_student("kimbo_2", last_name="Kim", first_name="Bo-ra")
    people = tmp_path / "people.csv"
    people.write_text('Student,ID,SIS User ID,SIS Login ID,Section\n"Lee, Ann",1,,,A\n"Kim, Bo",2,,,A\n')
    command("roster", course.root, people)
    assert names() == [("Kim", "Bo-ra"), ("Lee", "Ann")]


@pytest.fixture
def page(canvas, browser, tmp_path):
    mark = [sys.executable, "-m", "ridgeclass", "mark", canvas.root, "--no-browser", "--port=0"]
    environment = os.environ | {"JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime")}
    with subprocess.Popen(
        mark, stderr=subprocess.PIPE, text=True, env=environment, start_new_session=True
    ) as server:
        try:
            found = (re.search(r"(http://127\S+:[1-9]\d+)/\S+token=\w+", line) for line in server.stderr)
            address = next(filter(None, found))
            with browser.new_page(base_url=f"{address[1]}/formgrader/") as page:
                page.route(re.compile(r"https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
                page.goto(address[0])
                yield page
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def test_the_pages_in_a_browser_while_commands_change_the_class(canvas, page):
    def rows():
        page.wait_for_function("window.models?.loaded")
        return [" ".join(row.split()) for row in page.locator("tbody tr").all_inner_texts()]

    def give(mark):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill("input#w", mark)
            page.locator("input#w").blur()

    page.goto(f"manage_submissions/{NAME}")
    assert rows() == [
        "foxdi foxdi_4 – excused –",
        "kimbo kimbo_2 – held –",
        "leeann leeann_1 – needs manual grading 10 / 13",
        "odecy odecy_3 – set by settle 4.5 / 13",
    ]
    page.locator("td.autograde a").first.click()
    said = page.inner_text(".modal-body")
    assert "ridgelib grade" in said and "Traceback" not in said

    page.goto(f"manage_students/odecy_3/{NAME}")
    page.locator("td.name a").click()
    page.wait_for_function("window.formgrader?.grades?.loaded")
    assert re.search(
        r"set to 4\.5\.(?s:.*)Marks that you give here do not change it", page.inner_text("body")
    )
    command("settle", canvas.root, "odecy_3", NAME, "--undo")
    give("1")
    assert canvas.scores()["odecy_3"] == "11"
    give("2")
    assert canvas.scores()["odecy_3"] == "12"

    marks = "async () => (await formgrader.grades.fetch({data: {submission_id}})).map(g => g.manual_score)"
    assert 2 in page.evaluate(marks)  # and the server must not keep what it has just read
    with closing(sqlite3.connect(canvas.root / "gradebook.db")) as db, db:
        db.execute("UPDATE grade SET manual_score = 2.5 WHERE manual_score = 2")
    assert 2.5 in page.evaluate(marks)

    canvas.grade(canvas.zip({"odecy_3_10_x.ipynb": worked(canvas.lesson, written="Other words.")}))
    alerts = []
    page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.accept()))
    with page.expect_event("dialog"):
        page.fill("input#w", "3")
        page.locator("input#w").blur()
    assert "The answer has changed" in alerts[0] and canvas.scores()["odecy_3"] == "10"


@pytest.mark.parametrize(
    "name",
    ["", "demo", "new", "handout", "roster", "quiz", "update", "grade", "settle", "mark", "export", "check"],
)
def test_help_names_no_python_types(name):
    assert not re.search(r"<[a-z]|\[\[", command(*name.split(), "--help"))
