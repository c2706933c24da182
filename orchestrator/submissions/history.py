"""Keeps every version of a group's submission, and switches the active one.

The active version is a copy at `submissions/GAME/GROUP`. The files of version N are in
`submissions/.history/GAME/GROUP/N/`: discovery skips that directory, and seats cannot read it.
"""

import fcntl
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from orchestrator.atomic_file import replace_atomically
from orchestrator.errors import UserError
from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.discovery import get_group_name
from orchestrator.submissions.file_tree import (
    copy_entry,
    hash_entry,
    swap_entry,
    sync_path,
    sync_tree,
    write_files,
)
from orchestrator.submissions.loader import IGNORED_FILE_PATTERN
from orchestrator.submissions.paths import check_paths

HISTORY_DIRECTORY_NAME = ".history"
STAFF_SOURCE = "staff"
MAX_GROUP_NAME_BYTES = 200
_PERSONAL_MARKER = "personal"


class Version(Struct, frozen=True, kw_only=True):
    number: int  # from 1, in the order of storage
    source: str  # "import", "upload", or `STAFF_SOURCE` for one that was placed by hand
    entry_name: str  # GROUP, or a file name such as GROUP.zip for one that was placed by hand
    content_hash: str  # `hash_files` of the files as stored
    stored_at: datetime
    submitted_at: datetime | None = None
    is_late: bool = False  # as marked by the source, regardless of `submitted_at`


def is_valid_group_name(group: str) -> bool:
    """Return whether discovery finds a directory named `group`."""
    return (
        0 < len(group.encode(errors="replace")) <= MAX_GROUP_NAME_BYTES
        and group.isprintable()
        and not group.startswith(".")
        and "/" not in group
        and not IGNORED_FILE_PATTERN.fullmatch(group)
    )


def list_groups_with_history(submissions_directory: Path, game: str) -> list[str]:
    """Return the groups for which a version was ever activated, sorted by name."""
    markers = (submissions_directory / HISTORY_DIRECTORY_NAME / game).glob("*/active")
    return sorted(marker.parent.name for marker in markers)


def list_personal_groups(submissions_directory: Path) -> set[str]:
    """Return the groups, of any game, for which `mark_as_personal` was called."""
    markers = submissions_directory.glob(f"{HISTORY_DIRECTORY_NAME}/*/*/{_PERSONAL_MARKER}")
    return {marker.parent.name for marker in markers}


