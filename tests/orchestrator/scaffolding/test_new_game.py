import subprocess
import sys

import pytest
from click.testing import CliRunner

from engines import catalog
from orchestrator.authoring import conformance
from orchestrator.cli import tourney
from orchestrator.errors import UserError
from orchestrator.scaffolding.new_game import write_game


@pytest.mark.parametrize(
    ("name", "directory", "expected_path"),
    [("nim", "nim", "nim"), ("nim", "a b/games", "a b/games/nim"), ("big-nim", ".", "big-nim")],
)
def test_write_game_output_loads_by_either_path(tmp_path, name, directory, expected_path):
    assert write_game(name, tmp_path / directory) == tmp_path / expected_path
    for reference in (directory, expected_path):
        game = catalog.load(reference, tmp_path)
        assert (game.name, game.directory) == (name.replace("-", "_"), tmp_path / expected_path)
    for path in (tmp_path / expected_path).rglob("*.*"):
        assert b"game_template" not in path.read_bytes() + path.name.encode()


def test_write_game_twice_makes_parent_directory_ambiguous(tmp_path):
    write_game("nim", tmp_path)
    write_game("hex", tmp_path)
    with pytest.raises(catalog.GameLoadError):
        catalog.load(str(tmp_path))


@pytest.mark.parametrize(
    "name", ["", "../up", "2048", "class", "é", "a b", "gossip", "Gossip", "sdk"]
)
def test_write_game_rejects_invalid_or_reserved_name(tmp_path, name):
    with pytest.raises(UserError, match="name"):
        write_game(name, tmp_path)
    assert not any(tmp_path.iterdir())


def test_write_game_overwrites_nothing(tmp_path):
    rules_path = write_game("nim", tmp_path) / "rules.py"
    rules_path.write_text("original")
    with pytest.raises(UserError, match="not empty"):
        write_game("nim", tmp_path)
    with pytest.raises(UserError, match="cannot write"):
        write_game("nim", rules_path)
    assert rules_path.read_text() == "original"


def test_write_game_output_passes_its_tests(tmp_path):
    command = [sys.executable, "-m", "pytest", "-q"]
    process = subprocess.run(command, cwd=write_game("nim", tmp_path), capture_output=True)
    assert b"2 passed" in process.stdout, process.stdout.decode()


def test_test_game_fails_after_rule_change_until_golden_is_updated(tmp_path, monkeypatch):
    monkeypatch.setattr(conformance, "_DEFAULT_EFFORT", conformance.Effort(2, hash_seeds=()))
    game_directory = write_game("bids", tmp_path)
    rules_path = game_directory / "rules.py"
    rules_path.write_text(rules_path.read_text("utf-8").replace("+= prize", "+= 1"), "utf-8")
    arguments = ["test-game", str(game_directory)]
    result = CliRunner().invoke(tourney, arguments)
    assert result.exit_code == 1
    assert f"tourney test-game {game_directory} --update-golden" in result.stdout
    assert CliRunner().invoke(tourney, [*arguments, "--update-golden"]).exit_code == 0
    assert CliRunner().invoke(tourney, arguments).exit_code == 0
