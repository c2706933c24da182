"""Styled lines with exact widths in terminal cells. As segments, they are not parsed as markup."""

from collections.abc import Iterable
from functools import cache

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from orchestrator.console import pad_text
from orchestrator.formatting import format_single_line

Line = list[Segment]
COLUMN_GAP = 3

_parse_style = cache(Style.parse)


def measure_max_width(texts: Iterable[str]) -> int:
    """Return the width that the widest of `texts` needs as a cell, or 0 if there are none."""
    return max((cell_len(format_single_line(text)) for text in texts), default=0)


def render_cell(
    text: str, style: str = "none", width: int | None = None, align_right: bool = False
) -> Segment:
    """Escape `text`, and pad or truncate it to `width` if that is given."""
    text = format_single_line(text)
    if width is not None:
        if cell_len(text) > width:
            text = set_cell_size(text, width - 1) + "…" if width > 0 else ""
        text = pad_text(text, width, align_right)
    return Segment(text, _parse_style(style))


def render_progress_bar(completed: float, total: float, width: int) -> Line:
    """Render a bar that is filled to `completed / total`."""
    filled_width = int(width * completed / total) if total else width
    color = "green" if completed >= total else "cyan"
    return [
        render_cell("━" * filled_width, color),
        render_cell("─" * (width - filled_width), "bright_black"),
    ]


def render_heading(title: str, subtitle: str, width: int) -> Line:
    """Render `title` on the left and `subtitle` on the right, joined by a horizontal rule."""
    subtitle_cell = render_cell(f" {subtitle}" if subtitle else "", "dim")
    available_width = width - subtitle_cell.cell_length
    title_cell = render_cell(title, "bold", min(available_width - 1, measure_max_width([title])))
    rule = " " + "─" * (available_width - title_cell.cell_length - 1)
    return [title_cell, render_cell(rule, "bright_black"), subtitle_cell]


def join_columns(columns: list[list[Line]], column_width: int, height: int) -> list[Line]:
    """Join `columns` from left to right, each cropped or padded to `column_width` and `height`."""
    rows: list[Line] = [[] for _ in range(height)]
    for index, column in enumerate(columns):
        gap = Segment(" " * COLUMN_GAP if index else "")
        for row, line in zip(rows, column + [[]] * height, strict=False):
            row += [gap, *Segment.adjust_line_length(line, column_width)]
    return rows
