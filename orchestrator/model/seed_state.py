"""Stored state of the seeds: per-tournament overrides, and the deals that are public."""

from msgspec import Struct

# The (group, submission hash) pairs that may play each published deal sequence or instance file.
RevealedDeals = dict[str, set[tuple[str, str]]]


class SeedOverride(Struct, frozen=True):
    """A seed that `--new-seed` or `--keep-deals` assigned to one tournament."""

    seed: str
    course_seed: str | None  # the override applies while the file's `seed:` has this value
