"""The report of `tourney check`."""

import re
import subprocess
import sys

import pytest

NATIVE = "--sandbox", "native", "-p", "rounds=1", "-p", "n=30"
PLAYER = """import os, time
from engines.mapset.player import Adversary
class Player(Adversary):
    def mapping(self, previous):
        %s
        return [1] * 30
"""
COURSE = """tournaments: {main: {game: mapset}}
limits: {move_seconds: 7}
overrides: {mapset/g7: {entry: "b.py"}}
"""


def test_check_applies_overrides_and_shows_usage(cli, tmp_path):
    (tmp_path / "g7").mkdir()
    (tmp_path / "g7/a.py").write_text(PLAYER % "1 / 0")
    (tmp_path / "g7/b.py").write_text(PLAYER % "data = b'x' * (100 << 20); time.sleep(0.3)")
    (tmp_path / "course.yaml").write_text(COURSE)
    report = cli("check", "mapset", "g7", "--from", "course.yaml", *NATIVE, cwd=tmp_path).stdout
    assert "adversary: b.py:Player" in report
    assert "`overrides` in the course file sets: entry" in report
    assert re.search(r"limit +10 +7 +600 +512\n", report)
    [row] = [line.split()[1:] for line in report.splitlines() if line.split()[0] == "adversary"]
    _, move_seconds, game_seconds, memory_mb = map(float, row)
    assert 0 < move_seconds <= game_seconds
    assert 100 <= memory_mb < 200
    assert "Not reproducible" not in report


def test_check_reports_irreproducible_and_unused_players(cli, tmp_path):
    (tmp_path / "player.py").write_text(PLAYER % "return [1 + b % 30 for b in os.urandom(30)]")
    (tmp_path / "other.py").write_text(PLAYER % "pass")
    report = cli("check", "mapset", tmp_path, *NATIVE).stdout
    assert "Not reproducible" in report
    assert "Not playing: other.py:Player" in report


@pytest.mark.parametrize(
    ("statement", "expected_cause"),
    [("os.fork()", "start another process"), ("import absent", "ask staff to install it")],
)
def test_check_prints_cause_before_traceback(cli, tmp_path, statement, expected_cause):
    (tmp_path / "player.py").write_text(PLAYER % statement)
    report = cli("check", "mapset", tmp_path, *NATIVE, status=1).stdout
    assert report.index(expected_cause) < report.index("Traceback")


def test_check_flushes_verdict_before_next_submission(tmp_path):
    (tmp_path / "a.ipynb").touch()
    (tmp_path / "b.py").write_text(PLAYER % "time.sleep(1000)")
    arguments = "check", "mapset", "a.ipynb", "b.py", "--limit", "move_seconds=30", *NATIVE
    command = [sys.executable, "-m", "orchestrator.cli", *arguments]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "FAIL a.ipynb\n"
        process.terminate()
        assert "b.py" not in process.stdout.read()
