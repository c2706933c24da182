"""Enforce time and memory limits by polling, so that a fast move has no overhead.

A seat's time is its CPU clock plus the sampled time for which it blocks on a request. A move's
clock starts at the first poll that finds it pending. The total can therefore be low by up to two
poll intervals, but it never includes time spent waiting for a CPU.

Reading thread state from /proc is expensive. With many seats, most pending seats are runnable and
have not read their requests, so each poll samples about `_SEATS_PER_POLL` of those, round-robin. A
seat that is blocked when sampled is attributed the polls that skipped it, and is never skipped
again.
"""

import math
import time
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from sandbox.host.process_stats import (
    is_sleeping,
    read_cpu_seconds,
    read_memory_usage,
    read_unshared_bytes,
)
from sandbox.instances.instance import SandboxInstance
from sandbox.limits import MAX_THREADS, MB, Limits
from sandbox.seat_status import SeatStatus
from sandbox.session import faults
from sandbox.session.faults import Fault
from sandbox.session.seat_connection import SeatConnection

_MAX_POLL_SECONDS, _MIN_POLL_SECONDS, _POLLS_PER_LIMIT = 0.02, 0.001, 20
_MEMORY_POLL_SECONDS = 0.003  # of a seat's CPU time; memory grows only while it runs
_SEATS_PER_POLL = 10
_COPY_SAMPLE_SECONDS = 0.1  # of a seat's CPU time; a sample walks its page tables


class LimitUsage(Struct, frozen=True, gc=False):
    """What one seat used. Each field is named after the field of `Limits` that bounds it."""

    start_seconds: float
    move_seconds: float  # of the slowest move, as sampled by the polls
    game_seconds: float
    memory_mb: float


class SeatUsage(Struct):
    cpu_seconds: float = 0
    blocked_seconds: float = 0
    # Both pairs are snapshots of (cpu_seconds, blocked_seconds).
    game_start: tuple[float, float] | None = None  # after the reply to `start`
    move_start: tuple[float, float] = (0, 0)
    step: int = 1  # the step of `move_start`; `start` is step 1
    unsampled_seconds: float = 0  # since it last ran or was sampled, in this move
    memory_sampled_at: float = 0
    private_bytes: int = 0
    copied_bytes: int = 0  # inherited memory that the seat has written to, and so copied
    copy_sampled_at: float = 0
    max_move_seconds: float = 0
    peak_bytes: int = 0


