"""The setups of the games that the server plays outside the board."""

from msgspec.structs import replace

from orchestrator.config.course import Course
from orchestrator.config.param_parser import parse_param_pairs
from orchestrator.errors import UserError
from orchestrator.model.schedule import GameSetup
from orchestrator.scheduling.configurations import build_setup
from orchestrator.services.sandbox_selection import (
    SandboxSelection,
    list_hidden_paths,
    select_sandbox,
)
from orchestrator.services.server.context import is_public
from sandbox.backends.base import Backend


def list_server_hidden_paths(course: Course) -> list[str]:
    return list(map(str, list_hidden_paths([], course)))


def select_server_sandbox(course: Course, sandbox_name: str) -> SandboxSelection:
    """Select a sandbox for untrusted uploads. It also hides the results of graded runs."""
    hidden_paths = list_hidden_paths([], course)
    return select_sandbox(sandbox_name, course.image, hidden_paths)


def list_public_setups(course: Course, game: str, backend: Backend) -> list[GameSetup]:
    """Return the first and the last setup of each tournament whose params groups may see."""
    return [
        replace(
            build_setup(course, tournament, backend.name, backend.identity), params=point.params
        )
        for tournament in course.tournaments
        if tournament.game.name == game and is_public(tournament)
        for point in (tournament.grid[0], tournament.grid[-1])
    ]


def build_check_setup(course: Course, game: str, backend: Backend) -> GameSetup:
    """Return the setup of `tourney check --course`: a brief game under the course's limits."""
    tournament = next((each for each in course.tournaments if each.game.name == game), None)
    if tournament is None:
        raise UserError(f"the course no longer has the game {game}")
    try:
        params = parse_param_pairs(tournament.game, [], tournament.game.brief)
    except UserError:  # a param has no default
        if public_setups := list_public_setups(course, game, backend):
            return public_setups[0]
        raise
    return replace(build_setup(course, tournament, backend.name, backend.identity), params=params)
