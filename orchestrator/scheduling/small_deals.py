"""The deals of `repeats: auto`, which have as few games as compare the groups efficiently."""

import math

from msgspec.structs import replace

from orchestrator.config.course import Tournament
from orchestrator.config.repeats import DEFAULT_REPEATS
from orchestrator.errors import UserError
from orchestrator.model.schedule import Configuration
from orchestrator.scheduling.lineups import Lineup, count_lineups

MAX_DEFAULT_GAMES = 20_000
_MAX_ROTATED_SIZE = 10  # a larger line-up gets one random order per deal instead of its rotations
_MAX_UNSAMPLED_LINEUPS = 6
_MAX_UNSAMPLED_PAIRINGS = 12
_MAX_BALANCED_GROUPS = 10
_MIN_SAMPLED_ROLE_SIZE = 3  # with fewer groups in a role, all pairings are about as few


def limit_lineup_count(tournament: Tournament, group_count: int, size: int) -> int:
    """Return the `max_lineups` of one deal. 1 selects the fewest line-ups that include every group.

    In a small class those seat some groups twice, which can more than double the variance per game.
    """
    if tournament.repeats:
        return tournament.max_lineups
    if group_count > _MAX_BALANCED_GROUPS:
        return 1
    lineup_count = math.comb(group_count, size)
    if lineup_count > _MAX_UNSAMPLED_LINEUPS:
        lineup_count = group_count // math.gcd(group_count, size)  # equal appearances
    return min(lineup_count, tournament.max_lineups)


def convert_to_auto(tournament: Tournament, configuration: Configuration) -> Configuration:
    """Give `configuration` small deals, and as many of them as `max_games` allows.

    With one role, its line-ups follow `limit_lineup_count`. With several, it has all pairings.
    """
    game, size = tournament.game, len(configuration.lineups[0])
    if game.has_multiple_roles:
        full_deal_size = configuration.games_per_deal
        if full_deal_size > _MAX_UNSAMPLED_PAIRINGS:
            configuration = _sample_pairings(configuration)
    else:
        lineup_count = count_lineups(len(configuration.entrants), size, tournament.max_lineups)
        full_deal_size = lineup_count * (size if tournament.rotate else 1)
        configuration = _select_seat_orders(configuration, tournament.requires_rotation)
    default_max_games = min(DEFAULT_REPEATS * full_deal_size, MAX_DEFAULT_GAMES)
    max_games = tournament.max_games or default_max_games
    if max_games < configuration.games_per_deal:
        raise UserError(
            f"{tournament.location}: max_games is {max_games:,}, but one deal of "
            f"{configuration.name} has {configuration.games_per_deal:,} games; raise max_games"
        )
    repeats = max_games // configuration.games_per_deal
    return replace(configuration, max_games=max_games, repeats=repeats)


def _select_seat_orders(configuration: Configuration, requires_rotation: bool) -> Configuration:
    size = len(configuration.lineups[0])
    # Without rotation, the same games make more deals, which gives the t tests more power.
    drops_rotation = size > _MAX_ROTATED_SIZE or configuration.can_estimate_positions
    rotate = configuration.rotate and (requires_rotation or not drops_rotation)
    needs_random_order = size > 1 and not (rotate or configuration.sampled)
    return replace(
        configuration, rotate=rotate, shuffled=configuration.shuffled or needs_random_order
    )


def _sample_pairings(configuration: Configuration) -> Configuration:
    """Replace all pairings by a template that lists each role's groups: see `PairingSampler`."""
    groups_by_position = [
        sorted(set(column)) for column in zip(*configuration.lineups, strict=True)
    ]
    positions = tuple(i for i, groups in enumerate(groups_by_position) if len(groups) > 1)
    role_sizes = [len(groups_by_position[position]) for position in positions]
    if len(positions) != 2 or min(role_sizes) < _MIN_SAMPLED_ROLE_SIZE:
        return configuration
    template: list[Lineup] = [
        tuple(groups[index % len(groups)] for groups in groups_by_position)
        for index in range(max(role_sizes))
    ]
    return replace(configuration, lineups=template, sampled=True, paired_positions=positions)
