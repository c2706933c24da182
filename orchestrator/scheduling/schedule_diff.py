"""Compare two schedules: what changed, and which games the change drops."""

from collections.abc import Iterator

from orchestrator.model.game_ids import GameSequence
from orchestrator.model.schedule import Configuration, Schedule, ScheduledGame

REMOVED_FROM_FILE = "the tournament is no longer in the file"
_SETUP_FIELD_LABELS = {
    "version": "the game's version",
    "rules": "the game's rules",
    "params": "the params or instance files",
    "limits": "the limits",
    "sandbox": "the sandbox",
    "image": "the image",
    "preload": "preload",
    "runtime": "the runtime",
}


def iter_dropped_games(old: Schedule, new: Schedule, tournament: str) -> Iterator[ScheduledGame]:
    """Yield the games of `old` that `new` lacks, one deal at a time to bound memory use."""
    by_first_deal: dict[bytes, list[GameSequence]] = {}
    for configuration in new.configurations:
        if configuration.tournament == tournament:
            sequence = GameSequence(new.get_seed(tournament), configuration)
            by_first_deal.setdefault(sequence.deals.derive_key(0), []).append(sequence)
    for configuration in old.configurations:
        if configuration.tournament != tournament:
            continue
        sequence = GameSequence(old.get_seed(tournament), configuration)
        successors = by_first_deal.get(sequence.deals.derive_key(0), [])
        if any(successor.configuration == configuration for successor in successors):
            continue
        for repeat in range(configuration.repeats):
            kept_ids = {
                game.id
                for successor in successors
                if repeat < successor.configuration.repeats
                for game in successor.list_games_for_deal(repeat)
            }
            yield from (
                game for game in sequence.list_games_for_deal(repeat) if game.id not in kept_ids
            )


def describe_schedule_changes(old: Schedule, new: Schedule, tournament: str) -> list[str]:
    """Return one phrase per difference in `tournament` between `old` and `new`."""
    old_configurations = [
        configuration
        for configuration in old.configurations
        if configuration.tournament == tournament
    ]
    if not old_configurations:
        return ["the tournament is new"]
    new_entry_groups = _list_changed_entry_points(old, new, tournament)
    old_by_name = {configuration.name: configuration for configuration in old_configurations}
    changes = ["the seed changed"] if old.get_seed(tournament) != new.get_seed(tournament) else []
    new_configurations = [
        configuration
        for configuration in new.configurations
        if configuration.tournament == tournament
    ]
    for configuration in new_configurations:
        if predecessor := old_by_name.pop(configuration.name, None):
            changes += _iter_configuration_changes(predecessor, configuration, new_entry_groups)
        else:
            changes.append(f"{configuration.name} is new")
    changes += [f"{name} is no longer scheduled" for name in old_by_name]
    old_groups = {group for configuration in old_configurations for group in configuration.entrants}
    new_groups = {group for configuration in new_configurations for group in configuration.entrants}
    group_changes = [f"{group} is a new group" for group in sorted(new_groups - old_groups)]
    participation = new.participation.get(tournament)
    absences = participation.absences if participation else []
    summaries = {absence.group: f" ({absence.summary})" for absence in absences}
    group_changes += [
        f"{group} no longer plays{summaries.get(group, '')}"
        for group in sorted(old_groups - new_groups)
    ]
    return list(dict.fromkeys(group_changes + changes))


def _list_changed_entry_points(old: Schedule, new: Schedule, tournament: str) -> set[str]:
    """Return the groups whose entry point changed, which `overrides` can cause."""
    old_participation, new_participation = (
        old.participation.get(tournament),
        new.participation.get(tournament),
    )
    if old_participation is None or new_participation is None:
        return set()
    return {
        group
        for group, entry_points in old_participation.entry_points.items()
        if new_participation.entry_points.get(group, entry_points) != entry_points
    }


def _iter_configuration_changes(
    old: Configuration, new: Configuration, new_entry_groups: set[str]
) -> Iterator[str]:
    for field, label in _SETUP_FIELD_LABELS.items():
        if getattr(old.setup, field) != getattr(new.setup, field):
            yield f"{label} changed"
    for group, entrant in new.entrants.items():
        if (
            old_entrant := old.entrants.get(group)
        ) and old_entrant.submission != entrant.submission:
            suffix = " or has new overrides, with another entry point"
            yield f"{group} resubmitted{suffix if group in new_entry_groups else ''}"
        elif old_entrant and old_entrant.runtime != entrant.runtime:
            yield f"the compiler or packages of {group} changed"
        elif old_entrant and old_entrant.harness != entrant.harness:
            yield f"the entry point or SDK of {group} changed"
        if old_entrant and old_entrant.ranked != entrant.ranked:
            yield f"{group} is {'now' if entrant.ranked else 'no longer'} ranked"
    if old.is_auto != new.is_auto:
        before, after = ("auto" if each.is_auto else each.repeats for each in (old, new))
        yield f"repeats went from {before} to {after}"
        return
    if old.max_games != new.max_games:
        yield f"max_games went from {old.max_games} to {new.max_games}"
    elif old.repeats != new.repeats and not new.is_auto:
        yield f"repeats went from {old.repeats} to {new.repeats}"
    if new.sampled and not old.sampled:
        yield "the line-ups are now sampled anew for each deal"
    elif new.shuffled and not (old.shuffled or old.sampled):
        yield "the seat order is now drawn for each deal"
    elif old.entrants.keys() == new.entrants.keys() and old.list_seatings() != new.list_seatings():
        yield "the line-ups or their rotation changed"
