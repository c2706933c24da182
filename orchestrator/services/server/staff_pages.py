"""Staff's page, and the board."""

import time

from msgspec import Struct

from orchestrator.config.overrides import resolve_settings
from orchestrator.model.server import (
    PENDING_STATUSES,
    ActiveSubmission,
    Audience,
    GameServiceStatus,
    Link,
    UploadStatus,
)
from orchestrator.services.server import board_view
from orchestrator.services.server.context import STATUS_SNAPSHOT, ServerContext, is_public
from orchestrator.services.server.rendering import render_server_page
from orchestrator.services.server.uploads import BOARD_RESERVED_DISK_BYTES

_STATUS_TIMEOUT_SECONDS = 60


class _GameSummary(Struct, frozen=True):
    title: str
    missing_groups: list[str]
    active: dict[str, ActiveSubmission]
    fault_counts: dict[str, dict[str, int]]  # by group and fault type; only groups with a problem


def render_staff_page(context: ServerContext, link: Link) -> str:
    view, active_submissions, summaries = context.get_view(), context.read_active_submissions(), {}
    course = view.course
    for name, game in context.list_games().items():
        active = active_submissions.get(name, {})
        missing_groups = [
            group
            for group in view.groups
            if group not in view.submission_paths.get(name, {})
            and resolve_settings(course.overrides, name, group).excluded is None
        ]
        fault_counts = {
            group: counts
            for group, each in active.items()
            if (counts := context.games.count_faults(name, group, each.submission))
            or each.error_message
        }
        summaries[name] = _GameSummary(game.title, missing_groups, active, fault_counts)
    status = context.games.find_snapshot(STATUS_SNAPSHOT, GameServiceStatus) or GameServiceStatus()
    frozen_boards = board_view.find_frozen_boards(context)
    return render_server_page(
        context,
        "staff.html",
        token=link.token,
        view=view,
        deadline=course.deadline.timestamp() if course.deadline else None,
        course_error=context.course_error,
        is_disk_low=context.get_free_bytes() < BOARD_RESERVED_DISK_BYTES,
        summaries=summaries,
        uploads=context.state.list_uploads(*PENDING_STATUSES, UploadStatus.ERROR),
        request_count=sum(not r.error_message for r in context.state.list_practice_requests()),
        status=status,
        are_games_running=time.time() - status.updated_at < _STATUS_TIMEOUT_SECONDS,
        boards=board_view.read_staff_boards(context).boards,
        private_tournaments=[t.name for t in course.tournaments if not is_public(t)],
        frozen_at=frozen_boards.frozen_at if frozen_boards else None,
        board_path=context.state.get_link(Audience.BOARD).path,
    )


def render_board_page(context: ServerContext, *, is_staff: bool) -> str:
    """Render the board. Staff see it live and with real names; the class sees it as projected."""
    read_boards = board_view.read_staff_boards if is_staff else board_view.read_public_boards
    return render_server_page(
        context,
        "board.html",
        board_set=read_boards(context),
        games=context.list_games(),
        is_staff=is_staff,
    )
