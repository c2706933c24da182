"""Describes why the configurations with `repeats: auto` stopped."""

from collections import Counter
from collections.abc import Iterable, Iterator

from orchestrator.formatting import format_single_line
from orchestrator.model.schedule import Schedule, StopReason

_DESCRIPTIONS = {
    StopReason.SETTLED: "settled",
    StopReason.MAX_GAMES: "reached max_games (raise it to continue)",
    StopReason.BUDGET: "ended by --budget (run again to continue)",
    None: "provisional (run again to continue)",
}


def format_stop_reasons(schedule: Schedule, tournament_names: Iterable[str]) -> Iterator[str]:
    """Yield a line per tournament with `repeats: auto`."""
    for name in tournament_names:
        counts = Counter(
            configuration.stop_reason
            for configuration in schedule.configurations
            if configuration.tournament == name and configuration.is_auto
        )
        phrases = [
            f"{counts[reason]} configuration{'s' * (counts[reason] != 1)} {description}"
            for reason, description in _DESCRIPTIONS.items()
            if counts[reason]
        ]
        if phrases:
            yield f"{format_single_line(name)}: {', '.join(phrases)}"
