"""Print the seconds per pipe round trip to 90 forked Python processes on one core."""

import os
import time

SEAT_COUNT, TURN_COUNT, LINE = 90, 1000, b"x" * 250 + b"\n"

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
pipes = []
for _ in range(SEAT_COUNT):
    (request_read_fd, request_fd), (reply_fd, reply_write_fd) = os.pipe(), os.pipe()
    if not os.fork():
        while (line := os.read(request_read_fd, 4096)) != b"end":
            os.write(reply_write_fd, line)
        os._exit(0)
    pipes.append((request_fd, reply_fd))


def run_turns(turn_count: int) -> None:
    for _ in range(turn_count):
        for request_fd, _ in pipes:
            os.write(request_fd, LINE)
        for _, reply_fd in pipes:
            os.read(reply_fd, 4096)


run_turns(20)
start_time = time.perf_counter()
run_turns(TURN_COUNT)
print((time.perf_counter() - start_time) / SEAT_COUNT / TURN_COUNT)
for request_fd, _ in pipes:
    os.write(request_fd, b"end")
for _ in pipes:
    os.wait()
