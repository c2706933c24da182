"""The interfaces through which the dispatcher gets games and delivers their results."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from orchestrator.model.schedule import Configuration, ScheduledGame
from orchestrator.model.stored_game import EncodedGame


class Batch(Struct, frozen=True):
    """Games of one configuration that one worker plays in sequence."""

    configuration_id: int  # workers cache by it, so a source never reuses one
    configuration: Configuration
    games: list[ScheduledGame]
    memory_mb: float  # estimated for one game
    estimated_seconds: float  # infinite until a game of the configuration has been timed


class GameSource(Protocol):
    """Supplies batches. It may gain games at any time, from the dispatcher's thread.

    Every game of a taken batch returns through `complete_games` or `requeue_games`.
    """

    @property
    def is_finished(self) -> bool:
        """Whether no game is pending or in progress, and none will be added."""

    def update_priorities(self, worker_count: int) -> None:
        """Adapt to the number of ready workers. Called about once per second."""

    def peek_memory_mb(self) -> float | None:
        """Return the `memory_mb` of the next batch, or None if no game is pending now."""

    def take_batch(self) -> Batch:
        """Remove and return the batch that `peek_memory_mb` described."""

    def complete_games(
        self, batch: Batch, game_count: int, seconds: float = 0, memory_mb: float = 0
    ) -> None:
        """Account for games that the sink has received. `seconds` is 0 if they failed."""

    def requeue_games(
        self, batch: Batch, games: Sequence[ScheduledGame], *, is_retry: bool = False
    ) -> None:
        """Take back unplayed `games`. With `is_retry`, each needs a batch of size 1."""


class ResultSink(Protocol):
    """Receives each game exactly once, as a result or as a failure."""

    def store_games(self, games: list[EncodedGame]) -> None:
        """Receive all results that arrived together, before `add_games` gets them by batch."""

    def add_games(self, batch: Batch, games: list[EncodedGame], seconds: float) -> None:
        """Receive the results of a prefix of `batch.games`, which took `seconds` in total."""

    def add_failure(self, batch: Batch, game: ScheduledGame, error_message: str) -> None:
        """Receive a game that the engine or the infrastructure could not finish."""

    def add_worker_error(self, host: str, error_message: str) -> None:
        """Receive the reason why a worker was replaced."""
