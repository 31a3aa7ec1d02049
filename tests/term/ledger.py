"""Every grade of a term, worked out from the laws and from what the instructor has given. It uses no product code."""

import math
from dataclasses import dataclass

from .story import FUTURE, LESSONS, PEOPLE, Upload, Work, days_late

UNKNOWN = 0, math.inf  # the fewest and the most days late


class Unsaid(Exception):
    """The laws allow more than one grade."""


@dataclass
class Standing:
    """What one sender's uploads come to. There are two attempts if their order is unknown."""

    attempts: frozenset[Upload] = frozenset()
    work: Work | None = None
    held: bool = False
    timed_by: frozenset[Upload] = frozenset()
    chosen: bool = False  # with --file


@dataclass
class Decision:
    subject: str  # a student or a team
    lesson: str
    kind: str
    value: object
    standing: Standing  # when it was made
    out_of: float


def plain_lesson(download, known):
    """The lesson for which twice as many uploads speak as for the other. A notebook that is in already is silent."""
    recorded, votes = {(upload.sender, upload.work(upload.lesson)) for upload in known}, []

    def as_listed(upload):
        worked = [work for work in upload.works if work.value]
        return upload.sender, upload.lesson, upload.emailed, upload.serial, worked

    for upload in download.uploads:
        new = [work.lesson for work in upload.works if work.value and (upload.sender, work) not in recorded]
        is_known = as_listed(upload) in map(as_listed, known)
        votes += [upload.lesson] if is_known and any(work.value for work in upload.works) else new
    votes = votes or list({work.lesson for upload in download.uploads for work in upload.works})
    return next((lesson for lesson in LESSONS if 3 * votes.count(lesson) >= 2 * len(votes)), None)


