import pytest

from engines import catalog
from orchestrator.config.course import load_course, load_course_settings
from orchestrator.errors import UserError
from orchestrator.scaffolding.new_game import write_game
from sandbox.limits import Limits
from tests.harness.tournaments import load_game, parse_course


def test_load_course_applies_defaults(tmp_path):
    course = parse_course(tmp_path, "tournaments: {t: {game: gossip}}")
    (tournament,) = course.tournaments
    assert (course.submissions, course.sandbox) == (tmp_path / "submissions", "auto")
    assert (course.seed, course.image, course.preload) == (None, None, ("numpy",))
    assert (
        tournament.repeats,
        tournament.rotate,
        tournament.max_lineups,
        tournament.groups,
        tournament.game_directory,
    ) == (20, True, 100, None, None)
    assert [point.params for point in tournament.grid] == [{"turns": 120}]


def test_load_course_merges_tournament_and_course_limits(tmp_path):
    course = parse_course(
        tmp_path,
        "seed: 007\npreload: []\nlimits: {move_seconds: 1, memory_mb: 64}\n"
        "tournaments: {2024: {game: mapset, groups: [no, 1.10], limits: {move_seconds: 5}}}",
    )
    (tournament,) = course.tournaments
    assert tournament.limits == Limits(move_seconds=5, memory_mb=64)
    assert (course.seed, course.preload, tournament.name) == ("007", (), "2024")
    assert list(tournament.groups) == ["no", "1.10"]


def test_expand_grid_joins_grids_without_duplicate_points(tmp_path):
    grids = "[{players: [3, 5], packet: 100}, {players: [5, 7], colors: [5, 10]}]"
    (tournament,) = parse_course(
        tmp_path, f"tournaments: {{t: {{game: skittles, params: {grids}}}}}"
    ).tournaments
    assert [tuple(point.axes.values()) for point in tournament.grid] == [
        (3, 100, 5),
        (5, 100, 5),
        (5, 100, 10),
        (7, 100, 5),
        (7, 100, 10),
    ]


def test_expand_grid_reads_instance_files_and_wrapped_lists(tmp_path):
    (tmp_path / "maps").mkdir()
    for name in ("b.txt", "a.txt", ".DS_Store"):
        (tmp_path / "maps" / name).write_text(name)
    grid = "{board: {files: maps/*}, weights: {value: [1, 2]}}"
    (tournament,) = parse_course(
        tmp_path, f"tournaments: {{t: {{game: PUZZLE, params: {grid}}}}}"
    ).tournaments
    assert tournament.game_directory == load_game("puzzle").directory
    assert tournament.instance_files == [tmp_path / "maps/a.txt", tmp_path / "maps/b.txt"]
    assert [point.axes for point in tournament.grid] == [
        {"board": "a.txt", "weights": [1, 2]},
        {"board": "b.txt", "weights": [1, 2]},
    ]
    assert tournament.grid[1].params["board"] == {"name": "b.txt", "text": "b.txt"}


def test_expand_grid_adds_directories_only_to_ambiguous_file_names(tmp_path):
    for name in ("maps/a/x.txt", "maps/b/x.txt", "maps/b/y.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tournament,) = parse_course(
        tmp_path, "tournaments: {t: {game: PUZZLE, params: {board: {files: 'maps/*/*'}}}}"
    ).tournaments
    assert [point.params["board"] for point in tournament.grid] == [
        {"name": "a/x.txt", "text": "maps/a/x.txt"},
        {"name": "b/x.txt", "text": "maps/b/x.txt"},
        {"name": "y.txt", "text": "maps/b/y.txt"},
    ]


HUNDRED_VALUES = list(range(1, 101))


