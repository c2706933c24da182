"""Admits an upload, and stores it durably before it is acknowledged."""

import os
import shutil
import threading
import time
import uuid
from collections import defaultdict, deque
from http import HTTPStatus
from pathlib import Path

from orchestrator.config.overrides import resolve_settings
from orchestrator.model.server import PENDING_STATUSES, Link, Upload, UploadStatus
from orchestrator.services.server.context import ServerContext
from orchestrator.services.server.errors import NotFoundError, RequestRejectedError
from orchestrator.services.server.links import verify_link
from orchestrator.submissions.archives import MIB
from orchestrator.submissions.loader import MAX_BYTES

MAX_UPLOAD_BYTES = MAX_BYTES
MAX_UPLOADS_PER_MINUTE = 10
MAX_PENDING_UPLOADS = 3
MAX_DAILY_VERSIONS, MAX_DAILY_BYTES = 50, 500 * MIB
RESERVED_DISK_BYTES, BOARD_RESERVED_DISK_BYTES = 32 * MIB, 256 * MIB
GRACE_SECONDS, MIN_BYTES_PER_SECOND, MAX_TRANSFER_SECONDS = 20.0, 20_000, 900.0
_MAX_FILENAME_BYTES = 200
_DAY_SECONDS = 24 * 3600


class RateLimiter:
    """Allows each key `max_count` events in any minute. Thread-safe."""

    def __init__(self, max_count: int, noun: str) -> None:
        self._max_count, self._noun, self._lock = max_count, noun, threading.Lock()
        self._timestamps: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=max_count))

    def record_event(self, key: str) -> None:
        with self._lock:
            now, timestamps = time.monotonic(), self._timestamps[key]
            if len(timestamps) == self._max_count and (delay := timestamps[0] + 60 - now) > 0:
                raise RequestRejectedError(
                    HTTPStatus.TOO_MANY_REQUESTS,
                    f"The limit is {self._max_count} {self._noun} per minute. "
                    f"Try again in {delay + 1:.0f} s.",
                )
            timestamps.append(now)


class IncomingUpload:
    """An admitted upload whose content is arriving. Call `close` whether or not it completes."""

    def __init__(
        self, context: ServerContext, link: Link, game: str, filename: str, began_at: float
    ) -> None:
        self._context, self._link, self._game, self._began_at = context, link, game, began_at
        self._directory = context.uploads_directory / uuid.uuid4().hex
        self._path = self._directory / "received" / filename
        self._byte_count, self._is_committed, self._start_time = 0, False, time.monotonic()

    def get_remaining_seconds(self) -> float:
        """Return how long the next bytes may take. This bounds a transfer past the deadline."""
        allowed_seconds = GRACE_SECONDS + self._byte_count / MIN_BYTES_PER_SECOND
        return min(allowed_seconds, MAX_TRANSFER_SECONDS) - (time.monotonic() - self._start_time)

    def append_bytes(self, data: bytes) -> None:
        self._byte_count += len(data)
        _check_size(self._context, self._byte_count)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as stream:
            stream.write(data)

    def commit(self) -> Upload:
        """Sync the content, and queue its check. After this returns, the upload is never lost."""
        context, link = self._context, self._link
        verify_link(context, link.token, link.audience)  # it may have been revoked meanwhile
        if not self._byte_count:
            raise RequestRejectedError(HTTPStatus.BAD_REQUEST, "The uploaded file is empty.")
        for path in self._path, self._path.parent, self._directory, context.uploads_directory:
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        with context.state.transaction():
            _check_quota(context, self._game, link.group)
            upload_id = context.state.add_upload(
                game=self._game,
                group=link.group,
                filename=self._path.name,
                directory_name=self._directory.name,
                byte_count=self._byte_count,
                began_at=self._began_at,
            )
        self._is_committed = True
        return get_upload(context, link.group, upload_id)

    def close(self) -> None:
        if not self._is_committed:
            shutil.rmtree(self._directory, ignore_errors=True)


