"""The class folder: an nbgrader course, with a settings file and the students' original files."""

import contextlib
import hashlib
import json
import os
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import filelock

from . import Refusal

FORMAT = 1
PACKAGE = Path(__file__).resolve().parent.parent
TEMPLATES = PACKAGE / "classroom" / "templates"


@dataclass(frozen=True)
class Limits:
    seconds: float = 30
    memory_mb: float = 2048
    disk_mb: float = 200
    output_kb: float = 50


class ClassFolder:
    def __init__(self, root: Path):
        self.root = root.resolve()
        settings = self.root / "ridgelib.toml"
        if not settings.is_file():
            raise Refusal(f"{root} is not a class folder. Make one with: ridgelib new {root}")
        try:
            values = tomllib.loads(settings.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise Refusal(f"{settings} cannot be read: {error}") from None
        if values.get("format") != FORMAT:
            raise Refusal(
                f"{settings} gives format {values.get('format')!r}, and this ridgelib reads format {FORMAT}. "
                "If a later ridgelib made the folder, upgrade."
            )
        limits, known = values.get("limits", {}), [field.name for field in fields(Limits)]
        for name in values.keys() - {"format", "limits"}:
            raise Refusal(f"{settings} has an unknown setting, {name}. Limits go under [limits].")
        for name, value in limits.items():
            if name not in known or type(value) not in (int, float) or not 0 < value < 1e9:
                raise Refusal(
                    f"{settings}: `{name}` must be one of {', '.join(known)}, and a positive number."
                )
        self.limits = Limits(**limits)
        self.source, self.originals = self.root / "source", self.root / "originals"

    def path(self, stage: str, student: str, lesson: str) -> Path:
        return self.root / stage / student / lesson

    def feedback_page(self, student: str, lesson: str) -> Path:
        return self.path("feedback", student, lesson) / f"{lesson}.html"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """One command at a time. The system frees the lock if the command is killed."""
        lock = filelock.FileLock(self.root / ".lock", timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise Refusal("Another ridgelib command is working in this class. Wait for it to end.") from None
        try:
            yield
        finally:
            lock.release()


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


def library_files() -> list[Path]:
    return sorted(p for p in PACKAGE.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
