"""Estimates a run's duration from a few trial games, which are played locally and not stored."""

import os
import secrets
import time

from msgspec import Struct

from engines.api import Deal
from orchestrator.errors import EngineError
from orchestrator.execution.configuration_run import ConfigurationRun
from orchestrator.execution.deal_queue import DealQueue
from orchestrator.gameplay.referee import BuiltPlayer, Referee
from orchestrator.model.game_ids import GameSequence
from orchestrator.services.planner import RunPlan
from sandbox.errors import SandboxError
from sandbox.instances.pool import InstancePool

_TRIAL_SECONDS = 5.0  # after this, only a tournament's first trial game starts
_TRIAL_GAMES_PER_CONFIGURATION = 4


class DurationEstimate(Struct, frozen=True):
    seconds: float  # if no configuration settles early
    worker_count: int
    trial_game_count: int


def estimate_duration(
    plan: RunPlan, queue: DealQueue, worker_count: int | None
) -> DurationEstimate | None:
    """Return None if there is nothing to play, or no trial game finished."""
    runs = [run for run in queue.runs if run.queue.unfinished_count + run.queue.unreleased_count]
    if not runs:
        return None
    runs.sort(key=lambda run: run.queue.nominal_size)
    deadline, timed_tournaments, trial_game_count = time.monotonic() + _TRIAL_SECONDS, set(), 0
    with InstancePool(plan.sandbox.backend) as pool:
        for run in runs * _TRIAL_GAMES_PER_CONFIGURATION:
            if time.monotonic() < deadline or run.configuration.tournament not in timed_tournaments:
                timed_tournaments.add(run.configuration.tournament)
                trial_game_count += _play_trial_game(plan, run, pool)
    worker_seconds = queue.estimate_remaining_seconds(include_unreleased=True)
    if worker_seconds is None:
        return None
    worker_count = worker_count or len(os.sched_getaffinity(0))
    return DurationEstimate(worker_seconds / worker_count, worker_count, trial_game_count)


def _play_trial_game(plan: RunPlan, run: ConfigurationRun, pool: InstancePool) -> bool:
    """Time a random line-up on a random deal. Return False if the game failed."""
    configuration = run.configuration
    game = secrets.choice(GameSequence(secrets.token_hex(), configuration).list_games_for_deal(0))
    submission_hashes = (configuration.entrants[group].submission for group in game.groups)
    lineup = [
        BuiltPlayer(group, plan.valid_submissions[configuration.setup.game, submission_hash].build)
        for group, submission_hash in zip(game.groups, submission_hashes, strict=True)
    ]
    start_time, previous_waiting_seconds = time.monotonic(), pool.waiting_seconds
    try:
        Referee(pool, run.aggregator.game, configuration.setup).play_game(Deal(game.key), lineup)
    except (EngineError, SandboxError):
        return False
    waiting_seconds = pool.waiting_seconds - previous_waiting_seconds
    # With more groups than a worker has sandbox instances, a line-up often has to start its own.
    miss_rate = max(0, 1 - pool.capacity / len(configuration.entrants))
    starts_per_game = miss_rate * len(configuration.lineups) / configuration.games_per_deal
    seconds = time.monotonic() - start_time - waiting_seconds * (1 - starts_per_game)
    run.queue.record_timing(1, seconds)
    return True
