"""Keeps the game ids of a store that tourney 0.1.0 wrote. See `submissions.harness`."""

from collections.abc import Iterable

from msgspec.structs import replace

from orchestrator.model.schedule import Configuration, Entrant
from orchestrator.storage.store import Store
from orchestrator.submissions.builder import Build
from orchestrator.submissions.harness import is_legacy_id

LegacyIds = dict[str, str]  # the harness id for each "GAME SUBMISSION_HASH ROLE..."


def load_legacy_ids(store: Store | None) -> LegacyIds:
    """Return the saved ids, or else those in the stored schedule."""
    if store is None:
        return {}
    if (saved_ids := store.read_legacy_ids()) is not None:
        return saved_ids
    schedule = store.find_schedule()
    return {
        _format_key(configuration, entrant): entrant.harness
        for configuration in (schedule.configurations if schedule else ())
        for entrant in configuration.entrants.values()
        if is_legacy_id(entrant.harness)
    }


def save_legacy_ids(store: Store) -> None:
    """Save the ids before the schedule is replaced, so a restored submission keeps its games."""
    store.write_legacy_ids(load_legacy_ids(store))


def apply_legacy_ids(
    configurations: Iterable[Configuration], builds: Iterable[Build], legacy_ids: LegacyIds
) -> list[Configuration]:
    """Return `configurations` with the legacy id for each entrant whose harness is equivalent."""
    equivalent_keys = {(each.submission, each.harness) for each in builds if each.matches_legacy}

    def restore_entrant(configuration: Configuration, entrant: Entrant) -> Entrant:
        legacy_id = legacy_ids.get(_format_key(configuration, entrant))
        if legacy_id and (entrant.submission, entrant.harness) in equivalent_keys:
            return replace(entrant, harness=legacy_id)
        return entrant

    return [
        replace(c, entrants={group: restore_entrant(c, e) for group, e in c.entrants.items()})
        for c in configurations
    ]


def _format_key(configuration: Configuration, entrant: Entrant) -> str:
    return " ".join([configuration.setup.game, entrant.submission, *entrant.roles])
