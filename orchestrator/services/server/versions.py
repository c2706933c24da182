"""Lists a group's versions, switches the active one, and exports their files."""

import io
import time
import zipfile
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path

from orchestrator.errors import InvalidSubmissionError
from orchestrator.services.server.context import (
    FileSignature,
    ServerContext,
    compute_tree_signature,
)
from orchestrator.services.server.errors import NotFoundError, RequestRejectedError
from orchestrator.submissions.history import SubmissionHistory, Version
from orchestrator.submissions.loader import read_submission_files


def find_active_number(
    context: ServerContext, game: str, group: str, version_count: int
) -> int | None:
    """Return the active version's number; 0 if staff placed it by hand, None if there is none."""
    paths = context.get_history(game, group).list_active_paths()
    if not paths:
        return None
    key = compute_tree_signature(paths[0]), version_count
    try:
        return _identify_version(context.course.submissions, game, group, key)
    except OSError:  # the history's lock needs disk space
        active = context.read_active_submissions().get(game, {}).get(group)
        return (active and active.version) or 0


@lru_cache(maxsize=4096)
def _identify_version(directory: Path, game: str, group: str, _: tuple[FileSignature, int]) -> int:
    version = SubmissionHistory(directory, game, group).find_active_version()
    return version.number if version else 0


def is_version_late(context: ServerContext, game: str, group: str, version: Version) -> bool:
    """Compare with the current deadline, so that an extension applies to earlier uploads."""
    if version.submitted_at is None or context.course.get_deadline(game, group) is None:
        return version.is_late
    return context.is_late(game, group, version.submitted_at.timestamp())


def _get_version(history: SubmissionHistory, number: int) -> Version:
    for version in history.list_versions():
        if version.number == number:
            return version
    raise NotFoundError("version")


def activate_version(context: ServerContext, group: str, game_name: str, number: int) -> None:
    game = context.get_game(game_name).name
    history = context.get_history(game, group)
    version = _get_version(history, number)
    if context.is_late(game, group, time.time()) or is_version_late(context, game, group, version):
        raise RequestRejectedError(
            HTTPStatus.CONFLICT, "The deadline has passed, so the active version is final."
        )
    history.activate_version(number)


def export_version(context: ServerContext, group: str, game_name: str, number: int) -> bytes:
    """Return the version's files as a zip archive."""
    history = context.get_history(context.get_game(game_name).name, group)
    try:
        files = read_submission_files(history.get_version_path(_get_version(history, number)))
    except InvalidSubmissionError:
        raise NotFoundError("readable version") from None
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
