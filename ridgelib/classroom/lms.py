"""Read who handed in a file, and when, from the name that an LMS gives it in a download."""

import re
from dataclasses import dataclass
from datetime import datetime

from dateutil import parser

CANVAS = re.compile(
    r"(?P<name>.+?)_(?P<late>late_)?(?P<id>\d+)_(?:(?P<serial>\d+)_.+|(?:text|link)\.html)", re.I
)
CANVAS_ANONYMOUS = re.compile(r"(?P<late>late_)?(?P<name>anon)_(?P<id>[a-z0-9]+)_(?P<serial>\d+)_.+", re.I)
MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_.*)?", re.I)
BLACKBOARD = re.compile(r"(?P<stem>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?P<file>_.+|\.txt)", re.I)
BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<date>(?:(?! - ).)*?\d{4}(?:(?! - ).)*?),?\s"
    r"(?P<hour>\d{1,2})[:._]?(?P<minute>\d\d)\s?(?P<half>[ap]\.?m\.?)?(?P<file> - .+)?",
    re.I,
)


@dataclass(frozen=True)
class Sender:
    lms: str  # "canvas", "moodle", "blackboard", "brightspace" or "folder"
    id: str
    name: str
    time: str = ""  # when the name states it
    serial: int = 0  # Canvas's attachment number, which grows with each upload
    late: bool = False


def sender(entry: str, is_folder: bool, usernames: dict[str, tuple[str, str]]) -> Sender | None:
    """The student behind one top-level entry of a download."""
    if match := MOODLE.fullmatch(entry):
        return Sender("moodle", match["id"], match["name"])
    if match := BRIGHTSPACE.fullmatch(entry):
        return Sender("brightspace", match["id"], match["name"], _brightspace_time(match))
    if match := BLACKBOARD.fullmatch(entry):
        username, name = usernames.get(match["stem"], (match["stem"].rpartition("_")[2], ""))
        time = "{}-{}-{}T{}:{}:{}".format(*match["time"].split("-"))
        return Sender("blackboard", username.lower(), name or username, time)
    dated = re.search(r"^\D*_20\d\d_[01]\d_[0-3]\d", entry)  # as in notes_2027_01_05.ipynb
    if not (is_folder or dated) and (match := CANVAS_ANONYMOUS.fullmatch(entry) or CANVAS.fullmatch(entry)):
        return Sender(
            "canvas", match["id"], match["name"], "", int(match["serial"] or 0), bool(match["late"])
        )
    return None


def is_receipt(entry: str) -> bool:
    match = BLACKBOARD.fullmatch(entry)
    return bool(match and match["file"].lower() == ".txt")


def blackboard_usernames(entries: list[str], receipts: dict[str, bytes]) -> dict[str, tuple[str, str]]:
    """Split each `<assignment>_<username>`, either half of which may hold underscores."""
    stems = {match["stem"] for entry in entries if (match := BLACKBOARD.fullmatch(entry))}
    shared = min(stems, default="")
    while shared and not all(stem.startswith(shared + "_") for stem in stems):
        shared = shared.rpartition("_")[0]
    usernames = {stem: (stem[len(shared) + 1 :], "") for stem in stems if shared}
    for entry, data in receipts.items():
        stem = re.split("_attempt_", entry, flags=re.I)[0]
        named = re.match(r"[^:\n]+: *(.+) \((.+)\)", data.decode("utf-8-sig", "replace"))
        if named and stem.lower().endswith("_" + named[2].lower()):
            usernames[stem] = named[2], named[1]
    return usernames


def feedback_name(lms: str, entry: str, student: str, lesson: str) -> str:
    """The name under which the LMS takes a file back for this student."""
    if lms == "folder":
        return f"{student}/{lesson}.html"
    if lms == "moodle":
        folder = re.sub(r"(?i)(_assignsubmission_[a-z]+)_.+", r"\1_", entry)
        return f"{folder}/{lesson}.html" if folder == entry else f"{folder}{lesson}.html"
    match = BRIGHTSPACE.fullmatch(entry)
    if match and not match["file"]:
        return f"{entry}/{lesson}.html"
    return re.sub(r"(\.[A-Za-z]\w{1,4})+$", "", entry) + ".html"


def _brightspace_time(match: re.Match[str]) -> str:
    # A date in digits alone could be day first or month first, unless the year leads.
    if not re.search(r"[a-z]|^\d{4}", match["date"], re.I):
        return ""
    try:
        half = (match["half"] or "").replace(".", "")
        when: datetime = parser.parse(f"{match['date']} {match['hour']}:{match['minute']} {half}")
    except (ValueError, OverflowError):
        return ""
    return when.isoformat()
