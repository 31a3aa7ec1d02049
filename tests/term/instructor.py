"""A simulated instructor, who works through a story in any order, and tells the ledger each thing that they do."""

import contextlib
import random
import shutil

import pytest
from nbgrader.api import Gradebook

from ridgeclass.course import Refusal

from ..courses import command
from .downloads import Files, table, write_lesson, written_cell
from .ledger import Decision, Ledger, Unsaid, plain_lesson
from .outputs import Outputs, comment, rows_of
from .story import DUE, LESSONS, PEOPLE, ZONE, ClassList, Story, random_work

STEPS = 20
# No two markers give the same share of the points, so a score shows whose mark stands.
SHARES = {"formgrader": [0, 0.6], "first": [0.5, 1], "second": [0.25, 0.75]}


class Term:
    """Each step returns whether the outputs are now up to date."""

    def __init__(self, seed, empty_class, folder):
        self.seed, self.story, self.root = seed, Story(seed), folder / "class"
        self.ledger, self.files = Ledger(self.story), Files(self.story, folder, empty_class / "release")
        self.waiting, self.given, self.log = list(self.story.files), [], []
        self.outputs = Outputs(self.root, self.ledger, self.files)
        self.answer_ids, self.sheets, self.save_times = {}, [], random.Random(seed).sample(range(60), 60)
        shutil.copytree(empty_class, self.root)
        rule = (
            f"percent = {self.story.percent}\npercent_per_day = {self.story.percent_per_day}\nzone = '{ZONE}'"
        )
        dates = "".join(f"{lesson[:2]} = {due}\n" for lesson, due in DUE.items())
        with open(self.root / "ridgelib.toml", "a") as settings:
            settings.write(f"\n[late]\n{rule}\n[late.due]\n{dates}")

    def play(self, steps=range(STEPS)):
        weights = {self.give: 8, self.give_again: 1, self.decide: 6, self.undo: 2, self.mark: 1.5}
        weights |= {self.share: 1, self.take: 2, self.edit: 0.7, self.export: 1.5}
        for step in steps:
            self.chance = random.Random(f"{self.seed}/{step}")
            [act] = (
                self.chance.choices(list(weights), list(weights.values()))
                if self.outputs.rows
                else [self.give]
            )
            with contextlib.suppress(Unsaid):  # raised as the step is chosen, before anything is done
                if act():
                    self.outputs.compare(comments=act not in (self.decide, self.undo))

    def run(self, name, *arguments):
        self.log.append(" ".join([name, *(getattr(given, "name", str(given)) for given in arguments)]))
        return command(name, self.root, *arguments)

    # Downloads and class lists

    def give(self):
        if not self.waiting:
            return self.give_again()
        file = self.waiting[0] if self.chance.random() < 0.7 else self.chance.choice(self.waiting)
        if done := self.give_file(file):
            self.waiting.remove(file)
            self.given.append(file)
        return done

    def give_again(self):
        return self.given and self.give_file(self.chance.choice(self.given))

    def give_file(self, file):
        if isinstance(file, ClassList):
            self.log.append(f"# {file}")
            self.run("roster", self.files.class_list(file))
            self.ledger.lists.append(file)
            self.ledger.worksheets.append(file)
            return True
        upload = file.uploads[0]
        if upload.emailed and upload.sender not in self.outputs.student:
            return False
        student = self.outputs.student.get(upload.sender)
        self.log += [
            f"# {u.sender} {'LATE ' * (u.sender in file.late)}{u.serial} {u.time} {u.works}"
            for u in file.uploads
        ]
        self.grade(file, self.files.email(upload, student) if upload.emailed else self.files.download(file))
        self.ledger.downloads.append(file)
        return True

    def grade(self, download, path):
        """With no option, unless the download misleads. Where it is not plain, the command asks and changes nothing."""
        was_given = download in self.ledger.downloads
        plain = download.lesson if was_given else plain_lesson(download, self.ledger.uploads())
        if (
            self.story.lms == "moodle" and self.story.has_namesakes
        ):  # it may not be known whose notebook is in
            plain = "either"
        if plain == download.lesson:
            assert plain in self.run("grade", path).splitlines()[0], "it was taken for another lesson"
            return
        if not plain:
            before = self.outputs.tables()
            with pytest.raises(Refusal, match="--lesson"):
                self.run("grade", path)
            assert self.outputs.tables() == before, "a refusal changed the grades"
        self.run("grade", path, "--lesson", download.lesson[:2])

    # Decisions

    def someone(self):
        """A row of grades.csv or a team, most often one that has work."""
        teams = {(self.ledger.sender(*key), key[1]) for key in self.outputs.rows if self.story.has_teams}
        keys = sorted({*self.outputs.rows, *(key for key in teams if self.ledger.latest(*key))})
        decided = {(decision.subject, decision.lesson) for decision in self.ledger.decisions}
        weights = [1 + 3 * bool(self.ledger.latest(*key)) + 6 * (key in decided) for key in keys]
        return self.chance.choices(keys, weights)[0]

    def called(self, subject):
        return self.outputs.student.get(subject) or self.files.name(subject)

    def decide(self):
        chance, ledger, (subject, lesson) = self.chance, self.ledger, self.someone()
        sender = ledger.sender(subject, lesson)
        standing = ledger.standing(sender, lesson)
        options = {"score": chance.choice([0, 3, 7.5]), "excuse": None, "on-time": None}
        if standing.attempts:
            options["add"] = chance.choice([-3, 1, 1.5])
        if standing.attempts and sender == subject:
            sent = [u.work(lesson) for u in ledger.uploads() if (u.sender, u.lesson) == (sender, lesson)]
            works = [work for work in sent if work and work.value]
            options["file"] = chance.choice([*works, random_work(chance, sender, lesson)])
            options["days-late"] = chance.choice([1, 3])
            if standing.work and len(standing.attempts) == 1:
                options["accept"] = None
        single = [p for p in PEOPLE if p in self.outputs.student and not ledger.partner(p, lesson)]
        if standing.attempts and subject in single and len(single) > 1 and not self.story.has_teams:
            options["with"] = chance.choice([person for person in single if person != subject])
        [kind] = chance.choices(list(options), [0.4 if kind == "excuse" else 1 for kind in options])
        value = argument = options[kind]
        if kind == "file":
            self.log.append(f"# {value}")
            argument = self.files.write("resent.ipynb", self.files.notebook(value))
        if kind == "with":
            argument = self.outputs.student[value]
        self.run("settle", self.called(subject), lesson[:2], f"--{kind}", *[argument] * (value is not None))
        ledger.decisions.append(Decision(subject, lesson, kind, value, standing, ledger.points(lesson)))
        return True

    def undo(self):
        decisions = self.ledger.decisions
        possible = [
            d for d in decisions if (d.subject, d.lesson) in self.outputs.rows or d.subject not in PEOPLE
        ]
        if not possible:
            return False
        chosen = self.chance.choice(possible)
        subject, lesson = chosen.subject, chosen.lesson
        self.run("settle", self.called(subject), lesson[:2], "--undo")
        del decisions[
            max(i for i, d in enumerate(decisions) if d.lesson == lesson and subject in (d.subject, d.value))
        ]
        return True

    # Marks

    def mark(self):
        """In Formgrader. Whichever command comes next must keep it."""
        subject, lesson = self.someone()
        standing, share = self.ledger.standing(subject, lesson), self.chance.choice(SHARES["formgrader"])
        counts = self.ledger.sender(subject, lesson) == subject  # Formgrader lists no other work
        if standing.held or not (counts and standing.work and standing.work.text):
            return False
        self.log.append(f"# Formgrader: {self.called(subject)} {lesson} {comment(share)}")
        with Gradebook(f"sqlite:///{self.root / 'gradebook.db'}") as book:
            cell = written_cell(lesson), lesson, lesson, self.called(subject)
            grade = book.find_grade(*cell)
            grade.manual_score, grade.needs_manual_grade = share * grade.max_score, False
            book.find_comment(*cell).manual_comment = comment(share)
            book.db.commit()
        self.ledger.marks[lesson, standing.work.text] = share, "formgrader", 0
        return False

    def share(self):
        if all(row["status"] not in ("needs_marking", "held") for row in self.outputs.rows.values()):
            return False
        self.run("mark", "--pages", 1)
        for lesson in LESSONS:
            for path in self.root.glob(f"marking/{lesson}-1.csv"):
                for row in rows_of(path):
                    shared = row["answer_id"], self.ledger.written_points[lesson]
                    self.answer_ids[lesson, row["answer"]] = shared
        return False

    def take(self):
        """A marker's new save, an earlier one, or a file that was taken before."""
        chance, replace = self.chance, False
        if not self.answer_ids:
            self.share()
        if not self.answer_ids:
            return False
        if self.sheets and chance.random() < 0.25:
            marker, saved, shares = chance.choice(self.sheets)
        else:
            marker, saved = chance.choice(["first", "first", "second"]), self.save_times.pop()
            replace = chance.random() < 0.4 and all(saved > earlier for _, earlier, _ in self.sheets)
            answers = chance.sample(sorted(self.answer_ids), min(2, len(self.answer_ids)))
            shares = {answer: chance.choice(SHARES[marker]) for answer in answers}
            self.sheets.append((marker, saved, shares))
        lines = [["answer_id", "mark", "comment", "saved_by", "saved_at"]]
        for answer, share in shares.items():
            answer_id, points = self.answer_ids[answer]
            lines.append(
                [answer_id, share * points, comment(share), marker, f"2025-12-01T10:{saved:02}:00.000Z"]
            )
            self.ledger.take(answer, share, marker, saved, replace)
        self.log.append(f"# {marker}, save {saved}: {shares}")
        self.run("mark", "--take", self.files.write("marks.csv", table(lines)), *["--replace"] * replace)
        return True

    # Edits and exports

    def edit(self):
        """Mend a key, change the written answer's points, or reword its prompt."""
        lesson, ledger = self.chance.choice(LESSONS), self.ledger
        if self.chance.random() < 0.4:
            ledger.key[lesson] = 3 - ledger.key[lesson]
        else:
            ledger.written_points[lesson] = 6 - ledger.written_points[lesson]
        edition = (
            ledger.key[lesson],
            ledger.written_points[lesson],
            self.chance.choice(["Explain", "Discuss"]),
        )
        self.log.append(f"# The key, written points and prompt of {lesson} become {edition}")
        write_lesson(self.root / "source", lesson, *edition)
        self.run("grade")
        return True

    def export(self):
        chance, ledger = self.chance, self.ledger
        if not (lessons := [lesson for lesson in LESSONS if ledger.has_work(lesson)]):
            return False
        lesson, lists = chance.choice(lessons), [f for f in self.story.files if isinstance(f, ClassList)]
        if self.story.lms == "moodle":  # only `roster` is promised to tell groups and namesakes apart
            lists = ledger.lists if self.story.has_teams or self.story.has_namesakes else lists
            lists = [listed for listed in lists if listed.lesson == lesson]
        if lesson in ledger.with_answers and chance.random() < 0.5:
            self.run("export", "--without-answers", "--lesson", lesson[:2])
            ledger.with_answers.remove(lesson)
        elif chance.random() < 0.3:
            self.run("export", "--with-answers", "--lesson", lesson[:2])
            ledger.with_answers.add(lesson)
            if lesson not in ledger.before_answers:
                ledger.before_answers[lesson] = ledger.uploads()
                self.waiting.insert(chance.randrange(3), self.story.after_answers[lesson])
        elif lists:
            self.fill(chance.choice(lists), [lesson] if self.story.lms == "moodle" else lessons)
        else:
            self.run("export")
        self.outputs.note_export()
        return True

    def fill(self, listed, lessons):
        senders = {u.sender for u in self.ledger.uploads() if u.lesson == listed.lesson and not u.emailed}
        if self.story.lms == "moodle" and senders and senders <= set(PEOPLE) - set(listed.people):
            raise Unsaid  # nothing shows that the worksheet is this lesson's
        path = self.files.class_list(listed)
        self.log.append(f"# {listed}")
        self.run("export", "--fill", path, *["--lesson", listed.lesson[:2]] * (self.story.lms == "moodle"))
        self.ledger.worksheets.append(listed)
        self.outputs.compare_gradebook(self.root / f"{path.stem}-filled.csv", listed.people, lessons)