class LimitMonitor:
    def __init__(self, seats: Sequence[SeatConnection], limits: Limits) -> None:
        self.limits = limits
        self._usage_by_seat = {seat: SeatUsage() for seat in seats}
        self._inherited_bytes: dict[SandboxInstance, int] = {}
        intervals = [
            limit / _POLLS_PER_LIMIT
            for limit in (limits.move_seconds, limits.start_seconds)
            if limit
        ]
        self._poll_seconds = max(_MIN_POLL_SECONDS, min([_MAX_POLL_SECONDS, *intervals]))
        self._sampling_period = math.ceil(len(seats) / _SEATS_PER_POLL)
        self._poll_count = 0
        self._last_poll_time = time.monotonic()
        self.next_poll_time = self._last_poll_time + self._poll_seconds

    def start_game_clock(self) -> None:
        for seat, usage in self._usage_by_seat.items():
            usage.game_start = (
                read_cpu_seconds(seat.pid) + seat.read_overhead_seconds,
                usage.blocked_seconds,
            )

    def get_blocked_seconds(self, seat: SeatConnection) -> float:
        return self._usage_by_seat[seat].blocked_seconds

    def compute_usage(self, seat: SeatConnection) -> LimitUsage:
        """Return how much of each limit the reaped `seat` used."""
        assert seat.exit
        usage = self._usage_by_seat[seat]
        start_seconds = sum(usage.game_start or ())
        total_seconds = seat.exit.cpu_seconds + seat.read_overhead_seconds + usage.blocked_seconds
        peak_bytes = seat.exit.peak_bytes - (seat.instance.imported_bytes if seat.job.call else 0)
        return LimitUsage(
            start_seconds,
            usage.max_move_seconds,
            max(0, total_seconds - start_seconds),
            max(peak_bytes, usage.peak_bytes) / MB,
        )

    def get_private_bytes(self) -> int:
        return sum(usage.private_bytes for usage in self._usage_by_seat.values())

    def check_limits(
        self, step: int, pending_seats: Collection[SeatConnection]
    ) -> Iterator[tuple[SeatConnection, Fault]]:
        """Yield each seat that exceeds a limit. The caller must terminate it before resuming."""
        now = time.monotonic()
        # A long gap means that the host stalled, so cap the time that one sample represents.
        interval = min(now - self._last_poll_time, 3 * self._poll_seconds)
        self._last_poll_time = now
        self._poll_count += 1
        sampled_instances, game_seconds = set(), self.limits.game_seconds
        for seat, usage in self._usage_by_seat.items():
            if seat.status is not SeatStatus.OK:
                continue
            previous_cpu = usage.cpu_seconds
            usage.cpu_seconds = read_cpu_seconds(seat.pid) + seat.read_overhead_seconds
            fault = None
            if usage.cpu_seconds - usage.memory_sampled_at > _MEMORY_POLL_SECONDS:
                fault = self._check_memory(seat, usage)
                sampled_instances.add(seat.instance)
            if not fault and seat in pending_seats:
                fault = self._check_move_time(
                    seat, usage, step, interval, has_run=usage.cpu_seconds != previous_cpu
                )
            # The total includes `start`, so it is a cheap upper bound of the game time.
            if (
                not fault
                and usage.game_start
                and usage.cpu_seconds + usage.blocked_seconds > game_seconds
            ):
                fault = self._check_time_limit(seat, usage, "game_seconds", usage.game_start, False)
            if fault:
                yield seat, fault
        for instance in sampled_instances:
            yield from self._check_group_memory(instance)
        self.next_poll_time = time.monotonic() + self._poll_seconds

    def _check_move_time(
        self, seat: SeatConnection, usage: SeatUsage, step: int, interval: float, has_run: bool
    ) -> Fault | None:
        if is_new_move := usage.step != step:
            usage.step, usage.move_start = step, (usage.cpu_seconds, usage.blocked_seconds)
        if is_new_move or has_run:
            usage.unsampled_seconds = 0
        is_sample_due = (self._poll_count + seat.number) % self._sampling_period == 0
        can_skip = not (is_sample_due or usage.blocked_seconds) and (is_new_move or not has_run)
        if can_skip and seat.is_idle and not seat.has_read_request():
            usage.unsampled_seconds += interval
            return None
        seat.process_io()
        if seat.has_reply or seat.is_disconnected:
            return None
        # Draining the pipes may have woken a seat that was blocked on a write.
        is_blocked = is_sleeping(seat.pid) and not seat.poll_events(0)
        # A seat that has not run since the last sample was blocked for the whole interval.
        usage.blocked_seconds += (interval + usage.unsampled_seconds) * is_blocked
        usage.unsampled_seconds = 0
        limit_name = "move_seconds" if usage.game_start else "start_seconds"
        return self._check_time_limit(seat, usage, limit_name, usage.move_start, is_blocked)

    def _check_time_limit(
        self,
        seat: SeatConnection,
        usage: SeatUsage,
        limit_name: str,
        start: tuple[float, float],
        is_blocked: bool,
    ) -> Fault | None:
        limit_seconds = getattr(self.limits, limit_name)
        cpu_seconds = usage.cpu_seconds - start[0]
        blocked_seconds = usage.blocked_seconds - start[1]
        if limit_name == "move_seconds":
            usage.max_move_seconds = max(usage.max_move_seconds, cpu_seconds + blocked_seconds)
        if limit_seconds and cpu_seconds + blocked_seconds > limit_seconds:
            return faults.create_timeout_fault(
                seat, limit_name, limit_seconds, cpu_seconds, blocked_seconds, is_blocked
            )
        return None

    def _check_memory(self, seat: SeatConnection, usage: SeatUsage) -> Fault | None:
        memory = read_memory_usage(seat.pid)
        if seat.instance not in self._inherited_bytes:
            supervisor_memory = read_memory_usage(seat.instance.supervisor_pid or 0)
            self._inherited_bytes[seat.instance] = supervisor_memory.private_bytes
        inherited_bytes = self._inherited_bytes[seat.instance] if seat.job.call else 0
        imported_bytes = seat.instance.imported_bytes if seat.job.call else 0
        growth_bytes = memory.private_bytes - inherited_bytes
        if imported_bytes and usage.cpu_seconds - usage.copy_sampled_at > _COPY_SAMPLE_SECONDS:
            unshared_bytes = read_unshared_bytes(seat.pid)
            usage.copied_bytes = unshared_bytes and max(0, unshared_bytes - growth_bytes)
            usage.copy_sampled_at = usage.cpu_seconds
        usage.memory_sampled_at = usage.cpu_seconds
        usage.private_bytes = max(0, growth_bytes + usage.copied_bytes)
        # Imported packages count once, against group_memory_mb, until a seat copies their pages.
        peak_bytes = memory.peak_bytes - max(0, imported_bytes - usage.copied_bytes)
        usage.peak_bytes = max(usage.peak_bytes, peak_bytes)
        if self.limits.memory_mb and peak_bytes > self.limits.memory_mb * MB:
            return faults.create_memory_fault(self.limits)
        return faults.THREAD_LIMIT_FAULT if memory.thread_count > MAX_THREADS else None

    def _check_group_memory(
        self, instance: SandboxInstance
    ) -> Iterator[tuple[SeatConnection, Fault]]:
        bytes_by_seat = {
            seat: usage.private_bytes
            for seat, usage in self._usage_by_seat.items()
            if seat.instance is instance and seat.status is SeatStatus.OK
        }
        available_bytes = self.limits.group_memory_mb * MB - instance.imported_bytes
        while self.limits.group_memory_mb and sum(bytes_by_seat.values()) > available_bytes:
            largest = max(bytes_by_seat, key=bytes_by_seat.__getitem__)
            del bytes_by_seat[largest]
            yield largest, faults.create_group_memory_fault(self.limits)
