import pytest

from orchestrator.errors import UserError
from orchestrator.reporting.leaderboard import describe_fixed_player_faults
from tests.harness.tournaments import create_aggregator, create_result, schedule_tournament

GROUPS = ["a", "b", "c", "d"]


def schedule_with_fillers(directory, settings, fillers="house.py"):
    for name in ("house.py", "other.py"):
        (directory / name).touch()
    text = f"{{game: skittles, params: {{players: 4}}, fixed: {{friend: {fillers}}}, {settings}}}"
    return schedule_tournament(directory, text, GROUPS)


def test_add_fillers_creates_configuration_per_fixed_player(tmp_path):
    configurations = schedule_with_fillers(tmp_path, "groups_per_game: 1", "[house.py, other.py]")
    assert [c.name for c in configurations] == [
        f"players=4 groups_per_game=1 friend={name}" for name in ("house", "other")
    ]
    _, games = create_aggregator(configurations[0])
    assert [game.groups.index("a") for game in games if "a" in game.groups][:4] == [0, 1, 2, 3]


@pytest.mark.parametrize("settings", ["repeats: 6", "max_lineups: 4", "repeats: auto"])
def test_add_fillers_ranks_only_groups(tmp_path, settings):
    (configuration,) = schedule_with_fillers(tmp_path, f"groups_per_game: 2, {settings}")
    aggregator, games = create_aggregator(configuration)
    scores = {"a": 1, "b": 2, "c": 3, "d": 4, "house": 100}
    for game in games:
        assert (len(game.groups), game.groups.count("house")) == (4, 2)
        aggregator.add_result(game, create_result(aggregator, game, map(scores.get, game.groups)))
    rows = [row for row in aggregator.compute_standings() if row.metric == "score"]
    assert [(row.group, row.raw_mean) for row in rows] == [("d", 4), ("c", 3), ("b", 2), ("a", 1)]


def test_describe_fixed_player_faults_includes_filler(tmp_path):
    (configuration,) = schedule_with_fillers(tmp_path, "repeats: 1, groups_per_game: 3")
    aggregator, games = create_aggregator(configuration)
    for game in games:
        result = create_result(aggregator, game, [0] * 4)
        result.group_results[game.groups.index("house")].status = "crash"
        aggregator.add_result(game, result)
    (warning,) = describe_fixed_player_faults([aggregator])
    assert f"house failed in {len(games)} of its games" in warning


def test_build_configurations_requires_free_seat_for_filler(tmp_path):
    with pytest.raises(UserError, match="room for 3 groups beside the `fixed` player"):
        schedule_with_fillers(tmp_path, "groups_per_game: 4")
