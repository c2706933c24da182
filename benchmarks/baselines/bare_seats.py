"""Play the course's Gossip games on every core, with one forked process per seat.

There is no isolation, time limit, recording or Ray, and players are imported before the fork, so
this measures only the cost of a process per seat. The arguments are those of `course_simulator.py`.
"""

import gc
import importlib
import json
import os
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import msgspec

from engines import catalog, sdk
from engines.api import Deal
from engines.gossip.messages import GUEST_COUNT, Params
from sandbox.host.cpu_affinity import reserve_cpu_core

GAME = catalog.load("gossip")
encode = msgspec.json.Encoder().encode


def fork_seat(seat: int, team: int) -> tuple[int, int]:
    (request_read_fd, request_fd), (reply_fd, reply_write_fd) = os.pipe(), os.pipe()
    if not os.fork():
        try:
            random.seed(seat)
            seat_arguments = "gossip", "guest", f"players.team_{team}:Player", GAME.adapters[0].host
            reply, handle_request = sdk.open_seat(os.read(request_read_fd, 4096), *seat_arguments)
            while reply:
                os.write(reply_write_fd, reply)
                reply = handle_request(os.read(request_read_fd, 4096))
        finally:
            os._exit(0)
    os.close(request_read_fd)
    os.close(reply_write_fd)
    return request_fd, reply_fd


def play_game(turn_count: int, teams: list[int]) -> None:
    rules = GAME.play(Params(turn_count), Deal(bytes(32)))
    step = next(rules)
    start_fields = {"game": "gossip", "params": {"turns": turn_count}}
    requests = [
        msgspec.structs.replace(start, id=seat, **start_fields)
        for seat, start in step.requests.items()
    ]
    with reserve_cpu_core():
        pipes = [fork_seat(seat, teams[seat % len(teams)]) for seat in range(GUEST_COUNT)]
        try:
            for turn in range(turn_count + 1):
                order = range(GUEST_COUNT)[:: 1 if turn % 2 else -1]
                for seat in order:
                    os.write(pipes[seat][0], encode(requests[seat]))
                lines = {seat: os.read(pipes[seat][1], 4096) for seat in reversed(order)}
                moves = {
                    seat: msgspec.json.decode(lines[seat], type=step.reply)
                    for seat in range(GUEST_COUNT)
                }
                step = rules.send(moves)
                requests = list(step.requests.values())
        except StopIteration as stop:
            for (request_fd, reply_fd), end in zip(pipes, stop.value.ends, strict=True):
                os.write(request_fd, encode(end))
                os.wait()
                os.close(request_fd)
                os.close(reply_fd)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    games = sorted(json.loads(sys.argv[2]), reverse=True)
    for team in {team for _, teams in games for team in teams}:
        importlib.import_module(f"players.team_{team}")
    sdk.preload("gossip")
    gc.set_threshold(20_000)
    gc.freeze()
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), get_context("fork")) as workers:
        list(workers.map(play_game, *zip(*games, strict=True)))
