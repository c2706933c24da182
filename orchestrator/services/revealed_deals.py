"""Keeps new submissions from playing the deals and instance files that `publish` revealed."""

import shlex
from collections.abc import Collection, Iterator

from msgspec import Struct

from orchestrator.config.course import Course
from orchestrator.errors import UserError
from orchestrator.model.game_ids import DealSequence
from orchestrator.model.hashing import hash_value
from orchestrator.model.schedule import Schedule
from orchestrator.storage.store import Store

_FILE_KEY_PREFIX = "file "


class RevealedDealsError(UserError):
    """A submission that is newer than a publication is scheduled on its deals."""


class _Exposure(Struct):
    """The deal sequence or instance file that publishing a configuration reveals."""

    key: str
    tournament: str
    game: str
    entrants: set[tuple[str, str]]  # group names and submission hashes


def _iter_exposures(
    schedule: Schedule, tournament_names: Collection[str] | None = None
) -> Iterator[_Exposure]:
    for configuration in schedule.configurations:
        name, setup = configuration.tournament, configuration.setup
        if tournament_names is not None and name not in tournament_names:
            continue
        deals = DealSequence(schedule.get_seed(name), name, setup.params)
        entrants = {(e.group, e.submission) for e in configuration.entrants.values() if not e.fixed}
        yield _Exposure(hash_value(deals.derive_key(0)), name, setup.game, entrants)
        for value in setup.params.values():
            if isinstance(value, dict) and "text" in value:  # an instance file, under any seed
                key = f"{_FILE_KEY_PREFIX}{hash_value(value['text'])}"
                yield _Exposure(key, name, setup.game, entrants)


def list_revealed_tournaments(store: Store, schedule: Schedule) -> list[str]:
    """Return the tournaments whose deals `publish` has revealed."""
    deal_keys = {key for key in store.read_revealed_deals() if not key.startswith(_FILE_KEY_PREFIX)}
    names = (each.tournament for each in _iter_exposures(schedule) if each.key in deal_keys)
    return list(dict.fromkeys(names))


def mark_deals_revealed(store: Store, schedule: Schedule) -> None:
    """Record the schedule's deals and instance files as revealed, and who may play them."""
    allowed_entrants = store.read_revealed_deals()
    for exposure in _iter_exposures(schedule):
        allowed_entrants.setdefault(exposure.key, set()).update(exposure.entrants)
    store.write_revealed_deals(allowed_entrants)


def allow_revealed_deals(
    store: Store, schedule: Schedule, tournament_names: Collection[str]
) -> None:
    """Apply `--keep-deals`: the entrants of these tournaments may play what is revealed."""
    allowed_entrants = store.read_revealed_deals()
    for exposure in _iter_exposures(schedule, tournament_names):
        if exposure.key in allowed_entrants:
            allowed_entrants[exposure.key] |= exposure.entrants
    store.write_revealed_deals(allowed_entrants)


def format_only_options(tournament_names: Collection[str]) -> str:
    return " ".join(f"--only {shlex.quote(name)}" for name in tournament_names)


def check_revealed_deals(
    course: Course, store: Store, schedule: Schedule, tournament_names: Collection[str]
) -> None:
    """Raise `RevealedDealsError` if these tournaments may not be played as scheduled."""
    allowed_entrants = store.read_revealed_deals()
    violations = [
        (exposure, group)
        for exposure in _iter_exposures(schedule, tournament_names)
        for group, _ in exposure.entrants - allowed_entrants.get(exposure.key, exposure.entrants)
    ]
    if not violations:
        return
    options = format_only_options(dict.fromkeys(exposure.tournament for exposure, _ in violations))
    groups = ", ".join(sorted({f"{exposure.game}/{group}" for exposure, group in violations}))
    is_file = [exposure.key.startswith(_FILE_KEY_PREFIX) for exposure, _ in violations]
    remedies = ["replace the instance files"] if any(is_file) else []
    if not all(is_file):
        has_seed = course.seed is not None
        remedies.append(
            f"change `seed:` in {course.path}" if has_seed else f"pass --new-seed {options}"
        )
    raise RevealedDealsError(
        f"these submissions are new or changed since `tourney publish` revealed the deals: "
        f"{groups}.\nTo play on new deals, {' and '.join(remedies)}. "
        f"If staff made the change themselves, pass --keep-deals {options}."
    )
