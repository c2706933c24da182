"""The CPU cost of starting Python seats, with and without large imports."""

import statistics
import sys
import time
from collections.abc import Iterator
from importlib.util import find_spec

import psutil

from benchmarks.measurement import (
    BASELINES_DIRECTORY,
    PLAYERS_DIRECTORY,
    BenchmarkContext,
    Measurement,
    format_durations,
    run_command,
)
from benchmarks.warm_worker import WarmWorker, open_warm_worker
from engines import catalog
from engines.gossip.messages import GUEST_COUNT
from orchestrator.gameplay.driver import GameDriver
from orchestrator.scaffolding.new_player import write_starter

_PLAYER_PATH = PLAYERS_DIRECTORY / "listener.py"
_ROUND_COUNT = 2


def _measure_game_cpu_seconds(worker: WarmWorker, game_count: int = 1) -> float:
    """Return the mean CPU time of the referee, the supervisors and the seats that they reaped."""

    def read_cpu_seconds() -> float:
        instances = worker.session.pool._instances.values()
        supervisors = [psutil.Process(instance.supervisor_pid) for instance in instances]
        return time.process_time() + sum(sum(each.cpu_times()[:4]) for each in supervisors)

    start_seconds = read_cpu_seconds()
    outputs = [worker.play_next_deal() for _ in range(game_count)]
    seconds = read_cpu_seconds() - start_seconds
    assert seconds > sum(seat.cpu_seconds for output in outputs for seat in output.seats)
    return seconds / game_count


def measure_package_imports(context: BenchmarkContext) -> Iterator[Measurement]:
    write_starter(catalog.load("gossip"), context.directory / "starter", "python")
    source = (context.directory / "starter/player.py").read_text()
    with open_warm_worker("gossip", context.directory / "starter") as baseline_worker:
        for module in "scipy.optimize", "pandas", "sklearn.ensemble":
            if not find_spec(package := module.partition(".")[0]):
                print(f"imports: skipped {module}, requires {package}", file=sys.__stderr__)
                continue
            player_path = context.directory / f"with_{package}.py"
            player_path.write_text(f"import {module}\n{source}")
            lineup = baseline_worker.session.build_players([str(player_path)])
            workers = WarmWorker(baseline_worker.session, lineup), baseline_worker
            rounds = [list(map(_measure_game_cpu_seconds, workers)) for _ in range(_ROUND_COUNT)]
            seconds, baseline_seconds = map(statistics.median, zip(*rounds, strict=True))
            yield Measurement(
                f"A Gossip game whose player imports {module}",
                seconds / baseline_seconds,
                "x the CPU",
                format_durations(seconds, baseline_seconds),
                maximum=2,
            )


def measure_sandlock_speedup(context: BenchmarkContext) -> Iterator[Measurement]:
    """Compare a whole game of one turn with baseline seats that only answer `start`."""
    if not find_spec("sandlock"):
        print("sandlock: skipped, requires `pip install sandlock`", file=sys.stderr)
        return
    with open_warm_worker("gossip", _PLAYER_PATH, "turns=1") as worker:
        deal, referee = worker.session.create_deal(0), worker.referee
        step = GameDriver(referee.game.play(referee.params, deal)).step
        line = referee.encode_start(step, deal, 0).decode()
        for mode, seat_count, minimum in ("process", 10, 20), ("fork", GUEST_COUNT, None):
            argv = BASELINES_DIRECTORY / "sandlock_seats.py", mode, PLAYERS_DIRECTORY, line
            rounds = [
                (
                    _measure_game_cpu_seconds(worker, 2) / GUEST_COUNT,
                    float(run_command(sys.executable, *argv, seat_count, timeout=60)),
                )
                for _ in range(_ROUND_COUNT)
            ]
            seconds, baseline_seconds = map(statistics.median, zip(*rounds, strict=True))
            yield Measurement(
                f"Starting and ending a Python seat against sandlock's {mode} mode",
                baseline_seconds / seconds,
                "x less CPU",
                format_durations(seconds, baseline_seconds),
                minimum=minimum,
            )
