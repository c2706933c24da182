"""Identifies the groups whose time per game would delay a tournament's board."""

from collections import Counter
from collections.abc import Mapping
from statistics import median_low

from orchestrator.model.schedule import Configuration, Entrant

MIN_SLOW_SECONDS, SLOW_FACTOR = 1.0, 10


class GroupTimings:
    def __init__(self) -> None:
        # By tournament, group and submission.
        self._seconds: dict[tuple[str, str, str], float] = {}
        self._game_counts = Counter[tuple[str, str, str]]()

    def add_game(self, configuration: Configuration, group_seconds: Mapping[str, float]) -> None:
        for group, seconds in group_seconds.items():
            key = configuration.tournament, group, configuration.entrants[group].submission
            self._seconds[key] = self._seconds.get(key, 0) + seconds
            self._game_counts[key] += 1

    def find_slow_groups(self, tournament: str, entrants: Mapping[str, Entrant]) -> frozenset[str]:
        """Return the groups above both `MIN_SLOW_SECONDS` and `SLOW_FACTOR` times the median."""
        mean_seconds = {
            group: self._seconds[key] / self._game_counts[key]
            for group, entrant in entrants.items()
            if (key := (tournament, group, entrant.submission)) in self._seconds
        }
        threshold = max(MIN_SLOW_SECONDS, SLOW_FACTOR * median_low(mean_seconds.values() or [0]))
        return frozenset(group for group, seconds in mean_seconds.items() if seconds > threshold)
