"""What programs expect of their process holds in both sandboxes, or the message explains it."""

import json
from functools import cache
from pathlib import Path

import pytest

from engines import catalog
from engines.api import Deal
from orchestrator.gameplay.referee import BuiltPlayer, Referee
from orchestrator.model.schedule import GameSetup
from orchestrator.submissions.builder import build_submission
from sandbox.backends.selection import select_backend
from sandbox.instances.pool import InstancePool
from sandbox.limits import Limits

pytestmark = pytest.mark.usefixtures("require_compilers")

GAME = catalog.load("skittles")
SOURCES = {
    path.name: path.read_bytes() for path in Path(__file__).with_name("ordinary").glob("*.*")
}
PYTHON_PLAYER = b"""
from engines.skittles.player import Friend, Mouthful
%s
class Bot(Friend):
    def __init__(self):
        %s
    def eat(self, request):
        return Mouthful(0, 1)
    def offer(self, request):
        pass
    accept = offer
"""
FAILING_CALLS = """[
            lambda: subprocess.run(["true"]), lambda: multiprocessing.Process().start(),
            lambda: os.fork(),
            socket.socket, lambda: open("/tmp/bot.log", "w"), lambda: 1 / 0,
        ][self.params.packet - 1]()"""
DATA_FILES = {"README.md": b"readme", "bot.log": b"old ", "code/weights.txt": b"weights"}
SUBMISSIONS = {
    "python": {
        **DATA_FILES,
        "code/player.py": PYTHON_PLAYER % (b"import expectations", b"expectations.print_results()"),
        "code/expectations.py": SOURCES["expectations.py"],
        "code/engines/__init__.py": b"DEPTH = 4",
        "code/engines/search.py": b"NAME = 'search'",
        "code/sandbox/board.py": b"NAME = 'board'",
    },
    "java": {**DATA_FILES, "code/Expectations.java": SOURCES["Expectations.java"]},
    "cpp": {**DATA_FILES, "code/main.cpp": SOURCES["expectations.cpp"]},
    "failing": {
        "player.py": PYTHON_PLAYER
        % (b"import multiprocessing, os, socket, subprocess", FAILING_CALLS.encode())
    },
    "sdk_copy": {
        "player.py": PYTHON_PLAYER % (b"", b"print('{}')"),
        **{
            f"engines/{path}": (GAME.directory.parent / path).read_bytes()
            for path in ["__init__.py", "api.py", "sdk.py", "skittles/player/__init__.py"]
        },
    },
    "engines_module": {
        "player.py": PYTHON_PLAYER % (b"from engines import RESULT", b"print(RESULT)"),
        "engines.py": b"RESULT = {}",
    },
    "script": {
        "submission.yaml": b"run: ./run.sh",
        "run.sh": b"#!/bin/bash\nif true; then python3 bot.py; fi\necho done\n",
        "bot.py": b"",
    },
    "generator": {
        "submission.yaml": b"build: gcc table.c -o table && ./table > table.txt\n"
        b"run: sh -c 'read line < table.txt; echo $line >&2'",
        "table.c": b'#include <stdio.h>\nint main() { puts("[42]"); }',
    },
}


@pytest.fixture(scope="module", params=["docker", "native"])
def play(request):
    """Return a cached function that plays one game, and returns the results of its two seats."""
    if request.param == "docker":
        request.getfixturevalue("docker")
    with InstancePool(select_backend(request.param, None)[0]) as pool:

        @cache
        def play_game(name, packet=1, memory_mb=512, repeat=0):
            params = {"players": 2, "packet": packet, "colors": 1}
            limits = Limits(start_seconds=60, memory_mb=memory_mb)
            setup = GameSetup(GAME.name, 1, "", params, limits, request.param, None, (), "")
            player = BuiltPlayer(name, build_submission(pool, GAME, SUBMISSIONS[name]))
            return Referee(pool, GAME, setup).play_game(Deal(bytes(16)), [player]).seats

        yield play_game


def parse_results(seat):
    assert seat.log.startswith(("{", "[4")), seat.log
    return json.loads(seat.log.partition("\n")[0])


@pytest.mark.parametrize(
    ("name", "key", "expected"),
    [
        ("python", "arguments", [3, "player.py"]),
        ("python", "main_module", "Bot"),
        ("python", "log_file", "old new\n"),
        ("python", "write_beside_source", []),
        ("python", "data_files", ["weights", "weights", "readme"]),
        ("python", "temporary_file", 3),
        ("python", "recursion", 50_000),
        ("python", "thread_pool", [1, 2]),
        ("python", "process_pool", [[8], 2, [1, 2], False]),
        ("python", "executor", [0, 1, 2]),
        ("python", "shared_objects", [[1, 1], 1, False]),
        ("python", "own_packages", ["search", 4, "board"]),
        *[(name, "log_file", "old new") for name in ("java", "cpp")],
        *[(name, "data", "weights") for name in ("java", "cpp")],
        *[(name, "temporary_file", True) for name in ("java", "cpp")],
        ("java", "recursion", 200_000),
        ("java", "text", "new Random()"),
        ("cpp", "recursion", 300_000),
        ("cpp", "threads", 60),
    ],
)
def test_seat_meets_expectation(play, name, key, expected):
    assert [parse_results(seat)[key] for seat in play(name)] == [expected, expected]


@pytest.mark.parametrize("name", ["python", "java"])
def test_seat_seeds_generators_that_have_no_seed(play, name):
    first, second = ([parse_results(seat) for seat in play(name, repeat=n)] for n in (0, 1))
    assert first == second
    assert len({value for results in first for value in results["random"]}) == 4


@pytest.mark.parametrize("name", ["sdk_copy", "engines_module"])
def test_seat_plays_despite_name_collision(play, name):
    assert [(seat.status, seat.log) for seat in play(name)] == [("ok", "{}\n")] * 2


def test_build_submission_runs_compiled_program(play):
    assert parse_results(play("generator")[0]) == [42]


@pytest.mark.parametrize(
    ("name", "packet", "expected"),
    [
        *[("failing", packet, "a seat is one process") for packet in (1, 2, 3)],
        *[(name, 3, "a seat is one process") for name in ("java", "cpp")],
        ("script", 1, "`exec PROGRAM`"),
        *[(name, 4, "use the network") for name in ("failing", "java")],
        ("failing", 5, "$TMPDIR, not in /tmp"),
        ("java", 2, "java.lang.StackOverflowError: the main thread's stack limit is 32 MB"),
        ("cpp", 2, "stack limit is 128 MB, which follows memory_mb"),
    ],
)
def test_fault_message_names_cause(play, name, packet, expected):
    seat = play(name, packet, 256)[0]
    assert seat.status == "crash"
    assert expected in seat.log.rpartition("[tourney] ")[2], seat.log
    assert len(seat.log) < 4000


def test_fault_message_has_no_hint_for_other_errors(play):
    seat = play("failing", 6)[0]
    assert seat.log.endswith("before replying to the request.\n")
    assert 'File "player.py"' in seat.log
