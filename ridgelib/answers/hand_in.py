"""The list at the end of a lesson: what is still to be answered."""

import sys

from . import lesson
from .namespace import Namespace
from .question import PLACES, RUN_ABOVE, Question, question_in
from .verdicts import STATES, Notice, Verdict, prose

REMARK = '\n<span style="display:inline-block;box-sizing:border-box;width:100%;padding-left:2em">{}</span>'


def ready() -> Notice:
    """List each graded question as answered, unreadable or missing."""
    if lesson.contents is None:
        return lesson.NOT_SET_UP
    if not (lesson.contents.checks or lesson.contents.written):
        return Notice(prose("In the copy that `ridgelib handout` makes, this lists each graded question."))
    answers = Namespace(sys._getframe(1).f_globals)
    questions = [question_in(source) for source in lesson.contents.checks]
    rows = [_row(question, question.verdicts(answers)) for question in questions]
    if any(answers.never_run(name) for question in questions for name in question.parts):
        rows.append(prose(f"Some answer cells have not been run. {RUN_ABOVE}"))
    if (others := lesson.contents.written) == 1:
        rows.append("✎ <b>The written answer</b> cannot be seen from here. Check that you wrote it.")
    elif others:
        rows.append(
            f"✎ <b>{others} written answers, tasks or tests</b> cannot be seen from here. Check each."
        )
    rule = f" {PLACES}" if any(question.asks_for_numbers for question in questions) else ""
    note = f"<small>“Answered” means that the form is fine, not that the answer is right.{rule}</small>"
    return Notice("<br>".join(["<b>Ready to hand in?</b>", *rows, note]))


def _row(question: Question, verdicts: list[Verdict]) -> str:
    found = []
    for state, word in (("unreadable", "Unreadable"), ("unanswered", "Missing")):
        if names := [f"`{verdict.part}`" for verdict in verdicts if verdict.state == state]:
            found.append((state, f"<b>{word}:</b> {prose(', '.join(names))}."))
    sign, _, colour = STATES[found[0][0] if found else "unchecked"]
    words = " ".join(text for _, text in found) or "Answered."
    remarks = "".join(
        REMARK.format(prose(f"`{verdict.part}`: {verdict.message}"))
        for verdict in verdicts
        if verdict.message
    )
    return f'<span style="color:{colour}">{sign}</span> {prose(question.title)} — {words}{remarks}'
