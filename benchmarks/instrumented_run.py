"""Profile `tourney run` in this process, with the dashboard on a 120 x 40 in-memory terminal."""

import contextlib
import io
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

from msgspec import Struct
from rich.console import Console

from benchmarks.measurement import measure_seconds
from orchestrator import dashboard
from orchestrator.cli.commands import run
from orchestrator.execution.progress import RunProgress
from orchestrator.services.run_scope import RunOptions

SHORT_SKITTLES = {"game": "skittles", "params": {"players": 2, "packet": 4, "colors": 2}}


class RunProfile(Struct):
    total_seconds: float = 0
    game_count: int = 0
    dispatch_cpu_seconds: float = 0  # of this process, while it dispatches games
    dashboard_cpu_seconds: float = 0
    estimates: list[tuple[float, float | None]] = []  # (time, estimated remaining seconds)

    @property
    def play_seconds(self) -> float:
        """The time from the first result to the last."""
        return self.estimates[-1][0] - self.estimates[0][0]


def profile_run(course_path: Path, results_directory: Path) -> RunProfile:
    profile = RunProfile()
    console = Console(file=io.StringIO(), force_terminal=True, width=120, height=40)

    @contextlib.contextmanager
    def open_profiled_dashboard(progress: RunProgress, *arguments) -> Iterator[Callable[[], None]]:
        def refresh_and_sample() -> None:
            start_thread_time = time.thread_time()
            refresh_dashboard()
            profile.dashboard_cpu_seconds += time.thread_time() - start_thread_time
            console.file.truncate(console.file.seek(0))
            if progress.played_count:
                estimate = progress.estimate_remaining_seconds()
                profile.estimates.append((time.perf_counter(), estimate))

        with dashboard.open_dashboard(progress, *arguments) as refresh_dashboard:
            start_cpu_time = time.process_time()
            yield refresh_and_sample
            profile.dispatch_cpu_seconds = time.process_time() - start_cpu_time
        profile.game_count = progress.played_count

    options = RunOptions(results_directory, sandbox="docker")
    with (
        mock.patch.object(run, "open_dashboard", open_profiled_dashboard),
        mock.patch.object(dashboard, "Console", lambda **_: console),
        mock.patch.dict(os.environ),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        profile.total_seconds = measure_seconds(lambda: run.run_tournaments(course_path, options))
    return profile
