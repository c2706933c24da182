"""The latency of `tourney serve` while board games run, and while a whole class uploads."""

import re
import shutil
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from benchmarks.measurement import (
    BenchmarkContext,
    Measurement,
    format_durations,
    measure_seconds,
)
from orchestrator.scaffolding.example_course import EXAMPLE_COURSE_DIRECTORY
from tests.harness.server import (
    ServerClient,
    create_player,
    start_server,
    wait_until,
    write_server_course,
)

_VERDICT_COUNT = 5
_PAGE_INTERVAL_SECONDS = 0.1
_TOURNAMENTS = """\
tournaments:
  final: {game: skittles, params: {players: [3, 4], packet: [100, 200, 400]}, repeats: 500}
"""


def _count_pending_games(client: ServerClient) -> int:
    match = re.search(r'([\d,]+)</b> <small class="muted">games to', client.read_page("staff"))
    return int(match[1].replace(",", ""))


def _sample_pages(client: ServerClient, is_done: threading.Event) -> list[float]:
    """Request the groups' pages, staff's page and the board in turn."""
    board_path = re.search(r'"\.\.(/board/\w+)"', client.read_page("staff"))[1]
    paths = cycle(p for link in client.links.values() for p in (link, board_path, link))
    durations = []
    while not is_done.wait(_PAGE_INTERVAL_SECONDS):
        path = client.links["staff"] if len(durations) % 10 == 0 else next(paths)
        durations.append(measure_seconds(lambda path=path: client.get(path).raise_for_status()))
    return durations


def _upload_for_all(client: ServerClient, groups: list[str], seconds: float) -> tuple[int, float]:
    """Upload at an even rate. Return the activated count, and the time to acknowledge all."""
    start_time, upload_ids = time.monotonic(), []
    for index, group in enumerate(groups):
        time.sleep(max(0, start_time + seconds * index / len(groups) - time.monotonic()))
        response = client.post_upload(group, create_player(f"group = {group!r}"))
        upload_ids.append(response.raise_for_status().json()["id"])
    upload_seconds = time.monotonic() - start_time
    reports = map(client.wait_for_verdict, groups, upload_ids)
    return sum(report["was_activated"] for report in reports), upload_seconds


def measure_server_load(
    context: BenchmarkContext, group_count: int = 150, upload_seconds: float = 55
) -> Iterator[Measurement]:
    groups = [f"g{index}" for index in range(group_count)]
    course_path = write_server_course(context.directory, groups, "", _TOURNAMENTS, "docker")
    examples = "submissions/skittles"
    shutil.copytree(EXAMPLE_COURSE_DIRECTORY / examples, context.directory / examples)
    with start_server(course_path) as (_, client), ThreadPoolExecutor(1) as thread:
        wait_until(lambda: ">Replay<" in client.read_page("house"))
        verdict_seconds = []
        for index in range(_VERDICT_COUNT):
            time.sleep(2)  # the board resumes
            assert _count_pending_games(client), "the board has finished its games"
            source = create_player(f"index = {index}")
            verdict_seconds.append(measure_seconds(lambda s=source: client.submit_player("g0", s)))
        is_done, start_time = threading.Event(), time.monotonic()
        page_future = thread.submit(_sample_pages, client, is_done)
        try:
            active_count, acknowledged_seconds = _upload_for_all(client, groups, upload_seconds)
        finally:
            is_done.set()
        total_seconds, page_seconds = time.monotonic() - start_time, page_future.result()
    yield Measurement(
        "The slowest verdict of a Python upload, while board games run",
        max(verdict_seconds),
        "s",
        format_durations(*verdict_seconds),
        maximum=5,
    )
    yield Measurement(
        f"Uploads that became active, of {group_count} within a minute",
        active_count,
        "uploads",
        f"acknowledged after {acknowledged_seconds:.0f} s, checked after {total_seconds:.0f} s",
        minimum=group_count,
    )
    yield Measurement(
        "Page latency meanwhile, at the 95th percentile",
        1000 * statistics.quantiles(page_seconds, n=20)[-1],
        "ms",
        f"{len(page_seconds)} requests, median {1000 * statistics.median(page_seconds):.0f} ms",
        maximum=200,
    )
