"""How late each submission is, from what its LMS says, or else from its time and the due date."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from .. import lms
from ..course.attempts import Attempt, Histories, Key
from ..course.lateness import Lateness, LateRule
from ..course.roster import Roster


def lateness(
    histories: Histories,
    roster: Roster,
    rule: LateRule,
    due: Mapping[str, datetime],
    extensions: Mapping[Key, timedelta],
) -> dict[Key, Lateness]:
    stated = {
        (sheet.lesson, line.attempt): line.days_late for sheet in roster.worksheets for line in sheet.people
    }
    found = {}
    for key, history in histories.items():
        attempt, lesson = history.current, history.lesson
        if (days := stated.get((lesson, attempt.id))) is not None:
            found[key] = Lateness(days, days)
        else:
            deadline = due[lesson] + extensions.get(key, timedelta()) if lesson in due else None
            found[key] = _of_attempt(attempt, rule, deadline)
    return found


def _of_attempt(attempt: Attempt, rule: LateRule, due: datetime | None) -> Lateness:
    system = lms.system(attempt.lms)
    if system.names_state_lateness:
        return Lateness(1, missing=system.no_time) if attempt.late else Lateness(0, 0)
    if not attempt.dated:
        return Lateness(missing=system.no_time)
    if due is None:
        return Lateness(missing="The lesson has no due date. Give one under `[late.due]` in ridgelib.toml.")
    time = datetime.fromisoformat(attempt.time).replace(microsecond=0)
    return rule.lateness(time if system.names_state_time else time.replace(tzinfo=UTC), due)
