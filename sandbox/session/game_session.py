"""Start the seats of one game, exchange lines with them under limits, and stop them."""

import time
from collections.abc import Collection, Sequence
from os import write
from typing import Self

from sandbox.control_protocol import SEED_BYTES, Job
from sandbox.host.process_stats import is_sleeping, read_cpu_seconds
from sandbox.instances.instance import SandboxInstance
from sandbox.limits import MAX_THREADS, MB, Limits
from sandbox.seat_status import SeatStatus
from sandbox.session import faults
from sandbox.session.faults import Fault
from sandbox.session.limit_monitor import LimitMonitor
from sandbox.session.seat_connection import SeatConnection

_EXIT_TIMEOUT_SECONDS = 0.25  # after the last line
_RUNNABLE_EXIT_TIMEOUT_SECONDS = 3  # likewise, for a seat that is waiting for a CPU
# RLIMIT_DATA counts whole thread stacks, so it is only a backstop for `LimitMonitor`.
_THREAD_STACK_BYTES = MAX_THREADS * 8 * MB


class GameSession:
    """A context manager for the seats of one game.

    A player's fault sets the status of its seat. Only a sandbox failure raises an exception.
    """

    def __init__(
        self, seat_jobs: Sequence[tuple[SandboxInstance, Job]], seeds: Sequence[int], limits: Limits
    ) -> None:
        self.limits = limits
        self.seats: list[SeatConnection] = []
        self._step = 0
        self._jobs_by_instance: dict[SandboxInstance, list[tuple[int, Job]]] = {}
        for number, (instance, job) in enumerate(seat_jobs):
            job = instance.add_stack_limit(job, limits.memory_mb)
            self._jobs_by_instance.setdefault(instance, []).append((number, job))
        try:
            for instance, jobs in self._jobs_by_instance.items():
                processes = instance.spawn_processes(
                    jobs, limits.memory_mb and limits.memory_mb * MB + _THREAD_STACK_BYTES
                )
                self.seats += [
                    SeatConnection(number, instance, job, processes[number]) for number, job in jobs
                ]
        except BaseException:
            self.__exit__()
            raise
        self.seats.sort(key=lambda seat: seat.number)
        self.monitor = LimitMonitor(self.seats, limits)
        # Player code starts only after all seats exist, so it cannot make a fork fail.
        for seat, seed in zip(self.seats, seeds, strict=True):
            seat.send_input(seed.to_bytes(SEED_BYTES))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for seat in self.seats:
            seat.close()

    def exchange_lines(
        self, numbers: Collection[int], lines: Sequence[bytes]
    ) -> list[bytes | None]:
        """Send a line to each seat in `numbers`. Return the replies, with None for a faulted seat.

        `start_seconds` applies to the first exchange.
        """
        self._step += 1
        seats = [self.seats[number] for number in numbers]
        # Alternate the direction, to start with the seats that are still in the CPU caches.
        direction = 1 if self._step % 2 else -1
        send_order = seats[::direction]
        for seat, line in zip(send_order, lines[::direction], strict=True):
            if seat.is_idle:
                try:
                    if (sent_bytes := write(seat.stdin, line)) == len(line):
                        continue
                    line = line[sent_bytes:]
                except (BlockingIOError, BrokenPipeError):
                    pass
            if seat.status is SeatStatus.OK:
                seat.send_input(line)

        # Seats run roughly in wake-up order, so the last seat usually replies last.
        poll_timeout = self.monitor.next_poll_time - time.monotonic()
        if send_order and send_order[-1].is_idle and poll_timeout > 0:
            send_order[-1].poll_events(poll_timeout * 1000)

        replies = list(map(SeatConnection.try_read_reply, seats))
        if None in replies:
            pending_seats = {
                seats[index]: index
                for index in range(len(seats))[::direction]
                if replies[index] is None
            }
            for seat, index in list(reversed(pending_seats.items())):
                replies[index] = seat.try_read_reply() or self._wait_for_reply(seat, pending_seats)
                del pending_seats[seat]
        if poll_timeout <= 0:
            self._enforce_limits([])
        if self._step == 1:
            self.monitor.start_game_clock()
        return replies

    def _wait_for_reply(
        self, seat: SeatConnection, pending_seats: Collection[SeatConnection]
    ) -> bytes | None:
        while seat.status is SeatStatus.OK:
            if seat.has_reply:
                return seat.pop_reply()
            if seat.is_line_too_long:
                self._terminate_seat(seat, faults.LINE_LIMIT_FAULT)
            elif seat.is_disconnected:
                self._terminate_seat(seat, None)
            elif (poll_timeout := self.monitor.next_poll_time - time.monotonic()) <= 0:
                self._enforce_limits(pending_seats)
            elif seat.poll_events(poll_timeout * 1000):
                seat.process_io()
        return None

    def _enforce_limits(self, pending_seats: Collection[SeatConnection]) -> None:
        if time.monotonic() >= self.monitor.next_poll_time:
            for seat, fault in self.monitor.check_limits(self._step, pending_seats):
                self._terminate_seat(seat, fault)

    def _terminate_seat(self, seat: SeatConnection, fault: Fault | None) -> None:
        """Reap `seat` and record `fault`, or classify its exit if `fault` is None.

        Reaping is first: it raises if the sandbox has failed, so no fault is attributed.
        """
        seat.exit = seat.instance.reap_processes([seat.number])[seat.number]
        self._drain_and_close(seat)
        fault = fault or faults.classify_exit(seat, self.limits, self.get_seat_log(seat))
        seat.status, seat.message = fault.status, fault.message

    def _drain_and_close(self, seat: SeatConnection) -> None:
        seat.close_input()
        for _ in range(3):  # enough for a full pipe buffer and EOF
            if not seat.drain_output():
                break
        seat.close()

    def finish_game(self, lines: Sequence[bytes]) -> None:
        """Send each seat its last line, wait briefly for it to exit, and reap it."""
        active_seats = [seat for seat in self.seats if seat.status is SeatStatus.OK]
        cpu_seconds = {seat: read_cpu_seconds(seat.pid) for seat in active_seats}
        for seat in active_seats:
            seat.send_input(lines[seat.number])
            seat.close_input_if_sent()
        start_time = time.monotonic()
        for seat in reversed(active_seats):
            while seat.drain_output() and _can_keep_running(
                seat, cpu_seconds[seat], time.monotonic() - start_time
            ):
                seat.poll_events(10)
        self.stop_seats()
        for seat in active_seats:
            self._drain_and_close(seat)

    def stop_seats(self) -> None:
        """Kill and reap all seats, which makes the instances reusable."""
        for instance in self._jobs_by_instance:
            for number, process_exit in instance.reap_processes().items():
                self.seats[number].exit = process_exit

    def get_seat_log(self, seat: SeatConnection) -> str:
        return seat.instance.remove_path_prefixes(seat.log.get_text())


def _can_keep_running(
    seat: SeatConnection, initial_cpu_seconds: float, elapsed_seconds: float
) -> bool:
    if elapsed_seconds < _EXIT_TIMEOUT_SECONDS or (seat.job.debug and seat.job.call):
        return True
    used_seconds = read_cpu_seconds(seat.pid) - initial_cpu_seconds
    return (
        elapsed_seconds < _RUNNABLE_EXIT_TIMEOUT_SECONDS
        and used_seconds < _EXIT_TIMEOUT_SECONDS
        and not is_sleeping(seat.pid)
    )
