"""Loads the files that are hashed, stored and built for a group."""

from pathlib import Path
from typing import Any

from engines.api import Game
from orchestrator.errors import InvalidSubmissionError
from orchestrator.model.manifest import SubmissionManifest
from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.detection import find_group_entries
from orchestrator.submissions.discovery import get_group_name
from orchestrator.submissions.file_names import strip_copy_suffix
from orchestrator.submissions.loader import read_submission_files
from orchestrator.submissions.manifest import apply_overrides


def load_submission(
    game: Game[Any],
    path: Path,
    overrides: SubmissionManifest | None = None,
    group: str | None = None,
) -> Files:
    """Read `path`, and merge `overrides` into its `submission.yaml`.

    Entries that are selected by the name of `group` (default: from `path`) are merged in too, so
    that detection depends only on the returned files.
    """
    files = apply_overrides(_read_single_version(path), overrides or SubmissionManifest())
    group = strip_copy_suffix(group or get_group_name(path))
    if entries := find_group_entries(game, files, group):
        return apply_overrides(files, SubmissionManifest(entry=entries, roles=list(entries)))
    return files


def _read_single_version(path: Path) -> Files:
    """Read `path` again if an upload replaced it meanwhile, which would mix two versions."""
    while True:
        identity = _read_identity(path)
        try:
            files = read_submission_files(path)
        except InvalidSubmissionError:
            if _read_identity(path) == identity:
                raise
        else:
            if _read_identity(path) == identity:
                return files


def _read_identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns
