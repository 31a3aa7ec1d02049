"""nbgrader's `submitted/` folder, which is both a source of work and where the counting attempt is put."""

import json
from collections import defaultdict

from . import downloads, lms
from .attempts import History
from .downloads import File, Handed
from .folder import ClassFolder, digest, write

SUBMITTED = "submitted"


class Submitted:
    def __init__(self, folder: ClassFolder):
        self.folder, self.root = folder, folder.root / SUBMITTED
        self.ledger = folder.originals / "submitted.json"  # what each of its folders held when last seen

    def new(self) -> list[Handed]:
        seen = json.loads(self.ledger.read_bytes()) if self.ledger.exists() else {}
        handed = []
        for name, files in self._folders().items():
            if _signature(files) != seen.get(name):
                student = files[0].parts[0]
                sender = lms.Sender("folder", student, student) if len(files[0].parts) > 1 else None
                handed += [Handed(file, None if file.clutter else sender) for file in files]
        return handed

    def place(self, history: History) -> None:
        """Put an attempt that came from elsewhere where nbgrader expects it."""
        target, current = self.root / history.student / history.lesson, history.current
        if current.place == SUBMITTED:
            return
        source = history.notebook(self.folder)
        wanted = {f"{history.lesson}.ipynb": source.read_bytes()} if source else {}
        if wanted and current.time:
            wanted["timestamp.txt"] = f"{current.time[:19].replace('T', ' ')} UTC".encode()
        for old in target.glob("*"):
            # Only what `originals/` holds a copy of.
            if old.name not in wanted and old.is_file() and old.stat().st_size <= downloads.LARGEST_FILE:
                old.unlink()
        for name, data in wanted.items():
            write(target / name, data)

    def remember(self) -> None:
        write(self.ledger, json.dumps({name: _signature(files) for name, files in self._folders().items()}))

    def _folders(self) -> dict[str, list[File]]:
        folders = defaultdict(list)
        for file in downloads.files_in(self.root) if self.root.is_dir() else []:
            folders["/".join(file.parts[:2] if len(file.parts) > 2 else file.parts[:1])].append(file)
        return folders


def _signature(files: list[File]) -> str:
    return digest([(file.parts, digest(file.read())) for file in files if not file.clutter])
