"""Runs the check service and the game service as child processes, and restarts them."""

import contextlib
import logging
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from orchestrator.model.server import UploadStatus
from orchestrator.services.server.check_service import record_check_error
from orchestrator.services.server.context import ServerContext
from orchestrator.services.server.setups import select_server_sandbox
from orchestrator.services.server.uploads import recover_uploads
from orchestrator.storage.locking import hold_writer_lock
from sandbox.backends.selection import get_option_value

CHECK_SERVICE, GAME_SERVICE = "checks", "games"
_MAX_RESTART_DELAY_SECONDS = 30
_STOP_TIMEOUT_SECONDS = 20

_logger = logging.getLogger(__name__)


class RunningServer(Struct, frozen=True):
    context: ServerContext
    sandbox_description: str


class _SupervisedProcess:
    """A child that exits when its stdin closes, and so also when the server is killed."""

    def __init__(self, context: ServerContext, service: str, arguments: list[str]) -> None:
        self._context, self._service = context, service
        module = "orchestrator.services.server.child_process"
        self._argv = [sys.executable, "-P", "-m", module, service, *arguments]
        self._is_stopping, self._lock = threading.Event(), threading.Lock()
        self._process = self._start_process()
        threading.Thread(target=self._restart_after_exit, daemon=True).start()

    def _start_process(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(self._argv, stdin=subprocess.PIPE, start_new_session=True)

    def _restart_after_exit(self) -> None:
        delay_seconds = 0.5
        while True:
            start_time, exit_status = time.monotonic(), self._process.wait()
            if time.monotonic() - start_time > _MAX_RESTART_DELAY_SECONDS:
                delay_seconds = 0.5
            if self._is_stopping.wait(delay_seconds):
                return
            if exit_status:
                _logger.error("The %s process exited with status %d", self._service, exit_status)
                delay_seconds = min(2 * delay_seconds, _MAX_RESTART_DELAY_SECONDS)
            if self._service == CHECK_SERVICE:  # one of these uploads may have crashed it
                with contextlib.suppress(sqlite3.Error):
                    for upload in self._context.state.list_uploads(UploadStatus.CHECKING):
                        record_check_error(self._context, upload)
            with self._lock, contextlib.suppress(OSError):
                if not self._is_stopping.is_set():
                    self._process = self._start_process()

    def stop(self) -> None:
        with self._lock:
            self._is_stopping.set()
        self._process.terminate()
        try:
            self._process.wait(_STOP_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()


@contextlib.contextmanager
def start_services(course_path: Path, worker_count: int | None) -> Iterator[RunningServer]:
    """Lock the server's state, and start its processes. `worker_count=0` plays checks only."""
    context = ServerContext(course_path)
    with contextlib.ExitStack() as stack:
        stack.enter_context(hold_writer_lock(context.directory))
        sandbox = select_server_sandbox(context.course, context.course.sandbox)
        recover_uploads(context)
        arguments = [str(context.course.path), get_option_value(sandbox.backend)]
        arguments.append(str(worker_count or 0))
        for service in [CHECK_SERVICE] if worker_count == 0 else [CHECK_SERVICE, GAME_SERVICE]:
            stack.callback(_SupervisedProcess(context, service, arguments).stop)
        yield RunningServer(context, sandbox.description)
