import pytest

from orchestrator.execution.game_queue import GameQueue


def simulate_run(queue, game_seconds, worker_count):
    """Return the games played, the end time, and the estimate of it after each batch."""
    running, played_games, now, estimates = [], [], 0.0, []
    while not queue.is_finished:
        queue.update_priorities(worker_count)
        while len(running) < worker_count and queue.peek_memory_mb() is not None:
            batch = queue.take_batch()
            seconds = game_seconds[batch.configuration_id] * len(batch.games)
            running.append((now + seconds, seconds, batch))
        running.sort(key=lambda entry: entry[0])
        now, seconds, batch = running.pop(0)
        queue.complete_games(batch, len(batch.games), seconds)
        played_games += batch.games
        estimates.append(now + queue.estimate_remaining_seconds() / worker_count)
    return played_games, now, estimates


def test_game_queue_yields_each_pending_game_once(create_queue):
    games, _, _ = simulate_run(GameQueue([create_queue(0, 20, range(14))]), [0.1], 2)
    assert sorted(game.repeat for game in games) == list(range(14, 20))


def test_game_queue_starts_long_games_early_and_estimates_the_end(create_queue):
    queue = GameQueue(map(create_queue, range(3), [20_000, 6, 500]))
    _, end_time, estimates = simulate_run(queue, [0.01, 30, 0.2], 4)
    assert end_time < 1.02 * (200 + 180 + 100) / 4
    assert estimates[len(estimates) // 2] == pytest.approx(end_time, rel=0.15)


def test_add_deals_continues_the_sequence_of_a_longer_schedule(create_queue):
    queue = GameQueue([create_queue(0, 3)])
    queue.add_deals(0, 2)
    games, _, _ = simulate_run(queue, [0.1], 1)
    queue.add_deals(0, 4)
    games += simulate_run(queue, [0.1], 1)[0]
    assert games == simulate_run(GameQueue([create_queue(0, 9)]), [0.1], 1)[0]
    assert queue.game_count == 9


def test_take_batch_drains_the_higher_priority_first(create_queue):
    queue = GameQueue([create_queue(0, 3)])
    queue.add_configuration(create_queue(1, 2, priority=1))
    assert [queue.take_batch().configuration_id for _ in range(5)] == [1, 1, 0, 0, 0]


def test_peek_memory_mb_follows_the_measured_memory(create_queue):
    queue = GameQueue([create_queue(0, 5)])
    queue.complete_games(queue.take_batch(), 1, 1.0, memory_mb=1000)
    assert 1200 < queue.peek_memory_mb() == queue.take_batch().memory_mb < 2000


@pytest.mark.parametrize(
    ("worker_count", "game_count", "expected_size"),
    [(200, 50_000, 1), (400, 50_000, 2), (5000, 50_000, 3), (5000, 5000, 1)],
)
def test_game_queue_lengthens_batches_on_a_large_cluster(
    create_queue, worker_count, game_count, expected_size
):
    queue = GameQueue([create_queue(0, game_count)])
    queue.complete_games(queue.take_batch(), 1, 0.5)
    queue.update_priorities(worker_count)
    assert len(queue.take_batch().games) == expected_size
