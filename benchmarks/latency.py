"""The start-up latency of commands."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.instrumented_run import SHORT_SKITTLES
from benchmarks.measurement import (
    BenchmarkContext,
    Measurement,
    format_duration,
    measure_command_seconds,
    run_command,
)
from sandbox.backends.docker import EMPTY_IMAGE
from tests.harness import course, fault_injection
from tests.harness.course import TOURNEY_ARGV, RunProcess


def measure_latency(context: BenchmarkContext) -> Iterator[Measurement]:
    yield _measure_play_latency()
    yield _measure_help_latency()
    yield _measure_first_result_latency(context.directory)


def _measure_play_latency() -> Measurement:
    play_argv = *TOURNEY_ARGV, "play", "skittles", "taster", "--sandbox", "docker"
    run_command(*play_argv)  # populates the build cache
    mounts = [
        f"--volume={path}:{path}:ro" for path in ("/usr", "/lib", "/lib64") if Path(path).exists()
    ]
    docker_argv = "docker", "run", "--rm", *mounts, EMPTY_IMAGE, "/usr/bin/true"
    docker_seconds = measure_command_seconds(*docker_argv, repeat_count=9)
    seconds = measure_command_seconds(*play_argv, repeat_count=9)
    return Measurement(
        "tourney play skittles",
        seconds / (1.5 * docker_seconds + 0.5),
        "x (1.5 docker run + 0.5 s)",
        f"{format_duration(seconds)}; docker run takes {format_duration(docker_seconds)}",
        maximum=1,
    )


def _measure_help_latency() -> Measurement:
    python_seconds = measure_command_seconds(sys.executable, "-c", "", repeat_count=15)
    seconds = measure_command_seconds(*TOURNEY_ARGV, "--help", repeat_count=15)
    return Measurement(
        "tourney --help",
        1000 * (seconds - python_seconds),
        "ms more than Python",
        format_duration(seconds),
        maximum=150,
    )


def _measure_first_result_latency(directory: Path) -> Measurement:
    tournaments = {"t": SHORT_SKITTLES | {"repeats": 100}}
    course_path = course.write_course(directory, tournaments, sandbox="docker")
    with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(directory / "cache")):
        start_time = time.perf_counter()
        run = RunProcess(course_path, directory / "results")
    run.wait_until(lambda: fault_injection.count_stored_games(directory / "results"))
    seconds = time.perf_counter() - start_time
    run.wait_for_exit()
    title = "From tourney run to its first result"
    return Measurement(title, seconds, "s", "3 builds, none cached")