@pytest.mark.parametrize(
    ("game", "line", "expected_message"),
    [
        ("gossip", "repeat: 3", "4: unknown key 'repeat'.*'repeats'"),
        ("gossip", "repeats: 0", "4: repeats: must be >= 1"),
        ("gossip", "params: {turn: 3}", "4: unknown key 'turn'.*'turns'"),
        ("gossip", "params:\n      turns:\n      - 5\n      - 0", "7: turns: must be >= 1"),
        ("gossip", "params: {turns: []}", "4: turns is an empty list"),
        ("gossip", "groups: []", "4: groups is an empty list"),
        ("gossip", "groups_per_game: [1, most]", "4: groups_per_game takes"),
        ("gossip", "groups_per_game: ''", "4: groups_per_game takes"),
        ("gossip", "limits: {memory: 1}", "4: unknown key 'memory'.*'memory_mb'"),
        ("mapset", "fixed: {guesser: t.yaml, adversary: t.yaml}", "4: fixed takes every role"),
        ("gosip", "", "3: 'gosip' is neither a game"),
        ("mapset", "groups_per_game: 2", "4: mapset has one group per role"),
        ("mapset", "fixed: {adversery: x}", "4: unknown key.*'adversary'"),
        ("mapset", "fixed: {adversary: staff/x}", "4: the fixed player .* does not exist"),
        ("PUZZLE", "params: {weights: [1, 2]}", r"4: .*write \{value: "),
        ("PUZZLE", "params: {board: {files: maps/*}}", "4: no file matches"),
        ("gossip", "repeats: 1e12", "2: .*the limit is 10,000,000"),
        (
            "skittles",
            f"params: {{packet: {HUNDRED_VALUES}, colors: {HUNDRED_VALUES}, players: [2, 3]}}",
            "4: .*10,000",
        ),
    ],
)
def test_load_course_reports_invalid_tournament_with_line(tmp_path, game, line, expected_message):
    with pytest.raises(UserError, match=f"t.yaml:{expected_message}"):
        parse_course(tmp_path, f"tournaments:\n  t:\n    game: {game}\n    {line}\n")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "needs the key 'tournaments'"),
        ("tournaments:", "tournaments is empty"),
        ("tournaments:\n  game: gossip", "2: game belongs to a tournament"),
        ("tournaments:\n  t:\n    repeats: 2", "2: the tournament 't' needs the key 'game'"),
        ("preload: numpy, scipy\ntournaments: {t: {game: gossip}}", "1: preload takes modules"),
    ],
)
def test_load_course_reports_invalid_structure(tmp_path, text, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parse_course(tmp_path, text)


def test_load_course_reports_missing_file(tmp_path):
    with pytest.raises(UserError, match=r"cannot read .*none\.yaml"):
        load_course(tmp_path / "none.yaml")


def test_load_course_settings_reads_no_staff_files(tmp_path):
    path = tmp_path / "t.yaml"
    path.write_text(
        "image: course\nlimits: {memory_mb: 64}\ntournaments:\n  a: {game: games/secret}\n"
        "  b: {game: mapset, fixed: {adversary: staff/x}, limits: {move_seconds: 5}}"
    )
    course = load_course_settings(path, catalog.load("mapset"))
    assert (course.image, course.limits) == ("course", Limits(move_seconds=5, memory_mb=64))
    assert load_course_settings(path, catalog.load("gossip")).limits == Limits(memory_mb=64)


def test_load_course_settings_finds_game_by_parent_directory(tmp_path):
    directory = write_game("dice", tmp_path / "games")
    course = parse_course(tmp_path, "tournaments: {t: {game: games, limits: {move_seconds: 5}}}")
    (tournament,) = course.tournaments
    assert tournament.game_directory == directory.resolve()
    assert load_course_settings(course.path, tournament.game).limits == Limits(move_seconds=5)


def test_load_course_rejects_only_different_games_with_one_name(tmp_path):
    for parent in "ab":
        write_game("dice", tmp_path / parent)
    text = "tournaments: {t: {game: a/dice}, u: {game: SECOND/dice}}"
    assert len(parse_course(tmp_path, text.replace("SECOND", "a")).tournaments) == 2
    with pytest.raises(UserError, match="another game named dice"):
        parse_course(tmp_path, text.replace("SECOND", "b"))
