"""Show a run's progress on stderr: a live screen on a terminal, otherwise a periodic line."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.live import Live

from orchestrator.console import print_status
from orchestrator.dashboard.screen import Screen, format_duration, format_progress
from orchestrator.execution.progress import RunProgress

_FRAME_INTERVAL_SECONDS = 0.5
_LINE_INTERVAL_SECONDS = 10
_MAX_CPU_FRACTION = 0.01  # of one core, spent on rendering


@contextlib.contextmanager
def open_dashboard(
    progress: RunProgress, sandbox: str, get_public_name: Callable[[str], str] = str
) -> Iterator[Callable[[], None]]:
    """Yield a throttled function that refreshes the display. The caller may call it at any rate."""
    console = Console(stderr=True)
    if console.is_terminal and not console.is_dumb_terminal:
        screen = Screen(progress, sandbox, get_public_name)
        with Live(console=console, screen=True, auto_refresh=False) as live:
            yield _throttle_calls(
                lambda: live.update(screen.render_frame(*console.size), refresh=True),
                _FRAME_INTERVAL_SECONDS,
                initial_delay=0,
            )
    else:
        yield _throttle_calls(
            lambda: print_status(format_progress(progress)),
            _LINE_INTERVAL_SECONDS,
            initial_delay=_LINE_INTERVAL_SECONDS,
        )
    for (host, error_message), count in progress.worker_error_counts.items():
        print_status(
            f"Worker error on {host} ({count}x), not attributed to any player: {error_message}"
        )
    duration = format_duration(time.monotonic() - progress.start_time)
    print_status(f"Played {progress.played_count:,} games in {duration}\n")


def _throttle_calls(
    callback: Callable[[], None], min_interval: float, initial_delay: float
) -> Callable[[], None]:
    """Wrap `callback` to run at most once per `min_interval` seconds, within the CPU budget."""
    next_call_time = time.monotonic() + initial_delay

    def call_if_due() -> None:
        nonlocal next_call_time
        if time.monotonic() >= next_call_time:
            start_cpu_time = time.thread_time()
            callback()
            cpu_seconds = time.thread_time() - start_cpu_time
            next_call_time = time.monotonic() + max(min_interval, cpu_seconds / _MAX_CPU_FRACTION)

    return call_if_due
