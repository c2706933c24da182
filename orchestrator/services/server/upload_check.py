"""Checks one upload in the sandbox, and adds it to the version history if it passes.

Every step is idempotent, so that an upload resumes from its stored status after a crash.
"""

import contextlib
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

from engines.api import Deal
from orchestrator.config.overrides import resolve_settings
from orchestrator.errors import InvalidSubmissionError
from orchestrator.gameplay.referee import BuiltPlayer, LineObserver, Referee
from orchestrator.model.manifest import SubmissionManifest
from orchestrator.model.results import ILLEGAL_LOG_TYPE, SeatLog, aggregate_logs
from orchestrator.model.server import GameDetails, Upload, UploadStatus
from orchestrator.services.local_session import LocalSession
from orchestrator.services.server.context import ServerContext
from orchestrator.services.server.setups import build_check_setup, list_public_setups
from orchestrator.services.server.uploads import get_upload_directory
from orchestrator.services.submission_check import build_check_lineup
from orchestrator.services.submission_validation import check_role_startup
from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.builder import build_submission
from orchestrator.submissions.file_tree import write_files
from orchestrator.submissions.loader import read_submission_files
from orchestrator.submissions.submission import load_submission
from sandbox.backends.base import Backend
from sandbox.errors import SandboxError
from sandbox.instances.pool import InstancePool
from sandbox.seat_status import SeatStatus

FULL_GAME_SECONDS = 3  # a longer game with the params of a tournament is abandoned, and passes
MAX_KEPT_FAILURES = 5  # per group and game: their files and logs, for staff to consult
_VERSION_SOURCE = "upload"
_MAX_MESSAGE_LENGTH = 20_000


def process_upload(context: ServerContext, backend: Backend, upload: Upload) -> None:
    """Advance `upload` to `PASSED` or `FAILED`. Raise only for a failure of the server."""
    directory = get_upload_directory(context, upload)
    unpacked_directory = directory / "unpacked"
    try:
        files = read_submission_files(directory / "received" / upload.filename)
        if upload.status != UploadStatus.STORING:
            # The check reads the layout that a run will read.
            shutil.rmtree(unpacked_directory, ignore_errors=True)
            write_files(files, unpacked_directory / upload.group)
            _check_submission(context, backend, upload, unpacked_directory / upload.group)
    except InvalidSubmissionError as error:
        message = str(error).replace(f"{directory}/", "")[:_MAX_MESSAGE_LENGTH]
        context.state.update_upload(upload.id, status=UploadStatus.FAILED, message=message)
        _delete_old_failures(context, upload)
        return
    finally:
        shutil.rmtree(unpacked_directory, ignore_errors=True)
    context.state.update_upload(upload.id, status=UploadStatus.STORING)
    _store_version(context, upload, files)
    shutil.rmtree(directory, ignore_errors=True)


def _check_submission(context: ServerContext, backend: Backend, upload: Upload, path: Path) -> None:
    """Raise `InvalidSubmissionError` unless it passes the checks of both `check` and `run`."""
    course, game = context.course, context.get_game(upload.game)
    manifest = resolve_settings(course.overrides, game.name, upload.group).manifest
    files = load_submission(game, path, SubmissionManifest(**manifest))
    setup = build_check_setup(course, game.name, backend)
    with InstancePool(backend) as pool:
        session = LocalSession(game, setup, context.state.get_secret("check seed"), pool, "")
        player = BuiltPlayer(upload.group, build_submission(pool, game, files))
        lineup, deal = build_check_lineup(session, player), session.create_deal(0)
        _check_game(context, upload, Referee(pool, game, setup), deal, lineup)
        setups = list_public_setups(course, game.name, backend)
        for error_message in check_role_startup(pool, game, setups, player).values():
            raise InvalidSubmissionError(error_message)
        if setups and setups[0] != setup:
            referee = Referee(pool, game, setups[0], _create_timeout_observer())
            with contextlib.suppress(_GameTimeoutError):
                _check_game(context, upload, referee, deal, lineup)


class _GameTimeoutError(SandboxError):
    """Ends a game early. The referee passes a `SandboxError` on, and discards the seats."""


def _create_timeout_observer() -> LineObserver:
    deadline = time.monotonic() + FULL_GAME_SECONDS

    def check_deadline(seat: int, is_request: bool, line: bytes) -> None:
        if time.monotonic() > deadline:
            raise _GameTimeoutError

    return check_deadline


def _check_game(
    context: ServerContext, upload: Upload, referee: Referee, deal: Deal, lineup: list[BuiltPlayer]
) -> None:
    """Play and store a test game. Raise `InvalidSubmissionError` if the upload has a fault."""
    output = referee.play_game(deal, lineup)
    logs = [log for log in aggregate_logs(output.seats) if log.group == upload.group]
    seat_groups = [seat.group or "default moves" for seat in output.seats]
    setup = referee.setup
    details = GameDetails(setup.version, setup.params, output.record, seat_groups, logs)
    context.state.write_check_game(upload.id, details)
    for log in logs:
        if log.kind != SeatStatus.OK:
            raise InvalidSubmissionError(_describe_fault(log))


def _describe_fault(log: SeatLog) -> str:
    if log.kind == ILLEGAL_LOG_TYPE:
        return f"The player made an illegal reply as {log.role} in the test game."
    return f"The player failed as {log.role} in the test game. {log.message}"


def _store_version(context: ServerContext, upload: Upload, files: Files) -> None:
    history = context.get_history(upload.game, upload.group)
    began_at = datetime.fromtimestamp(upload.began_at, UTC)
    is_late = context.is_late(upload.game, upload.group, upload.began_at)
    stored_versions = (
        each
        for each in history.list_versions()
        if (each.source, each.submitted_at) == (_VERSION_SOURCE, began_at)
    )
    version = next(stored_versions, None) or history.add_version(
        files, _VERSION_SOURCE, submitted_at=began_at
    )
    is_superseded = any(
        other.was_activated and other.began_at > upload.began_at
        for other in context.state.list_group_uploads(upload.game, upload.group)
    )
    if is_late:
        message = "It began after the deadline, so it is for practice only."
    elif is_superseded:
        message = "A later upload stays active."
    else:
        history.activate_version(version.number)
        message = ""
    context.state.update_upload(
        upload.id,
        status=UploadStatus.PASSED,
        message=message,
        version=version.number,
        was_activated=not message,
        byte_count=sum(map(len, files.values())),
    )


def _delete_old_failures(context: ServerContext, upload: Upload) -> None:
    uploads = context.state.list_group_uploads(upload.game, upload.group)
    for each in [each for each in uploads if each.status == UploadStatus.FAILED][
        MAX_KEPT_FAILURES:
    ]:
        if (directory := get_upload_directory(context, each)).exists():
            context.state.delete_check_game(each.id)
            shutil.rmtree(directory, ignore_errors=True)
