"""Scaling with the game size and with the numbers of workers, games and groups."""

import os
import resource
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.instrumented_run import SHORT_SKITTLES, profile_run
from benchmarks.measurement import (
    BenchmarkContext,
    Measurement,
    format_duration,
    format_durations,
    measure_command_seconds,
    measure_seconds,
)
from benchmarks.warm_worker import open_warm_worker
from tests.harness import course, fault_injection
from tests.harness.course import TOURNEY_ARGV, RunProcess


def measure_game_size_scaling(context: BenchmarkContext) -> Iterator[Measurement]:
    """Compare each game with one that has ten times as many requests."""
    for game, player, small_params, large_params in [
        ("gossip", "mingler", "turns=144", "turns=1440"),
        ("skittles", "trader", "packet=100 colors=20", "packet=1000 colors=20"),
        ("mapset", "plodder", "n=100 rounds=20", "n=1000 rounds=20"),
    ]:
        durations = []
        for params in small_params, large_params:
            with open_warm_worker(game, player, *params.split()) as worker:
                durations.append(measure_seconds(worker.play_next_deal, 3))
        yield Measurement(
            f"{game} at {large_params}",
            durations[1] / durations[0],
            "x the time",
            f"{format_duration(durations[1])}; {format_duration(durations[0])} at {small_params}",
            maximum=11,
        )


def measure_worker_scaling(context: BenchmarkContext) -> Iterator[Measurement]:
    tournaments = {
        "gossip": {"game": "gossip", "groups_per_game": 2, "repeats": 8},
        "skittles": {"game": "skittles", "repeats": 60},
        "mapset": {"game": "mapset", "repeats": 8},
    }
    course_path = course.write_course(context.directory, tournaments, sandbox="docker")
    serial_seconds = _measure_play_seconds(course_path, context.directory / "1", 1)
    parallel_seconds = _measure_play_seconds(course_path, context.directory / "2", 2)
    assert course.read_scores(context.directory / "1") == course.read_scores(
        context.directory / "2"
    )
    yield Measurement(
        "Two workers against one on one core",
        serial_seconds / parallel_seconds,
        "x faster",
        f"{format_durations(parallel_seconds, serial_seconds)} from the first result to the last",
        minimum=1.8,
    )


def _measure_play_seconds(course_path: Path, results_directory: Path, worker_count: int) -> float:
    """Return the time from the first result to the last, on `worker_count` cores."""
    cores = sorted(os.sched_getaffinity(0))[:worker_count]
    prefix = ["taskset", "--cpu-list", ",".join(map(str, cores))]
    run = RunProcess(course_path, results_directory, "--workers", str(worker_count), prefix=prefix)
    run.wait_until(lambda: fault_injection.count_stored_games(results_directory))
    seconds = measure_seconds(lambda: run.wait_until(lambda: "Played" in run.output, 1200))
    run.wait_for_exit()
    return seconds


def measure_game_count_scaling(context: BenchmarkContext) -> Iterator[Measurement]:
    """Play 200,000 short games, then time each command that reads them."""
    course_path = course.write_course(
        context.directory, {"t": SHORT_SKITTLES | {"repeats": 33_334}}
    )
    results_directory = context.directory / "results"
    profile = profile_run(course_path, results_directory)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    yield Measurement(
        f"The runner's memory at {profile.game_count:,} games", peak_mb, "MB", "peak", maximum=500
    )
    runner_rate = profile.game_count / profile.dispatch_cpu_seconds
    worker_rate = profile.game_count / profile.play_seconds / len(os.sched_getaffinity(0))
    yield Measurement(
        "The runner's throughput against a worker's",
        runner_rate / worker_rate,
        "x",
        f"{runner_rate:,.0f} results per CPU second; a worker plays {worker_rate:,.0f}",
        minimum=50,
    )
    game_id = course.read_csv_rows(results_directory)[-1]["game_id"]
    replay_path = context.directory / "game.html"
    for label, argv, maximum in [
        ("Resuming", ["run", course_path, "--sandbox", "docker"], 2),
        ("report", ["report", results_directory], 2),
        ("verify", ["verify", results_directory], None),
        ("replay", ["replay", game_id, "--results", results_directory, "--out", replay_path], None),
        ("publish", ["publish", results_directory], None),
    ]:
        seconds = measure_command_seconds(*TOURNEY_ARGV, *argv)
        yield Measurement(
            f"{label} at that size",
            100 * seconds / profile.play_seconds,
            "% of the play time",
            format_durations(seconds, profile.play_seconds),
            maximum=maximum,
        )


def measure_group_scaling(context: BenchmarkContext) -> Iterator[Measurement]:
    """Compare 4 groups with 40, at about the same game count."""
    durations = []
    for group_count, repeats in (4, 250), (40, 10):
        directory = context.directory / str(group_count)
        groups = [f"g{index}" for index in range(group_count)]
        tournament = {"game": "skittles", "params": {"players": 3}, "repeats": repeats}
        course_path = course.write_course(directory, {"t": tournament | {"groups": groups}})
        submissions = directory / "submissions/skittles"
        for group in groups:
            shutil.copytree(submissions / "trader", submissions / group)
            # Distinct content prevents build cache hits.
            (submissions / group / "name.txt").write_text(f"{directory} {group}")
        argv = *TOURNEY_ARGV, "run", course_path, "--sandbox", "docker"
        durations.append(measure_command_seconds(*argv))
    yield Measurement(
        "3,000 Skittles games among 40 groups against 4",
        durations[1] / durations[0],
        "x the time",
        f"{format_durations(durations[1], durations[0])}, builds included",
        maximum=10,
    )
