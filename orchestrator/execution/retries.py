"""The retry policy for games that the infrastructure failed to finish."""

from collections import Counter
from collections.abc import Sequence

from orchestrator.execution.protocols import Batch, GameSource, ResultSink
from orchestrator.model.schedule import ScheduledGame

MAX_ATTEMPTS = 3


class RetryPolicy:
    def __init__(self, source: GameSource, sink: ResultSink) -> None:
        self._source, self._sink = source, sink
        self._failure_counts = Counter[str]()  # by game id

    def requeue_games(self, batch: Batch, games: Sequence[ScheduledGame]) -> None:
        """Return `games` to the source without counting an attempt.

        Games that failed before are retried with batch size 1, so that one crashing game cannot
        fail the others.
        """
        for game in games:
            self._source.requeue_games(batch, [game], is_retry=game.id in self._failure_counts)

    def retry_games(self, batch: Batch, games: Sequence[ScheduledGame], error_message: str) -> None:
        """Count a failed attempt for each game, and requeue it unless it reached `MAX_ATTEMPTS`."""
        for game in games:
            self._failure_counts[game.id] += 1
            if self._failure_counts[game.id] < MAX_ATTEMPTS:
                self.requeue_games(batch, [game])
            else:
                # Failures are grouped by message, so the message omits the game id.
                summary = f"The game failed after {MAX_ATTEMPTS} attempts."
                self.fail_game(batch, game, f"{summary} Last error: {error_message}")

    def fail_game(self, batch: Batch, game: ScheduledGame, error_message: str) -> None:
        self._failure_counts.pop(game.id, None)
        self._sink.add_failure(batch, game, error_message)
        self._source.complete_games(batch, 1)
