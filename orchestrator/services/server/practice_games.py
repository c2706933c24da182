"""Turns a request for an unranked game into a job."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from orchestrator.errors import UserError
from orchestrator.model.game_ids import DealSequence, compute_game_id
from orchestrator.model.schedule import Configuration, ScheduledGame
from orchestrator.model.seating import list_teams
from orchestrator.model.server import PracticeRequest
from orchestrator.services.server.context import HOUSE, ServerContext
from orchestrator.services.server.entrants import LoadedPlayer, LoadOutcome, PlayerLoader
from orchestrator.services.server.fair_queue import Job, QueuedConfiguration
from orchestrator.services.server.practice import find_house_path
from orchestrator.services.server.setups import build_check_setup, list_public_setups
from sandbox.backends.base import Backend


class PracticeGame(Struct, frozen=True):
    request: PracticeRequest
    job: Job
    players: list[LoadedPlayer]


def prepare_practice_game(
    context: ServerContext, loader: PlayerLoader, backend: Backend, request: PracticeRequest
) -> PracticeGame | None:
    """Return None while a player loads. Raise `UserError` with a message for the group."""
    game = context.list_games().get(request.game)
    if game is None:
        raise UserError("The course no longer has this game.")
    player, opponent = _poll_players(context, loader, request)
    if isinstance(player, str):
        raise UserError(f"This version cannot be played: {player}")
    if isinstance(opponent, str):  # its error message is private
        raise UserError("The opponent's active version cannot be played.")
    if player is None or opponent is None:
        return None
    course = context.course
    setups = list_public_setups(course, game.name, backend)
    setup = setups[0] if setups else build_check_setup(course, game.name, backend)
    params = msgspec.convert(setup.params, game.params)
    entrants = {
        request.group: player.entrant,
        request.opponent: replace(opponent.entrant, group=request.opponent),
    }
    if game.has_multiple_roles:
        roles = [role.name for role in game.roles]
        lineup = tuple(request.group if r == request.role else request.opponent for r in roles)
        for role, group in zip(roles, lineup, strict=True):
            if role not in entrants[group].roles:
                subject = "This version" if group == request.group else "The opponent"
                raise UserError(f"{subject} does not play {role}.")
    else:
        lineup = tuple(entrants)[: len(list_teams(game, params))]
        lineup = lineup[::-1] if request.id % 2 else lineup
    configuration = Configuration("", "requested game", {}, setup, entrants, [lineup], False, 1)
    seed = context.state.get_secret("request seed")
    key = DealSequence(seed, "", setup.params).derive_key(request.id)
    owner = QueuedConfiguration(
        configuration,
        len(game.seats(params)),
        {request.group: request.version or player.version},
    )
    scheduled_game = ScheduledGame(compute_game_id(key, b""), key, 0, 0, lineup)
    job = Job(owner, scheduled_game, ("requested", request.group))
    return PracticeGame(request, job, [player, opponent])


def _poll_players(
    context: ServerContext, loader: PlayerLoader, request: PracticeRequest
) -> tuple[LoadOutcome | None, LoadOutcome | None]:
    game = context.get_game(request.game)
    active_paths = context.get_view().submission_paths.get(game.name, {})
    history = context.get_history(game.name, request.group)
    path = active_paths.get(request.group)
    for version in history.list_versions():
        if version.number == request.version:
            path = history.get_version_path(version)
    opponent_path = active_paths.get(request.opponent)
    opponent_group = request.opponent if opponent_path else None
    if request.opponent == HOUSE:
        opponent_path = find_house_path(context, game)
    if path is None or opponent_path is None:
        raise UserError("One of the two submissions has been removed.")
    return (
        loader.poll_player(game, path, request.group),
        loader.poll_player(game, opponent_path, opponent_group),
    )
