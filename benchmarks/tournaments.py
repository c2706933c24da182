"""Complete tournaments: the example course, and the course's Gossip tournament."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from itertools import combinations

from benchmarks.instrumented_run import profile_run
from benchmarks.measurement import (
    BASELINES_DIRECTORY,
    BenchmarkContext,
    Measurement,
    format_duration,
    format_durations,
    measure_command_seconds,
    run_command,
)
from benchmarks.rank_ranges import read_mean_width
from orchestrator.scaffolding.example_course import write_course
from tests.harness import course
from tests.harness.course import TOURNEY_ARGV


def measure_example_tournament(context: BenchmarkContext) -> Iterator[Measurement]:
    write_course(context.directory)
    profile = profile_run(context.directory / "tournaments.yaml", context.directory / "results")
    yield Measurement(
        "The example tournament", profile.total_seconds, "s", f"{profile.game_count:,} games"
    )
    end_time = profile.estimates[-1][0]
    midpoint = end_time - profile.play_seconds / 2
    sample_time, estimate = next(sample for sample in profile.estimates if sample[0] >= midpoint)
    estimated_seconds, actual_seconds = estimate or 0, end_time - sample_time
    yield Measurement(
        "The remaining time estimate at the midpoint",
        100 * abs(estimated_seconds / actual_seconds - 1),
        "% error",
        f"{format_duration(estimated_seconds)} estimated, {format_duration(actual_seconds)} actual",
        maximum=25,
    )
    available_cpu_seconds = profile.play_seconds * len(os.sched_getaffinity(0))
    yield Measurement(
        "The dashboard",
        100 * profile.dashboard_cpu_seconds / available_cpu_seconds,
        "% of the CPU",
        f"{format_duration(profile.dashboard_cpu_seconds)} of rendering",
        maximum=2,
    )


def measure_example_speedup(context: BenchmarkContext) -> Iterator[Measurement]:
    """Time each version's own example course, with empty build caches."""
    if not context.released_directory:
        print("shipped_speedup: skipped, requires --released", file=sys.stderr)
        return
    released_argv = [context.released_directory.resolve() / ".venv/bin/tourney"]
    durations, details = [], []
    for name, argv in ("current", TOURNEY_ARGV), ("released", released_argv):
        directory = context.directory / name
        run_command(*argv, "init", directory)
        environment = os.environ | {"XDG_CACHE_HOME": str(directory / "cache")}
        options = {"env": environment, "cwd": directory}
        durations.append(measure_command_seconds(*argv, "run", "--sandbox=docker", **options))
        game_count = len({row["game_id"] for row in course.read_csv_rows(directory / "results")})
        width = read_mean_width(directory / "results", "score")
        details.append(f"{game_count:,} games, width {width:.2f}, {format_duration(durations[-1])}")
    yield Measurement(
        "The example tournament against that of release 0.1.0",
        durations[1] / durations[0],
        "x faster",
        "; ".join(details),
        minimum=2,
    )


def measure_classroom_tournament(context: BenchmarkContext) -> Iterator[Measurement]:
    if not (simulator_directory := context.simulator_directory):
        print("classroom: skipped, requires --simulator", file=sys.stderr)
        return
    teams, turn_counts = [1, 2, 3, 4, 6], [10, 30, 60, 120, 180, 360]
    lineup_sizes = [1, 2, 5]  # the simulator rejects 4, which does not divide the 90 seats
    tournament = {
        "game": "gossip",
        "params": {"turns": turn_counts},
        "groups_per_game": lineup_sizes,
        "groups": [f"team_{team}" for team in teams],
        "rotate": False,
        "repeats": 1,
    }
    course_path = course.write_course(context.directory, {"gossip": tournament}, sandbox="docker")
    for team in teams:
        player_path = simulator_directory / f"players/team_{team}.py"
        shutil.copy(player_path, context.directory / "submissions/gossip")
    tourney_seconds = measure_command_seconds(*TOURNEY_ARGV, "run", course_path)
    assert {row["status"] for row in course.read_csv_rows(context.directory / "results")} == {"ok"}
    games = [
        (turn_count, lineup)
        for turn_count in turn_counts
        for size in lineup_sizes
        for lineup in combinations(teams, size)
    ]
    arguments = simulator_directory.resolve(), json.dumps(games)
    simulator_seconds, bare_seconds = (
        measure_command_seconds(
            sys.executable, BASELINES_DIRECTORY / script, *arguments, cwd=context.directory
        )
        for script in ("course_simulator.py", "bare_seats.py")
    )
    for title, seconds, minimum in [
        ("The course's Gossip tournament against its simulator", tourney_seconds, 1.3),
        ("The same without isolation, limits, records or Ray", bare_seconds, None),
    ]:
        details = f"{len(games)} games: {format_durations(seconds, simulator_seconds)}"
        yield Measurement(title, simulator_seconds / seconds, "x faster", details, minimum=minimum)