class SubmissionHistory:
    """The versions of one group's submission to one game. Safe across threads and processes."""

    def __init__(self, submissions_directory: Path, game: str, group: str) -> None:
        if not is_valid_group_name(group):
            raise UserError(f"the group name {group!r} is not a valid directory name")
        self._group = group
        self._game_directory = submissions_directory / game
        self._root = submissions_directory / HISTORY_DIRECTORY_NAME
        self._directory = self._root / game / group

    def list_versions(self) -> list[Version]:
        """Return the stored versions, oldest first."""
        paths = self._directory.glob("[0-9]*/version.json")
        versions = [msgspec.json.decode(path.read_bytes(), type=Version) for path in paths]
        return sorted(versions, key=lambda version: version.number)

    def get_version_path(self, version: Version) -> Path:
        """Return the stored submission, for `read_submission_files`. Do not modify it."""
        return self._directory / str(version.number) / "submission" / version.entry_name

    def list_active_paths(self) -> list[Path]:
        """Return the group's entries in the game's directory: normally none or one."""
        return sorted(
            path
            for path in self._game_directory.glob("*")
            if path.name[:1] != "." and not path.name.endswith("~")
            if get_group_name(path) == self._group
        )

    def find_active_version(self) -> Version | None:
        """Return the active version; None if there is none, or it was placed or edited by hand."""
        if not self._directory.exists():
            return None
        with self._lock_group():
            paths = self.list_active_paths()
            return self._find_version(paths[0]) if paths else None

    def find_last_activated_version(self) -> Version | None:
        """Return the version that was last activated, even if it was edited or removed since."""
        marker_path = self._directory / "active"
        number = int(marker_path.read_text()) if marker_path.exists() else 0
        return next((each for each in self.list_versions() if each.number == number), None)

    def was_activated(self, version: Version) -> bool:
        return (self._directory / str(version.number) / "activated").exists()

    def clear_late_mark(self, version: Version) -> None:
        path = self._directory / str(version.number) / "version.json"
        with self._lock_group(), replace_atomically(path) as temporary_path:
            temporary_path.write_bytes(msgspec.json.encode(replace(version, is_late=False)))

    def add_version(
        self,
        files: Files,
        source: str,
        *,
        submitted_at: datetime | None = None,
        is_late: bool = False,
    ) -> Version:
        """Store `files` as a new, inactive version. A lone archive is a valid value of `files`."""
        check_paths(files)
        with self._lock_group() as staging_directory:
            self._save_unknown_entries(staging_directory)
            return self._store_version(
                staging_directory,
                self._group,
                partial(write_files, files),
                source,
                submitted_at,
                is_late,
            )

    def activate_version(self, number: int) -> Version:
        """Make version `number` active. What it replaces is stored first, unless it already is."""
        with self._lock_group() as staging_directory:
            version = next((each for each in self.list_versions() if each.number == number), None)
            if version is None:
                raise UserError(f"the group {self._group!r} has no version {number}")
            self._save_unknown_entries(staging_directory)
            staged_path = staging_directory / version.entry_name
            copy_entry(self.get_version_path(version), staged_path)
            sync_tree(staged_path)
            self._game_directory.mkdir(parents=True, exist_ok=True)
            old_paths = self.list_active_paths()
            active_path = self._game_directory / version.entry_name
            swap_entry(staged_path, active_path)
            for path in old_paths:
                if path != active_path:
                    path.rename(staging_directory / f".old-{path.name}")
            sync_path(self._game_directory)
            with replace_atomically(self._directory / "active") as temporary_path:
                temporary_path.write_text(str(number))
            (self._directory / str(number) / "activated").touch()
            return version

    def mark_as_personal(self) -> None:
        """Record that the group's name may identify a student."""
        with self._lock_group():
            (self._directory / _PERSONAL_MARKER).touch()

    @contextmanager
    def _lock_group(self) -> Iterator[Path]:
        """Hold the group's lock, and yield an empty staging directory."""
        self._root.parent.mkdir(parents=True, exist_ok=True)
        self._root.mkdir(mode=0o700, exist_ok=True)
        self._directory.mkdir(parents=True, exist_ok=True)
        staging_directory = self._directory / "staging"
        with (self._directory / "lock").open("w") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX)
            shutil.rmtree(staging_directory, ignore_errors=True)  # left by a crash
            staging_directory.mkdir()
            try:
                yield staging_directory
            finally:
                shutil.rmtree(staging_directory, ignore_errors=True)

    def _find_version(self, path: Path) -> Version | None:
        """Return a version with the content of `path`, preferring the one last activated."""
        content_hash, last_version = hash_entry(path), self.find_last_activated_version()
        matches = [each for each in self.list_versions() if each.content_hash == content_hash]
        return max(matches, key=lambda v: (v == last_version, v.number), default=None)

    def _save_unknown_entries(self, staging_directory: Path) -> None:
        for path in self.list_active_paths():
            if path.exists() and self._find_version(path) is None:
                write_entry = partial(copy_entry, path)
                self._store_version(staging_directory, path.name, write_entry, STAFF_SOURCE)

    def _store_version(
        self,
        staging_directory: Path,
        entry_name: str,
        write_entry: Callable[[Path], None],
        source: str,
        submitted_at: datetime | None = None,
        is_late: bool = False,
    ) -> Version:
        version_directory = staging_directory / ".version"
        entry_path = version_directory / "submission" / entry_name
        entry_path.parent.mkdir(parents=True)
        write_entry(entry_path)
        version = Version(
            number=max((each.number for each in self.list_versions()), default=0) + 1,
            source=source,
            entry_name=entry_name,
            content_hash=hash_entry(entry_path),
            stored_at=datetime.now(UTC),
            submitted_at=submitted_at,
            is_late=is_late,
        )
        (version_directory / "version.json").write_bytes(msgspec.json.encode(version))
        sync_tree(version_directory)
        version_directory.rename(self._directory / str(version.number))
        sync_path(self._directory)
        return version
