"""Detect schedules that favor a group in every deal, which invalidates tests over deals."""

from math import comb
from typing import Any

from engines.api import Game
from orchestrator.model.schedule import Configuration
from orchestrator.model.seating import has_unequal_seat_counts

_FIXED_SAMPLE_NOTE = (
    "No rank range: every deal of this schedule played the same sample of line-ups, so the "
    "opponents that a group drew cannot be told from its skill."
)
_FIXED_SEAT_COUNT_NOTE = (
    "No rank range: without rotation, the groups' names decide which of them fill more seats."
)


def has_fixed_sample(game: Game[Any], configuration: Configuration) -> bool:
    """Return whether every deal plays one sample of line-ups, as tourney 0.1.0 scheduled."""
    if game.has_multiple_roles or configuration.sampled:
        return False
    lineups = configuration.lineups
    group_count = len({group for lineup in lineups for group in lineup})
    return len(lineups) < comb(group_count, len(lineups[0]))


def describe_bias(game: Game[Any], configuration: Configuration) -> str | None:
    """Return the note that explains why `configuration` has no rank ranges, or None."""
    if has_fixed_sample(game, configuration):
        return _FIXED_SAMPLE_NOTE
    if (
        game.symmetric_seats
        and not (game.has_multiple_roles or game.shuffle_seats)
        and not (configuration.rotate or configuration.sampled or configuration.shuffled)
        and has_unequal_seat_counts(game, configuration.setup.params, len(configuration.lineups[0]))
    ):
        return _FIXED_SEAT_COUNT_NOTE
    return None
