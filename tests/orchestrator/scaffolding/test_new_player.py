import json
import shutil

import pytest

from engines import catalog
from orchestrator.errors import UserError
from orchestrator.scaffolding.new_player import write_starter

LANGUAGES = ["python", "java", "cpp"]

requires_compilers = pytest.mark.skipif(
    not (shutil.which("javac") and shutil.which("g++")), reason="requires javac and g++"
)


@pytest.fixture
def play_game(cli, tmp_path):
    """Return a function that plays a game with a fixed seed, and returns its seats."""

    def get_seats(*arguments):
        process = cli("play", *arguments, "--json", "--seed", 1, cwd=tmp_path)
        return json.loads(process.stdout)["seats"]

    return get_seats


def write_starters(game_name, directory):
    """Write each starter to `directory/LANGUAGE`, and return the main files by language."""
    game = catalog.load(game_name)
    return {name: write_starter(game, directory / name, name)[0] for name in LANGUAGES}


def list_faulty_seats(seats):
    return [seat for seat in seats if seat["status"] != "ok" or seat["illegal"]]


@requires_compilers
@pytest.mark.slow
def test_gossip_starters_score_without_faults(tmp_path, play_game):
    write_starters("gossip", tmp_path)
    seats = play_game("gossip", *LANGUAGES, "-p", "turns=30", "--limit", "memory_mb=256")
    assert not list_faulty_seats(seats)
    for language in LANGUAGES:
        assert sum(seat["score"] for seat in seats if seat["group"] == language) > 30 * 100


@requires_compilers
@pytest.mark.slow
def test_skittles_starters_score_equally_in_java_and_cpp(tmp_path, play_game):
    write_starters("skittles", tmp_path)
    java_seats, cpp_seats = (
        play_game("skittles", language, "trader", "python") for language in ("java", "cpp")
    )
    assert not list_faulty_seats(java_seats + cpp_seats)
    assert [seat["score"] for seat in java_seats] == [seat["score"] for seat in cpp_seats]


@requires_compilers
@pytest.mark.slow
def test_mapset_starters_play_both_roles_and_redirect_stdout(tmp_path, play_game):
    paths = write_starters("mapset", tmp_path)
    for language, statement in (
        ("java", 'System.out.print("{}\\n{");'),
        ("cpp", 'printf("{}\\n{");'),
    ):
        source = paths[language].read_text()
        paths[language].write_text(source.replace("return values;", f"{statement}return values;"))
    for lineup in ("python", "java"), ("java", "cpp"), ("cpp", "python"):
        seats = play_game("mapset", *lineup, "-p", "n=7", "-p", "rounds=3")
        assert not list_faulty_seats(seats)
        assert [seat["score"] for seat in seats] == [7, 7]
        assert ["{}" in seat["log"] for seat in seats] == [name != "python" for name in lineup]


def test_write_starter_writes_nothing_if_any_file_exists(tmp_path):
    (tmp_path / "tourney").mkdir()
    (tmp_path / "tourney/Seat.java").write_text("original")
    with pytest.raises(UserError, match=r"Seat\.java exists"):
        write_starter(catalog.load("gossip"), tmp_path, "java")
    assert [path.read_text() for path in tmp_path.rglob("*.java")] == ["original"]


def test_write_starter_lists_available_languages_for_unknown_language(tmp_path):
    with pytest.raises(UserError, match="available languages: cpp, java, python"):
        write_starter(catalog.load("gossip"), tmp_path, "rust")
