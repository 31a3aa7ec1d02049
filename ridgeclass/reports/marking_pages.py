"""Self-contained pages on which to mark written answers, each with a spreadsheet of the same answers."""

import base64
import hashlib
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..course import Refusal, safe_html
from ..course.folder import ClassFolder, digest
from ..course.lesson import WRITTEN_ANSWER
from ..course.marking import Share
from ..course.rubric import counts_up, questions_named, rubric_faults, split_rubric
from ..course.written import Written, load_written
from .marking_sheet import read_sheet, write_sheet
from .pages import PAGES

TEMPLATES = Path(__file__).with_name("templates")


def write_pages(folder: ClassFolder, shares: list[Share], lessons: set[str]) -> list[str]:
    """Returns what to tell the instructor."""
    home, pages = folder.root / "marking", defaultdict(list)
    for share in shares:
        pages[f"{share.lesson}-{share.page}"].append(share)
    said = _clear(home, lessons)
    for name, page in sorted(pages.items()):
        home.mkdir(exist_ok=True)
        _write_page(home / f"{name}.html", page)
        said.append(f"{len(page)} answer{'' if len(page) == 1 else 's'}: {home / name}.html, or .csv")
    models = {(share.lesson, share.result.solutions[share.question.id]["model"]) for share in shares}
    said += [f"{lesson} {fault}." for lesson, model in sorted(models) for fault in rubric_faults(model)]
    if not pages:
        return [*said, "No written answer is waiting for a mark."]
    saved = [f"{name}-marks.csv" for name in sorted(pages)]
    return [
        *said,
        "Give each marker a page. It holds the model answer, so keep it from students.",
        f"Then, with the files that they save: {folder.command('mark', '--take', *saved)}",
    ]


def _clear(home: Path, lessons: set[str]) -> list[str]:
    """Remove the earlier pages. A spreadsheet that someone has written in is put aside."""
    said = []
    for path in sorted(home.glob("*")):
        found = re.fullmatch(r"(.+)-[0-9]+\.(html|csv)", path.name)
        if not found or found[1] not in lessons:
            continue
        if path.suffix == ".csv" and _is_filled(path):
            kept = home / "earlier" / f"{path.stem}-{digest(path.read_bytes())[:6]}.csv"
            kept.parent.mkdir(exist_ok=True)
            path.replace(kept)
            said.append(f"{path.name} has marks in it, which can still be taken. It is now {kept}")
        else:
            path.unlink()
    return said


def _is_filled(path: Path) -> bool:
    try:
        return bool(read_sheet(path))
    except Refusal:
        return True


def _write_page(path: Path, shares: list[Share]) -> None:
    """Answers pass through one at a time, so a class that hands in photographs needs no more memory."""
    questions: dict[str, dict[str, Any]] = {}
    has_several = len({share.question.id for share in shares}) > 1
    texts = []

    def answer(share: Share) -> dict[str, Any]:
        question = share.question
        written = load_written(share.run)[question.id]
        given = _question(share, written)
        # Answers come question by question, so it is nearly always the last one again.
        key = next((key for key in reversed(questions) if questions[key] == given), None) or digest(given)
        questions[key] = given
        label = f"[{question.title.partition(' · ')[0]}] " if has_several else ""
        texts.append((share.answer_id, label + written.text))
        named = questions_named(given["prompt"] + share.result.solutions[question.id]["model"])
        # A question on the student's own numbers could show their id.
        results = [q for q in share.result.questions if not q.own_numbers and any(v.read for v in q.verdicts)]
        wanted = [q for q in results if questions_named(q.title) & named]
        others = [q for q in results if q not in wanted]
        return {
            "id": share.answer_id,
            "question": key,
            "written": written,
            "wanted": wanted,
            "others": others,
        }

    script = "".join((TEMPLATES / name).read_text(encoding="utf-8") for name in ("marks.js", "marking.js"))
    partial = path.with_name(".partial")
    PAGES.get_template("marking.html").stream(
        name=path.stem,
        title=shares[0].result.title,
        page=shares[0].page,
        answers=map(answer, shares),
        questions=questions,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    ).dump(str(partial), encoding="utf-8")
    os.replace(partial, path)
    write_sheet(path.with_suffix(".csv"), texts)


def _question(share: Share, written: Written) -> dict[str, Any]:
    """The question as this student was given it, at what it is worth now."""
    solution, points = share.result.solutions[share.question.id], share.question.points
    model, items = split_rubric(solution["model"], points / (written.points or 1))
    rubric = {
        "key": share.rubric,
        "points": points,
        "start": 0 if counts_up(items) else points,
        "items": [
            {"id": item.id, "points": item.points, "text": item.text, "html": safe_html.typed(item.text)}
            for item in items
        ],
    }
    return {
        "title": "Question" if share.question.title == WRITTEN_ANSWER else share.question.title,
        "prompt": solution["prompt"],
        "pictured": solution.get("pictured", ""),
        "model": model,
        "rubric": rubric,
    }
