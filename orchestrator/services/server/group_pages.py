"""The pages that a group's link opens. Each reads only that group's records."""

import threading
import time
from http import HTTPStatus

from orchestrator.model.server import Audience, GameDetails, Link
from orchestrator.reporting.replay_page import render_replay
from orchestrator.services.server import uploads, versions
from orchestrator.services.server.board_view import read_public_boards
from orchestrator.services.server.context import ServerContext
from orchestrator.services.server.errors import NotFoundError, RequestRejectedError
from orchestrator.services.server.practice import list_opponents
from orchestrator.services.server.rendering import render_server_page
from orchestrator.services.server.upload_reports import build_upload_report

DEFAULT_GAME_COUNT, MAX_GAME_COUNT = 5, 500
_LISTED_FAULT_COUNT, _LISTED_FAILURE_COUNT = 3, 5
_replay_lock = threading.Lock()  # a replay is CPU-bound, and concurrent ones would delay all pages


def render_group_page(
    context: ServerContext, link: Link, game_name: str | None, game_count: int
) -> str:
    games, view, group = context.list_games(), context.get_view(), link.group
    game = context.get_game(game_name) if game_name else next(iter(games.values()))
    name, stored_games = game.name, context.games
    # Read before the versions, so that a passed upload never appears without its version.
    group_uploads = context.state.list_group_uploads(name, group)
    group_versions = context.get_history(name, group).list_versions()
    uploads_by_version = {upload.version: upload for upload in group_uploads}
    active = context.read_active_submissions().get(name, {}).get(group)
    submission = active.submission if active else ""
    board_set = read_public_boards(context, group)
    deadline = view.course.get_deadline(name, group)
    return render_server_page(
        context,
        "group.html",
        token=link.token,
        group=group,
        game=game,
        games=games,
        game_count=game_count,
        max_game_count=MAX_GAME_COUNT,
        deadline=deadline.timestamp() if deadline else None,
        is_closed=context.is_late(name, group, time.time()),
        board_path=context.state.get_link(Audience.BOARD).path,
        max_upload_bytes=uploads.MAX_UPLOAD_BYTES,
        remaining_version_count=uploads.count_remaining_versions(group_uploads),
        latest_upload=group_uploads[0] if group_uploads else None,
        report=build_upload_report(context, group_uploads[0]) if group_uploads else None,
        other_uploads=[u for u in group_uploads[1:] if not u.version][:_LISTED_FAILURE_COUNT],
        versions=[
            (v, uploads_by_version.get(v.number), versions.is_version_late(context, name, group, v))
            for v in reversed(group_versions)
        ],
        active_number=versions.find_active_number(context, name, group, len(group_versions)),
        load_error=active.error_message if active else "",
        boards=[board for board in board_set.boards if board.game == name],
        board_set=board_set,
        fault_counts=stored_games.count_faults(name, group, submission),
        faulted_games=stored_games.list_faulted_games(name, group, submission, _LISTED_FAULT_COUNT),
        board_games=stored_games.list_games(name, group, game_count, is_requester=False),
        requested_games=stored_games.list_games(name, group, game_count, is_requester=True),
        requests=[
            request
            for request in context.state.list_practice_requests()
            if (request.game, request.group) == (name, group)
        ],
        opponents=list(list_opponents(context, game, group)),
        get_public_name=lambda other: view.get_public_name(other, group),
    )


def render_upload_log(context: ServerContext, group: str, upload_id: int) -> str:
    upload = uploads.get_upload(context, group, upload_id)
    details = context.state.find_check_game(upload.id)
    return render_server_page(
        context,
        "log.html",
        heading=f"Check of {upload.filename}",
        game_name=upload.game,
        timestamp=upload.began_at,
        message=upload.message,
        logs=details.logs if details else [],
        has_replay=details is not None,
    )


def render_game_log(context: ServerContext, group: str, game_id: str) -> str:
    if not (match := context.games.find_game(game_id, group)):
        raise NotFoundError("game")
    played_game, details = match
    return render_server_page(
        context,
        "log.html",
        heading=f"{played_game.tournament} {played_game.configuration}".strip(),
        game_name=played_game.game,
        timestamp=played_game.played_at,
        message=f"Played by version {played_game.version}." if played_game.version else "",
        logs=[log for log in details.logs if log.group == group],
        has_replay=True,
    )


def render_upload_replay(context: ServerContext, group: str, upload_id: int) -> str:
    upload = uploads.get_upload(context, group, upload_id)
    if not (details := context.state.find_check_game(upload.id)):
        raise NotFoundError("replay")
    title = f"test game of {upload.filename}"
    return _render_replay(context, upload.game, details, details.seat_groups, title)


def render_game_replay(context: ServerContext, group: str, game_id: str) -> str:
    if not (match := context.games.find_game(game_id, group)):
        raise NotFoundError("game")
    (played_game, details), view = match, context.get_view()
    names = [view.get_public_name(each, group) for each in details.seat_groups]
    title = f"practice game of version {played_game.version}" if played_game.version else "practice"
    return _render_replay(context, played_game.game, details, names, title)


def _render_replay(
    context: ServerContext, game_name: str, details: GameDetails, names: list[str], title: str
) -> str:
    if (game := context.get_game(game_name).select_version(details.game_version)) is None:
        raise RequestRejectedError(HTTPStatus.GONE, "The rules have changed since this game.")
    with _replay_lock:
        return render_replay(game, details.params, details.record, names, title)
