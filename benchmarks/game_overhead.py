"""The cost of a game, a seat-turn and a request on a warm worker."""

import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.baselines import container_per_seat
from benchmarks.measurement import (
    BASELINES_DIRECTORY,
    PLAYERS_DIRECTORY,
    BenchmarkContext,
    Measurement,
    format_duration,
    format_durations,
    measure_seconds,
    run_command,
)
from benchmarks.warm_worker import open_warm_worker
from engines import catalog
from orchestrator.scaffolding.new_player import write_starter

_GOSSIP_SEAT_COUNT = 90


def measure_container_speedup(context: BenchmarkContext) -> Iterator[Measurement]:
    for game, player, params, game_count, baseline_count in [
        ("gossip", "chatterbox", ["turns=120"], 15, 1),
        ("skittles", "taster", ["players=5", "packet=100", "colors=5"], 200, 5),
    ]:
        with open_warm_worker(game, player, *params) as worker:
            seconds = measure_seconds(worker.play_next_deal, game_count)
            expected_scores = [seat.score for seat in worker.play_deal(0).seats]
        deal = worker.session.create_deal(0)
        for concurrency, label, minimum in (1, "sequentially", 30), (8, "8 at a time", None):
            durations = []
            for _ in range(baseline_count):
                start_time = time.perf_counter()
                scores = container_per_seat.play_game(
                    worker.referee, deal, worker.lineup[0], concurrency
                )
                durations.append(time.perf_counter() - start_time)
                assert scores == expected_scores
            baseline_seconds = statistics.median(durations)
            yield Measurement(
                f"A {game} game against a container per seat, started {label}",
                baseline_seconds / seconds,
                "x faster",
                format_durations(seconds, baseline_seconds),
                minimum=minimum,
            )


def _measure_seat_turn_seconds(player: Path) -> float:
    """Subtract a short game from a long one, to exclude the start-up cost."""
    durations = []
    for turn_count in 20, 1020:
        with open_warm_worker("gossip", player, f"turns={turn_count}") as worker:
            durations.append(measure_seconds(worker.play_next_deal, 5))
    return (durations[1] - durations[0]) / 1000 / _GOSSIP_SEAT_COUNT


def measure_seat_turn(context: BenchmarkContext) -> Iterator[Measurement]:
    script = BASELINES_DIRECTORY / "echo.py"
    echo_seconds = statistics.median(float(run_command(sys.executable, script)) for _ in range(5))
    for label, file_name in [
        ("the SDK", "listener.py"),
        ("the classroom adapter", "classroom_listener.py"),
    ]:
        seconds = _measure_seat_turn_seconds(PLAYERS_DIRECTORY / file_name)
        yield Measurement(
            f"A Gossip seat-turn through {label}",
            seconds / echo_seconds,
            "x a pipe round trip",
            format_durations(seconds, echo_seconds),
            maximum=4,
        )


def measure_exchange(context: BenchmarkContext) -> Iterator[Measurement]:
    if not context.kaggle_python:
        print("exchange: skipped, requires --kaggle", file=sys.stderr)
        return
    request_count = 1000 * 22  # each round has a mapping, 20 queries and a guess
    with open_warm_worker("mapset", "plodder", "n=20", "rounds=1000") as worker:
        seconds = measure_seconds(worker.play_next_deal, 7) / request_count
    output = run_command(context.kaggle_python, BASELINES_DIRECTORY / "kaggle_rps.py")
    baseline_seconds = float(output.split()[-1])
    yield Measurement(
        "A request and reply against a kaggle-environments step",
        baseline_seconds / seconds,
        "x faster",
        format_durations(seconds, baseline_seconds),
        minimum=15,
    )


def measure_languages(context: BenchmarkContext) -> Iterator[Measurement]:
    for game in "gossip", "skittles", "mapset":
        players = {name: context.directory / game / name for name in ("python", "cpp", "java")}
        for language, directory in players.items():
            write_starter(catalog.load(game), directory, language)
        if game == "gossip":
            players["numpy"] = PLAYERS_DIRECTORY / "numeric.py"
        game_count = 3 if game == "gossip" else 15
        durations = {}
        for language, player in players.items():
            with open_warm_worker(game, player) as worker:
                durations[language] = measure_seconds(worker.play_next_deal, game_count)
        yield Measurement(
            f"A {game} game of Java starters",
            durations["java"] / durations["python"],
            "x Python's time",
            ", ".join(f"{name} {format_duration(seconds)}" for name, seconds in durations.items()),
        )
