"""The counters and the time estimate of a run, for display."""

import math
import time
from collections import Counter, deque
from typing import NamedTuple

import msgspec
from msgspec import Struct

from orchestrator.model.results import GameResult
from orchestrator.model.schedule import Configuration, ScheduledGame
from orchestrator.model.stored_game import EncodedGame
from orchestrator.ranking.standings import ResultAggregator
from sandbox.seat_status import SeatStatus

_RATE_WINDOW_SECONDS = 10
_ESTIMATE_WINDOW_SECONDS = 15  # short, so that the estimate soon excludes the cold start
_MIN_RATE_SAMPLES = 20
_decode_result = msgspec.msgpack.Decoder(GameResult).decode


class WorkerStatus(Struct, frozen=True):
    """One worker's current activity."""

    host: str
    description: str
    is_busy: bool
    start_time: float  # `time.monotonic` at the start of the activity


class GameFailure(Struct):
    """Games that failed with the same engine or infrastructure error."""

    configuration: str
    first_game_id: str
    game_count: int = 0


class _RateSample(NamedTuple):
    timestamp: float
    game_count: int  # cumulative
    worker_seconds: float  # cumulative


class RunProgress:
    def __init__(self, aggregators: list[ResultAggregator], stored_counts: list[int]) -> None:
        """Start from the games already stored. Both lists are indexed by configuration id."""
        self.aggregators = aggregators
        self.completed_counts, self.scheduled_counts = (
            Counter[str](),
            Counter[str](),
        )  # game counts by tournament
        for aggregator, stored_count in zip(aggregators, stored_counts, strict=True):
            configuration = aggregator.configuration
            self.completed_counts[configuration.tournament] += stored_count
            self.scheduled_counts[configuration.tournament] += configuration.game_count
        self.played_count = 0  # games of this run only
        self.start_time = time.monotonic()
        self.worker_statuses: list[WorkerStatus] = []
        self.remaining_worker_seconds: float | None = None
        self.remaining_budget_seconds = math.inf
        # Counts by (tournament, group, fault type) and by (host, message); the most recent is last.
        self.fault_counts: dict[tuple[str, str, str], int] = {}
        self.worker_error_counts: dict[tuple[str, str], int] = {}
        self.failures: dict[str, GameFailure] = {}  # by error message
        self._worker_seconds = 0.0
        self._rate_samples: deque[_RateSample] = deque()

    def add_games(
        self,
        configuration_id: int,
        scheduled_games: list[ScheduledGame],
        encoded_games: list[EncodedGame],
        seconds: float,
    ) -> None:
        """Count `encoded_games`, which are the results of a prefix of `scheduled_games`."""
        aggregator = self.aggregators[configuration_id]
        tournament = aggregator.configuration.tournament
        for scheduled_game, encoded_game in zip(scheduled_games, encoded_games, strict=False):
            aggregator.add_result(scheduled_game, _decode_result(encoded_game.result))
            for log in encoded_game.logs:
                if log.kind != SeatStatus.OK:
                    key = tournament, log.group, log.kind
                    self.fault_counts[key] = self.fault_counts.pop(key, 0) + 1
        self.completed_counts[tournament] += len(encoded_games)
        self.played_count += len(encoded_games)
        self._add_rate_sample(seconds)

    def _add_rate_sample(self, batch_seconds: float) -> None:
        now, samples = time.monotonic(), self._rate_samples
        if not samples:
            samples.append(_RateSample(now - batch_seconds, 0, 0))
        self._worker_seconds += batch_seconds
        samples.append(_RateSample(now, self.played_count, self._worker_seconds))
        window_start = now - _ESTIMATE_WINDOW_SECONDS
        while len(samples) > _MIN_RATE_SAMPLES and samples[1].timestamp < window_start:
            samples.popleft()

    def add_failure(
        self, configuration: Configuration, game: ScheduledGame, error_message: str
    ) -> None:
        failure = GameFailure(f"{configuration.tournament} {configuration.name}", game.id)
        self.failures.setdefault(error_message, failure).game_count += 1

    def add_worker_error(self, host: str, error_message: str) -> None:
        key = host, error_message
        self.worker_error_counts[key] = self.worker_error_counts.pop(key, 0) + 1

    def compute_game_rate(self) -> float:
        """Return the games per second over about the last `_RATE_WINDOW_SECONDS`."""
        now, samples = time.monotonic(), self._rate_samples
        if not samples:
            return 0.0
        older_samples = (s for s in reversed(samples) if s.timestamp < now - _RATE_WINDOW_SECONDS)
        start = next(older_samples, samples[0])
        return (self.played_count - start.game_count) / max(now - start.timestamp, 1e-3)

    def compute_parallelism(self) -> float | None:
        """Return the recent worker seconds per second, or None before the first result."""
        if not self._rate_samples:
            return None
        first, last = self._rate_samples[0], self._rate_samples[-1]
        worker_seconds = last.worker_seconds - first.worker_seconds
        return worker_seconds / (last.timestamp - first.timestamp) if worker_seconds > 0 else None

    def estimate_remaining_seconds(self) -> float | None:
        """Convert `remaining_worker_seconds` to wall-clock time, within the budget."""
        parallelism = self.compute_parallelism()
        if self.remaining_worker_seconds is None or parallelism is None:
            return None
        return min(self.remaining_worker_seconds / parallelism, self.remaining_budget_seconds)

    @property
    def is_open_ended(self) -> bool:
        """Whether the run may end before it has played `scheduled_counts`."""
        configurations = (aggregator.configuration for aggregator in self.aggregators)
        return self.remaining_budget_seconds < math.inf or any(
            each.is_auto and not each.stop_reason for each in configurations
        )
