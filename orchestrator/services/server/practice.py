"""Accepts a group's request for an unranked game."""

from http import HTTPStatus
from pathlib import Path
from typing import Any

from engines.api import Game
from orchestrator.config.overrides import resolve_settings
from orchestrator.scaffolding.example_course import find_example_submissions
from orchestrator.services.server.context import HOUSE, ServerContext, is_public
from orchestrator.services.server.errors import NotFoundError, RequestRejectedError

MAX_PENDING_REQUESTS = 3


def find_house_path(context: ServerContext, game: Game[Any]) -> Path | None:
    """Return the group `house`, or else a public fixed player, or else the example `house`."""
    view = context.get_view()
    fixed_paths = (
        path
        for tournament in view.course.tournaments
        if tournament.game.name == game.name and is_public(tournament)
        for paths in tournament.fixed.values()
        for path in paths
    )
    return (
        view.submission_paths.get(game.name, {}).get(HOUSE)
        or next(fixed_paths, None)
        or find_example_submissions(game.name).get(HOUSE)
    )


def list_opponents(context: ServerContext, game: Game[Any], group: str) -> dict[str, str]:
    """Return the possible opponents of `group`, by display name, with the house first."""
    view = context.get_view()
    others = {
        view.get_public_name(other): other
        for other in view.submission_paths.get(game.name, {})
        if other not in (group, HOUSE)
        if resolve_settings(view.course.overrides, game.name, other).excluded is None
    }
    has_house = group != HOUSE and find_house_path(context, game)
    return ({HOUSE: HOUSE} if has_house else {}) | dict(sorted(others.items()))


def request_game(
    context: ServerContext,
    group: str,
    game_name: str,
    opponent_name: str,
    version: int | None,
    role: str | None,
) -> None:
    """Queue a game of `version`, by default the active one. The deadline does not apply."""
    game = context.get_game(game_name)
    history = context.get_history(game.name, group)
    if (opponent := list_opponents(context, game, group).get(opponent_name)) is None:
        raise NotFoundError("opponent")
    role = role or game.roles[0].name
    if role not in [each.name for each in game.roles]:
        raise NotFoundError("role")
    numbers = [each.number for each in history.list_versions()]
    if not (history.list_active_paths() if version is None else version in numbers):
        raise NotFoundError("version")
    with context.state.transaction():
        requests = context.state.list_practice_requests()
        pending_count = sum(r.group == group and r.error_message is None for r in requests)
        if pending_count >= MAX_PENDING_REQUESTS:
            raise RequestRejectedError(
                HTTPStatus.TOO_MANY_REQUESTS,
                f"{MAX_PENDING_REQUESTS} of your games are queued. Wait for one to finish.",
            )
        context.state.add_practice_request(game.name, group, version, role, opponent)
