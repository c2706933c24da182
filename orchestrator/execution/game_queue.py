"""A `GameSource` of scheduled games: their order, their batch sizes and their remaining time.

Configurations advance at equal rates, deal by deal, so that standings and costs are known early.
A configuration with long games runs ahead, so that no long game delays the end of the run.
"""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from statistics import median_high

from orchestrator.execution.messages import BATCH_SECONDS
from orchestrator.execution.protocols import Batch
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.schedule import Configuration, ScheduledGame

_MAX_BATCH_SIZE = 1000
# A batch costs the dispatcher about 1 ms, so a large cluster gets longer batches.
_TARGET_BATCHES_PER_SECOND = 400
_MAX_TARGET_SECONDS = 3 * BATCH_SECONDS  # a worker returns the rest of a longer batch unplayed
_UNMEASURED_SEAT_MB = 64
_SEAT_OVERHEAD_MB = 3
_MEMORY_SAFETY_FACTOR = 1.5
_UNSTARTED_SORT_KEY = -2  # below every other key, so that each configuration is timed early


def estimate_memory_mb(seat_count: int, peak_memory_mb: float | None) -> float:
    """Return the memory to reserve for one game. `peak_memory_mb` is None until it is measured."""
    if peak_memory_mb is None:
        return seat_count * _UNMEASURED_SEAT_MB
    return _MEMORY_SAFETY_FACTOR * peak_memory_mb + seat_count * _SEAT_OVERHEAD_MB


class ConfigurationQueue:
    """The pending games of one configuration, and the measured cost of its games."""

    def __init__(
        self,
        configuration_id: int,
        games: GameSequence,
        played_flags: bytearray,
        seat_count: int,
        priority: int = 0,
    ) -> None:
        """Queue each game whose entry in `played_flags`, which covers whole deals, is 0.

        A queue with a higher `priority` is drained before any with a lower one.
        """
        self.configuration_id, self.priority = configuration_id, priority
        self.configuration: Configuration = games.configuration
        self.game_count = self.unfinished_count = self.pending_count = played_flags.count(0)
        self.unreleased_count = 0  # the most games that its owner may still append
        self._games, self._played_flags = games, bytearray(played_flags)
        self._games_per_deal = self.configuration.games_per_deal
        self._next_repeat = 0
        self._ready_games: deque[ScheduledGame] = deque()
        self._requeued_games: deque[ScheduledGame] = deque()
        self._failed_games: deque[ScheduledGame] = deque()  # retried with batch size 1
        self._seat_count = seat_count
        self._timed_count, self._total_seconds, self._peak_memory_mb = 0, 0.0, 0.0
        sizes = [v for v in self.configuration.setup.params.values() if type(v) is int and v > 0]
        self.nominal_size = seat_count * math.prod(sizes)  # a proxy for an unmeasured cost

    @property
    def seconds_per_game(self) -> float | None:
        return self._total_seconds / self._timed_count if self._timed_count else None

    @property
    def memory_mb(self) -> float:
        peak_memory_mb = self._peak_memory_mb if self._timed_count else None
        return estimate_memory_mb(self._seat_count, peak_memory_mb)

    def append_deals(self, deal_count: int, played_flags: bytearray | None = None) -> int:
        """Queue the next `deal_count` deals, and return their number of unplayed games."""
        played_flags = played_flags or bytearray(deal_count * self._games_per_deal)
        game_count = played_flags.count(0)
        self._played_flags += played_flags
        self.game_count += game_count
        self.unfinished_count += game_count
        self.pending_count += game_count
        return game_count

    def take_games(self, max_count: int) -> list[ScheduledGame]:
        if self._failed_games:
            games = [self._failed_games.popleft()]
        else:
            games = [self._pop_game() for _ in range(min(max_count, self.pending_count))]
        self.pending_count -= len(games)
        return games

    def _pop_game(self) -> ScheduledGame:
        if self._requeued_games:
            return self._requeued_games.popleft()
        while not self._ready_games:
            start = self._next_repeat * self._games_per_deal
            flags = self._played_flags[start : start + self._games_per_deal]
            if 0 in flags:
                games = self._games.list_games_for_deal(self._next_repeat)
                pairs = zip(games, flags, strict=True)
                self._ready_games.extend(game for game, is_played in pairs if not is_played)
            self._next_repeat += 1
        return self._ready_games.popleft()

    def requeue_games(self, games: Sequence[ScheduledGame], is_retry: bool) -> None:
        (self._failed_games if is_retry else self._requeued_games).extend(games)
        self.pending_count += len(games)

    def complete_games(self, game_count: int, seconds: float, memory_mb: float) -> None:
        self.unfinished_count -= game_count
        if seconds:
            self.record_timing(game_count, seconds)
            self._peak_memory_mb = max(self._peak_memory_mb, memory_mb)

    def record_timing(self, game_count: int, seconds: float) -> None:
        self._timed_count += game_count
        self._total_seconds += seconds


