"""Run configurations through the real `DealQueue`, with a function in place of the workers."""

from collections import deque

from msgspec.structs import replace

from orchestrator.execution.configuration_run import ConfigurationRun
from orchestrator.execution.deal_queue import DealQueue
from orchestrator.ranking.standings import ResultAggregator
from tests.harness.tournaments import load_game


class MemoryStore(dict):
    """Results by game id, with the part of `Store` that a run reads."""

    def iter_results(self, games):
        return ((game, self.get(game.id)) for game in games)


def simulate_run(
    configurations, seed, play_game, store=None, *, worker_count=1, budget=None, max_game_count=None
):
    """Return the aggregators. `play_game(configuration, game)` returns a `GameResult`.

    With several workers, batches complete out of order. `max_game_count` interrupts the run.
    """
    store = MemoryStore() if store is None else store
    runs = [
        ConfigurationRun(
            index, seed, ResultAggregator(load_game(each.setup.game), each), store or None
        )
        for index, each in enumerate(configurations)
    ]
    queue, batches, game_count = DealQueue(runs, budget), deque(), 0
    aggregators = queue.progress.aggregators
    queue.update_priorities(worker_count)
    while not queue.is_finished:
        if max_game_count is not None and game_count >= max_game_count:
            return aggregators
        while len(batches) < worker_count and queue.peek_memory_mb() is not None:
            batches.append(queue.take_batch())
        batch = batches.pop() if game_count % 3 else batches.popleft()
        for game in batch.games:
            assert game.id not in store
            store[game.id] = play_game(batch.configuration, game)
            aggregators[batch.configuration_id].add_result(game, store[game.id])
        game_count += len(batch.games)
        queue.complete_games(batch, len(batch.games), sum(store[g.id].seconds for g in batch.games))
    queue.stop_at_budget()
    return aggregators


def continue_configuration(configuration, max_games):
    """Return a stopped `configuration` as a later run with `max_games` plans it."""
    repeats = max_games // configuration.games_per_deal
    return replace(configuration, max_games=max_games, repeats=repeats, stop_reason=None)
