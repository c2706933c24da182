"""Standings of the shipped Skittles players, on the real rules and in process."""

import msgspec
import pytest

from orchestrator.model.game_ids import GameSequence
from orchestrator.model.schedule import ScheduledGame
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.services.local_session import LocalOptions, open_local_session
from tests.harness.skittles_games import GAME, play_game
from tests.harness.tournaments import schedule_tournament


def play_tournament(tmp_path, settings, copy_counts):
    """Return the rows for `score`, by player name."""
    groups = [f"{name}-{index}" for name, count in copy_counts.items() for index in range(count)]
    (configuration,) = schedule_tournament(tmp_path, f"{{game: skittles, {settings}}}", groups)
    params = msgspec.convert(configuration.setup.params, GAME.params)
    aggregator = ResultAggregator(GAME, configuration)
    for scheduled_game in GameSequence("seed", configuration):
        aggregator.add_result(scheduled_game, play_game(params, scheduled_game))
    rows = aggregator.compute_standings()
    return {name: [row for row in rows if row.group.startswith(name)] for name in copy_counts}


def test_play_game_matches_scores_of_sandboxed_players():
    """The in-process seats must draw the same random numbers as real ones."""
    groups = "trader", "trader", "taster"
    options = LocalOptions(["players=3", "packet=30", "colors=4"], sandbox="native", seed="1")
    with open_local_session("skittles", options) as session:
        params = msgspec.convert(session.setup.params, GAME.params)
        players, referee = session.build_players(groups), session.create_referee()
        for deal in map(session.create_deal, range(5)):
            expected_scores = [seat.score for seat in referee.play_game(deal, players).seats]
            names = tuple(f"{group}-{index}" for index, group in enumerate(groups))
            result = play_game(params, ScheduledGame("id", deal.key, 0, 0, names))
            assert sorted(each.score for each in result.group_results) == sorted(expected_scores)


@pytest.mark.parametrize(
    ("group_count", "seat_count", "settings"),
    [(4, 3, "repeats: 60"), (6, 5, "repeats: 50"), (12, 3, "repeats: 30, max_lineups: 12")],
)
def test_compute_standings_ranks_helpers_above_traders(tmp_path, group_count, seat_count, settings):
    settings += f", params: {{players: {seat_count}, packet: 30, colors: 4}}"
    copy_counts = dict.fromkeys(["helper", "trader"], group_count // 2)
    helpers, traders = play_tournament(tmp_path, settings, copy_counts).values()
    assert sum(row.rank for row in helpers) < sum(row.rank for row in traders)
    assert sum(row.mean for row in helpers) > sum(row.mean for row in traders)
    if group_count < 2 * seat_count - 2:  # in so small a class, help lowers the raw rank
        assert sum(row.raw_mean for row in helpers) < sum(row.raw_mean for row in traders)


def test_compute_standings_separates_no_copies_with_crashing_group(tmp_path):
    settings = "params: {packet: 20}, max_lineups: 13, repeats: 12"
    rows = play_tournament(tmp_path, settings, {"taster": 11, "crasher": 1})
    assert {(row.rank_best, row.rank_worst) for row in rows["taster"]} == {(1, 11)}
    assert rows["crasher"][0].rank_best == 12
