import io
import random
import shlex
import shutil
import subprocess
import time

import pytest
from msgspec.msgpack import encode
from rich.cells import cell_len
from rich.console import Console

from engines import catalog
from orchestrator.dashboard.leaderboards import LeaderboardPanel
from orchestrator.dashboard.screen import Screen
from orchestrator.execution.progress import RunProgress, WorkerStatus
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.results import GameResult, GroupResult, SeatLog
from orchestrator.model.stored_game import EncodedGame
from orchestrator.ranking.standings import ResultAggregator
from tests.harness import course

UNSAFE_NAME = "[red]\x1b[2J\n漢字"


@pytest.fixture
def large_run_progress(configure):
    """Return the progress of a run with 40 groups, 200 configurations and 64 workers."""
    groups, rng = [UNSAFE_NAME, *(f"group {index}" for index in range(39))], random.Random(1)
    game = catalog.load("skittles")
    aggregators = [
        ResultAggregator(game, configure(groups, 8, f"t{index // 20}", index + 1))
        for index in range(200)
    ]
    progress = RunProgress(aggregators, [0] * 200)
    for index in range(3):
        scheduled_games = list(GameSequence("s", aggregators[index].configuration))
        encoded_games = [encode_game(scheduled_game, rng) for scheduled_game in scheduled_games]
        progress.add_games(index, scheduled_games, encoded_games, 1.0)
    progress.worker_statuses = [
        WorkerStatus(f"host{index // 4}", "t0 packet=1", True, 0) for index in range(64)
    ]
    return progress


def encode_game(scheduled_game, rng):
    group = scheduled_game.groups[0]
    score = rng.gauss(100 * (group == UNSAFE_NAME), 9)
    group_result = GroupResult(group, "friend", 2, score, {"enjoyment": 1}, "ok", 0, 0)
    result = encode(GameResult("h", 1, {}, [group_result]))
    logs = [SeatLog(UNSAFE_NAME, "friend", "timeout", 0, 1, "", "")]
    return EncodedGame(scheduled_game.id, result, b"", b"", b"", logs)


def render_lines(progress, width, height):
    console = Console(file=io.StringIO(), width=width, height=height)
    console.print(Screen(progress, "docker").render_frame(width, height))
    return console.file.getvalue().splitlines()


@pytest.mark.parametrize(("width", "height"), [(80, 24), (240, 67), (30, 8)])
def test_render_frame_fits_terminal_size(large_run_progress, width, height):
    lines = render_lines(large_run_progress, width, height)
    assert len(lines) <= height and max(map(cell_len, lines)) <= width


def test_render_frame_shows_all_panels_with_names_escaped(large_run_progress):
    text = "\n".join(render_lines(large_run_progress, 160, 40))
    for expected in "960 of 64,000 games", "t0: overall", "±", "host0", "4/4", "timeout", "960x":
        assert expected in text
    assert "1 [red]\\x1b[2J" in text and "\x1b" not in text


def test_render_page_continues_only_final_standings_in_further_columns(large_run_progress):
    panel = LeaderboardPanel(large_run_progress.aggregators[:4], str)
    lines, label = panel.render_page(0, 400, 21)
    text = "".join(segment.text for line in lines for segment in line)
    assert label == ""
    assert (text.count("t0: overall"), text.count("waiting for a complete deal")) == (2, 1)
    assert text.count("●") == 40 + 3 * 20


@pytest.mark.skipif(not shutil.which("tmux"), reason="requires tmux")
@pytest.mark.slow
def test_open_dashboard_updates_terminal_and_ends_with_standings(tmp_path):
    tournament = {"game": "skittles", "params": {"packet": 40}, "repeats": 40}
    course.write_course(tmp_path, {"sweets": tournament}, sandbox="native")
    tmux = ["tmux", "-S", str(tmp_path / "tmux"), "-u"]
    script = (
        f"{shlex.join([*course.TOURNEY_ARGV, 'run', '--workers', '1'])}; echo status $?; sleep 99"
    )
    subprocess.run(
        [*tmux, "new", "-d", "-x80", "-y24", "-c", tmp_path, "sh", "-c", script], check=True
    )
    frames = []
    try:
        for _ in range(2000):
            frames.append(subprocess.check_output([*tmux, "capture-pane", "-p"], text=True))
            if "status" in frames[-1]:
                break
            time.sleep(0.1)
    finally:
        subprocess.run([*tmux, "kill-server"])
    assert any(
        "of 240 games" in frame and "Workers: 1" in frame and "trader" in frame for frame in frames
    )
    for expected in "95% interval", "trader", "report.html", "status 0":
        assert expected in frames[-1]


def test_render_frame_shows_public_names(large_run_progress):
    console = Console(file=io.StringIO(), width=240, height=67)
    screen = Screen(large_run_progress, "docker", lambda group: "calm-otter")
    console.print(screen.render_frame(240, 67))
    text = console.file.getvalue()
    assert "calm-otter (t0)" in text and "group 1" not in text and "[red]" not in text
