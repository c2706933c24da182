"""Starts the rules at every grid point, so that invalid params stop a run before any game."""

import msgspec

from engines.api import Deal, Reply
from engines.catalog import format_game_traceback
from orchestrator.config.course import Tournament
from orchestrator.errors import UserError
from orchestrator.gameplay.driver import GameDriver
from orchestrator.model.params import format_param_value


def check_grid_points(tournament: Tournament) -> None:
    """Raise `UserError` if the rules raise before their first question, at any grid point."""
    game = tournament.game
    for point in tournament.grid:
        try:
            params = msgspec.convert(point.params, game.params)
            game.seats(params)
            driver = GameDriver(game.play(params, Deal(b"grid check")))
            driver.submit_moves(dict.fromkeys(driver.step.requests, Reply()))
        except Exception as error:
            label = " ".join(f"{key}={format_param_value(v)}" for key, v in point.axes.items())
            raise UserError(
                f"{tournament.location}: {game.name} cannot start with "
                f"{label or 'its default params'}:\n{format_game_traceback(error)}"
            ) from None
