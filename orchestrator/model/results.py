"""The results of one game: per seat for `play`, and aggregated by group for the store."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from more_itertools import map_reduce
from msgspec import Struct

from engines.api import Outcome
from sandbox.seat_status import SeatStatus

CURVE_POINTS = 40
ILLEGAL_LOG_TYPE = "illegal"  # a seat that had no fault, but sent an illegal reply


class SeatResult(Struct):
    id: int
    group: str
    role: str
    score: float
    metrics: dict[str, float]
    status: SeatStatus
    illegal: int  # the number of illegal replies
    cpu_seconds: float
    log: str
    message: str  # describes the fault or the first illegal reply; otherwise empty


class GameOutput(Struct):
    seats: list[SeatResult]
    metrics: dict[str, float]
    curves: Mapping[str, Mapping[int, Sequence[float]]]  # by curve name and seat id
    record: bytes
    memory_mb: float = 0  # summed over the seats
    group_seconds: dict[str, float] = {}  # CPU and blocked time, summed over each group's seats


class GroupResult(Struct, array_like=True, gc=False):
    """The aggregate of one group's seats in one role of one game."""

    group: str
    role: str
    seats: int  # the number of seats
    score: float  # the mean over the seats
    metrics: dict[str, float]  # the means over the seats
    status: SeatStatus  # of the first seat with a fault, or OK
    illegal: int  # the number of illegal replies
    cpu_seconds: float


class GameResult(Struct, array_like=True, gc=False):
    host: str
    seconds: float  # wall-clock duration
    metrics: dict[str, float]
    group_results: list[GroupResult]


class CurveSeries(Struct, array_like=True):
    """One curve, averaged over a group's seats and downsampled to at most `CURVE_POINTS` values."""

    curve: str
    group: str
    role: str
    length: int  # before downsampling
    values: list[float]


class SeatLog(Struct, array_like=True):
    """The log of the first seat among those with the same group, role and log type."""

    group: str
    role: str
    kind: str  # a `SeatStatus` value, or `ILLEGAL_LOG_TYPE`
    seat: int
    seats: int  # the number of seats that this log represents
    message: str
    text: str


def _to_builtin_number(number: float) -> float:
    """Convert numpy scalars and fractions, which an engine may return, to float."""
    return number if type(number) is int else float(number)


def get_seat_scores(outcome: Outcome, seat: int) -> tuple[float, dict[str, float]]:
    """Return the score and the metrics of `seat`."""
    metrics = {
        name: _to_builtin_number(values[seat]) for name, values in outcome.seat_metrics.items()
    }
    return _to_builtin_number(outcome.scores[seat]), metrics


def _compute_mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def _partition_seats(seats: list[SeatResult]) -> dict[tuple[str, str], list[SeatResult]]:
    """Return the seats by (group, role)."""
    return map_reduce(seats, lambda seat: (seat.group, seat.role))


def aggregate_group_results(seats: list[SeatResult]) -> list[GroupResult]:
    return [
        GroupResult(
            group,
            role,
            len(group_seats),
            _compute_mean([seat.score for seat in group_seats]),
            {
                name: _compute_mean([seat.metrics[name] for seat in group_seats])
                for name in group_seats[0].metrics
            },
            next((s.status for s in group_seats if s.status != SeatStatus.OK), SeatStatus.OK),
            sum(seat.illegal for seat in group_seats),
            round(sum(seat.cpu_seconds for seat in group_seats), 6),
        )
        for (group, role), group_seats in _partition_seats(seats).items()
    ]


def _downsample_curve(values: Sequence[float]) -> list[float]:
    point_count = min(len(values), CURVE_POINTS)
    edges = [len(values) * index // max(point_count, 1) for index in range(point_count + 1)]
    return [_compute_mean(values[start:end]) for start, end in pairwise(edges)]


def aggregate_curves(output: GameOutput) -> list[CurveSeries]:
    series = []
    for name, curves_by_seat in output.curves.items():
        # Seats may share one list, which is then downsampled only once.
        distinct_curves = {id(curve): curve for curve in curves_by_seat.values()}
        downsampled = {key: _downsample_curve(curve) for key, curve in distinct_curves.items()}
        for (group, role), group_seats in _partition_seats(output.seats).items():
            if curves := [curves_by_seat[s.id] for s in group_seats if s.id in curves_by_seat]:
                points = zip(*(downsampled[id(curve)] for curve in curves), strict=False)
                means = list(map(_compute_mean, points))
                series.append(CurveSeries(name, group, role, len(curves[0]), means))
    return series


def aggregate_logs(seats: list[SeatResult]) -> list[SeatLog]:
    logs: dict[tuple[str, str, str], SeatLog] = {}
    for seat in seats:
        is_illegal = seat.status == SeatStatus.OK and seat.illegal
        log_type = ILLEGAL_LOG_TYPE if is_illegal else str(seat.status)
        if log_type != SeatStatus.OK or seat.log:
            log = SeatLog(seat.group, seat.role, log_type, seat.id, 0, seat.message, seat.log)
            logs.setdefault((seat.group, seat.role, log_type), log).seats += 1
    return list(logs.values())
