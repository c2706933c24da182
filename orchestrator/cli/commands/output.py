"""Output formats and files that several commands share."""

import json
from pathlib import Path
from typing import IO, Any

import msgspec

from orchestrator.errors import UserError
from orchestrator.formatting import format_single_line, indent_text
from orchestrator.model.results import SeatLog

_MAX_LOG_LINES = 30
_LOG_DESCRIPTIONS = {"ok": "printed", "illegal": "made illegal replies"}


def open_output_file(path: Path) -> IO[bytes]:
    """Open `path` for writing. Raise `UserError` if that fails."""
    try:
        return path.open("wb")
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def print_json(value: Any) -> None:
    """Print `value` as one line of JSON, with non-ASCII characters escaped."""
    print(json.dumps(msgspec.to_builtins(value), separators=(",", ":")))


def format_seat_log(log: SeatLog) -> str:
    """Format a heading with the seat's status, its fault, and the last lines of its log."""
    description = _LOG_DESCRIPTIONS.get(log.kind, f"is out: {log.kind}")
    other_seats = f" (and {log.seats - 1} more)" if log.seats > 1 else ""
    lines = log.text.splitlines()
    fault_lines = [lines.pop()] if lines[-1:] == [f"[tourney] {log.kind}: {log.message}"] else []
    if (omitted_count := len(lines) - _MAX_LOG_LINES) > 0:
        lines[:omitted_count] = [f"[{omitted_count} earlier lines omitted; see play --json]"]
    heading = f"{format_single_line(log.group)}, seat {log.seat}{other_seats}, {description}"
    return "\n".join([heading, indent_text("\n".join(fault_lines + lines))])
