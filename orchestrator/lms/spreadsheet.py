"""Parses delimited text as spreadsheets save it, with each cell's position for in-place edits."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from orchestrator.errors import UserError

MAX_SPREADSHEET_BYTES = 20 << 20
_MAX_HEADER_ROW = 30
_DELIMITERS = ",;\t|"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\x1a"))


class Cell(Struct, frozen=True, gc=False):
    text: str  # unquoted, in NFC, with normalized whitespace
    start: int  # the span in `Spreadsheet.text`, including quotes
    end: int


class Row(Struct, frozen=True):
    number: int  # from 1, as a spreadsheet displays it
    cells: list[Cell]

    def get_text(self, column_index: int | None) -> str:
        """Return the cell's text, or "" if the row has no such cell."""
        if column_index is None or column_index >= len(self.cells):
            return ""
        return self.cells[column_index].text

    def find_columns(self, *titles: str) -> list[int]:
        """Return the indexes of the cells that match `titles`, in the order of `titles`."""
        keys = [fold_text(cell.text) for cell in self.cells]
        return [i for title in titles for i, key in enumerate(keys) if key == fold_text(title)]


class Spreadsheet(Struct, frozen=True):
    text: str  # the whole file; bytes that are invalid in `encoding` are surrogate escapes
    encoding: str
    delimiter: str
    header: Row
    rows: list[Row]  # the non-empty rows below `header`


def fold_text(text: str) -> str:
    """Return the letters and digits of `text`, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def read_spreadsheet(path: Path, is_header: Callable[[Row], bool]) -> Spreadsheet:
    """Parse `path`. If no row satisfies `is_header`, the header is the widest of the first rows."""
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_SPREADSHEET_BYTES + 1)
        if len(data) > MAX_SPREADSHEET_BYTES:
            raise UserError(f"{path} exceeds the limit of {MAX_SPREADSHEET_BYTES >> 20} MiB")
        if data.startswith(_WORKBOOK_SIGNATURES):
            raise UserError(f"{path} is a workbook or an archive; save it as CSV UTF-8")
        encoding = json.detect_encoding(data)
        text = data.decode(encoding, "surrogateescape")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not plain text; save it as CSV UTF-8") from None
    candidates = [
        (delimiter, row)
        for delimiter in _DELIMITERS
        for row in islice(_iter_rows(text, delimiter), _MAX_HEADER_ROW)
    ]
    if not candidates:
        raise UserError(f"{path} is empty")
    delimiter, header = max(
        candidates, key=lambda pair: (is_header(pair[1]), len(pair[1].cells), -pair[1].number)
    )
    rows = [row for row in _iter_rows(text, delimiter) if row.number > header.number]
    for row in rows:
        if any(cell.text for cell in row.cells[len(header.cells) :]):
            raise UserError(
                f"{path}, row {row.number}: expected {len(header.cells)} cells, got "
                f"{len(row.cells)}; put quotes around a value that contains {delimiter!r}"
            )
    return Spreadsheet(text, encoding, delimiter, header, rows)


def _iter_rows(text: str, delimiter: str) -> Iterator[Row]:
    """Yield the non-empty rows. The `csv` module does not report the cells' positions."""
    pattern = re.compile(
        rf'(?P<cell> *"(?P<quoted>(?:[^"]|"")*+)" *|[^{delimiter}\r\n]*)'
        rf"(?:(?P<delimiter>[{delimiter}])|\r*\n|\r|\Z)"
    )
    row_number, cells = 1, []
    for match in pattern.finditer(text):
        value = match["cell"] if match["quoted"] is None else match["quoted"].replace('""', '"')
        value = " ".join(value.translate(_INVISIBLE_CHARACTERS).split())
        cells.append(Cell(unicodedata.normalize("NFC", value), *match.span("cell")))
        if not match["delimiter"]:
            if any(cell.text for cell in cells):
                yield Row(row_number, cells)
            row_number, cells = row_number + 1, []
