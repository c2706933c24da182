"""Deal keys, game ids, and the lazy sequence of a configuration's games."""

import hashlib
import hmac
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from engines.api import Deal
from orchestrator.model.hashing import encode_canonical, hash_value
from orchestrator.model.pairings import PairingSampler
from orchestrator.model.schedule import Configuration, Entrant, ScheduledGame


class DealSequence:
    """The deals of one tournament at one grid point."""

    def __init__(self, seed: str, tournament: str, params: dict[str, Any]) -> None:
        self._seed = seed.encode()
        self._scope_hash = hash_value([tournament, params])

    def derive_key(self, repeat: int) -> bytes:
        return hmac.digest(self._seed, f"{self._scope_hash} {repeat}".encode(), "sha256")[:16]


def hash_participants(setup_hash: str, entrants: Iterable[Entrant]) -> bytes:
    """Hash `setup_hash` together with the submissions of `entrants`, in order."""
    participants = [(e.group, e.submission, e.runtime, e.harness) for e in entrants]
    return hashlib.sha256(encode_canonical([setup_hash, participants])).digest()


def compute_game_id(key: bytes, participants_hash: bytes) -> str:
    # The prefix prevents a spreadsheet from parsing an id as a number.
    return "g" + hashlib.blake2s(key + participants_hash, digest_size=10).hexdigest()


class GameSequence:
    """The games of one configuration, generated lazily: a schedule may have millions."""

    def __init__(self, seed: str, configuration: Configuration) -> None:
        self.configuration = configuration
        self.deals = DealSequence(seed, configuration.tournament, configuration.setup.params)
        self._setup_hash = hash_value(configuration.setup)
        self._template = configuration.list_seatings()
        self._pairings = PairingSampler(configuration) if configuration.paired_positions else None
        is_random = configuration.sampled or configuration.shuffled
        self._shared_seatings = [] if is_random else self._hash_seatings(self._template)

    def _hash_seatings(
        self, seatings: Iterable[tuple[int, tuple[str, ...]]]
    ) -> list[tuple[int, tuple[str, ...], bytes]]:
        get_entrant = self.configuration.entrants.__getitem__
        return [
            (rotation, groups, hash_participants(self._setup_hash, map(get_entrant, groups)))
            for rotation, groups in seatings
        ]

    def _permute_groups(self, key: bytes) -> list[tuple[int, tuple[str, ...], bytes]]:
        """Apply a uniformly random permutation of the groups, which keeps the template's balance.

        Sorting by a keyed hash gives the same permutation in every Python version.
        """
        deal = Deal(key)
        names = sorted(self.configuration.entrants.keys() - set(self.configuration.fillers))
        permuted_names = sorted(names, key=lambda name: deal.secret(f"line-up {name}"))
        substitute = dict(zip(names, permuted_names, strict=True)).__getitem__
        return self._hash_seatings(
            (rotation, tuple(map(substitute, groups))) for rotation, groups in self._template
        )

    def _shuffle_lineups(self, key: bytes) -> list[tuple[int, tuple[str, ...], bytes]]:
        """Give each line-up a uniformly random order that is independent of the other line-ups.

        Adding or removing a group therefore keeps the game ids of the line-ups without it.
        """
        deal, lineups = Deal(key), []
        for lineup in self.configuration.lineups:
            label = f"seat order {hash_value(lineup)}"
            sort_keys = {group: deal.secret(f"{label} {group}") for group in lineup}
            lineups.append(tuple(sorted(lineup, key=sort_keys.__getitem__)))
        return self._hash_seatings(replace(self.configuration, lineups=lineups).list_seatings())

    def _insert_fillers(self, groups: tuple[str, ...], repeat: int) -> tuple[str, ...]:
        """Put the fillers around `groups`, which keep their order and move one seat per deal."""
        fillers = self.configuration.fillers
        offset = repeat % (len(fillers) + 1)
        return fillers[:offset] + groups + fillers[offset:]

    def list_games_for_deal(self, repeat: int) -> list[ScheduledGame]:
        key = self.deals.derive_key(repeat)
        if self._pairings:
            index_in_sweep = repeat % self._pairings.deals_per_sweep
            sweep_key = self.deals.derive_key(repeat - index_in_sweep)
            lineups = self._pairings.draw_lineups(sweep_key, index_in_sweep)
            seatings = self._hash_seatings((0, lineup) for lineup in lineups)
        elif self.configuration.sampled:
            seatings = self._permute_groups(key)
        elif self.configuration.shuffled:
            seatings = self._shuffle_lineups(key)
        else:
            seatings = self._shared_seatings
        if self.configuration.fillers:
            seatings = self._hash_seatings(
                (rotation, self._insert_fillers(groups, repeat)) for rotation, groups, _ in seatings
            )
        return [
            ScheduledGame(compute_game_id(key, participants_hash), key, repeat, rotation, groups)
            for rotation, groups, participants_hash in seatings
        ]

    def __iter__(self) -> Iterator[ScheduledGame]:
        for repeat in range(self.configuration.repeats):
            yield from self.list_games_for_deal(repeat)
