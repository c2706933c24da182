"""Lay out the live screen for any terminal size: progress, standings, workers and faults."""

import time
from collections import Counter
from collections.abc import Callable

from more_itertools import map_reduce
from rich.segment import Segment, SegmentLines

from orchestrator.dashboard.leaderboards import LeaderboardPanel
from orchestrator.dashboard.segments import (
    COLUMN_GAP,
    Line,
    join_columns,
    measure_max_width,
    render_cell,
    render_heading,
    render_progress_bar,
)
from orchestrator.execution.progress import RunProgress, WorkerStatus
from orchestrator.model.schedule import StopReason

_PAGE_INTERVAL_SECONDS = 8


def format_duration(total_seconds: float) -> str:
    """Format as M:SS, or as H:MM:SS from one hour."""
    total_minutes, seconds = divmod(round(total_seconds), 60)
    hours, minutes = divmod(total_minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def format_progress(progress: RunProgress) -> str:
    """Format the game count, the rate and the estimated remaining time as one line."""
    seconds, rate = progress.estimate_remaining_seconds(), progress.compute_game_rate()
    estimate = "estimating time" if seconds is None else f"{format_duration(seconds)} remaining"
    bound = "at most " if progress.is_open_ended else ""
    estimate = estimate if seconds is None else bound + estimate
    return (
        f"{progress.completed_counts.total():,} of {bound}"
        f"{progress.scheduled_counts.total():,} games, "
        f"{rate:,.{0 if rate >= 10 else 2}f} games/s, {estimate}"
    )


class Screen:
    """Renders frames of the current state of a `RunProgress`."""

    def __init__(
        self, progress: RunProgress, sandbox: str, get_public_name: Callable[[str], str] = str
    ) -> None:
        self._progress = progress
        self._sandbox = sandbox
        self._get_public_name = get_public_name
        self._leaderboards = LeaderboardPanel(progress.aggregators, get_public_name)

    def render_frame(self, width: int, height: int) -> SegmentLines:
        """Render at most `height` lines of exactly `width` cells."""
        elapsed_seconds = time.monotonic() - self._progress.start_time
        header = self._render_header(elapsed_seconds, width, height)
        footer = self._render_footer(width, height)
        standings, page_label = self._leaderboards.render_page(
            int(elapsed_seconds // _PAGE_INTERVAL_SECONDS),
            width,
            max(2, height - len(header) - len(footer) - 3),
        )
        caption = [
            render_cell(
                f"Provisional standings: mean ± 95% interval{self._format_settled_count()}",
                "italic dim",
                width - 16,
            ),
            render_cell(page_label, "dim", 16, align_right=True),
        ]
        lines = [*header, [], caption, *standings, [], *footer][:height]
        return SegmentLines(
            [Segment.adjust_line_length(line, width) for line in lines], new_lines=True
        )

    def _format_settled_count(self) -> str:
        configurations = (aggregator.configuration for aggregator in self._progress.aggregators)
        is_settled = [c.stop_reason == StopReason.SETTLED for c in configurations if c.is_auto]
        return f"; {sum(is_settled)} of {len(is_settled)} settled" if is_settled else ""

    def _render_header(self, elapsed_seconds: float, width: int, height: int) -> list[Line]:
        progress = self._progress
        return [
            [
                render_cell("tourney  ", "bold cyan"),
                render_cell(format_progress(progress), "bold", width - 17),
                render_cell(format_duration(elapsed_seconds), "dim", 8, align_right=True),
            ],
            render_progress_bar(
                progress.completed_counts.total(), progress.scheduled_counts.total(), width
            ),
            *_truncate_lines(self._render_tournaments(width), max(3, height // 6), "tournaments"),
        ]

    def _render_footer(self, width: int, height: int) -> list[Line]:
        column_width, max_lines = (width - COLUMN_GAP) // 2, max(3, height // 5)
        columns = [
            self._render_workers(column_width, max_lines),
            self._render_faults(column_width, max_lines),
        ]
        return join_columns(columns, column_width, max(map(len, columns)))

    def _render_tournaments(self, width: int) -> list[Line]:
        """Render one progress bar per tournament, with completed tournaments last."""
        completed, total = self._progress.completed_counts, self._progress.scheduled_counts
        name_width = min(measure_max_width(total), width // 4) + 2
        count_width = 2 * len(f"{max(total.values()):,}") + 5
        bar_width = max(0, width - name_width - count_width)
        return [
            [
                render_cell(name, width=name_width),
                *render_progress_bar(completed[name], total[name], bar_width),
                render_cell(
                    f"{completed[name]:,} / {total[name]:,}", "dim", count_width, align_right=True
                ),
            ]
            for name in sorted(total, key=lambda name: completed[name] >= total[name])
        ]

    def _render_workers(self, width: int, max_lines: int) -> list[Line]:
        """Render one line per worker, or per host if there are more than `max_lines` workers."""
        statuses = self._progress.worker_statuses
        statuses_by_host = map_reduce(statuses, lambda status: status.host)
        host_width = min(measure_max_width(statuses_by_host), width // 3) + 1
        rows = (
            [[status] for status in statuses]
            if len(statuses) <= max_lines
            else statuses_by_host.values()
        )
        lines = [_render_worker_row(row, host_width, width) for row in rows]
        heading = render_heading(f"Workers: {len(statuses)}", f"sandbox: {self._sandbox}", width)
        return [heading, *_truncate_lines(lines, max_lines, "hosts")]

    def _render_faults(self, width: int, max_lines: int) -> list[Line]:
        """Render the latest game failure and worker error, then player faults, newest first."""
        progress = self._progress
        lines = [
            [
                render_cell(
                    f"{failure.game_count} failed: {failure.configuration}", "bold red", width
                )
            ]
            for failure in list(progress.failures.values())[-1:]
        ]
        lines += [
            [render_cell(f"{host}: {error_message}", "yellow", width)]
            for host, error_message in list(progress.worker_error_counts)[-1:]
        ]
        lines += [
            [
                render_cell(fault_type, "yellow" if fault_type == "illegal" else "red", 8),
                render_cell(f"{self._get_public_name(group)} ({tournament})", width=width - 15),
                render_cell(f"{count:,}x", "dim", 7, align_right=True),
            ]
            for (tournament, group, fault_type), count in reversed(progress.fault_counts.items())
        ]
        heading = render_heading(
            "Latest faults", f"{sum(progress.fault_counts.values()):,} total", width
        )
        return [
            heading,
            *_truncate_lines(lines or [[render_cell("none", "dim")]], max_lines, "groups"),
        ]


def _render_worker_row(statuses: list[WorkerStatus], host_width: int, width: int) -> Line:
    """Render one or more workers of one host, with their most common description."""
    busy_count = sum(status.is_busy for status in statuses)
    description = Counter(status.description for status in statuses).most_common(1)[0][0]
    suffix = (
        format_duration(time.monotonic() - statuses[0].start_time)
        if len(statuses) == 1
        else f"{busy_count}/{len(statuses)}"
    )
    return [
        render_cell("● ", "green") if busy_count else render_cell("○ ", "yellow"),
        render_cell(statuses[0].host, "dim", host_width),
        render_cell(description, width=width - host_width - len(suffix) - 3),
        render_cell(f" {suffix}", "dim"),
    ]


def _truncate_lines(lines: list[Line], max_lines: int, item_label: str) -> list[Line]:
    """Limit `lines` to `max_lines`, the last of which counts the omitted lines."""
    if len(lines) <= max_lines:
        return lines
    omitted_count = len(lines) - max_lines + 1
    return [*lines[: max_lines - 1], [render_cell(f"and {omitted_count} more {item_label}", "dim")]]
