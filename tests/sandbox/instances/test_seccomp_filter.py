"""A seat can read its CPU clocks. `players/probes.py` covers those of other processes."""

import json
import subprocess

import pytest

from sandbox.control_protocol import Job
from sandbox.host import runtime
from sandbox.instances.program import Program
from sandbox.limits import Limits
from sandbox.session.game_session import GameSession
from tests.sandbox.harness import PLAYER_DIRECTORY

BUILD_COMMANDS = {
    "python": ["cp", PLAYER_DIRECTORY / "clocks.py", "."],
    "c++": ["g++", "-pthread", "-o", "clocks", PLAYER_DIRECTORY / "clocks.c"],
    "java": ["javac", "-d", ".", PLAYER_DIRECTORY / "Clocks.java"],
}
RUN_COMMANDS = {
    "python": ("python3", "clocks.py"),
    "c++": ("./clocks",),
    "java": ("java", "-Xmx32m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", ".", "Clocks"),
}


@pytest.fixture(scope="session", params=BUILD_COMMANDS)
def player(request, tmp_path_factory):
    command, directory = BUILD_COMMANDS[request.param], tmp_path_factory.mktemp("clocks")
    if command[0] in set(runtime.TOOLS) - runtime.find_tools().keys():
        pytest.skip(f"{command[0]} is not installed")
    subprocess.run(command, cwd=directory, check=True)
    files = {path.name: path.read_bytes() for path in directory.iterdir()}
    return Program(files), Job(RUN_COMMANDS[request.param])


def test_seccomp_filter_allows_cpu_clocks_of_caller(harness, player):
    program, job = player
    instance = harness.pool.acquire_instances({job: lambda: program}, 0)[job]
    with GameSession([(instance, job)], [0], Limits()) as session:
        [reply] = session.exchange_lines([0], [b"{}\n"])
        session.stop_seats()
    assert reply and json.loads(reply) == {"failures": 0}, session.get_seat_log(session.seats[0])
