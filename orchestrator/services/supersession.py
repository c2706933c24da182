"""Counts the stored games that a new schedule supersedes."""

from msgspec import Struct

from orchestrator.model.schedule import Schedule
from orchestrator.scheduling.schedule_diff import (
    REMOVED_FROM_FILE,
    describe_schedule_changes,
    iter_dropped_games,
)
from orchestrator.storage.store import Store


class Supersession(Struct, frozen=True):
    """The stored games of one tournament that the old schedule had and the new one lacks."""

    tournament: str
    game_count: int
    reasons: list[str]


def list_supersessions(store: Store, old: Schedule, new: Schedule) -> list[Supersession]:
    supersessions = []
    for name in dict.fromkeys(configuration.tournament for configuration in old.configurations):
        dropped_games = store.iter_results(iter_dropped_games(old, new, name))
        if game_count := sum(result is not None for _, result in dropped_games):
            reasons = (
                describe_schedule_changes(old, new, name)
                if name in new.seeds
                else [REMOVED_FROM_FILE]
            )
            supersessions.append(Supersession(name, game_count, reasons))
    return supersessions
