from pathlib import Path

import pytest

from orchestrator.config.course import load_course
from orchestrator.errors import UserError
from orchestrator.model.schedule import Entrant
from orchestrator.scheduling.configurations import build_configurations, check_total_size
from tests.harness.tournaments import schedule_tournament

ROOT = Path(__file__).parents[3]


def list_sizes(configurations):
    return [configuration.axes["groups_per_game"] for configuration in configurations]


@pytest.mark.parametrize(
    ("name", "configuration_count", "game_count"),
    [("gossip", 32, 1536), ("skittles", 64, 48_000), ("mapset", 6, 3600)],
)
def test_build_configurations_matches_example_course_sizes(name, configuration_count, game_count):
    course = load_course(ROOT / "examples" / "course" / f"{name}.yaml")
    (tournament,) = course.tournaments
    roles = tuple(role.name for role in tournament.game.roles)
    entrants = {group: Entrant(group, "", roles) for group in "abcdef"}
    configurations = build_configurations(course, tournament, entrants, {}, [], "none", "")
    assert course.submissions.resolve() == (ROOT / "submissions").resolve()
    assert (
        len(configurations),
        sum(configuration.game_count for configuration in configurations),
    ) == (configuration_count, game_count)


def test_build_configurations_sets_names_and_default_sizes(tmp_path):
    assert [
        configuration.name
        for configuration in schedule_tournament(tmp_path, "{game: gossip}", "abc")
    ] == [
        "turns=120 groups_per_game=1",
        "turns=120 groups_per_game=3",
    ]
    assert list_sizes(
        schedule_tournament(tmp_path, "{game: skittles, params: {players: [2, 7]}}", "abcde")
    ) == [2, 4]
    assert list_sizes(schedule_tournament(tmp_path, "{game: skittles}", "a")) == [1]
    assert [
        configuration.name
        for configuration in schedule_tournament(tmp_path, "{game: mapset, params: {n: 5}}", "ab")
    ] == ["n=5"]


def test_build_configurations_merges_equal_sizes(tmp_path):
    text = "{game: gossip, groups_per_game: [1, 2, all - 1, All]}"
    assert list_sizes(schedule_tournament(tmp_path, text, "abc")) == [1, 2, 3]


def test_build_configurations_rotates_each_lineup(tmp_path):
    (configuration,) = schedule_tournament(tmp_path, "{game: gossip, groups_per_game: all}", "cab")
    assert ["".join(groups) for _, groups in configuration.list_seatings()] == ["abc", "bca", "cab"]


def test_build_configurations_supports_solo_and_team_games(tmp_path):
    solo, teams = schedule_tournament(tmp_path, "{game: PUZZLE, params: {seats: [1, 4]}}", "abc")
    assert (solo.name, solo.lineups) == ("seats=1", [("a",), ("b",), ("c",)])
    assert teams.lineups == [("a", "b"), ("a", "c"), ("b", "c")]


def test_build_configurations_neither_rotates_nor_samples_pairings(tmp_path):
    roles_by_group = {"a": ("guesser",), "c": ("adversary",)}
    (configuration,) = schedule_tournament(
        tmp_path, "{game: mapset, max_lineups: 1}", "abc", roles_by_group=roles_by_group
    )
    assert configuration.list_seatings() == [(0, ("a", "b")), (0, ("a", "c")), (0, ("b", "c"))]


def test_build_configurations_selects_named_groups(tmp_path):
    text = "{game: gossip, groups: [b, Jos\xe9, x], groups_per_game: all}"
    (configuration,) = schedule_tournament(
        tmp_path, text, ["a", "b", "Jose\u0301"], invalid_groups=["x"]
    )
    assert configuration.lineups == [("Jose\u0301", "b")]


def test_build_configurations_skips_invalid_groups(tmp_path):
    assert list_sizes(
        schedule_tournament(
            tmp_path, "{game: gossip, groups_per_game: [2, 3]}", "ab", invalid_groups="c"
        )
    ) == [2]
    assert (
        schedule_tournament(
            tmp_path, "{game: gossip, groups_per_game: all-1}", "a", invalid_groups="b"
        )
        == []
    )
    assert schedule_tournament(tmp_path, "{game: skittles}", "", invalid_groups="a") == []
    assert schedule_tournament(tmp_path, "{game: mapset}", "a", invalid_groups="b") == []


def test_build_configurations_creates_one_configuration_per_fixed_player(tmp_path):
    for name in ("binary", "a"):
        (tmp_path / name).mkdir()
    text = "{game: mapset, params: {n: 5}, fixed: {adversary: [binary, a]}}"
    binary, name_conflict = schedule_tournament(tmp_path, text, "ab")
    assert binary.name == "n=5 adversary=binary"
    assert binary.lineups == [("a", "binary"), ("b", "binary")]
    assert name_conflict.lineups == [("a", "fixed/a"), ("b", "fixed/a")]
    assert [entrant.fixed for entrant in name_conflict.entrants.values()] == [False, False, True]
    with pytest.raises(UserError, match="binary cannot play adversary"):
        schedule_tournament(tmp_path, text, "ab", roles_by_group={"binary": ("guesser",)})


@pytest.mark.parametrize(
    ("text", "groups", "message"),
    [
        ("{game: gossip}", [], "there are no submissions in"),
        ("{game: gossip, groups: [tem1]}", ["team1"], "there is no group 'tem1'.*mean 'team1'"),
        ("{game: gossip, groups_per_game: 3}", "ab", "is 3, but the tournament has 2 groups"),
        ("{game: gossip, groups_per_game: all-1}", "a", "only one group"),
        ("{game: skittles, groups_per_game: all}", "abcdef", "has room for 5 groups"),
        ("{game: mapset}", "a", "each role needs a different group"),
        ("{game: mapset, repeats: 1e6}", "abcde", "at least 20,000,000 games"),
        (
            "{game: gossip, groups_per_game: 13, max_lineups: 1e5}",
            map(str, range(40)),
            "26,000,000",
        ),
    ],
)
def test_build_configurations_reports_infeasible_tournament(tmp_path, text, groups, message):
    with pytest.raises(UserError, match=f"t.yaml:2: .*{message}"):
        schedule_tournament(tmp_path, text, groups)


def test_check_total_size_sums_all_tournaments(tmp_path):
    half = schedule_tournament(tmp_path, "{game: mapset, repeats: 1e6}", "abc")
    check_total_size(half)
    with pytest.raises(UserError, match="12,000,000 games"):
        check_total_size(half + half)
