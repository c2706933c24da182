"""Finds the submissions in a course's submissions directory, and derives their group names."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from engines import catalog
from orchestrator.errors import UserError
from orchestrator.submissions.build_spec import MANIFEST_PATTERN
from orchestrator.submissions.file_names import strip_copy_suffix, strip_download_number
from orchestrator.submissions.loader import IGNORED_FILE_PATTERN, SOURCE_SUFFIXES


def find_submissions(directory: Path) -> dict[str, Path]:
    """Return the submissions in a game's `directory`, sorted by group name."""
    groups: dict[str, Path] = {}  # by name without a copy suffix: `g7 (1)` is a version of `g7`
    for path in _list_directory(directory):
        if _is_ignored(path):
            continue
        name = strip_copy_suffix(get_group_name(path))
        if name in groups:
            raise UserError(
                f"{directory}: {groups[name].name!r} and {path.name!r} are both the group "
                f"{name!r}; remove or rename one"
            )
        groups[name] = path
    return dict(sorted((get_group_name(path), path) for path in groups.values()))


def list_ignored_entries(submissions_directory: Path, games: Collection[str]) -> dict[str, str]:
    """Return the reason, by relative path, for each possible submission that is ignored.

    Covers `submissions_directory` and its subdirectory for each of `games`. Another visible
    subdirectory is reported only if it directly holds source files; otherwise it is assumed to
    belong to another game.
    """
    ignored = {}
    for path in _list_directory(submissions_directory):
        if path.name in games and path.is_dir():
            for entry in _list_directory(path):
                if _is_ignored(entry) and not _is_metadata(entry):
                    ignored[f"{path.name}/{entry.name}"] = "its name marks a hidden or backup file"
        elif not _is_metadata(path) and (not path.is_dir() or _is_misplaced_directory(path)):
            ignored[path.name] = "it is not in a game's directory"
    return ignored


def _list_directory(directory: Path) -> list[Path]:
    try:
        return sorted(directory.iterdir())
    except OSError as error:
        raise UserError(f"{directory}: cannot list the submissions: {error.strerror}") from None


def _is_ignored(path: Path) -> bool:
    return (
        path.name.startswith(".")
        or bool(IGNORED_FILE_PATTERN.fullmatch(path.name))
        or _is_metadata(path)
    )


def _is_metadata(path: Path) -> bool:
    """Return whether `path` is a README, or was written by an operating system or a tool."""
    is_readme = path.is_file() and path.stem.lower() == "readme"
    return is_readme or (
        bool(IGNORED_FILE_PATTERN.fullmatch(path.name)) and not path.name.endswith("~")
    )


def _is_misplaced_directory(path: Path) -> bool:
    if path.name.startswith(".") or path.name in catalog.list_game_names():
        return False
    names = (entry.name.lower() for entry in path.glob("*"))
    return any(name.endswith(SOURCE_SUFFIXES) or MANIFEST_PATTERN.fullmatch(name) for name in names)


def get_group_name(path: Path) -> str:
    """Return the name of a directory, or of a file without its suffix and download number."""
    if path.is_dir():
        name = path.resolve().name if path.name in ("", "..") else path.name
    else:
        name = re.sub(r"(?i)(?<=.)(\.tar(?: ?\(\d+\))?)?\.[^.]*$", "", path.name)
        name = strip_download_number(name)
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())
