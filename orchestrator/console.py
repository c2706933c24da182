"""Write results to stdout and status messages to stderr."""

import sys
from collections.abc import Sequence

from orchestrator.formatting import escape_control_characters, format_single_line


def print_result(text: str = "") -> None:
    """Print `text` to stdout, with control characters escaped."""
    print(escape_control_characters(text))


def print_status(text: str) -> None:
    """Print a progress or error message to stderr, with control characters escaped."""
    print(escape_control_characters(text), file=sys.stderr, flush=True)


def pad_text(text: str, width: int, align_right: bool = False) -> str:
    """Pad `text` with spaces to `width` terminal cells. A wide character occupies two."""
    padding = " " * (width - _measure_width(text))
    return padding + text if align_right else text + padding


def format_table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Format one line per row, left-aligning the first `left` columns and right-aligning the rest.

    Cells are never wrapped, truncated or parsed as markup. This does not use `rich.table`, whose
    import would slow the startup of `tourney play`.
    """
    escaped_rows = [[format_single_line(cell) for cell in row] for row in rows]
    widths = [max(map(_measure_width, column)) for column in zip(*escaped_rows, strict=True)]
    return "\n".join(
        "  ".join(
            pad_text(cell, width, align_right=index >= left)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in escaped_rows
    )


def _measure_width(text: str) -> int:
    """Return the width of escaped `text` in terminal cells."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # imported lazily, for the startup time of `tourney play`

    return cell_len(text)