class GameQueue:
    """Implements `GameSource`. While `is_open` is true, an empty queue is not finished."""

    def __init__(self, queues: Iterable[ConfigurationQueue] = (), *, is_open: bool = False) -> None:
        self.is_open = is_open
        self.game_count = self.unfinished_count = 0  # numbers of games
        self._queues: dict[int, ConfigurationQueue] = {}
        self._seconds_per_worker = math.inf  # the remaining work, divided among the workers
        self._batch_seconds = BATCH_SECONDS
        self._heap: list[tuple[int, float, float, int]] = []  # each queue with pending games
        for queue in queues:
            self.add_configuration(queue)

    @property
    def is_finished(self) -> bool:
        return not self.is_open and not self.unfinished_count

    def add_configuration(self, queue: ConfigurationQueue) -> None:
        if queue.configuration_id in self._queues:
            raise ValueError(f"configuration_id {queue.configuration_id} is already in use")
        self._queues[queue.configuration_id] = queue
        self.game_count += queue.game_count
        self.unfinished_count += queue.unfinished_count
        self._push_queue(queue)

    def add_deals(
        self, configuration_id: int, deal_count: int, played_flags: bytearray | None = None
    ) -> None:
        """Extend a configuration by the `deal_count` deals after its last one."""
        queue = self._queues[configuration_id]
        was_in_heap = queue.pending_count > 0
        game_count = queue.append_deals(deal_count, played_flags)
        self.game_count += game_count
        self.unfinished_count += game_count
        if not was_in_heap:
            self._push_queue(queue)

    def _push_queue(self, queue: ConfigurationQueue) -> None:
        if not queue.pending_count:
            return
        sent_fraction = 1 - queue.pending_count / queue.game_count
        lead = min(1, 3 * (queue.seconds_per_game or 0) / self._seconds_per_worker)
        key = sent_fraction - lead * (1 - sent_fraction) if sent_fraction else _UNSTARTED_SORT_KEY
        entry = -queue.priority, key, -queue.nominal_size, queue.configuration_id
        heapq.heappush(self._heap, entry)

    def update_priorities(self, worker_count: int) -> None:
        if remaining_seconds := self.estimate_remaining_seconds():
            self._seconds_per_worker = remaining_seconds / max(1, worker_count)
        scaled_seconds = worker_count / _TARGET_BATCHES_PER_SECOND
        self._batch_seconds = min(max(BATCH_SECONDS, scaled_seconds), _MAX_TARGET_SECONDS)
        self._heap.clear()
        for queue in self._queues.values():
            self._push_queue(queue)

    def peek_memory_mb(self) -> float | None:
        return self._queues[self._heap[0][-1]].memory_mb if self._heap else None

    def take_batch(self) -> Batch:
        queue = self._queues[heapq.heappop(self._heap)[-1]]
        target_seconds = min(self._batch_seconds, self._seconds_per_worker / 2)
        seconds_per_game = queue.seconds_per_game or math.inf
        batch_size = max(1, min(int(target_seconds / seconds_per_game), _MAX_BATCH_SIZE))
        games = queue.take_games(batch_size)
        self._push_queue(queue)
        estimated_seconds = seconds_per_game * len(games)
        return Batch(
            queue.configuration_id, queue.configuration, games, queue.memory_mb, estimated_seconds
        )

    def complete_games(
        self, batch: Batch, game_count: int, seconds: float = 0, memory_mb: float = 0
    ) -> None:
        self._queues[batch.configuration_id].complete_games(game_count, seconds, memory_mb)
        self.unfinished_count -= game_count

    def requeue_games(
        self, batch: Batch, games: Sequence[ScheduledGame], *, is_retry: bool = False
    ) -> None:
        queue = self._queues[batch.configuration_id]
        was_in_heap = queue.pending_count > 0
        queue.requeue_games(games, is_retry)
        if not was_in_heap:
            self._push_queue(queue)

    def estimate_remaining_seconds(self, *, include_unreleased: bool = False) -> float | None:
        """Return the remaining worker seconds, or None until a game has been timed.

        An untimed configuration is estimated from its `nominal_size`, at the median rate of the
        timed configurations of its game, or else of all games.
        """
        rates_by_game: dict[str, list[float]] = defaultdict(list)
        for queue in self._queues.values():
            if seconds := queue.seconds_per_game:
                rates_by_game[queue.configuration.setup.game].append(seconds / queue.nominal_size)
        if not rates_by_game:
            return None
        median_rates = {game: median_high(rates) for game, rates in rates_by_game.items()}
        default_rate = median_high(rate for rates in rates_by_game.values() for rate in rates)

        def estimate_game_seconds(queue: ConfigurationQueue) -> float:
            rate = median_rates.get(queue.configuration.setup.game, default_rate)
            return queue.seconds_per_game or queue.nominal_size * rate

        return sum(
            (q.unfinished_count + include_unreleased * q.unreleased_count)
            * estimate_game_seconds(q)
            for q in self._queues.values()
        )
