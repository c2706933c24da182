"""Run seats that call a function of `players/` for each request."""

import contextlib
import json
from pathlib import Path

from sandbox.control_protocol import Job
from sandbox.instances.program import Program, WorkingDirectory
from sandbox.limits import COPIED_BYTES, Limits
from sandbox.session.game_session import GameSession

PLAYER_DIRECTORY = Path(__file__).parent / "players"
PLAYER_FILES = {path.name: path.read_bytes() for path in PLAYER_DIRECTORY.glob("*.*")}
SHORT_TIMEOUT = {"move_seconds": 0.08}


def create_python_job(code):
    return Job(("python3", "-c", code))


class SandboxHarness:
    def __init__(self, pool):
        self.pool = pool

    def acquire_instance(self, group, memory_mb=4096):
        """Give the seats of the group "w" a private copy of the files, with a link to large.bin."""
        files, directory = {**PLAYER_FILES, "data.txt": b"data"}, None
        if group == "w":
            files["large.bin"], directory = bytes(COPIED_BYTES + 1), WorkingDirectory()
        preload = ["probes", "faulty_players"]
        program = Program(files, PLAYER_FILES, preload, working_directory=directory)
        return self.pool.acquire_instances({group: lambda: program}, memory_mb)[group]

    @contextlib.contextmanager
    def open_session(self, groups="a", job=None, **limit_values):
        """Start a seat for each letter of `groups`. Without a `job`, also exchange `start`."""
        limits = Limits(**limit_values)
        seat_job = job or Job(call=("rpc_player:open_seat",))
        jobs = [
            (self.acquire_instance(group, limits.group_memory_mb), seat_job) for group in groups
        ]
        with GameSession(jobs, range(len(jobs)), limits) as session:
            if not job:
                assert all(session.exchange_lines(range(len(jobs)), [b"{}\n"] * len(jobs)))
            try:
                yield session
            finally:
                session.stop_seats()

    @staticmethod
    def call_function(session, seat, function_name, *arguments):
        """Return the result of the function in `seat`, or None if the seat has a fault."""
        request = json.dumps([function_name, *arguments]).encode() + b"\n"
        [reply] = session.exchange_lines([seat], [request])
        return reply and json.loads(reply).get("result", {})
