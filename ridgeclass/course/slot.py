"""One cell of a lesson, as its author wrote it and as students get it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from .roles import Role
from .statements import sets, statements

# nbgrader's markers. What stands outside them goes to students.
MARKER = re.compile(r"(?m)^.*(BEGIN|END) (SOLUTION|MARK SCHEME|HIDDEN TESTS).*\n?")
MARK_SCHEME = re.compile(r"(?ms)^[^\n]*BEGIN MARK SCHEME[^\n]*\n(.*?)^[^\n]*END MARK SCHEME[^\n]*\n?")


def uncommented(code: str) -> str:
    return re.sub(r"(?m)^ *#+ ?", "", code)


def without_code_blocks(markdown: str) -> str:
    """In those, a comment looks like a heading."""
    return re.sub(r"(?s)```.*?```", "", markdown)


@dataclass(frozen=True, eq=False)
class Slot:
    id: str
    role: Role
    kind: Literal["code", "markdown"]
    released: str  # what the student copy holds
    master: str
    metadata: dict[str, Any]
    public: bool  # whether students get it
    images: dict[str, str] = field(default_factory=dict)  # those that its text shows, as data addresses

    @cached_property
    def blanks(self) -> set[str]:
        """The names that an answer cell leaves for the student to fill in."""
        if self.role != "answer":
            return set(sets(self.master))
        return {name for statement in statements(self.released) if statement.blank for name in statement.sets}

    @property
    def model_code(self) -> str:
        """An answer cell as a student would finish it: no markers, and no blanks left."""
        if self.role != "answer":
            return MARKER.sub("", MARK_SCHEME.sub("", self.master))
        return re.sub(r"(?m)^.*(### (BEGIN|END) SOLUTION|\w = \.\.\.(  #.*)?$).*\n?", "", self.master)

    @property
    def model(self) -> str:
        """What to mark by hand against, in markdown: the model answer, and any mark scheme."""
        if self.role == "task":
            shown = self.released.split("\n")
            hidden = [row for row in self.master.split("\n") if not row.strip() or row not in shown]
            return MARKER.sub("", "\n".join(hidden)).strip()
        if self.kind == "markdown":
            return MARKER.sub("", self.master)
        scheme = uncommented("".join(MARK_SCHEME.findall(self.master)))
        return f"````python\n{self.model_code.strip()}\n````\n\n{scheme}"

    @cached_property
    def section(self) -> str:
        """The heading under which the cells after this one stand, if it has one."""
        text = without_code_blocks(self.released) if self.public and self.role in ("text", "task") else ""
        return str(["", *re.findall(r"(?m)^#{1,6} +(.+)", text)][-1])

    @property
    def has_hidden_tests(self) -> bool:
        return self.role == "test" and self.master != self.released

    @property
    def points(self) -> float:
        return float(self.metadata["nbgrader"]["points"])