class Ledger:
    def __init__(self, story):
        self.story, self.downloads, self.lists, self.worksheets, self.decisions = story, [], [], [], []
        self.marks = {}  # by lesson and text: the share of the points, the marker, and when they saved it
        self.key, self.written_points = dict.fromkeys(LESSONS, 1), dict.fromkeys(LESSONS, 2)
        self.before_answers = {}  # by lesson: the uploads that were in when its answers first went out
        self.with_answers = set()  # the lessons whose feedback has them now

    def points(self, lesson):
        return 8 + self.written_points[lesson]

    def uploads(self):
        return [upload for download in self.downloads for upload in download.uploads]

    def has_work(self, lesson):
        return any(upload.lesson == lesson or upload.answers(lesson) for upload in self.uploads())

    def students(self):
        if self.lists:
            return max(self.lists, key=lambda listed: listed.time).people
        return [person for person in PEOPLE if any(upload.sender == person for upload in self.uploads())]

    def has_dropped(self, person):
        return person not in self.students() and any(person in listed.people for listed in self.lists)

    def shown(self, sender, lesson):
        """Each time that the LMS showed an attempt, with the download that did. The latest is last."""
        pairs = [
            (u, d) for d in self.downloads for u in d.uploads if (u.sender, u.lesson) == (sender, lesson)
        ]
        return sorted((p for p in pairs if not p[0].emailed), key=lambda p: (p[0].serial, p[1].time))

    def since(self, upload):
        """The date of the download from which this has been the LMS's latest attempt."""
        shown = self.shown(upload.sender, upload.lesson)
        replaced = max((i + 1 for i, (other, _) in enumerate(shown) if other != upload), default=0)
        return shown[replaced][1].time

    def latest(self, sender, lesson):
        shown, sent = self.shown(sender, lesson), [u for u in self.uploads() if u.sender == sender]
        emails = sorted((u for u in sent if u.emailed and u.lesson == lesson), key=lambda u: u.time)
        if not (shown or emails):
            return sorted((u for u in sent if u.answers(lesson)), key=lambda u: u.time)[:1]
        if not (shown and emails):
            return emails[-1:] or [shown[-1][0]]
        attempt, email = shown[-1][0], emails[-1]
        if self.story.lms in ("blackboard", "brightspace"):
            return [max(attempt, email, key=lambda u: u.time)]
        if email.time > self.since(attempt):
            return [email]
        if any(other != attempt and download.time > email.time for other, download in shown):
            return [attempt]
        return [attempt, email]

    def standing(self, sender, lesson):
        attempts = frozenset(self.latest(sender, lesson))
        if not attempts:
            return Standing()
        sent = {u for u in self.uploads() if u.sender == sender}
        own = {u for u in sent if u.lesson == lesson}
        timed_by = frozenset(u for u in attempts if u.answers(lesson)) or attempts
        work, *rivals = {u.work(lesson) for u in timed_by}
        held = bool(rivals) or not work or (work == Work(lesson) and any(u.answers(lesson) for u in own))
        reviews = [d for d in self.decided([sender], lesson, attempts) if d.kind in ("accept", "file")]
        for file in [d.value for d in reviews if d.kind == "file"][-1:]:
            work, same = file, frozenset(u for u in sent if u.work(lesson) == file)
            timed_by = (same & attempts) or (same & own) or same or attempts
        if not (reviews or held) and lesson in self.before_answers:
            held = self.is_after_answers(timed_by, lesson)
        return Standing(
            attempts, work, held and not reviews, timed_by, any(d.kind == "file" for d in reviews)
        )

    def is_after_answers(self, uploads, lesson):
        new = [upload for upload in uploads if upload not in self.before_answers[lesson]]
        if any(upload.time >= FUTURE for upload in new):
            return True
        if new and self.story.lms in ("canvas", "moodle") and not all(upload.emailed for upload in new):
            raise Unsaid  # it has no time of its own, and only the date of its zip says that it is earlier
        return False

    def decided(self, subjects, lesson, attempts):
        """The decisions that have not lapsed, in order."""
        standing = []
        for d in self.decisions:
            if d.subject in subjects and d.lesson == lesson:
                came_along = all(upload.lesson != lesson for upload in attempts)
                lapses = d.kind in ("accept", "file") or (d.kind == "score" and not (attempts and came_along))
                if lapses and d.standing.attempts != attempts and d.standing.attempts & attempts:
                    raise Unsaid  # one of two attempts, whose order was unknown then or is now
                if not lapses or d.standing.attempts == attempts:
                    standing.append(d)
        return standing

    def days(self, upload, lesson):
        if upload.lesson != lesson:
            return UNKNOWN
        if upload.emailed or self.story.lms in ("blackboard", "brightspace"):
            return (days_late(upload.time, lesson),) * 2
        shown = self.shown(upload.sender, lesson)
        if self.story.lms == "canvas":
            download = [download for other, download in shown if other == upload][-1]
            return (1, math.inf) if upload.sender in download.late else (0, 0)
        if upload != shown[-1][0]:
            raise Unsaid  # a worksheet speaks of the latest attempt
        sheets = [s for s in self.worksheets if s.lesson == lesson and upload.sender in s.days_late]
        sheets = [s for s in sheets if self.story.has_teams or upload.sender in s.people]
        if any(other != upload for other, _ in shown):
            sheets = [sheet for sheet in sheets if sheet.time >= self.since(upload)]
        return (max(sheets, key=lambda s: s.time).days_late[upload.sender],) * 2 if sheets else UNKNOWN

    def percent_off(self, days):
        per_day = self.story.percent_per_day and self.story.percent_per_day * days
        return min(100, self.story.percent + per_day) if days else 0

    def penalty(self, standing, lesson, decisions):
        """In percent, or None if it depends on something unknown."""
        for d in reversed(decisions):
            if d.kind == "on-time" or (d.kind == "days-late" and d.standing.timed_by == standing.timed_by):
                return self.percent_off(d.value or 0)
            if d.kind == "days-late" and d.standing.timed_by & standing.timed_by:
                raise Unsaid
        if not self.percent_off(1):
            return 0
        bounds = {tuple(map(self.percent_off, self.days(upload, lesson))) for upload in standing.timed_by}
        if len(bounds) > 1:
            raise Unsaid  # the same notebook came twice, and either time could be its own
        least, most = bounds.pop()
        return least if least == most else None

    def partner(self, person, lesson):
        pairs = [{d.subject, d.value} for d in self.decisions if (d.kind, d.lesson) == ("with", lesson)]
        return next((other for pair in pairs if person in pair for other in pair - {person}), None)

    def sender(self, subject, lesson):
        """Whose work counts for them: their team's, their partner's or their own."""
        if (subject, lesson) in self.story.team and any(listed.lesson == lesson for listed in self.lists):
            return self.story.team[subject, lesson]
        if not (partner := self.partner(subject, lesson)):
            return subject
        own, theirs = self.standing(subject, lesson), self.standing(partner, lesson)
        if own.work and own.work.value:
            came_along = [all(u.lesson != lesson for u in s.timed_by) and not s.chosen for s in (own, theirs)]
            return partner if came_along == [True, False] and theirs.work and theirs.work.value else subject
        if own.held or (own.attempts and theirs.held):
            raise Unsaid
        return partner if (theirs.work and theirs.work.value) or not own.attempts else subject

    def grade(self, subject, lesson):
        """The status and the score."""
        sender = self.sender(subject, lesson)
        standing = self.standing(sender, lesson)
        decisions = self.decided([subject, sender], lesson, standing.attempts)
        if sender == self.partner(subject, lesson):
            theirs = [d for d in decisions if d.subject == sender and d.kind != "excuse"]
            decisions = theirs + [d for d in decisions if d.subject == subject]
        review = max((i for i, d in enumerate(decisions) if d.kind in ("accept", "file")), default=0)
        if {"excuse", "score"} <= {d.kind for d in decisions[:review]}:
            raise Unsaid  # whether an excuse comes back when the score that overruled it is overruled
        decisions = [d for i, d in enumerate(decisions) if d.kind != "score" or i >= review]
        final = max((i for i, d in enumerate(decisions) if d.kind in ("score", "excuse")), default=None)
        if final is None:
            status, score = self.marked(standing, lesson, decisions)
        elif decisions[final].kind == "excuse":
            return "excused", None
        elif decisions[final].out_of != self.points(lesson):
            return "held", None
        else:
            status, score = "graded", decisions[final].value
        for d in decisions[final:]:
            if d.kind == "add" and score is not None:
                score = max(0, score + d.value)
        return status, score and round(score, 4)

    def marked(self, standing, lesson, decisions):
        if not standing.attempts or standing.held:
            return "held" if standing.held else "missing", None
        work, penalty = standing.work, self.penalty(standing, lesson, decisions)
        mark = self.marks.get((lesson, work.text))
        status = "needs_marking" if work.text and not mark else "graded"
        if penalty is None:
            return "held", None
        score = 5 * bool(work.value) + 3 * (work.value == self.key[lesson])
        score += mark[0] * self.written_points[lesson] if mark else 0
        return status, max(0, score - self.points(lesson) * penalty / 100)

    def take(self, answer, share, marker, saved, replace):
        _, earlier_marker, earlier = self.marks.get(answer, (None, marker, -1))
        if replace or (marker == earlier_marker and saved > earlier):
            self.marks[answer] = share, marker, saved
