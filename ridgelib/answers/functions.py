"""Mark an answer that is a function, by what it returns on named cases."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..inputs import Array
from .calls import Outcome
from .namespace import Answers
from .parts import Mistake, Part
from .verdicts import Verdict


@dataclass
class FunctionPart(Part):
    example: tuple[Any, ...] = ()
    shape: tuple[int, ...] = ()
    cases: dict[str, tuple[Any, ...]] = field(default_factory=dict)

    @cached_property
    def wanted(self) -> dict[str, Array]:
        return {label: np.squeeze(self.key(*arguments)) for label, arguments in self.cases.items()}

    def mark(self, answers: Answers) -> Verdict:
        if self.key is None:
            outcome = answers.call(self.name, self.example)
            problem = _fault(outcome, self.shape)
            return self.unread(problem) if problem else self.verdict("unchecked", 1, "It ran on an example.")
        got = {label: answers.call(self.name, arguments) for label, arguments in self.cases.items()}
        failed = [label for label in got if not _close(got[label].array, self.wanted[label])]
        if not failed:
            return replace(self.verdict("right", 1), read=f"passes all {len(got)} tests")
        share, fault = 1 - len(failed) / len(got), _fault(got[failed[0]], self.wanted[failed[0]].shape)
        slips = [mistake for mistake in self.mistakes if self._behaves_like(mistake, got, failed)][:1]
        if not slips and all(outcome.array is None for outcome in got.values()):
            return self.unread(fault)
        message = f"Fails on: {'; '.join(failed)}. {'' if slips else fault}".strip()
        verdict = self.verdict("partly" if share else "wrong", share, message, *slips)
        return replace(verdict, read=f"passes {len(got) - len(failed)} of {len(got)} tests")

    def _behaves_like(self, mistake: Mistake, got: dict[str, Outcome], failed: list[str]) -> bool:
        if mistake.fails:
            return failed == [mistake.fails] and got[mistake.fails].error == "MemoryError"
        matched = False
        for label, arguments in self.cases.items():
            if got[label].error == "MemoryError":
                continue
            try:
                with np.errstate(all="ignore"):
                    theirs = np.squeeze(mistake.value(*arguments))
            except ValueError:  # a mistake can make shapes disagree
                if got[label].error not in ("ValueError", "LinAlgError"):
                    return False
                continue
            if not _close(got[label].array, theirs):
                return False
            matched |= label in failed
        return matched


def _close(got: Array | None, wanted: Array) -> bool:
    if got is None or got.shape != wanted.shape:
        return False
    size = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    return bool(np.allclose(got, wanted, rtol=1e-6, atol=1e-7 * size + 1e-12, equal_nan=True))


def _fault(outcome: Outcome, shape: tuple[int, ...]) -> str:
    if outcome.array is None:
        return outcome.problem
    if outcome.array.shape != shape:
        return f"The function returns shape {outcome.array.shape} where {shape} is needed."
    return "" if np.isfinite(outcome.array).all() else "The function returns NaN or infinite values."
