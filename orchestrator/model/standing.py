"""The record of one group's result on one leaderboard."""

from msgspec import Struct


class Standing(Struct, frozen=True):
    """A row of `standings.csv`."""

    tournament: str
    configuration: str
    role: str
    metric: str
    group: str
    games: int
    mean: float
    ci_low: float | None
    ci_high: float | None
    rank: int | None
    rank_best: int | None
    rank_worst: int | None
    faults: int  # games in which the group had a fault, an illegal reply included
    raw_mean: float | None = None  # `mean` without the adjustment for opponents
    note: str = ""  # why `rank` or the rank range is missing
