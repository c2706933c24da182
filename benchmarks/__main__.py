"""Run each benchmark in a new process, and print the measurements as a Markdown table."""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click

from benchmarks import (
    game_overhead,
    gossip_ranking,
    java_seats,
    latency,
    rank_ranges,
    recording,
    runner_capacity,
    scaling,
    seat_resources,
    seat_startup,
    server_load,
    simulator_overhead,
    tournaments,
)
from benchmarks.measurement import Benchmark, BenchmarkContext, Measurement, run_benchmark

BENCHMARKS: dict[str, Benchmark] = {
    "containers": game_overhead.measure_container_speedup,
    "seat_turn": game_overhead.measure_seat_turn,
    "exchange": game_overhead.measure_exchange,
    "classroom": tournaments.measure_classroom_tournament,
    "games_saved": rank_ranges.measure_games_saved,
    "gossip_ranking": gossip_ranking.measure_gossip_ranking,
    "workers": scaling.measure_worker_scaling,
    "scale": scaling.measure_game_count_scaling,
    "shipped": tournaments.measure_example_tournament,
    "shipped_speedup": tournaments.measure_example_speedup,
    "recording": recording.measure_recording,
    "latency": latency.measure_latency,
    "memory": seat_resources.measure_seat_memory,
    "sizes": scaling.measure_game_size_scaling,
    "languages": game_overhead.measure_languages,
    "groups": scaling.measure_group_scaling,
    "false_timeouts": seat_resources.measure_false_timeouts,
    "server": server_load.measure_server_load,
    "java": java_seats.measure_java_seats,
    "imports": seat_startup.measure_package_imports,
    "sandlock": seat_startup.measure_sandlock_speedup,
    "runner": runner_capacity.measure_runner_capacity,
    "simulator": simulator_overhead.measure_simulator_overhead,
}
# Each of these takes minutes, so it runs only if it is named.
LONG_NAMES = (
    *("classroom", "false_timeouts", "games_saved", "gossip_ranking"),
    *("groups", "scale", "server", "shipped_speedup"),
)
DEFAULT_NAMES = [name for name in BENCHMARKS if name not in LONG_NAMES]
_EXISTING_PATH = click.Path(exists=True, path_type=Path)


def format_row(measurement: Measurement) -> str:
    target = "" if measurement.minimum is None else f"at least {measurement.minimum:g}"
    target += "" if measurement.maximum is None else f"at most {measurement.maximum:g}"
    target += "" if measurement.is_target_met else ": missed"
    separator = "" if measurement.unit[:1] in "x%" else " "
    value = f"{measurement.value:.3g}{separator}{measurement.unit}"
    return f"| {measurement.title} | {value} | {target} | {measurement.details} |"


@click.command(
    help=f"Run the benchmarks in NAMES (default: {', '.join(DEFAULT_NAMES)}). "
    f"These run only if named: {', '.join(LONG_NAMES)}. "
    "Requires Docker and an idle machine."
)
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)), metavar="[NAMES]...")
@click.option("--simulator", type=_EXISTING_PATH, help="Checkout of the course's Gossip simulator.")
@click.option("--kaggle", type=_EXISTING_PATH, help="Python executable with kaggle-environments.")
@click.option("--released", type=_EXISTING_PATH, help="Checkout of b33e10b, with its .venv.")
def main(
    names: tuple[str, ...], simulator: Path | None, kaggle: Path | None, released: Path | None
) -> None:
    print("| Measurement | Value | Target | Details |\n|---|---|---|---|")
    has_missed_target = False
    for name in names or DEFAULT_NAMES:
        with (
            tempfile.TemporaryDirectory() as directory,
            ProcessPoolExecutor(1, get_context("spawn")) as executor,
        ):
            context = BenchmarkContext(Path(directory), simulator, kaggle, released)
            for measurement in executor.submit(run_benchmark, BENCHMARKS[name], context).result():
                print(format_row(measurement), flush=True)
                has_missed_target |= not measurement.is_target_met
    sys.exit(has_missed_target)


if __name__ == "__main__":
    main()
