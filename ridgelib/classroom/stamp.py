"""Notice, without loading nbgrader, that nothing has changed since the last `grade`."""

import json
import os
from pathlib import Path

from .folder import ClassFolder, digest, library_files, write

STAMP = ".last-run.json"


def state(paths: list[Path]) -> str:
    """The size and change times of every file under the paths."""
    files = [str(path.resolve()) for path in paths]
    files += [
        os.path.join(parent, name) for path in paths for parent, _, names in os.walk(path) for name in names
    ]
    stats = {
        name: os.lstat(name)
        for name in files
        if not name.endswith((STAMP, ".lock")) and os.path.lexists(name)
    }
    return digest(
        {
            name: (s.st_size, s.st_mtime_ns, s.st_ctime_ns)
            for name, s in stats.items()
            if not os.path.isdir(name)
        }
    )


class Stamp:
    def __init__(self, folder: ClassFolder, downloads: list[Path]):
        self.path, self.root = folder.root / STAMP, folder.root
        self.inputs = digest(
            [state([*downloads, folder.source, *library_files()]), sorted(map(str, downloads))]
        )

    def summary(self) -> str | None:
        """What the last run printed, if its inputs and its outputs are all as they were."""
        if not self.path.exists():
            return None
        inputs, outputs, summary = json.loads(self.path.read_bytes())
        return str(summary) if inputs == self.inputs and outputs == state([self.root]) else None

    def save(self, summary: str) -> None:
        write(self.path, json.dumps([self.inputs, state([self.root]), summary]))