def check_admission(
    context: ServerContext, game: str, group: str, filename: str, declared_byte_count: int
) -> str:
    """Reject an upload before its content is read, or else return the game's canonical name."""
    game = context.get_game(game).name
    if (
        filename[:1] in ("", ".")
        or not filename.isprintable()
        or len(filename.encode()) > _MAX_FILENAME_BYTES
        or {"/", "\\"} & set(filename)
    ):
        raise RequestRejectedError(
            HTTPStatus.BAD_REQUEST, "The file's name is invalid. Rename it, like player.zip."
        )
    if resolve_settings(context.course.overrides, game, group).excluded is not None:
        raise RequestRejectedError(HTTPStatus.FORBIDDEN, "Staff have excluded this group.")
    _check_size(context, declared_byte_count)
    _check_quota(context, game, group)
    return game


def _check_size(context: ServerContext, byte_count: int) -> None:
    if byte_count > MAX_UPLOAD_BYTES:
        raise RequestRejectedError(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"The upload is larger than {MAX_UPLOAD_BYTES // MIB} MiB.",
        )
    if context.get_free_bytes() < RESERVED_DISK_BYTES + byte_count:
        raise create_disk_error()


def create_disk_error() -> RequestRejectedError:
    return RequestRejectedError(
        HTTPStatus.INSUFFICIENT_STORAGE,
        "The server's disk is full, so nothing was saved, and the active version is unchanged. "
        "Tell the course staff.",
    )


def _check_quota(context: ServerContext, game: str, group: str) -> None:
    uploads = context.state.list_group_uploads(game, group)
    if sum(upload.status in PENDING_STATUSES for upload in uploads) >= MAX_PENDING_UPLOADS:
        raise RequestRejectedError(
            HTTPStatus.TOO_MANY_REQUESTS,
            f"{MAX_PENDING_UPLOADS} of your uploads await their checks. Wait for one to finish.",
        )
    if not count_remaining_versions(uploads):
        raise RequestRejectedError(
            HTTPStatus.TOO_MANY_REQUESTS,
            f"The limit is {MAX_DAILY_VERSIONS} versions or {MAX_DAILY_BYTES // MIB} MiB in "
            "24 hours. You can still choose among your versions.",
        )


def count_remaining_versions(uploads: list[Upload]) -> int:
    """Return a group's unused quota. Only an upload that has passed its check uses any."""
    start_time = time.time() - _DAY_SECONDS
    passed = [u for u in uploads if u.status == UploadStatus.PASSED and u.began_at > start_time]
    if sum(upload.byte_count for upload in passed) >= MAX_DAILY_BYTES:
        return 0
    return max(0, MAX_DAILY_VERSIONS - len(passed))


def get_upload(context: ServerContext, group: str, upload_id: int) -> Upload:
    upload = context.state.find_upload(upload_id)
    if upload is None or upload.group != group:
        raise NotFoundError("upload")
    return upload


def get_upload_directory(context: ServerContext, upload: Upload) -> Path:
    return context.uploads_directory / upload.directory_name


def retry_upload(context: ServerContext, group: str, upload_id: int) -> None:
    """Queue an upload that the server could not check. It keeps the time at which it began."""
    with context.state.transaction():
        if get_upload(context, group, upload_id).status != UploadStatus.ERROR:
            raise RequestRejectedError(HTTPStatus.CONFLICT, "This upload needs no further check.")
        context.state.update_upload(upload_id, status=UploadStatus.QUEUED, attempt_count=0)


def recover_uploads(context: ServerContext) -> None:
    """Delete unacknowledged transfers, and queue the uploads that could not be checked.

    Call this before the server accepts requests.
    """
    uploads = context.state.list_uploads(*PENDING_STATUSES, UploadStatus.ERROR, UploadStatus.FAILED)
    used_names = {upload.directory_name for upload in uploads}
    for path in context.uploads_directory.iterdir():
        if path.name not in used_names:
            shutil.rmtree(path, ignore_errors=True)
    for upload in uploads:
        if upload.status == UploadStatus.ERROR:
            retry_upload(context, upload.group, upload.id)
