"""The status of a seat at the end of a game."""

from enum import StrEnum


class SeatStatus(StrEnum):
    """Every status except `OK` is a fault. The values are stored in game records."""

    OK = "ok"
    CRASH = "crash"
    TIMEOUT = "timeout"
    MEMORY = "memory"  # also the thread limit and the scratch quota
    OUTPUT = "output"
