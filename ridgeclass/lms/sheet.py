"""A CSV file that can be changed one field at a time, with every other byte left as it was."""

import re
from dataclasses import dataclass

from bs4.dammit import UnicodeDammit


@dataclass
class Field:
    raw: str
    end: str  # the separator or line ending that follows

    @property
    def text(self) -> str:
        text = self.raw.strip()
        return text[1:-1].replace('""', '"').strip() if len(text) > 1 and text[0] == text[-1] == '"' else text


class Sheet:
    def __init__(self, data: bytes, separator: str):
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
        text, self.encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        self.mark, self.separator = data.removesuffix(text.encode(self.encoding, "replace")), separator
        self.rows: list[list[Field]] = [[]]
        field = rf'( *"[^"]*(?:""[^"]*)*"[^{separator}\r\n]*|[^{separator}\r\n]*)({separator}|\r\n|\r|\n|\Z)'
        for raw, end in re.findall(field, text):
            self.rows[-1].append(Field(raw, end))
            if end != separator:
                self.rows.append([])

    def put(self, row: list[Field], column: int, text: str) -> None:
        while len(row) <= column:  # some programs drop empty fields at the end of a line
            row.append(Field("", row[-1].end))
            row[-2].end = self.separator
        quoted = row[column].raw.startswith('"') or self.separator in text
        row[column].raw = f'"{text}"' if quoted else text

    def to_bytes(self) -> bytes:
        text = "".join(field.raw + field.end for row in self.rows for field in row)
        return self.mark + text.encode(self.encoding, "replace")


def at(row: list[Field], column: int | None) -> str:
    return row[column].text if column is not None and column < len(row) else ""
