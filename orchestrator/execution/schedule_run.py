"""Plays the games of a `GameQueue` into a store, and maintains the run's progress."""

import time
from collections.abc import Callable, Mapping

from orchestrator.execution.cluster import Cluster
from orchestrator.execution.dispatcher import Dispatcher
from orchestrator.execution.game_queue import GameQueue
from orchestrator.execution.messages import NodeRequirements
from orchestrator.execution.progress import RunProgress
from orchestrator.execution.protocols import Batch
from orchestrator.execution.worker_pool import WorkerPool
from orchestrator.model.schedule import ScheduledGame
from orchestrator.model.stored_game import EncodedGame
from orchestrator.storage.store import Store
from orchestrator.submissions.builder import Build

_STATUS_INTERVAL_SECONDS = 0.2
_MAX_REQUESTED_CORES = 256  # from an autoscaler, unless `max_workers` is set


class StoreSink:
    """A `ResultSink` that commits each game before it counts as progress."""

    def __init__(self, store: Store, progress: RunProgress) -> None:
        self.store, self.progress = store, progress

    def store_games(self, games: list[EncodedGame]) -> None:
        self.store.add_games(games)

    def add_games(self, batch: Batch, games: list[EncodedGame], seconds: float) -> None:
        self.progress.add_games(batch.configuration_id, batch.games, games, seconds)

    def add_failure(self, batch: Batch, game: ScheduledGame, error_message: str) -> None:
        self.progress.add_failure(batch.configuration, game, error_message)

    def add_worker_error(self, host: str, error_message: str) -> None:
        self.progress.add_worker_error(host, error_message)


def play_games(
    cluster: Cluster,
    store: Store,
    queue: GameQueue,
    progress: RunProgress,
    requirements: NodeRequirements,
    builds: Mapping[tuple[str, str], Build],
    max_workers: int | None,
    on_update: Callable[[], None],
) -> None:
    """Play until `queue` is finished. `on_update` is called often, and may add to `queue`."""
    cluster.request_cores(min(max_workers or _MAX_REQUESTED_CORES, queue.game_count))
    pool = WorkerPool(cluster, requirements, max_workers)
    pool.add_builds(builds)
    next_status_time = 0.0

    def update_progress() -> None:
        nonlocal next_status_time
        if time.monotonic() >= next_status_time:
            progress.worker_statuses = pool.list_statuses()
            progress.remaining_worker_seconds = queue.estimate_remaining_seconds(
                include_unreleased=True
            )
            next_status_time = time.monotonic() + _STATUS_INTERVAL_SECONDS
        on_update()

    Dispatcher(pool, queue, StoreSink(store, progress)).run(update_progress)
    pool.close()
