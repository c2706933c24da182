"""A course from its first run to an appeal, through the command line, on Ray."""

import re
import shutil
import signal
import sqlite3
import subprocess
import zipfile
from pathlib import Path

import msgspec
import pytest

from engines import catalog
from orchestrator.cli.commands.run import run_tournaments
from orchestrator.errors import UserError
from orchestrator.model.results import GameResult
from orchestrator.services.run_scope import RunOptions
from orchestrator.storage.store import Store
from tests.harness import course

TOURNAMENTS = {
    "gossip": {"game": "gossip", "params": {"turns": 5}, "groups_per_game": 2, "repeats": 2},
    "skittles": {"game": "skittles", "params": {"packet": [10, 20]}, "repeats": 5},
    "mapset": {"game": "mapset", "params": {"n": 5, "rounds": 4}, "repeats": 1},
}
UNSAFE_GROUP_NAME = "=[bold]\x1b[2Jx"
CRASHING_PLAYER = """from engines.skittles.player import *
class Crasher(Friend):
    def eat(self, request):
        raise ValueError("\\x1b[31m<script>oops")
"""


def parse_game_counts(dry_run_output):
    """Return the total, kept, new and superseded game counts."""
    return [int(n) for n in re.search(r"^total(.*)", dry_run_output, re.MULTILINE)[1].split()[1:]]


def test_cli_handles_course_from_first_run_to_appeal(cli, docker, tmp_path):
    file = course.write_course(tmp_path, TOURNAMENTS)
    file.write_text(file.read_text().replace("seed: 1\n", ""))
    skittles, results = tmp_path / "submissions/skittles", tmp_path / "results"
    shutil.rmtree(skittles / "gobbler")
    with zipfile.ZipFile(skittles / f"{UNSAFE_GROUP_NAME}.zip", "w") as archive:
        archive.writestr("team/player.py", CRASHING_PLAYER)
        archive.writestr("__MACOSX/team/._player.py", "junk")
    (skittles / "empty").mkdir()
    (skittles / "empty/notes.txt").write_text("we ran out of time")
    (skittles / "missing_import.py").write_text(f"import no_such_package\n{CRASHING_PLAYER}")
    game_count = 2 * 2 + 2 * 5 * 3 * 2 + 6

    first_run = cli("run", file)
    assert "Left out: skittles/empty" in first_run.stdout
    assert "No module named 'no_such_package'" in first_run.stdout
    assert "\x1b" not in first_run.stdout + first_run.stderr
    first_words = [line.partition(" ")[0] for line in first_run.stderr.splitlines()]
    # A slow validation also prints its progress.
    stages = [word for word in first_words if word != "Validated"]
    assert stages[:3] == ["Sandbox:", "Building", str(game_count)]
    games = course.read_csv_rows(results)
    assert len({row["game_id"] for row in games}) == game_count
    assert {row["group"] for row in games if row["status"] != "ok"} == {f"'{UNSAFE_GROUP_NAME}"}
    absent_rows = [
        r
        for r in course.read_csv_rows(results, "standings.csv")
        if r["group"] in ("empty", "missing_import")
    ]
    assert absent_rows and all(row["note"] and not row["rank"] for row in absent_rows)
    assert "nan" not in (results / "standings.csv").read_text().lower()

    expected_csv = (results / "games.csv").read_bytes()
    assert f"0 games to play, {game_count} kept" in cli("run", file).stderr
    cli("run", file, "--only", "mapset")
    cli("report", results)
    assert (results / "games.csv").read_bytes() == expected_csv
    assert f"{game_count} games verified, 0 differ" in cli("verify", results).stdout

    with (skittles / "trader/player.py").open("a") as player:
        player.write("# resubmitted\n")
    dry_run_output = cli("run", file, "--dry-run").stdout
    assert parse_game_counts(dry_run_output) == [game_count, game_count - 40, 40, 40]
    assert "trader resubmitted" in dry_run_output

    cli("publish", results)
    assert "Changed since: trader resubmitted" in cli("run", file).stderr
    assert (results / "games.csv").read_bytes() == expected_csv
    assert parse_game_counts(cli("run", file, "--dry-run", "--new-seed").stdout) == [
        game_count,
        0,
        game_count,
        game_count,
    ]
    assert "40 games to play" in cli("run", file, "--keep-deals").stderr
    assert [row["score"] for row in course.read_csv_rows(results)] == [
        row["score"] for row in games
    ]

    crashed_ids = [row["game_id"] for row in games if row["status"] == "crash"]
    game_id = next(
        r["game_id"] for r in games if r["group"] == "trader" and r["game_id"] in crashed_ids
    )
    rerun = cli("rerun", game_id, "--results", results)
    assert "The result is the same" in rerun.stdout and "changed" not in rerun.stderr
    swapped_rerun = cli(
        "rerun",
        game_id,
        "--results",
        results,
        "--player",
        f"{UNSAFE_GROUP_NAME}={skittles / 'taster'}",
    )
    assert "The result differs" in swapped_rerun.stdout
    cli("replay", game_id, "--results", results / "groups/trader", "--out", tmp_path / "game.html")
    assert (tmp_path / "game.html").read_text().startswith("<!")

    with sqlite3.connect(results / "store.sqlite") as connection:
        [(blob,)] = connection.execute("SELECT result FROM results WHERE id = ?", [game_id])
        modified_result = msgspec.msgpack.decode(blob, type=GameResult)
        modified_result.group_results[0].score += 1
        connection.execute(
            "UPDATE results SET result = ? WHERE id = ?",
            [msgspec.msgpack.encode(modified_result), game_id],
        )
    assert f"{game_id}: the score of" in cli("verify", results, status=1).stdout


