"""Commands and the isolation tests inside one container, through a daemon on a TCP port."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import docker
import pytest

from orchestrator.services.container.image import BASE_IMAGE_VARIABLE, prepare_image
from tests.harness import course
from tests.harness.container_suite import run_isolation_suite
from tests.harness.remote_daemon import (
    HOST_TOOLCHAIN_OPTIONS,
    import_base_image,
    start_remote_daemon,
)

STORED_COUNT_SCRIPT = """
import sqlite3, sys, time
store, query = sqlite3.connect(sys.argv[1]), "SELECT count(*) FROM results"
while (count := store.execute(query).fetchall()[0][0]) < int(sys.argv[2]):
    time.sleep(0.02)
print(count)
"""

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("dockerd"), reason="needs root and dockerd"
)


@pytest.fixture(scope="module")
def client():
    """Yield a client of the remote daemon, with the environment that makes `tourney` use it."""
    with start_remote_daemon() as host, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", host)
        patch.setenv(BASE_IMAGE_VARIABLE, "base")
        import_base_image("base")
        with contextlib.closing(docker.from_env()) as remote_client:
            yield remote_client


def test_container_mode_plays_and_returns_files_and_exit_status(client, cli, tmp_path):
    """The game, the player and the replay are all behind a symlink."""
    game_directory = Path(__file__).parents[2] / "examples/games/tricks"
    shutil.copytree(game_directory, tmp_path / "real/tricks")
    (tmp_path / "link").symlink_to("real")
    shutil.copytree(game_directory / "submissions/tricks/highest", tmp_path / "real/mine")
    command = "play", "link/tricks", "link/mine", "--sandbox", "docker"
    result = cli(*command, "--json", "--replay", "link/game.html", cwd=tmp_path)
    assert {seat["status"] for seat in json.loads(result.stdout)["seats"]} == {"ok"}
    assert "Running in a container" in result.stderr
    assert "<html" in (tmp_path / "real/game.html").read_text()
    result = cli("check", "link/tricks", "absent", "--sandbox", "docker", cwd=tmp_path, status=2)
    assert "Running in a container" in result.stderr and "absent is not a file" in result.stderr
    assert not client.containers.list(all=True)


def test_container_mode_runs_doctor(client, cli):
    result = cli("doctor", "--sandbox", "docker")
    assert "docker: works" in result.stdout and "Plays: Python." in result.stdout


def count_games(results):
    with contextlib.closing(sqlite3.connect(results / "store.sqlite")) as connection:
        return connection.execute("SELECT count(*) FROM results").fetchone()[0]


def test_container_mode_keeps_games_after_kill_and_interrupt(client, tmp_path):
    tournament = {"game": "skittles", "params": {"players": 3, "packet": 10}, "repeats": 2000}
    file, results = course.write_course(tmp_path, {"t": tournament}), tmp_path / "results"

    def start_run(minimum_count, *options):
        """Return the launcher, its container and a stored game count of `minimum_count` or more."""
        command = [*course.TOURNEY_ARGV, "run", file, "--workers", "1", *options]
        process = subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
        )
        output = ""
        while "games to play" not in output:
            output += (line := process.stderr.readline())
            assert line, output
        [container] = client.containers.list()
        query = [
            "python3",
            "-c",
            STORED_COUNT_SCRIPT,
            f"{results}/store.sqlite",
            str(minimum_count),
        ]
        return process, container, int(container.exec_run(query).output)

    process, container, stored_count = start_run(1, "--sandbox", "docker")
    assert [mount["Type"] for mount in container.attrs["Mounts"]] == ["volume"]
    process.kill()
    container.kill()
    process.communicate()

    process, container, resumed_count = start_run(stored_count + 1)  # the store records `docker`
    assert count_games(results) >= stored_count
    process.send_signal(signal.SIGINT)
    assert "To resume: tourney run" in process.communicate()[1]
    assert process.returncode == 130
    assert count_games(results) >= resumed_count
    assert not client.containers.list(all=True)
    assert not list(results.glob(".container*"))


def test_container_mode_passes_isolation_suite(client):
    assert run_isolation_suite(prepare_image(), HOST_TOOLCHAIN_OPTIONS)
