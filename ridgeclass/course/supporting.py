"""The files that go to students with a lesson, and the pictures that its text shows."""

import base64
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from urllib.parse import unquote

PICTURE_TYPES = {ending: f"image/{ending}" for ending in ("png", "jpeg", "gif", "webp")} | {
    "jpg": "image/jpeg"
}


def files_under(top: Path, folder: Path, ignored: Iterable[str] = ()) -> dict[str, bytes]:
    """By their paths from `folder`. A pattern leaves out a file, or a folder with all that is in it."""
    patterns, found = [".*", *ignored], {}
    for path in sorted(top.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and not any(fnmatch(part, p) for part in name.parts for p in patterns):
            found[name.as_posix()] = path.read_bytes()
    return found


def attached_in(text: str, cell: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the cell's attachments that this part of its text shows, as a notebook holds them."""
    attached = cell.get("attachments", {})
    return {name: data for name, data in attached.items() if f"attachment:{name}" in unquote(text)}


def attachments(cell: Mapping[str, Any]) -> dict[str, str]:
    """A cell's pictures by name, as data addresses."""
    return {
        name: f"data:{mime};base64,{''.join(''.join(bundle[mime]).split())}"
        for name, bundle in (cell.get("attachments") or {}).items()
        for mime in bundle.keys() & PICTURE_TYPES.values()
    }


def pictures(cell: Mapping[str, Any], files: Mapping[str, bytes]) -> dict[str, str]:
    """A text cell's attachments, and the supporting files that it shows."""
    found, text = attachments(cell), unquote(cell["source"])
    for name, data in files.items():
        mime = PICTURE_TYPES.get(name.rpartition(".")[2].lower())
        if mime and any(
            f"{start}{here}{name}" in text for start in ("](", '="', "='") for here in ("", "./")
        ):
            found[name] = f"data:{mime};base64,{base64.b64encode(data).decode()}"
    return found
