"""The conventional design: a container per seat and game, connected by Docker's attach stream.

It uses tourney's engine, SDK and players, with no time limits and no isolation inside a container.
"""

import socket
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import docker
import msgspec
from docker.types import Mount

from engines.api import Deal
from orchestrator.gameplay.record import GameRecorder
from orchestrator.gameplay.referee import BuiltPlayer, Referee
from sandbox.backends.docker import EMPTY_IMAGE
from sandbox.control_protocol import Job
from sandbox.host import runtime
from sandbox.instances.program import read_support_files, write_files

_SEAT_PROGRAM = (
    "import os, sys; from sandbox.supervisor.python_seat import Job, serve_requests; "
    "serve_requests(Job(call=tuple(sys.argv[2:])), os.getcwd(), int(sys.argv[1]))"
)


class _SeatContainer:
    def __init__(self, api: Any, directory: Path, job: Job, seed: int) -> None:
        paths = [*runtime.list_runtime_paths([]), str(directory)]
        self.api = api
        self.container_id = api.create_container(
            EMPTY_IMAGE,
            [sys.executable, "-P", "-c", _SEAT_PROGRAM, str(seed), *job.call],
            stdin_open=True,
            working_dir=str(directory / "submission"),
            environment=runtime.build_environment(str(directory / "support")),
            network_disabled=True,
            host_config=api.create_host_config(
                mounts=[Mount(path, path, "bind", read_only=True) for path in paths],
                network_mode="none",
                log_config={"type": "none"},
            ),
        )
        self.stream = api.attach_socket(self.container_id, {"stdin": 1, "stdout": 1, "stream": 1})
        self.socket = self.stream._sock
        self.socket.setblocking(True)
        api.start(self.container_id)

    def read_reply(self) -> bytes:
        line = b""
        while not line.endswith(b"\n"):
            size = int.from_bytes(self.socket.recv(8, socket.MSG_WAITALL)[4:])
            assert size, "The baseline container exited before replying."
            line += self.socket.recv(size, socket.MSG_WAITALL)
        return line

    def close(self) -> None:
        self.stream._response.close()
        self.api.remove_container(self.container_id, force=True)


def play_game(referee: Referee, deal: Deal, player: BuiltPlayer, concurrency: int) -> list[float]:
    """Return the scores with `player` in every seat, starting `concurrency` containers at once."""
    game, setup, api = referee.game, referee.setup, docker.from_env(max_pool_size=128).api
    program, rules = player.build.create_program(game, ()), game.play(referee.params, deal)
    step, recorder = next(rules), GameRecorder(deal, print)
    lines = [referee.encode_start(step, deal, seat) for seat in step.requests]
    with (
        tempfile.TemporaryDirectory() as directory_name,
        ThreadPoolExecutor(concurrency) as executor,
    ):
        directory = Path(directory_name)
        write_files(directory / "submission", program.files)
        write_files(directory / "support", {**program.support, **read_support_files()})

        def start_seat(seat: int) -> _SeatContainer:
            job = player.build.create_job(game, referee.roles[seat], setup.limits, False)
            return _SeatContainer(api, directory, job, msgspec.json.decode(lines[seat])["seed"])

        seats = list(executor.map(start_seat, step.requests))
        try:
            while True:
                for seat, line in zip(step.requests, lines, strict=True):
                    seats[seat].socket.sendall(line)
                step = rules.send(
                    recorder.record_step(step, [seats[seat].read_reply() for seat in step.requests])
                )
                lines = [msgspec.json.encode(request) + b"\n" for request in step.requests.values()]
        except StopIteration as stop:
            return list(stop.value.scores)
        finally:
            list(executor.map(_SeatContainer.close, seats))