def test_run_gives_same_scores_on_one_and_four_loopback_workers(tmp_path):
    file = course.write_course(tmp_path, TOURNAMENTS, sandbox="native")
    course.RunProcess(file, tmp_path / "one", "--workers", "1").wait_for_exit()
    run = course.RunProcess(file, tmp_path / "four", "--workers", "4")
    run.wait_until(
        lambda: any(title.startswith("ray::Worker") for _, title in run.iter_processes())
    )
    pid_patterns = [f"pid={pid}," for pid, _ in run.iter_processes()]
    socket_lines = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
    run.wait_for_exit()
    addresses = [
        line.split()[3] for line in socket_lines if any(pid in line for pid in pid_patterns)
    ]
    assert addresses and all("127.0.0.1" in address for address in addresses)
    assert course.read_scores(tmp_path / "one") == course.read_scores(tmp_path / "four")


def count_stored_games(results_directory):
    try:
        with Store.open_for_reading(results_directory) as store:
            return store.count_games()
    except UserError:  # the store does not exist yet
        return 0


def test_documented_backup_command_copies_store_during_run(cli, tmp_path):
    guide = (Path(__file__).parents[2] / "docs/staff.md").read_text()
    command = re.search(r"## Copy a store.*?```sh\n(.*?)```", guide, re.DOTALL)[1]
    tournament = TOURNAMENTS["skittles"] | {"repeats": 2000}
    file = course.write_course(tmp_path, {"t": tournament}, sandbox="native")
    run = course.RunProcess(file, tmp_path / "results", "--workers", "1")
    try:
        run.wait_until(lambda: count_stored_games(tmp_path / "results"))
        count_before = count_stored_games(tmp_path / "results")
        subprocess.run(["sh", "-ec", command], cwd=tmp_path, check=True)
        assert run.process.poll() is None
    finally:
        run.process.send_signal(signal.SIGINT)
        run.process.wait(60)
    assert [path.name for path in (tmp_path / "backup").iterdir()] == ["store.sqlite"]
    copied_count = count_stored_games(tmp_path / "backup")
    assert copied_count >= count_before
    assert f"{copied_count:,} games verified, 0 differ" in cli("verify", tmp_path / "backup").stdout


def test_run_suggests_new_seed_when_interrupted_before_storing_it(tmp_path, monkeypatch, capsys):
    file = course.write_course(tmp_path, TOURNAMENTS, sandbox="native", seed=None)
    monkeypatch.setattr("sys.argv", ["tourney", "run", "--new-seed"])
    monkeypatch.setattr(
        "orchestrator.services.tournament_run._plan_and_execute",
        lambda *_: signal.default_int_handler(signal.SIGINT, None),
    )
    with pytest.raises(KeyboardInterrupt):
        run_tournaments(file, RunOptions(new_seed=True))
    assert "To resume: tourney run --new-seed" in capsys.readouterr().err


def test_run_fails_only_games_whose_rules_raise(cli, tmp_path):
    game = shutil.copytree(catalog.load("skittles").directory, tmp_path / "sweets")
    rules = (game / "rules.py").read_text()
    faulty_rules = rules.replace(
        "    total = ", "    if len(hands) == 3: raise OSError('a bug')\n    total = "
    )
    (game / "rules.py").write_text(faulty_rules)
    (tmp_path / "submissions/sweets/g").mkdir(parents=True)
    (tmp_path / "submissions/sweets/g/submission.yaml").write_text(
        "run: sh -c 'while read -r a; do echo {}; done'"
    )
    tournament = {"game": "sweets", "params": {"players": [2, 3], "packet": 3}, "repeats": 2}
    file = course.write_course(tmp_path, {"t": tournament}, sandbox="native")

    stderr = cli("run", file, "--workers", "1", status=1).stderr
    assert "2 games failed" in stderr and "OSError: a bug" in stderr
    assert [row["players"] for row in course.read_csv_rows(tmp_path / "results")] == ["2", "2"]
    rerun_argv = re.search(r"To reproduce: tourney (.*)", stderr)[1].split()
    assert "OSError: a bug" in cli(*rerun_argv, status=1).stderr


@pytest.mark.parametrize(
    ("argv", "expected_message"),
    [
        (["run", "absent.yaml"], "cannot read absent.yaml"),
        (["run", "--only", "gosip"], "gossip"),
        (["run", "--workers", "0"], "--workers"),
        (["run", "--address", "nonsense"], "HOST:PORT"),
        (["run", "--new-seed"], "sets `seed:`"),
        (["report"], "holds no results"),
        (["publish", "absent"], "holds no results"),
        (["init", "."], "contains tournaments.yaml"),
    ],
)
def test_cli_rejects_invalid_arguments_before_playing(cli, tmp_path, argv, expected_message):
    course.write_course(tmp_path, {"gossip": TOURNAMENTS["gossip"]}, sandbox="native")
    assert expected_message in cli(*argv, cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.glob("*/games.csv")) and not (tmp_path / "absent").exists()
