"""Find each student's line in an LMS's gradebook file, or in the class list, where that is certain."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from ..course.attempts import Attempt
from ..course.roster import Person, plain_id
from .system import Lms


def words(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+|[1-9]\d*", plain)


@cache
def letters(name: str) -> str:
    """The same for "O'Neil, Zoë" and "Zoe ONeil", since systems drop signs from the names of files."""
    return " ".join(sorted(words(re.sub(r"['’`]", "", name))))


@dataclass
class Clues:
    """What is known of who a student is."""

    attempts: list[Attempt]  # their own
    name: str
    typed_id: str = ""
    ids: list[str] = field(default_factory=list)  # from the class list


class People:
    def __init__(self, lms: Lms, people: list[Person], has_numbers: bool = True):
        """With `has_numbers`, a sender whose number is on no line is not one of these people."""
        self.lms, self.by_number_only = lms, has_numbers and lms.id_in_gradebook
        self.index: dict[tuple[str, str], list[Person]] = defaultdict(list)
        for person in people:
            keys = {
                ("first id", person.ids[0]),
                ("name", letters(person.name)),
                ("group", letters(person.group)),
                ("student", person.student),
            }
            for key in keys | {("any id", known) for known in person.ids}:
                self.index[key] += [person] if key[1] else []

    def sent(self, attempt: Attempt) -> list[Person]:
        """The person, or the members of the group, whom a download names as the sender."""
        if attempt.lms != self.lms.name:
            return []
        number = attempt.lms_id if self.lms.id_in_gradebook else attempt.gradebook_id
        found, name = self.index["first id", number.casefold()], letters(attempt.name)
        if self.lms.id_lasts:
            return found if len(found) == 1 else []
        # A group's number can equal a participant's, so the name must agree too, unless marking is anonymous.
        found = [p for p in found if name in map(letters, (p.name, p.alias, f"{p.group} {p.name}"))]
        return found if len(found) == 1 else self.index["group", name]

    def match(self, students: Mapping[str, Clues]) -> dict[str, list[Person]]:
        """By the surest evidence first. A line that two students could claim is given to neither."""
        ranked = {student: self._candidates(student, clues) for student, clues in students.items()}
        matched: dict[str, list[Person]] = {}
        for rank in range(4):
            found = {student: ranks[rank] for student, ranks in ranked.items() if student not in matched}
            claims = Counter(person for people in (*found.values(), *matched.values()) for person in people)
            for student, people in found.items():
                if (
                    people
                    and (rank == 0 or len(people) == 1)
                    and all(claims[person] == 1 for person in people)
                ):
                    matched[student] = people
        return matched

    def _candidates(self, student: str, clues: Clues) -> list[list[Person]]:
        through_lms = [attempt for attempt in clues.attempts if attempt.lms == self.lms.name]
        sent = list({person: None for attempt in through_lms for person in self.sent(attempt)})
        ids = clues.ids if clues.ids or through_lms else [student.casefold()]
        known = [person for known in ids for person in self.index["any id", known]]
        if self.lms.id_lasts or not through_lms:  # otherwise namesakes take turns at one name
            known = self.index["student", student] or known
        if through_lms and self.by_number_only:
            return [sent, [], [], []]
        # Two lines that both have ids, and share none, are two people, whatever their names.
        named = [
            p for p in self.index["name", letters(clues.name)] if not (clues.ids and self.lms.lasting_ids(p))
        ]
        # A typed id could be anyone's, so it only ever decides between namesakes.
        typed = [person for person in named if plain_id(clues.typed_id) in person.own_ids]
        return [sent, list(dict.fromkeys(known)), named, typed]
