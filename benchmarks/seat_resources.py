"""The memory use of seats, and the accuracy of their time limits under CPU contention."""

import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest import mock

from benchmarks.measurement import PLAYERS_DIRECTORY, BenchmarkContext, Measurement, format_duration
from benchmarks.warm_worker import open_warm_worker
from sandbox.session.game_session import GameSession


def measure_seat_memory(context: BenchmarkContext) -> Iterator[Measurement]:
    """Sum the proportional set sizes before the `end` message. PSS counts a shared page once."""
    finish_game, samples_mb = GameSession.finish_game, []

    def sample_and_finish_game(session: GameSession, lines: Sequence[bytes]) -> None:
        pids = [session.seats[0].instance.supervisor_pid, *(seat.pid for seat in session.seats)]
        samples_mb.append(sum(map(_read_pss_kilobytes, pids)) / 1024)
        finish_game(session, lines)

    for label, player in ("SDK", "mingler"), ("numpy", PLAYERS_DIRECTORY / "numeric.py"):
        with (
            open_warm_worker("gossip", player, "turns=360") as worker,
            mock.patch.object(GameSession, "finish_game", sample_and_finish_game),
        ):
            worker.play_next_deal()
        yield Measurement(
            f"Ninety {label} seats", samples_mb[-1], "MB", "with their supervisor", maximum=400
        )


def _read_pss_kilobytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0])


def measure_false_timeouts(context: BenchmarkContext) -> Iterator[Measurement]:
    params, limit, game_count = ["players=2", "packet=1", "colors=1"], "move_seconds=0.02", 1000
    player = PLAYERS_DIRECTORY / "half_time.py"
    with open_warm_worker("skittles", player, *params, limits=[limit]) as worker:
        busy_processes = []
        try:
            for core in list(range(os.cpu_count() or 1)) * 8:
                busy_processes.append(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
                os.sched_setaffinity(busy_processes[-1].pid, {core})
            start_time = time.perf_counter()
            outputs = map(worker.play_deal, range(game_count))
            fault_count = sum(seat.status != "ok" for output in outputs for seat in output.seats)
            game_seconds = (time.perf_counter() - start_time) / game_count
        finally:
            for process in busy_processes:
                process.kill()
                process.wait()
    yield Measurement(
        f"Timeouts in {game_count:,} games, with 8 busy processes per core",
        fault_count,
        "",
        f"{limit}; a game of two 10 ms moves took {format_duration(game_seconds)}",
        maximum=0,
    )
