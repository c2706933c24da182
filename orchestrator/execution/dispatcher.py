"""The event loop that moves batches from a `GameSource` through workers to a `ResultSink`."""

import time
from collections.abc import Callable

from orchestrator.execution.protocols import GameSource, ResultSink
from orchestrator.execution.retries import RetryPolicy
from orchestrator.execution.worker_pool import BatchCompletion, WorkerFailure, WorkerPool

RECONCILE_INTERVAL_SECONDS = 1.0
_POLL_TIMEOUT_SECONDS = 0.25


class Dispatcher:
    """Single-threaded: add games and builds from `on_iteration`, the source or the sink."""

    def __init__(self, pool: WorkerPool, source: GameSource, sink: ResultSink) -> None:
        self.pool, self.source, self.sink = pool, source, sink
        self._retry_policy = RetryPolicy(source, sink)
        self._reconcile_time = 0.0

    def run(self, on_iteration: Callable[[], None]) -> None:
        """Dispatch until the source is finished, and leave the pool's workers running.

        `on_iteration` is called before every wait, so at least every `_POLL_TIMEOUT_SECONDS`.
        """
        while not self.source.is_finished:
            if time.monotonic() >= self._reconcile_time:
                self._reconcile_workers()
            self._submit_batches()
            on_iteration()
            events = list(self.pool.poll_events(_POLL_TIMEOUT_SECONDS))
            results = [event.result for event in events if isinstance(event, BatchCompletion)]
            if games := [game for result in results for game in result.games]:
                self.sink.store_games(games)
            for event in events:
                if isinstance(event, WorkerFailure):
                    self._handle_worker_failure(event)
                else:
                    self._handle_completion(event)

    def _reconcile_workers(self) -> None:
        for failure in self.pool.reconcile_workers():
            self._handle_worker_failure(failure)
        self.source.update_priorities(self.pool.count_ready_workers())
        self.pool.check_availability()
        self._reconcile_time = time.monotonic() + RECONCILE_INTERVAL_SECONDS

    def _submit_batches(self) -> None:
        while (memory_mb := self.source.peek_memory_mb()) is not None:
            if (slot := self.pool.select_slot(memory_mb)) is None:
                return
            self.pool.submit_batch(slot, self.source.take_batch())

    def _handle_completion(self, completion: BatchCompletion) -> None:
        batch, result = completion.batch, completion.result
        self.sink.add_games(batch, result.games, result.seconds)
        self.source.complete_games(batch, len(result.games), result.seconds, result.memory_mb)
        unplayed_games = batch.games[len(result.games) :]
        if result.error_message is not None:
            failed_game = unplayed_games.pop(0)
            if result.is_engine_error:
                self._retry_policy.fail_game(batch, failed_game, result.error_message)
            else:
                self._retry_policy.retry_games(batch, [failed_game], result.error_message)
        self._retry_policy.requeue_games(batch, unplayed_games)

    def _handle_worker_failure(self, failure: WorkerFailure) -> None:
        if batch := failure.running_batch:
            self._retry_policy.retry_games(batch, batch.games, failure.error_message)
        for batch in failure.queued_batches:
            self._retry_policy.requeue_games(batch, batch.games)
        self.sink.add_worker_error(failure.host, failure.error_message)
