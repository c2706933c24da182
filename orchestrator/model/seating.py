"""Assign a line-up's groups to seats."""

from collections.abc import Mapping
from typing import Any

import msgspec

from engines.api import Deal, Game


def list_teams(game: Game[Any], params: Any) -> list[list[int]]:
    """List the sets of seats that one group fills together. With multiple roles, one per role."""
    seats = game.seats(params)
    if game.has_multiple_roles:
        return [
            [seat for seat, name in enumerate(seats) if name == role.name] for role in game.roles
        ]
    if game.teams:
        return [list(team) for team in game.teams(params)]
    return [[seat] for seat in range(len(seats))]


def has_unequal_seat_counts(game: Game[Any], params: Mapping[str, Any], group_count: int) -> bool:
    """Return whether the first groups of a line-up fill more teams. `params` are normalized."""
    return len(list_teams(game, msgspec.convert(params, game.params))) % group_count != 0


def assign_seats(game: Game[Any], params: Any, deal: Deal, group_count: int) -> list[int]:
    """Return, for each seat, the index in the line-up of the group that fills it."""
    teams = list_teams(game, params)
    if game.shuffle_seats and not game.has_multiple_roles:
        deal.stream("seating").shuffle(teams)
    group_indexes = {
        seat: team_index % group_count for team_index, team in enumerate(teams) for seat in team
    }
    return [group_indexes[seat] for seat in range(len(group_indexes))]
