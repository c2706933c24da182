"""Keeps a run from starting before the server has checked the uploads that were on time."""

import logging
import time

from orchestrator.errors import RunError
from orchestrator.services.run_scope import RunScope
from orchestrator.storage.server.state import STATE_FILE, ServerState

WAIT_SECONDS = 60.0
_POLL_SECONDS = 0.5

_logger = logging.getLogger(__name__)


def wait_for_pending_uploads(scope: RunScope) -> None:
    """Wait for the checks of on-time uploads that began before now, or raise `RunError`."""
    course, start_time = scope.course, time.time()
    if not (course.server_directory / STATE_FILE).is_file():
        return
    state = ServerState(course.server_directory)
    games = {tournament.game.name for tournament in scope.active_tournaments}

    def list_pending_groups() -> str:
        names = set()
        for upload in state.list_pending_uploads():
            deadline = course.get_deadline(upload.game, upload.group)
            cutoff = min(start_time, deadline.timestamp()) if deadline else start_time
            if upload.game in games and upload.began_at <= cutoff:
                names.add(f"{upload.game}/{upload.group}")
        return ", ".join(sorted(names))

    if groups := list_pending_groups():
        _logger.warning("Waiting for the server to check the uploads of %s", groups)
    while groups := list_pending_groups():
        if time.time() - start_time >= WAIT_SECONDS:
            raise RunError(
                f"the server has not checked the on-time uploads of {groups}. Let `tourney serve` "
                "run until the queue on staff's page is empty, and run again."
            )
        time.sleep(_POLL_SECONDS)
