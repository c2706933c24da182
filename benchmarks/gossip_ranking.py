"""The time to equal rank ranges for the real Gossip teams, against the course's simulator."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.measurement import (
    BASELINES_DIRECTORY,
    BenchmarkContext,
    Measurement,
    format_durations,
    measure_command_seconds,
    measure_seconds,
    run_command,
)
from benchmarks.rank_ranges import compute_mean_width, read_mean_width
from tests.harness import course

_GOSSIP_TEAMS = 1, 2, 3, 4, 6
_GOSSIP_TURNS = 60
_GOSSIP_GAME_COUNTS = 25, 35, 50, 75, 120
_SIMULATOR_SEED_COUNT = 20


def measure_gossip_ranking(context: BenchmarkContext) -> Iterator[Measurement]:
    """Rank the teams by `group_score` in pairs, here and with the simulator on every core.

    The target is the simulator's width after `_SIMULATOR_SEED_COUNT` seeds. Each side is timed for
    the shortest schedule that reaches it.
    """
    if not (simulator_directory := context.simulator_directory):
        print("gossip_ranking: skipped, requires --simulator", file=sys.stderr)
        return
    analyses = list(_analyze_simulator(context))
    target_width = analyses[-1][-1]
    seed_count, simulator_seconds, serial_seconds, _ = next(
        analysis for analysis in analyses if analysis[-1] <= target_width
    )
    for max_games in _GOSSIP_GAME_COUNTS:
        directory = context.directory / f"games-{max_games}"
        tourney_seconds = _run_gossip_course(directory, simulator_directory, max_games)
        if (width := read_mean_width(directory / "results", "group_score")) <= target_width:
            break
    details = (
        f"width {width:.1f} after {max_games} games, against {target_width:.1f} after "
        f"{seed_count} seeds"
    )
    for baseline, seconds, minimum in (
        ("on every core", simulator_seconds, 2),
        ("in one process, by its CPU time", serial_seconds, None),
    ):
        yield Measurement(
            f"Ranking five Gossip teams against the course's simulator {baseline}",
            seconds / tourney_seconds if width <= target_width else np.nan,
            "x faster",
            f"{details}: {format_durations(tourney_seconds, seconds)}",
            minimum=minimum,
        )


def _run_gossip_course(directory: Path, simulator_directory: Path, max_games: int) -> float:
    tournament = {
        "game": "gossip",
        "params": {"turns": _GOSSIP_TURNS},
        "groups_per_game": 2,
        "groups": [f"team_{team}" for team in _GOSSIP_TEAMS],
        "rotate": False,
        "repeats": "auto",
        "max_games": max_games,
    }
    course_path = course.write_course(directory, {"gossip": tournament}, sandbox="docker")
    for team in _GOSSIP_TEAMS:
        player_path = simulator_directory / f"players/team_{team}.py"
        shutil.copy(player_path, directory / "submissions/gossip")
    return measure_command_seconds(*course.TOURNEY_ARGV, "run", course_path)


def _analyze_simulator(context: BenchmarkContext) -> Iterator[tuple[int, float, float, float]]:
    """After each seed per core, yield the seed count, the wall and CPU time, and the width."""
    core_count, values, seconds = len(os.sched_getaffinity(0)), [], 0.0
    play_seed = partial(_play_simulator_seed, context, _GOSSIP_TURNS)
    start_cpu_seconds = sum(os.times()[2:4])
    with ThreadPoolExecutor(core_count) as executor:
        for first_seed in range(1, _SIMULATOR_SEED_COUNT + 1, core_count):
            seeds = range(first_seed, first_seed + core_count)
            seconds += measure_seconds(lambda s=seeds: values.extend(executor.map(play_seed, s)))
            cpu_seconds = sum(os.times()[2:4]) - start_cpu_seconds
            yield len(values), seconds, cpu_seconds, compute_mean_width(np.array(values))


def _play_simulator_seed(context: BenchmarkContext, turn_count: int, seed: int) -> list[float]:
    """Return each team's mean group score over every pair of teams."""
    assert context.simulator_directory
    pairs = list(combinations(_GOSSIP_TEAMS, 2))
    working_directory = context.directory / f"seed-{seed}"
    working_directory.mkdir()
    output = run_command(
        sys.executable,
        BASELINES_DIRECTORY / "course_simulator.py",
        context.simulator_directory.resolve(),
        json.dumps([(turn_count, pair) for pair in pairs]),
        seed,
        cwd=working_directory,
    )
    scores = dict(zip(pairs, json.loads(output.splitlines()[-1]), strict=True))
    return [float(np.mean([scores[p] for p in pairs if team in p])) for team in _GOSSIP_TEAMS]
