"""The `GameSource` of a run: releases deals as the interim analyses and the budget allow."""

import math

from orchestrator.execution.budget import Budget
from orchestrator.execution.configuration_run import ConfigurationRun
from orchestrator.execution.game_queue import GameQueue
from orchestrator.execution.progress import RunProgress
from orchestrator.execution.protocols import Batch
from sandbox.instances.pool import BASE_CAPACITY

# Under a budget, deals are released until each worker has this much work queued.
_QUEUED_SECONDS_PER_WORKER = 2.0
_PENDING_GAMES_PER_WORKER = 2


class DealQueue(GameQueue):
    """`progress` must receive each result before `complete_games` is called for it."""

    def __init__(self, runs: list[ConfigurationRun], budget: Budget | None = None) -> None:
        """Release the first deals of `runs`, which is indexed by configuration id."""
        _prioritize_by_game(runs)
        super().__init__(run.queue for run in runs)
        self.runs, self._budget, self._worker_count = runs, budget, 1
        self.progress = RunProgress(
            [run.aggregator for run in runs], [run.stored_count for run in runs]
        )
        self._result_count = sum(run.stored_count * _get_lineup_size(run) for run in runs)
        for run in runs:
            self._release_stage(run)
        self._release_within_budget()

    @property
    def is_finished(self) -> bool:
        is_over_budget = self._budget is not None and self._budget.is_exceeded(self._result_count)
        return is_over_budget or super().is_finished

    def update_priorities(self, worker_count: int) -> None:
        self._worker_count = max(1, worker_count)
        self._release_within_budget()
        super().update_priorities(worker_count)

    def complete_games(
        self, batch: Batch, game_count: int, seconds: float = 0, memory_mb: float = 0
    ) -> None:
        super().complete_games(batch, game_count, seconds, memory_mb)
        run = self.runs[batch.configuration_id]
        run.has_failed_game |= game_count > 0 and not seconds
        self._result_count += game_count * _get_lineup_size(run)
        if run.is_open_ended and run.is_stage_complete:
            scheduled_count, stored_count = run.configuration.game_count, run.stored_count
            run.analyze_complete_stages()
            tournament = run.configuration.tournament
            self.progress.scheduled_counts[tournament] += (
                run.configuration.game_count - scheduled_count
            )
            self.progress.completed_counts[tournament] += run.stored_count - stored_count
            self._release_stage(run)
        self._release_within_budget()

    def stop_at_budget(self) -> None:
        """End the configurations that the budget cut short. Call this once `is_finished`."""
        for run in self.runs if self._budget else ():
            run.stop_at_budget()

    def _release_stage(self, run: ConfigurationRun) -> None:
        """Release the rest of the stage or, under a budget, only the deals that are stored."""
        stage_deal_count = run.stage_end - run.released_count
        self._release_deals(
            run, run.count_leading_stored_deals() if self._budget else stage_deal_count
        )

    def _release_deals(self, run: ConfigurationRun, deal_count: int) -> None:
        self.add_deals(run.queue.configuration_id, deal_count, run.release_deals(deal_count))
        run.queue.unreleased_count = run.count_unreleased_games()

    def _release_within_budget(self) -> None:
        """Release deals round-robin, while the workers need games and can finish them in time."""
        if self._budget is None:
            return
        remaining_seconds = self._budget.get_remaining_seconds(self._result_count)
        self.progress.remaining_budget_seconds = max(0.0, remaining_seconds)
        capacity = remaining_seconds * (self.progress.compute_parallelism() or self._worker_count)
        queued_seconds = self.estimate_remaining_seconds()
        pending_count = sum(run.queue.pending_count for run in self.runs)
        while runs := self._list_least_advanced_runs():
            previous_counts = [run.released_count for run in runs]
            for run in runs:
                if self._has_enough_work(pending_count, queued_seconds):
                    return
                game_seconds = run.queue.seconds_per_game or 0
                deal_seconds = game_seconds * run.configuration.games_per_deal
                fits = (queued_seconds or 0) + deal_seconds <= capacity
                if fits and game_seconds < remaining_seconds and run.released_count < run.stage_end:
                    pending_count -= run.queue.pending_count
                    self._release_deals(run, 1)
                    self._release_stage(run)
                    pending_count += run.queue.pending_count
                    # An untimed deal counts as enough work, until `pending_count` is low again.
                    is_timed = game_seconds and queued_seconds is not None
                    queued_seconds = (queued_seconds or 0) + deal_seconds if is_timed else None
            if previous_counts == [run.released_count for run in runs]:
                return

    def _has_enough_work(self, pending_count: int, queued_seconds: float | None) -> bool:
        return (
            pending_count >= _PENDING_GAMES_PER_WORKER * self._worker_count
            and (math.inf if queued_seconds is None else queued_seconds)
            >= _QUEUED_SECONDS_PER_WORKER * self._worker_count
        )

    def _list_least_advanced_runs(self) -> list[ConfigurationRun]:
        """List the runs with the fewest released deals, among those that can have more.

        Small deals come first, so that a short budget completes as many as it can.
        """
        runs = [
            run
            for run in self.runs
            if run.queue.unreleased_count
            and not (run.has_failed_game and run.released_count == run.stage_end)
        ]
        min_count = min((run.released_count for run in runs), default=0)
        return sorted(
            (run for run in runs if run.released_count == min_count),
            key=lambda run: run.queue.nominal_size * run.configuration.games_per_deal,
        )


def _get_lineup_size(run: ConfigurationRun) -> int:
    return len(run.configuration.lineups[0])


def _prioritize_by_game(runs: list[ConfigurationRun]) -> None:
    """Play one game after another if a worker may not keep an instance of every submission."""
    game_names = list(dict.fromkeys(run.configuration.setup.game for run in runs))
    submissions = {
        (run.configuration.setup.game, entrant.submission)
        for run in runs
        for entrant in run.configuration.entrants.values()
    }
    if len(submissions) > BASE_CAPACITY:
        for run in runs:
            run.queue.priority = -game_names.index(run.configuration.setup.game)
