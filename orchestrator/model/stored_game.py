"""Encoded and decoded records of a stored game."""

from msgspec import Struct

from orchestrator.model.results import GameResult, SeatLog
from orchestrator.model.schedule import Entrant, GameSetup, ScheduledGame


class GameProvenance(Struct, frozen=True, array_like=True):
    """The inputs of a game, sufficient to replay it after its schedule has been replaced."""

    tournament: str
    configuration: str
    setup_hash: str  # `hash_value` of the `GameSetup`
    scheduled_game: ScheduledGame
    entrants: list[Entrant]  # in the order of `scheduled_game.groups`


class EncodedGame(Struct, array_like=True, gc=False):
    """A finished game. The worker encodes it, to keep that cost out of the dispatcher."""

    id: str
    result: bytes
    provenance: bytes
    curves: bytes
    record: bytes
    logs: list[SeatLog]
    played_at: int | None = None  # Unix time in seconds; None for a game from store format 1
    group_seconds: dict[str, float] = {}  # of `GameOutput`; for scheduling, and not in the store


class StoredGame(Struct, frozen=True):
    provenance: GameProvenance
    setup: GameSetup
    result: GameResult
    record: bytes
    played_at: int | None = None


class GameSummary(Struct, frozen=True, gc=False):
    """One row of a game query."""

    id: str
    tournament: str
    configuration: str
    played_at: int | None
