"""What a student's notebook knows of its whole lesson: the practices, and what must be handed in."""

import base64
import json
import sys
import zlib
from dataclasses import dataclass, field
from typing import Any

from .namespace import Namespace
from .question import RUN_ABOVE, question_in
from .verdicts import Check, Notice, prose

NOT_SET_UP = Notice(prose(f"The lesson's first cells have not been run. {RUN_ABOVE}"))


@dataclass
class Contents:
    practices: list[tuple[str, list[dict[str, Any]]]]  # each one's code, and other numbers to ask it on
    checks: list[str]  # the graded questions as students have them, without keys
    written: int  # how many other cells are marked
    last_checked: dict[int, tuple[int, list[str]]] = field(default_factory=dict)  # by practice: draw, answers

    def encoded(self) -> str:
        """Not a secret: only out of sight, so that nobody reads a practice's solution by accident."""
        text = json.dumps([self.practices, self.checks, self.written])
        return base64.b64encode(zlib.compress(text.encode(), 9)).decode()

    @classmethod
    def decoded(cls, text: str) -> "Contents":
        return cls(*json.loads(zlib.decompress(base64.b64decode(text))))


contents: Contents | None = None


def set_up(encoded: str = "") -> None:
    """The instructor's copy has nothing to set up: its practices stand in it whole."""
    global contents
    contents = Contents.decoded(encoded) if encoded else Contents([], [], 0)


def practice(number: int, draw: int = 0) -> Check | Notice:
    """Check the lesson's practice of this number. Any `draw` but 0 asks it again, on other numbers."""
    if contents is None:
        return NOT_SET_UP
    if not (isinstance(draw, int) and draw >= 0 and number in range(1, len(contents.practices) + 1)):
        return Notice(prose(f"Give a practice from 1 to {len(contents.practices)}, and a draw of 0, 1, 2…"))
    source, others = contents.practices[number - 1]
    question, answers = question_in(source), Namespace(sys._getframe(1).f_globals)
    if draw and others:
        from IPython.display import Markdown, display

        question = question.on(others[(draw - 1) % len(others)])
        display(Markdown(f"**{question.title}, draw {draw}.** {question.asked()}"))
    verdicts = question.mark(answers)
    typed = [verdict.read for verdict in verdicts]
    last_draw, last_typed = contents.last_checked.get(number, (draw, typed))
    contents.last_checked[number] = draw, typed
    # The first look at a new draw is for its prompt, so the answers to the last one are not called wrong.
    is_left_over = draw != last_draw and typed == last_typed and any(typed)
    if is_left_over and any(verdict.state != "right" for verdict in verdicts):
        text = "Put your answers for these numbers in the cell above. Run it, and then this cell."
        return Notice(text + question.footer())
    again = prose(f"For new numbers, change `draw={draw}` to `draw={draw + 1}` and run this cell.")
    return question.check(answers, f"<small>{again}</small>" if others else "")
