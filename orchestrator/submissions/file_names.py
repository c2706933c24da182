"""Reverses the renaming of files by browsers, file managers and learning management systems."""

import re

# `g7 (1)` and `g7(1)` from browsers; `g7 - Copy` and `g7 copy 2` from file managers.
_DOWNLOAD_NUMBER = r" ?\(\d{1,3}\)"
_COPY_SUFFIX = rf"{_DOWNLOAD_NUMBER}| - copy| copy(?: \d{{1,3}})?"
# `player-1` from Safari and from Canvas, which appends it to a file that is uploaded again.
_VERSION_SUFFIX = r"-\d{1,3}"
_EXTENSION = r"(?=(?:\.tar)?(?:\.\w+)?$)"
_COPY_PATTERN = re.compile(rf"(?<=[^/])(?:{_COPY_SUFFIX}){{1,4}}{_EXTENSION}", re.IGNORECASE)
_RENAME_PATTERN = re.compile(
    rf"(?<=[^/])(?:{_COPY_SUFFIX}|{_VERSION_SUFFIX}){{1,4}}{_EXTENSION}", re.IGNORECASE
)
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_CANVAS_PATTERN = re.compile(rf"(?<=[^/])-(?:[1-7]|{_UUID}){_EXTENSION}")


def strip_canvas_suffix(name: str) -> str:
    """Remove the one suffix that Canvas appends to a reused file name: -1 to -7, or a UUID."""
    return _CANVAS_PATTERN.sub("", name)


def strip_download_number(stem: str) -> str:
    """Map `g7 (1)` to `g7`. `Carbon Copy` is unchanged, since it may be a group's name."""
    return re.sub(rf"(?<=\S)(?:{_DOWNLOAD_NUMBER})+$", "", stem)


def strip_copy_suffix(name: str) -> str:
    """Map `g7 (1).zip` to `g7.zip`. `team-1.zip` is unchanged, so this suits group names."""
    return _COPY_PATTERN.sub("", name)


def restore_file_name(name: str) -> str:
    """Map `player-1.py` and `Player (2).java` to `player.py` and `Player.java`.

    The result is a hypothesis: `weights-1.txt` may be the original name.
    """
    return _RENAME_PATTERN.sub("", name)
