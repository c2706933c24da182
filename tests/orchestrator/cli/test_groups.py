"""`play`, `check` and `compare`, through the command line."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time

import pytest

PLAYER_HEADER = (
    "from engines.skittles.player import *\nclass Me(Friend):\n    def eat(self, request):\n"
)
NATIVE = "--sandbox", "native"


@pytest.fixture
def write_player(tmp_path):
    """Return a function that writes a Skittles player with the given `eat` body."""

    def write_file(method_body):
        path = tmp_path / "me.py"
        path.write_text(f"{PLAYER_HEADER}        {method_body}\n")
        return path

    return write_file


def test_play_json_has_documented_fields_and_same_scores_in_every_sandbox(cli, docker):
    arguments = "play", "gossip", "chatterbox", "mingler", "-p", "turns=8", "--seed", 7, "--json"
    games = [
        json.loads(cli(*arguments, "--sandbox", name).stdout) for name in ("auto", "native", "none")
    ]
    assert [game["sandbox"] for game in games] == ["docker", "native", "none"]
    game = games[0]
    assert (game["game"], game["params"], game["seed"]) == ("gossip", {"turns": 8}, "7")
    assert {
        *("id", "group", "role", "score", "metrics", "status", "illegal", "cpu_seconds", "log")
    } <= game["seats"][0].keys()
    scores = [seat["score"] for seat in game["seats"]]
    assert game["metrics"]["group_score"] == pytest.approx(45.5 + sum(scores) / 90)
    assert all([seat["score"] for seat in other["seats"]] == scores for other in games)


def test_sandbox_option_falls_back_to_native_and_reports_missing_daemon(cli, tmp_path):
    environment = os.environ | {"DOCKER_HOST": f"unix://{tmp_path}/absent"}
    arguments = "play", "skittles", "taster"
    assert "native (Cannot connect to the Docker daemon" in cli(*arguments, env=environment).stderr
    assert "Start it" in cli(*arguments, "--sandbox", "docker", env=environment, status=1).stderr
    output = cli("doctor", env=environment).stdout
    assert "docker: does not work" in output and "native: works" in output


def test_play_deal_is_independent_of_player(cli, write_player, tmp_path):
    random_player = write_player(
        "import random; [random.random() for _ in range(99)]; return Mouthful(0, 1)"
    )
    transcript_path = tmp_path / "transcript.txt"
    start_lines = []
    for player in "taster", random_player:
        cli("play", "skittles", player, "--seed", 3, "--transcript", transcript_path, *NATIVE)
        start_lines.append(transcript_path.read_text().splitlines()[:10])
    assert start_lines[0] == start_lines[1]
    assert start_lines[0][0].startswith('0 <- {"type":"start"') and start_lines[0][5] == "0 -> {}"


def test_play_explains_illegal_reply(cli, write_player):
    output = cli("play", "skittles", write_player("return Mouthful(0, 999)"), *NATIVE).stdout
    assert 'request:  {"type":"eat"' in output
    assert 'reply:    {"color":0,"count":999}' in output
    assert "expected: at most" in output
    output = cli("play", "skittles", write_player("pass"), *NATIVE).stdout
    assert "expected: the field `color`" in output


def test_play_prints_only_player_frames_of_traceback_escaped(cli, write_player):
    player = write_player("raise ValueError('\\x1b[2Jmine')")
    output = cli("play", "skittles", player, *NATIVE).stdout
    assert 'File "me.py", line 4, in eat' in output and "ValueError: \\x1b[2Jmine" in output
    assert output.count('File "') == 1


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["chess", "taster"], "gossip, mapset, skittles"),
        (["skittles", "absent"], "gobbler"),
        (["skittles", "taster", "-p", "colours=3"], "colors"),
        (["skittles", "taster", "--limit", "move_seconds=-1"], "move_seconds"),
        (["skittles", "taster", "taster", "taster", "-p", "players=2"], "room for 2"),
        (["skittles", "taster", "--transcript", "/absent/lines"], "cannot write"),
    ],
)
def test_play_rejects_invalid_arguments(cli, arguments, expected_message):
    assert expected_message in cli("play", *arguments, *NATIVE, status=2).stderr


def test_check_reports_valid_and_invalid_submissions(cli, write_player, tmp_path):
    (tmp_path / "empty").mkdir()
    players = "taster", write_player("1 / 0"), tmp_path / "empty"
    lines = cli("check", "skittles", *players, *NATIVE, status=1).stdout.splitlines()
    assert [line.split()[0] for line in lines if line[0] != " "] == ["ok", "FAIL", "FAIL"]


def test_check_fills_missing_role_with_stub_player(cli, tmp_path):
    player = tmp_path / "a.py"
    player.write_text(
        "from engines.mapset.player import *\nclass A(Adversary):\n"
        "    def mapping(self, previous): return [1] * self.params.n\n"
    )
    assert "plays adversary" in cli("check", "mapset", player, *NATIVE).stdout
    assert "does not play guesser" in cli("play", "mapset", player, *NATIVE, status=2).stderr


def test_compare_pairs_deals(cli):
    def compute_differences(*players):
        options = "--repeats", 6, "-p", "rounds=5", "--seed", 1, "--json", *NATIVE
        return json.loads(cli("compare", "mapset", *players, *options).stdout)["differences"]

    differences = compute_differences("pairs", "pairs")
    assert [(entry["difference"], entry["better"]) for entry in differences] == [(0, None)] * 2
    guesser = compute_differences("plodder", "splitter", "--against", "plodder")[0]
    assert (guesser["role"], guesser["a"], guesser["better"]) == ("guesser", 20, "b")
    assert 0 < guesser["ci_low"] < guesser["difference"] < guesser["ci_high"]


@pytest.mark.parametrize(
    ("modules", "forbidden_modules"),
    [
        ("check, compare, play", {"ray"}),
        ("play", {"jinja2", "rich", "scipy"}),
    ],
)
def test_local_commands_avoid_expensive_imports(modules, forbidden_modules):
    code = f"import sys; from orchestrator.cli.commands import {modules}; print(*sys.modules)"
    imported_modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert forbidden_modules.isdisjoint(imported_modules)


@pytest.mark.skipif(not shutil.which("tmux"), reason="requires tmux")
def test_play_stops_at_breakpoint_in_terminal(write_player, tmp_path):
    player = write_player("breakpoint(); return Mouthful(0, self.hand[0])")
    command = shlex.join(
        [sys.executable, "-m", "orchestrator.cli", "play", "skittles", str(player)]
    )
    script = f"{command} -p colors=1 --sandbox none --no-limits; sleep 99"
    tmux = ["tmux", "-S", str(tmp_path / "tmux")]
    subprocess.run([*tmux, "new", "-d", "-y99", "sh", "-c", script], check=True)
    try:
        for expected, keys in ("(Pdb)", "p self.hand"), ("(100,)", "continue"), ("enjoyment", ""):
            deadline = time.monotonic() + 60
            while expected not in (
                screen := subprocess.check_output([*tmux, "capture-pane", "-p"], text=True)
            ):
                assert time.monotonic() < deadline, screen
                time.sleep(0.05)
            subprocess.run([*tmux, "send-keys", keys, "Enter"], check=True)
    finally:
        subprocess.run([*tmux, "kill-server"])
