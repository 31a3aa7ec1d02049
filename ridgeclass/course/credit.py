"""Whose work counts for whom in one lesson: a student's own, a group's or a partner's."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from .attempts import History
from .decisions import Decision


class Credit:
    """Work is filed under the name in its download. `owners` gives the students behind each such name."""

    def __init__(
        self,
        histories: list[History],
        owners: Mapping[str, list[str]],
        decisions: list[Decision],
        listed: Collection[str],
    ):
        self.owners = {h.student: owners.get(h.student, [h.student]) for h in histories}
        self.listed, self.decisions = listed, decisions
        self.uploads = {student: h for h in histories for student in self.owners[h.student]}
        self.decided: dict[str, list[Decision]] = defaultdict(list)
        self.partners: dict[str, list[str]] = defaultdict(list)
        for decision in decisions:
            students = self.called(decision.student)
            partners = self.called(decision.partner) if decision.partner else []
            for side, other in ((students, partners), (partners, students)):
                for student in side:
                    self.decided[student].append(decision)
                    self.partners[student] += other

    def called(self, name: str) -> list[str]:
        return [name] if name in self.listed else self.owners.get(name, [name])

    def team(self, student: str) -> list[str]:
        """The student, then their partners, then their partners' partners."""
        team = [student]
        for member in team:
            team += [other for other in dict.fromkeys(self.partners.get(member, [])) if other not in team]
        return team

    def work(self, student: str) -> History | None:
        """Their own, unless it has no answers and a partner's has."""
        uploads = [self.uploads[member] for member in self.team(student) if member in self.uploads]
        return min(uploads, key=lambda history: history.is_blank, default=None)

    def decisions_on(self, student: str) -> list[Decision]:
        """A partner's work comes with what was decided about it, but not with the reasons, which may be private."""
        own, work = self.decided.get(student, []), self.work(student)
        if work is None or work is self.uploads.get(student):
            return own
        sender = next(member for member in self.team(student) if self.uploads.get(member) is work)
        theirs = self.decided.get(sender, [])
        return [replace(d, reason="") for d in theirs if d.kind not in ("excuse", "partner")] + own
