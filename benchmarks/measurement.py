"""The inputs and outputs of a benchmark, and wall-clock timing."""

import contextlib
import io
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

BASELINES_DIRECTORY = Path(__file__).with_name("baselines")
PLAYERS_DIRECTORY = Path(__file__).with_name("players")


class Measurement(Struct, frozen=True):
    title: str
    value: float
    unit: str
    details: str  # the raw values from which `value` was computed
    minimum: float | None = None
    maximum: float | None = None

    @property
    def is_target_met(self) -> bool:
        return (self.minimum is None or self.value >= self.minimum) and (
            self.maximum is None or self.value <= self.maximum
        )


class BenchmarkContext(Struct, frozen=True):
    directory: Path  # temporary and initially empty
    simulator_directory: Path | None
    kaggle_python: Path | None
    released_directory: Path | None = None


Benchmark = Callable[[BenchmarkContext], Iterator[Measurement]]


def run_benchmark(benchmark: Benchmark, context: BenchmarkContext) -> list[Measurement]:
    """Run `benchmark`. Print its stderr only if it yields nothing, to show why it was skipped."""
    with contextlib.redirect_stderr(io.StringIO()) as stderr:
        measurements = list(benchmark(context))
    if not measurements:
        print(stderr.getvalue(), end="", file=sys.stderr)
    return measurements


def measure_seconds(action: Callable[[], object], repeat_count: int = 1) -> float:
    """Return the median wall-clock time of `repeat_count` calls of `action`."""
    durations = []
    for _ in range(repeat_count):
        start_time = time.perf_counter()
        action()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)


def measure_command_seconds(*argv: object, repeat_count: int = 1, **options: Any) -> float:
    return measure_seconds(lambda: run_command(*argv, **options), repeat_count)


def run_command(*argv: object, **options: Any) -> str:
    """Run `argv` and return its stdout. `options` are passed to `subprocess.run`."""
    process = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    if process.returncode:
        raise RuntimeError(
            f"{argv} exited with status {process.returncode}:\n{process.stdout}{process.stderr}"
        )
    return process.stdout


def format_duration(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def format_durations(*durations: float) -> str:
    return ", ".join(map(format_duration, durations))
