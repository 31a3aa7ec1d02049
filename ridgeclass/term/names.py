"""Find the student whom the instructor has named."""

from collections import defaultdict
from collections.abc import Iterable

from ..lms.people import given_name_first, plain_id
from .students import Student
from .term import Term


class Names:
    """By the name in grades.csv, by one that they have had, or by an id or name on the class list."""

    def __init__(self, term: Term, lesson: str):
        students, attempts = term.students, term.attempts.get(lesson, [])
        everyone = students.all
        listed = [(student, student.person) for student in everyone if student.person]
        self.exact = [
            _index((name, student) for student in everyone for name in (student.name, f"'{student.name}")),
            _index((a.work.folder.partition("/")[0], students.sender(a.upload)) for a in attempts),
            _index((name, student) for student in everyone for name in students.names(student)),
        ]
        self.ids = _index((known, student) for student, person in listed for known in person.own_ids)
        self.full_names = _index((given_name_first(person.name), student) for student, person in listed)

    def find(self, name: str) -> Student | None:
        """None unless it is one student's."""
        found = [index[name] for index in self.exact]
        found += [self.ids[plain_id(name)], self.full_names[given_name_first(name)]]
        first = next(filter(None, found), set()) if name else set()
        return next(iter(first)) if len(first) == 1 else None


def _index(pairs: Iterable[tuple[str, Student]]) -> dict[str, set[Student]]:
    index = defaultdict(set)
    for name, student in pairs:
        index[name].add(student)
    return index
