"""Marking pages in Chromium, with no network."""

import re

import psutil
import pytest

from ..conftest import chromium
from ..courses import command
from ..tiny import MODEL, NAME, cells, worked
from .test_marking import hand_in, take
from .test_reports import assert_inert, hostile

RUBRIC = f"{MODEL}\n\n**Rubric.**\n\n- **−1** You do not say why $\\lambda$ matters.\n- **−0.5** No example."


def opened(context, course, number=1):
    page = context.new_page()
    page.on("pageerror", lambda error: pytest.fail(str(error)))
    page.goto((course.root / "marking" / f"{NAME}-{number}.html").as_uri())
    page.wait_for_selector("#strip .here")
    return page


def saved(page, path):
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(path)
    return path


def test_two_markers_mark_120_answers(course, browser, tmp_path):
    course.edit(MODEL, RUBRIC, cells=[cell for cell in cells() if cell.id in ("title", "w-text", "w")])
    lesson = course.lesson
    files = {f"s_{i}_1_x.ipynb": worked(lesson, written=f"Simulated answer {i}.") for i in range(120)}
    course.grade(course.zip(files))
    command("mark", course.root, "--pages", 2)
    keys, sheets = ["f", "1\n", "2\n", "12\n", "0"], []
    for number in (1, 2):
        page = opened(browser.new_context(offline=True), course, number)
        for _ in range(60):
            page.keyboard.type(keys[int(re.search(r"answer (\d+)", page.text_content("#answer"))[1]) % 5])
        assert page.inner_text("#progress").startswith("60 of 60")
        page.get_by_role("button", name="Edit").first.click()
        page.get_by_label("Words").fill("Say why, in λ.")
        page.get_by_label("Points").fill("-1,25")
        page.keyboard.press("Enter")
        sheets.append(saved(page, tmp_path / f"{number}.csv"))
        page.context.close()
    assert "120 new" in take(course, *sheets)
    grades = course.grades()
    assert [float(grades[f"s_{i}"]["score"]) for i in range(120)] == [3, 1.75, 2.5, 1.25, 0] * 24
    assert "<strong>−1.25</strong> Say why, in λ." in course.feedback(
        "s_3"
    ) and "No example." in course.feedback("s_3")
    assert "No written answer" in command("mark", course.root, "--pages", 2)


def test_with_no_rubric_and_through_a_crash(course, browser, tmp_path):
    hand_in(course, ada="A", bea="B", cyril="C")
    command("mark", course.root, "--pages", 1)
    profile = tmp_path / "profile"

    def launch():
        return browser.browser_type.launch_persistent_context(
            profile, executable_path=chromium(), offline=True
        )

    page = opened(launch(), course)
    page.keyboard.type('aToo <i>short</i>.\nc=See "1", f0.\n\n')
    page.keyboard.type("m9\n")
    assert page.inner_text("#progress").startswith("1 of 3")
    page.keyboard.press("Backspace")
    page.keyboard.type("0,5\ncsee")
    page.keyboard.press("Tab")
    page.keyboard.type("\n\n0z")
    # A read waits for the writes that were begun before it.
    page.evaluate(
        """() => new Promise(done => indexedDB.open("ridgelib-marking").onsuccess = event =>
            event.target.result.transaction("records").objectStore("records").count().onsuccess = () => done())"""
    )
    [ours] = [
        process
        for process in psutil.Process().children(recursive=True)
        if process.status() != psutil.STATUS_ZOMBIE
        and f"--user-data-dir={profile}" in process.cmdline()
        and not any("--type=" in word for word in process.cmdline())
    ]
    with page.context.expect_event("close"):
        ours.kill()

    page = opened(launch(), course)
    assert page.inner_text("#progress") == "2 of 3 marked" and "3 of 3" in page.text_content("#position")
    page.keyboard.type("1")
    take(course, saved(page, tmp_path / "marks.csv"))
    page.context.close()
    assert sorted(row["score"] for row in course.grades().values()) == ["10.5", "12", "12"]
    feedback = "".join(map(course.feedback, course.grades()))
    assert feedback.count("Too &lt;i&gt;short") == feedback.count('<p>=See "1", f0.') == 2


def test_students_text_is_inert_and_a_browser_that_keeps_nothing_says_so(course, browser, tmp_path):
    course.edit(
        MODEL, f"{MODEL}\n\n**Rubric.** See question 1.\n\n- **+1** Clear.", "Question a", "Question 1"
    )
    course.grade(course.zip({"s_1_1_x.ipynb": hostile(course.lesson)}))
    command("mark", course.root, "--pages", 1)
    context = browser.new_context(offline=True)
    context.add_init_script("Object.defineProperty(window, 'indexedDB', {value: undefined})")
    page = opened(context, course)
    assert_inert(page)
    assert "Visible words" in page.inner_text("#answer") and "share" in page.inner_text("#answer")
    assert "length" not in page.inner_text("#answer") and page.is_visible("#warning")
    page.keyboard.type("1")
    assert page.input_value("#mark") == "1" and "1 new" in take(course, saved(page, tmp_path / "marks.csv"))
    context.close()
