import random
from types import SimpleNamespace
from unittest import mock

import pytest

from orchestrator.gameplay.referee import BuiltPlayer
from orchestrator.model.results import GameOutput, SeatResult
from orchestrator.services.comparison import MAX_AUTO_DEALS, Side, compare_players
from orchestrator.services.local_session import LocalOptions, open_local_session
from tests.harness.tournaments import load_game


def test_compare_players_attributes_faults_and_prints_nothing(tmp_path, capsys):
    player_path = tmp_path / "crasher.py"
    player_path.write_text(
        "from engines.skittles.player import *\nclass Me(Friend):\n"
        "    def eat(self, request): 1 / 0\n"
    )
    on_deal_completed = mock.Mock()
    options = LocalOptions(["players=2", "packet=5"], sandbox="native", seed="1")
    with open_local_session("skittles", options) as session:
        references = "taster", str(player_path)
        comparison = compare_players(session, references, ["gobbler"], 2, on_deal_completed)
    valid, crashing = (comparison.candidates[side] for side in Side)
    assert (valid.faulty_game_count, valid.first_fault_log) == (0, None)
    assert crashing.faulty_game_count == 4  # 2 deals, in 2 seat rotations
    assert crashing.first_fault_log.group == "crasher"
    assert "ZeroDivisionError" in crashing.first_fault_log.text
    assert on_deal_completed.call_count == 2
    assert capsys.readouterr() == ("", "")


def test_compare_players_plays_a_zero_sum_game_head_to_head(tmp_path):
    pytest.importorskip("pyspiel")
    for name, index in (("high", -1), ("low", 0)):
        (tmp_path / f"{name}.py").write_text(
            "from engines.bridges.libraries.player import *\nclass Me(OpenSpielPlayer):\n"
            f"    def act(self, request): return Action(request.legal_actions[{index}])\n"
        )
    options = LocalOptions(sandbox="native", seed="1")
    with open_local_session("openspiel:matrix_rps", options) as session:
        references = str(tmp_path / "high.py"), str(tmp_path / "low.py")
        comparison = compare_players(session, references, [], 2)
    [score] = comparison.differences
    assert (comparison.opponent_groups, score.a, score.b) == (["low"], -1, 0)  # scissors, rock


def simulate_comparison(seed, lead, deal_count=None):
    """Return the comparison and its game count. A's mean score is `lead` deviations above B's."""
    rng, played_deals = random.Random(seed), []

    def play_game(deal, lineup):
        [player] = lineup
        played_deals.append(deal)
        score = 100 * deal + rng.gauss(player.build.mean_score, 1)
        seat = SeatResult(0, player.group, "friend", score, {}, "ok", 0, 0, "", "")
        return GameOutput([seat], {}, {}, b"")

    players = [
        BuiltPlayer(group, SimpleNamespace(mean_score=mean_score))
        for group, mean_score in (("a", lead), ("b", 0))
    ]
    session = SimpleNamespace(
        game=load_game("skittles"),
        build_players=lambda references: players,
        create_deal=lambda repeat: repeat,
        create_referee=lambda: SimpleNamespace(play_game=play_game, check_lineup=lambda _: None),
    )
    return compare_players(session, ("a", "b"), [], deal_count), len(played_deals)


def test_compare_players_holds_error_level_over_interim_analyses():
    """With the whole error level at each analysis, the rate would be 16%."""
    comparisons = [simulate_comparison(seed, lead=0)[0] for seed in range(600)]
    undecided = [each for each in comparisons if each.differences[0].better is None]
    assert 0.01 < 1 - len(undecided) / len(comparisons) <= 0.05 + (0.05 * 0.95 / 600) ** 0.5
    assert {each.deal_count for each in undecided} == {MAX_AUTO_DEALS}


@pytest.mark.parametrize(("lead", "expected_side"), [(20, Side.A), (-20, Side.B)])
def test_compare_players_stops_at_first_analysis_for_large_difference(lead, expected_side):
    comparison, game_count = simulate_comparison(0, lead)
    assert (comparison.deal_count, game_count) == (5, 10)
    assert comparison.differences[0].better == expected_side


def test_compare_players_stops_at_later_analyses_for_moderate_difference():
    comparisons = [simulate_comparison(seed, lead=1.2)[0] for seed in range(30)]
    assert {10, 20, 40} <= {each.deal_count for each in comparisons} <= {5, 10, 20, 40, 80}
    assert {each.differences[0].better for each in comparisons} == {Side.A}


def test_compare_players_does_not_stop_before_explicit_deal_count():
    comparison, game_count = simulate_comparison(0, lead=20, deal_count=12)
    assert (comparison.deal_count, game_count) == (12, 24)
