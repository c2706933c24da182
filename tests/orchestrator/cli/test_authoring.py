"""The commands in the authors' guide and in the output of `new-game`, through the command line."""

import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from orchestrator.scaffolding.new_game import write_game

REPOSITORY_ROOT = Path(__file__).resolve().parents[3]
EXAMPLES_DIRECTORY = REPOSITORY_ROOT / "examples" / "games"


@pytest.fixture
def run_tourney(cli, tmp_path):
    """Return a function that runs `tourney` in `tmp_path`, and returns its stdout."""
    return lambda *arguments: cli(*arguments, cwd=tmp_path).stdout


def parse_seat_statuses(json_output):
    return [(seat["status"], seat["illegal"]) for seat in json.loads(json_output)["seats"]]


def read_csv_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.slow
def test_new_game_prints_working_commands(run_tourney):
    lines = re.findall(r"^  tourney (.*)", run_tourney("new-game", "bids", "next term"), re.M)
    commands = {arguments[0]: arguments for arguments in map(shlex.split, lines)}
    assert list(commands) == ["test-game", "play", "run", "protocol"]
    assert "matches golden.txt" in run_tourney(*commands["test-game"])
    assert parse_seat_statuses(run_tourney(*commands["play"], "--json")) == [("ok", 0)] * 2
    assert "bids" in run_tourney(*commands["run"], "--dry-run")
    assert "### → `bid`" in run_tourney(*commands["protocol"])
    run_tourney("new", "next term", "mine")
    output = run_tourney("play", "next term", "mine", "--json")
    assert parse_seat_statuses(output) == [("ok", 0)] * 2


def test_guide_game_conforms_and_plays(run_tourney, tmp_path):
    guide = (REPOSITORY_ROOT / "docs" / "writing-a-game.md").read_text("utf-8")
    section = guide.partition("## A whole game")[2].partition("\n## ")[0]
    for name, code in re.findall(r"`([\w/]+\.py)`:\n\n```python\n(.*?)```", section, re.S):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(code)
    test_command, play_command = map(shlex.split, re.findall(r"^tourney (.*)", section, re.M))
    assert "note:" not in run_tourney(*test_command)
    assert parse_seat_statuses(run_tourney(*play_command, "--json")) == [("ok", 0)] * 2


@pytest.mark.parametrize("name", ["tour", "tricks"])
def test_example_game_is_one_file_of_under_120_lines(name):
    (source_path,) = (EXAMPLES_DIRECTORY / name).glob("*.py")
    assert len(source_path.read_text("utf-8").splitlines()) < 120


def test_run_plays_example_games_and_new_game(run_tourney, tmp_path):
    # The three courses are merged into one, because Ray starts slowly.
    tournaments = {}
    example_directories = [EXAMPLES_DIRECTORY / name for name in ("tour", "tricks")]
    for directory in *example_directories, write_game("bids", tmp_path):
        shutil.copytree(directory / "submissions", tmp_path / "submissions", dirs_exist_ok=True)
        course = yaml.safe_load((directory / "tournaments.yaml").read_text())
        for name, settings in course["tournaments"].items():
            tournaments[name] = settings | {"game": str(directory / settings["game"]), "repeats": 3}
    shutil.copytree(EXAMPLES_DIRECTORY / "tour" / "instances", tmp_path / "instances")
    (tmp_path / "tournaments.yaml").write_text(
        yaml.safe_dump({"seed": 1, "tournaments": tournaments})
    )

    run_tourney("run", "--workers", "1")
    run_tourney("verify")

    games = read_csv_rows(tmp_path / "results" / "games.csv")
    assert {row["tournament"] for row in games} == {"tour", "tricks", "bids"}
    assert {(row["status"], row["illegal"]) for row in games} == {("ok", "0")}
    assert {row["seats"] for row in games if row["tournament"] == "tricks"} == {"2"}
    standings = read_csv_rows(tmp_path / "results" / "standings.csv")
    scattered = [row for row in standings if "scattered" in row["configuration"]]
    assert {row["metric"] for row in scattered} == {"score", "longest_leg", "long_legs"}
    lengths = {row["rank"]: float(row["mean"]) for row in scattered if row["metric"] == "score"}
    assert lengths["1"] < lengths["2"]
