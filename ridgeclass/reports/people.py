"""Find each student's line in an LMS's gradebook file, where that is certain."""

import re
import unicodedata
from collections import Counter, defaultdict

from ..course.attempts import Attempt
from ..course.grades import Grade
from ..lms.system import GradebookFile, Person


def words(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+|[1-9]\d*", plain)


def _letters(name: str) -> str:
    """The same for "O'Neil, Zoë" and "Zoe ONeil", since systems drop signs from the names of files."""
    return " ".join(sorted(words(re.sub(r"['’`]", "", name))))


class People:
    def __init__(self, file: GradebookFile):
        self.lms = file.lms
        self.index: dict[tuple[str, str], list[Person]] = defaultdict(list)
        for person in file.people:
            keys = {
                ("first id", person.ids[0]),
                ("name", _letters(person.name)),
                ("group", _letters(person.group)),
            }
            for key in keys | {("any id", known) for known in person.ids}:
                self.index[key] += [person] if key[1] else []

    def sent(self, attempt: Attempt) -> list[Person]:
        """The person, or the members of the group, whom a download names as the sender."""
        if attempt.lms != self.lms.name or not self.lms.id_in_gradebook:
            return []
        found, name = self.index["first id", attempt.lms_id.casefold()], _letters(attempt.name)
        if self.lms.id_lasts:
            return found if len(found) == 1 else []
        # A group's number can equal a participant's, so the name must agree too, unless marking is anonymous.
        found = [person for person in found if name in (_letters(person.name), _letters(person.alias))]
        return found if len(found) == 1 else self.index["group", name]

    def match(self, grades: list[Grade], other_lessons: list[Grade]) -> dict[str, list[Person]]:
        """By the surest evidence first. A line that two students could claim is given to neither."""
        attempts: dict[str, list[Attempt]] = defaultdict(list)
        for grade in grades + other_lessons if self.lms.id_lasts else grades:
            attempts[grade.student] += grade.history.attempts if grade.history else []
        ranked = {g.student: self._candidates(g, attempts[g.student]) for g in grades if g.history}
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

    def _candidates(self, grade: Grade, attempts: list[Attempt]) -> list[list[Person]]:
        through_lms = [attempt for attempt in attempts if attempt.lms == self.lms.name]
        if through_lms and self.lms.id_in_gradebook:
            return [list({person: None for a in through_lms for person in self.sent(a)}), [], [], []]
        named = self.index["name", _letters(grade.history.current.name if grade.history else "")]
        # A typed id could be anyone's, so it only ever decides between namesakes.
        typed = [person for person in named if grade.result.typed_id and grade.result.typed_id in person.ids]
        return [[], [] if through_lms else self.index["any id", grade.student.casefold()], named, typed]
