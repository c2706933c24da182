"""A `GameSource` that shares worker time fairly, by weighted fair queueing over lanes.

The board's games share one lane, whose weight is the number of groups in it. Each slow group has
its own lane for the board games that it plays in, and so has each group for its requested games.
"""

import math
from collections import deque
from collections.abc import Hashable, Iterable, Sequence
from itertools import count, islice

from msgspec import Struct

from orchestrator.execution.game_queue import estimate_memory_mb
from orchestrator.execution.messages import BATCH_SECONDS
from orchestrator.execution.protocols import Batch
from orchestrator.model.schedule import Configuration, ScheduledGame

SHARED_LANE = "shared"
SLOW_GAME_SECONDS = 10  # after a longer game, the next one of its lane counts as slow
_LOOKAHEAD_COUNT = 100
_configuration_ids = count()


class QueuedConfiguration:
    """A configuration, and the measured cost of its games."""

    def __init__(
        self, configuration: Configuration, seat_count: int, versions: dict[str, int | None]
    ) -> None:
        self.id, self.configuration = next(_configuration_ids), configuration
        self.seat_count, self.versions = seat_count, versions
        self.seconds_per_game = math.inf  # in its latest batch of the shared lane
        self.peak_memory_mb: float | None = None


class Job(Struct, frozen=True, gc=False):
    owner: QueuedConfiguration
    game: ScheduledGame
    lane: Hashable = SHARED_LANE
    is_slow: bool = False

    def list_submissions(self) -> list[tuple[str, str]]:
        entrants = self.owner.configuration.entrants
        return [(group, entrants[group].submission) for group in self.game.groups]


class FairQueue:
    """Implements `GameSource`. It is never finished until `is_finished` is set."""

    def __init__(self) -> None:
        self.is_finished = self.is_board_paused = self.is_paused = False
        self.running_jobs: dict[str, Job] = {}  # by game id
        self.needs_jobs = False  # whether a requeued game awaits `replace_jobs`
        self._lanes: dict[Hashable, deque[Job]] = {}
        self._virtual_seconds: dict[Hashable, float] = {}  # worker time used, over the weight
        self._latest_game_seconds: dict[Hashable, float] = {}  # by lane, except the shared one
        self._shared_weight = self._worker_count = 1
        self._measured_submissions: set[tuple[str, str]] = set()
        self._retry_ids: set[str] = set()
        self._next_jobs: list[Job] = []

    def replace_jobs(self, jobs: Iterable[Job], shared_weight: int) -> None:
        """Set all pending games. Each lane keeps the order of `jobs`."""
        start_seconds = min((self._virtual_seconds[key] for key in self._lanes), default=0)
        lanes: dict[Hashable, deque[Job]] = {}
        for job in {job.game.id: job for job in jobs}.values():
            if job.game.id not in self.running_jobs:
                lanes.setdefault(job.lane, deque()).append(job)
        for key in lanes.keys() - self._lanes.keys():  # an idle lane earns no credit
            self._virtual_seconds[key] = max(self._virtual_seconds.get(key, 0), start_seconds)
        self._lanes, self._shared_weight, self.needs_jobs = lanes, max(1, shared_weight), False

    def count_pending_games(self) -> int:
        return sum(map(len, self._lanes.values())) + len(self.running_jobs)

    def update_priorities(self, worker_count: int) -> None:
        self._worker_count = worker_count

    def peek_memory_mb(self) -> float | None:
        keys = sorted(self._lanes, key=lambda key: (self._virtual_seconds[key], key == SHARED_LANE))
        batches = (self._select_jobs(key) for key in keys if not self.is_paused)
        self._next_jobs = next(filter(None, batches), [])
        if not self._next_jobs:
            return None
        owner = self._next_jobs[0].owner
        return estimate_memory_mb(owner.seat_count, owner.peak_memory_mb)

    def _select_jobs(self, key: Hashable) -> list[Job]:
        lane, running_jobs = self._lanes[key], self.running_jobs.values()
        if self.is_board_paused and lane[0].owner.configuration.tournament:
            return []
        if key != SHARED_LANE:
            # Slow games leave one worker to the others.
            slow_count = sum(map(self._is_slow, running_jobs))
            is_blocked = self._is_slow(lane[0]) and slow_count >= max(1, self._worker_count - 1)
            return [] if is_blocked or any(j.lane == key for j in running_jobs) else [lane[0]]
        # A submission may be slow until it is measured, so it occupies one worker at most.
        blocked = {each for job in running_jobs for each in job.list_submissions()}
        blocked -= self._measured_submissions
        candidates = [
            job
            for job in islice(lane, _LOOKAHEAD_COUNT)
            if blocked.isdisjoint(job.list_submissions())
        ]
        if not candidates or not self._is_predictable(first := candidates[0]):
            return candidates[:1]
        batch_size = max(1, int(BATCH_SECONDS / first.owner.seconds_per_game))
        jobs = (job for job in candidates if job.owner is first.owner and self._is_predictable(job))
        return list(islice(jobs, batch_size))

    def _is_slow(self, job: Job) -> bool:
        return job.is_slow or self._latest_game_seconds.get(job.lane, 0) > SLOW_GAME_SECONDS

    def _is_predictable(self, job: Job) -> bool:
        return (
            job.lane == SHARED_LANE
            and job.game.id not in self._retry_ids
            and self._measured_submissions.issuperset(job.list_submissions())
        )

    def take_batch(self) -> Batch:
        jobs, first = self._next_jobs, self._next_jobs[0]
        owner, lane = first.owner, self._lanes[first.lane]
        for job in jobs:
            lane.remove(job)
            self.running_jobs[job.game.id] = job
        if not lane:
            del self._lanes[first.lane]
        # An infinite estimate keeps the pool from queueing another batch behind this one.
        seconds = owner.seconds_per_game * len(jobs) if self._is_predictable(first) else math.inf
        memory_mb = estimate_memory_mb(owner.seat_count, owner.peak_memory_mb)
        return Batch(owner.id, owner.configuration, [job.game for job in jobs], memory_mb, seconds)

    def complete_games(
        self, batch: Batch, game_count: int, seconds: float = 0, memory_mb: float = 0
    ) -> None:
        if not seconds:  # `discard_game` has removed a failed game
            return
        jobs = [self.running_jobs.pop(game.id) for game in batch.games[:game_count]]
        owner, lane = jobs[0].owner, jobs[0].lane
        owner.peak_memory_mb = max(owner.peak_memory_mb or 0, memory_mb)
        if lane == SHARED_LANE:
            owner.seconds_per_game = seconds / game_count
        else:
            self._latest_game_seconds[lane] = seconds
        self._virtual_seconds[lane] += seconds / (self._shared_weight if lane == SHARED_LANE else 1)
        self._measured_submissions.update(each for job in jobs for each in job.list_submissions())

    def discard_game(self, game_id: str) -> None:
        del self.running_jobs[game_id]

    def requeue_games(
        self, batch: Batch, games: Sequence[ScheduledGame], *, is_retry: bool = False
    ) -> None:
        for game in games:
            self.discard_game(game.id)
            self.needs_jobs = True
            if is_retry:
                self._retry_ids.add(game.id)
