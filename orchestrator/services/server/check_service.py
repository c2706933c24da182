"""The process that checks queued uploads, in order of arrival and several at a time."""

import contextlib
import logging
import os
import sqlite3
import threading
import time

from orchestrator.config.course import Course
from orchestrator.model.server import PENDING_STATUSES, Upload, UploadStatus
from orchestrator.services.server.context import ServerContext
from orchestrator.services.server.setups import select_server_sandbox
from orchestrator.services.server.upload_check import process_upload
from orchestrator.services.server.uploads import get_upload
from sandbox.backends.base import Backend

MAX_ATTEMPTS = 3
SLOW_CHECK_SECONDS = 15  # a longer check no longer counts against the concurrency
_MAX_THREAD_COUNT = 16
_RETRY_DELAY_SECONDS = 2
_POLL_INTERVAL_SECONDS = 0.1

_logger = logging.getLogger(__name__)


class CheckService:
    def __init__(self, context: ServerContext, sandbox_name: str) -> None:
        self._context, self._sandbox_name = context, sandbox_name
        self._concurrency = len(os.sched_getaffinity(0)) + 1
        self._running: dict[str, tuple[threading.Thread, float]] = {}  # with start time, by group
        self._backend: tuple[Course, Backend] | None = None

    def run(self) -> None:
        while True:
            self.start_checks()
            time.sleep(_POLL_INTERVAL_SECONDS)

    def start_checks(self) -> None:
        """Start each group's oldest pending upload, as far as the concurrency allows."""
        self._running = {key: each for key, each in self._running.items() if each[0].is_alive()}
        busy_groups = set(self._running)
        for upload in self._context.state.list_uploads(*PENDING_STATUSES):
            now = time.monotonic()
            recent_count = sum(now - t < SLOW_CHECK_SECONDS for _, t in self._running.values())
            if recent_count >= self._concurrency or len(self._running) >= _MAX_THREAD_COUNT:
                return
            if upload.group not in busy_groups and upload.retry_at <= time.time():
                thread = threading.Thread(target=self._check_upload, args=[upload], daemon=True)
                self._running[upload.group] = thread, now
                thread.start()
            busy_groups.add(upload.group)

    def _check_upload(self, upload: Upload) -> None:
        try:
            if upload.status == UploadStatus.QUEUED:
                self._context.state.update_upload(upload.id, status=UploadStatus.CHECKING)
            process_upload(self._context, self._get_backend(), upload)
        except Exception:
            _logger.exception("The check of upload %d by %r failed", upload.id, upload.group)
            self._backend = None
            with contextlib.suppress(sqlite3.Error):  # on a full disk, it stays pending
                record_check_error(self._context, upload)
            time.sleep(_RETRY_DELAY_SECONDS)

    def _get_backend(self) -> Backend:
        course, cached = self._context.course, self._backend
        if cached is None or cached[0] is not course:
            backend = select_server_sandbox(course, self._sandbox_name).backend
            cached = self._backend = course, backend
        return cached[1]


def record_check_error(context: ServerContext, upload: Upload) -> None:
    """Count a failure of the server. Retry later, or give up after `MAX_ATTEMPTS`."""
    upload = get_upload(context, upload.group, upload.id)
    if upload.status not in PENDING_STATUSES:
        return
    attempt_count = upload.attempt_count + 1
    status = UploadStatus.STORING if upload.status == UploadStatus.STORING else UploadStatus.QUEUED
    message = (
        "The server failed, not your player. The upload is saved with its time, and the active "
        "version is unchanged. Check it again from your page, or tell the course staff."
    )
    is_final = attempt_count >= MAX_ATTEMPTS
    context.state.update_upload(
        upload.id,
        status=UploadStatus.ERROR if is_final else status,
        message=message if is_final else "",
        attempt_count=attempt_count,
        retry_at=0 if is_final else time.time() + _RETRY_DELAY_SECONDS * attempt_count,
    )
