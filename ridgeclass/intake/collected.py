"""Find new work in `submitted/`, where `nbgrader collect` puts it. That folder is only ever read."""

import json
from collections import defaultdict

from .. import lms
from ..course.folder import ClassFolder, digest, write
from ..lms.system import Sender
from .downloads import SentFile, files_in

SUBMITTED = "submitted"


class Collected:
    def __init__(self, folder: ClassFolder):
        self.root = folder.root / SUBMITTED
        self.ledger = folder.originals / "submitted.json"  # what each subfolder held when it was last read
        self.folders = defaultdict(list)
        for file in files_in(self.root) if self.root.is_dir() else []:
            self.folders["/".join(file.parts[:2] if len(file.parts) > 2 else file.parts[:1])].append(file)
        self.contents = {
            name: digest([(file.parts, digest(file.read())) for file in files if not file.clutter])
            for name, files in self.folders.items()
        }

    def new(self) -> list[SentFile]:
        seen = json.loads(self.ledger.read_bytes()) if self.ledger.exists() else {}
        files = [
            f for name, group in self.folders.items() if self.contents[name] != seen.get(name) for f in group
        ]
        return [
            SentFile(
                f, Sender(lms.FOLDER.name, f.parts[0], f.parts[0]) if f.parts[1:] and not f.clutter else None
            )
            for f in files
        ]

    def remember(self) -> None:
        write(self.ledger, json.dumps(self.contents))
