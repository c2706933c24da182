"""The CPU time of Java seats against release 0.1.0, with both playing on one core at once."""

import json
import os
import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.measurement import BenchmarkContext, Measurement, format_durations, run_command

# About half a second of allocation, hashing and sorting, before the first move.
_COMPUTATION = """
    static {
        java.util.Map<Integer, Integer> counts = new java.util.HashMap<>();
        java.util.Random values = new java.util.Random(1);
        for (int i = 0; i < 400; i++) {
            java.util.List<Integer> sample = new java.util.ArrayList<>();
            for (int j = 0; j < 2000; j++) sample.add(values.nextInt(5000));
            java.util.Collections.sort(sample);
            for (int value : sample) counts.put(value, counts.getOrDefault(value, 0) + 1);
        }
    }
}
"""
# Title, game, number of games, and whether the player computes.
_CASES = [
    ("Gossip starter", "gossip", 1, False),
    ("Skittles starter", "skittles", 2, False),
    ("Map that Set starter", "mapset", 3, False),
    ("Map that Set player that computes", "mapset", 3, True),
]


def _measure_seat_seconds(tourney: Path, game: str, player: Path, game_count: int) -> float:
    core = max(os.sched_getaffinity(0))
    argv = "taskset", "-c", core, tourney, "play", game, player, "--sandbox", "docker", "--json"
    outputs = [run_command(*argv, "--seed", seed, cwd=player) for seed in range(game_count)]
    seats = [seat for output in outputs for seat in json.loads(output)["seats"]]
    assert all(seat["status"] == "ok" for seat in seats), seats
    return statistics.mean(seat["cpu_seconds"] for seat in seats)


def measure_java_seats(context: BenchmarkContext) -> Iterator[Measurement]:
    if not context.released_directory:
        print("java: skipped, requires --released", file=sys.stderr)
        return
    executables = [
        Path(sys.executable).with_name("tourney"),
        context.released_directory.resolve() / ".venv/bin/tourney",
    ]
    for title, game, game_count, has_computation in _CASES:
        player = context.directory / f"{game}_{has_computation}"
        run_command(executables[1], "new", game, player, "--language", "java")
        if has_computation:
            source_path = player / "Player.java"
            source_path.write_text(source_path.read_text().rpartition("}")[0] + _COMPUTATION)
        with ThreadPoolExecutor() as executor:
            futures = [
                executor.submit(_measure_seat_seconds, executable, game, player, game_count)
                for executable in executables
            ]
        seconds, released_seconds = (future.result() for future in futures)
        yield Measurement(
            f"A Java seat of a {title}, against release 0.1.0",
            released_seconds / seconds,
            "x less CPU",
            format_durations(seconds, released_seconds),
            minimum=0.97 if has_computation else 1.25,  # 3% is within the noise
        )
