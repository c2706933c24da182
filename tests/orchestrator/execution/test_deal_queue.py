"""Where `repeats: auto` and `--budget` stop, with synthetic results and a simulated clock."""

import random
from itertools import groupby
from types import SimpleNamespace

import pytest

from orchestrator.execution import budget as budget_module
from orchestrator.execution.budget import Budget
from orchestrator.model.results import GameResult, GroupResult
from orchestrator.model.schedule import StopReason
from orchestrator.ranking.overall import compute_overall_standings
from orchestrator.reporting.leaderboard import list_warnings
from tests.harness.simulated_run import MemoryStore, continue_configuration, simulate_run
from tests.harness.tournaments import schedule_tournament

SKILL_GAPS = {10: 5.0, 20: 0.4, 30: 0.0}  # between adjacent groups, by `packet`


def schedule_grid(directory, settings="repeats: auto, max_games: 1800"):
    text = f"{{game: skittles, params: {{players: 3, packet: [10, 20, 30]}}, {settings}}}"
    return schedule_tournament(directory, text, list("0123"))


def play_game(configuration, game):
    packet, rng = configuration.setup.params["packet"], random.Random(game.id)
    results = [
        GroupResult(g, "friend", 1, rng.gauss(int(g) * SKILL_GAPS[packet]), {}, "ok", 0, 0)
        for g in game.groups
    ]
    return GameResult("", packet / 100, {}, results)


def summarize_run(aggregators):
    standings = [aggregator.compute_standings() for aggregator in aggregators]
    configurations = [aggregator.configuration for aggregator in aggregators]
    return configurations, standings, compute_overall_standings(aggregators)


@pytest.fixture
def clock(monkeypatch):
    """Advances by each game's duration."""
    clock = SimpleNamespace(seconds=0.0)

    def play_timed_game(configuration, game):
        result = play_game(configuration, game)
        clock.seconds += result.seconds
        return result

    clock.monotonic, clock.play_game = lambda: clock.seconds, play_timed_game
    monkeypatch.setattr(budget_module, "time", clock)
    return clock


def test_deal_queue_stops_each_configuration_when_settled_or_at_max_games(tmp_path):
    aggregators = simulate_run(schedule_grid(tmp_path), "seed", play_game)
    distinct, close, identical = (aggregator.configuration for aggregator in aggregators)
    assert distinct.stop_reason == close.stop_reason == StopReason.SETTLED
    assert distinct.repeats < close.repeats < identical.repeats
    assert (identical.stop_reason, identical.game_count) == (StopReason.MAX_GAMES, 1800)
    assert list_warnings(aggregators) == []
    overall = compute_overall_standings(aggregators)
    assert [(row.group, row.rank_best, row.rank_worst) for row in overall] == [
        ("3", 1, 1),
        ("2", 2, 2),
        ("1", 3, 3),
        ("0", 4, 4),
    ]


def test_deal_queue_gives_same_standings_for_any_workers_and_interruptions(tmp_path):
    configurations, expected_store = schedule_grid(tmp_path), MemoryStore()
    expected = summarize_run(simulate_run(configurations, "seed", play_game, expected_store))
    store = MemoryStore()
    for _ in range(3):
        interrupted = simulate_run(
            configurations, "seed", play_game, store, worker_count=3, max_game_count=130
        )
        assert list_warnings(interrupted)[0].startswith("Provisional")
    resumed = simulate_run(configurations, "seed", play_game, store, worker_count=50)
    assert summarize_run(resumed) == expected
    assert store == expected_store


def test_deal_queue_continues_only_unsettled_configurations_after_raised_max_games(tmp_path):
    store = MemoryStore()
    first = simulate_run(schedule_grid(tmp_path), "seed", play_game, store)
    raised = [continue_configuration(aggregator.configuration, 2400) for aggregator in first]
    game_count = len(store)
    *_, identical = simulate_run(raised, "seed", play_game, store)
    assert len(store) == game_count + 600
    assert identical.configuration.final_deal_counts == (150, 200)


@pytest.mark.parametrize("settings", ["repeats: auto, max_games: 1800", "repeats: 100"])
def test_deal_queue_ends_within_budget_on_whole_even_deals(tmp_path, clock, settings):
    configurations, store = schedule_grid(tmp_path, settings)[1:], MemoryStore()
    for _ in range(2):
        start_time = clock.seconds
        aggregators = simulate_run(configurations, "s", clock.play_game, store, budget=Budget(40))
        assert 30 < clock.seconds - start_time <= 40
        deal_counts = [aggregator.deal_count for aggregator in aggregators]
        assert max(deal_counts) - min(deal_counts) <= 1
        assert len(store) == sum(deal_counts) * configurations[0].games_per_deal
        assert bool(list_warnings(aggregators)) != configurations[0].is_auto


def test_deal_queue_leaves_standings_provisional_if_budget_allows_too_few_deals(tmp_path, clock):
    aggregators = simulate_run(schedule_grid(tmp_path), "s", clock.play_game, budget=Budget(12))
    assert all(0 < each.deal_count < 5 for each in aggregators)
    assert list_warnings(aggregators)[0].startswith("Provisional")


def test_deal_queue_abandons_deal_that_exceeds_budget(tmp_path, clock):
    configurations = schedule_grid(tmp_path, "repeats: 5")[2:]
    [aggregator] = simulate_run(configurations, "s", clock.play_game, budget=Budget(5))
    assert (aggregator.deal_count, clock.seconds < 5) == (0, True)


@pytest.mark.parametrize(("group_count", "is_interleaved"), [(12, True), (30, False)])
def test_deal_queue_plays_games_in_sequence_for_large_class(tmp_path, group_count, is_interleaved):
    groups, game_names = list(map(str, range(group_count))), []
    configurations = [
        *schedule_tournament(tmp_path, "{game: skittles, repeats: 2, max_lineups: 6}", groups),
        *schedule_tournament(tmp_path, "{game: gossip, groups_per_game: 1, repeats: 2}", groups),
    ]

    def record_game(configuration, game):
        game_names.append(configuration.setup.game)
        return GameResult("", 0.1, {}, [])

    simulate_run(configurations, "s", record_game)
    assert (len(list(groupby(game_names))) > 2) == is_interleaved


@pytest.mark.parametrize(("submission_count", "expected"), [(100, 82), (10_000, 67)])
def test_reserve_shutdown_shortens_the_time_for_games(clock, submission_count, expected):
    assert Budget(100).reserve_shutdown(submission_count).get_remaining_seconds(0) == expected
