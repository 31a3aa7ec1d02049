"""The class folder: an nbgrader course, with a settings file and the students' original files."""

import contextlib
import functools
import hashlib
import json
import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import filelock
import msgspec

from . import Refusal
from .assignments import lesson_file
from .lateness import LateRule, Percent

FORMAT = 3
SETTINGS = "ridgelib.toml"
COMMAND = Path(__file__).resolve().parent.parent
LIBRARY = COMMAND.with_name("ridgelib")


Positive = Annotated[float, msgspec.Meta(gt=0, lt=1e9)]


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    seconds: Positive = 30.0
    memory_mb: Positive = 2048.0
    disk_mb: Positive = 200.0
    output_kb: Positive = 50.0


class Quiz(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    versions: Annotated[int, msgspec.Meta(ge=1, le=26)]  # on paper
    replaces: str = ""  # the lesson that it is a resit of
    cap: Percent | None = None  # the most that a resit can give, of that lesson's points


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    limits: Limits = Limits()
    late: LateRule = LateRule()
    optional: tuple[str, ...] = ()  # lessons from which nobody is missing
    left_to_nbgrader: tuple[str, ...] = ()  # assignments of one Python notebook that are not to be lessons
    quizzes: dict[str, Quiz] = {}


class ClassFolder:
    def __init__(self, root: Path):
        self.root = root.resolve()
        path = self.root / SETTINGS
        if not path.is_file():
            raise Refusal(f"{root} is not a class folder. Make one with: ridgelib new {root}")
        try:
            values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            if isinstance(values.get("format"), int) and not 1 <= values["format"] <= FORMAT:
                raise Refusal(
                    f"{path} has format {values['format']}. Upgrade ridgelib, which reads up to {FORMAT}."
                )
            self.settings = msgspec.convert(values, Settings)
        except (ValueError, msgspec.ValidationError) as error:
            raise Refusal(f"{path} cannot be read: {error}") from None
        self.limits = self.settings.limits
        self.source, self.originals, self.runs = (
            self.root / "source",
            self.root / "originals",
            self.root / "runs",
        )
        self._notebook_names: dict[str, str] = {}

    def path(self, stage: str, student: str, lesson: str) -> Path:
        return self.root / stage / student / lesson

    def command(self, name: str, *arguments: object) -> str:
        """A command on this class, for the instructor to copy."""
        return shlex.join(["ridgelib", name, str(self.root), *map(str, arguments)])

    def feedback_page(self, student: str, lesson: str) -> Path:
        return self.path("feedback", student, lesson) / f"{self.notebook_name(lesson)}.html"

    def notebook_name(self, lesson: str) -> str:
        """nbgrader finds a submission's files by the name of the notebook, which need not be the lesson's."""
        if lesson not in self._notebook_names:
            path = lesson_file(self.source / lesson)
            self._notebook_names[lesson] = path.stem if path else lesson
        return self._notebook_names[lesson]

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """One command at a time. The system frees the lock if the command is killed."""
        try:
            with filelock.FileLock(self.root / ".lock", timeout=0):
                yield
        except filelock.Timeout:
            raise Refusal("Another ridgelib command is working in this class. Wait for it to end.") from None


def write(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that an interrupted command leaves no half of it."""
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(".partial")
    partial.write_bytes(data)
    os.replace(partial, path)


def digest(value: Any) -> str:
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True, default=str).encode()
    return hashlib.sha256(data).hexdigest()[:20]


def safe_name(text: str) -> str:
    """A name that every file system takes, and that cannot be read as markup in Formgrader's pages."""
    safe = re.sub(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]|^[. ]|[. ]$', "_", text)
    safe = safe.encode()[:100].decode(errors="ignore")
    return text if safe == text else f"{safe}-{digest(text)[:6]}"


@functools.cache
def code_digest(*endings: str) -> str:
    """Of our own files, so that what they made can be made again when they change."""
    return digest(
        [digest(path.read_bytes()) for path in package_files(LIBRARY, COMMAND) if path.suffix in endings]
    )


def package_files(*packages: Path) -> list[Path]:
    files = (path for package in packages for path in package.rglob("*"))
    return sorted(path for path in files if path.is_file() and "__pycache__" not in path.parts)
