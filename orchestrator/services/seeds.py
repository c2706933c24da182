"""Resolves each tournament's seed from the course file, the store and the run's options."""

import secrets
from collections.abc import Collection

from msgspec import Struct

from orchestrator.config.course import Course
from orchestrator.errors import UserError
from orchestrator.model.seed_state import SeedOverride
from orchestrator.storage.store import Store

_SEED_BYTES = 16


class Seeds(Struct, frozen=True):
    """The seeds of the tournaments that are not frozen."""

    course_seed: str | None
    secret: str  # the default seed if the course file sets none
    overrides: dict[str, SeedOverride]  # by tournament name

    @property
    def default(self) -> str:
        return self.secret if self.course_seed is None else self.course_seed

    def get_seed(self, tournament_name: str) -> str:
        override = self.overrides.get(tournament_name)
        if override and override.course_seed == self.course_seed:
            return override.seed
        return self.default


def read_seeds(course: Course, store: Store | None) -> Seeds:
    """Return the stored seeds, with a new secret if there is none."""
    secret = store.read_secret() if store else None
    overrides = store.read_seed_overrides() if store else {}
    return Seeds(course.seed, secret or secrets.token_hex(_SEED_BYTES), overrides)


def write_seeds(store: Store, seeds: Seeds) -> None:
    store.write_secret(seeds.secret)
    store.write_seed_overrides(seeds.overrides)


def pin_seeds(seeds: Seeds, pinned_seeds: dict[str, str]) -> Seeds:
    """Return `seeds` with the seed of each tournament in `pinned_seeds` overridden."""
    overrides = {name: SeedOverride(seed, seeds.course_seed) for name, seed in pinned_seeds.items()}
    return Seeds(seeds.course_seed, seeds.secret, seeds.overrides | overrides)


def renew_seeds(
    course: Course, seeds: Seeds, tournament_names: Collection[str], published_seeds: dict[str, str]
) -> Seeds:
    """Apply `--new-seed`. If the file sets `seed:`, it must differ from all `published_seeds`."""
    if course.seed is None:
        return pin_seeds(seeds, dict.fromkeys(tournament_names, secrets.token_hex(_SEED_BYTES)))
    if not published_seeds or course.seed in published_seeds.values():
        raise UserError(f"--new-seed: {course.path} sets `seed:`; change or remove it there")
    return pin_seeds(seeds, dict.fromkeys(tournament_names, course.seed))
