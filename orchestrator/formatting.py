"""Escape and format text for display. No I/O."""

import difflib
import re
from collections.abc import Iterable

# Control characters (which start escape sequences), bidirectional overrides and lone surrogates.
_CONTROL_CHARACTER_PATTERN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def escape_control_characters(text: str) -> str:
    """Replace control characters other than newline and tab with their Python escapes."""
    text = text.replace("\r\n", "\n")
    return _CONTROL_CHARACTER_PATTERN.sub(
        lambda match: match[0].encode("unicode_escape").decode(), text
    )


def format_single_line(text: str) -> str:
    """Escape control characters and newlines, and replace tabs with spaces."""
    return escape_control_characters(text).replace("\n", "\\n").replace("\t", " ")


def indent_text(text: str) -> str:
    """Escape control characters, and indent each line by four spaces."""
    return "\n".join(f"    {line}" for line in escape_control_characters(text).splitlines())


def format_number(value: float) -> str:
    """Format a score or metric with about four significant digits."""
    magnitude = abs(value)
    decimal_count = 0 if magnitude >= 1000 else 1 if magnitude >= 100 else 2
    return f"{value:,.{decimal_count}f}"


def format_grade(grade: float) -> str:
    """Format a grade with at most two decimals, and no trailing zeros."""
    return f"{grade:.2f}".rstrip("0").rstrip(".")


def suggest_name(unknown_name: str, valid_names: Iterable[str]) -> str:
    """Return an error message suffix with the closest of `valid_names`, or else all of them."""
    names = {name.casefold(): name for name in valid_names}
    if matches := difflib.get_close_matches(unknown_name[:100].casefold(), names, n=1):
        return f"did you mean {names[matches[0]]!r}?"
    return f"choose from {', '.join(names.values())}" if names else "there are none"
