"""Paired comparison of two players on the same deals and seats."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import StrEnum
from itertools import product
from statistics import fmean

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from orchestrator.errors import UserError
from orchestrator.gameplay.referee import BuiltPlayer
from orchestrator.model.results import GameOutput, SeatLog, aggregate_group_results, aggregate_logs
from orchestrator.model.seating import list_teams
from orchestrator.ranking.standing_rows import is_lower_better
from orchestrator.ranking.statistics import estimate_paired_difference
from orchestrator.services.local_session import LocalSession
from sandbox.seat_status import SeatStatus

# The group name under which both candidates play. It cannot collide: no path contains NUL.
_CANDIDATE_GROUP = "\0"

# Without a fixed number of deals: each analysis's deal count, and its share of the error level.
_ANALYSES = {5: 0.125, 10: 0.125, 20: 0.125, 40: 0.125, 80: 0.5}
MAX_AUTO_DEALS = max(_ANALYSES)
_CONSTANT_SUM_DEAL_COUNT = 3


class Side(StrEnum):
    """One of the two compared players."""

    A = "a"
    B = "b"


class MetricDifference(Struct):
    """The paired difference in one metric. The field names are those of `compare --json`."""

    role: str
    metric: str
    a: float
    b: float
    difference: float  # a - b
    ci_low: float | None
    ci_high: float | None
    better: Side | None  # None unless the confidence interval excludes 0


class Candidate(Struct):
    """A compared player, and its faults."""

    group: str
    faulty_game_count: int = 0
    first_fault_log: SeatLog | None = None


class Comparison(Struct, frozen=True):
    """The result of `compare_players`."""

    candidates: dict[Side, Candidate]
    opponent_groups: list[str]
    differences: list[MetricDifference]
    deal_count: int


# The values of one role's metric, one per game, by side and deal index.
_Samples = dict[tuple[Side, int], list[float]]


def compare_players(
    session: LocalSession,
    candidate_references: tuple[str, str],
    opponent_references: Sequence[str],
    deal_count: int | None,
    on_deal_completed: Callable[[], None] = lambda: None,
) -> Comparison:
    """Play `deal_count` deals with each candidate, and estimate the difference in each metric.

    If `deal_count` is None, stop at the first analysis that finds the better score in every role.
    Without opponents, each plays itself, or both play B if the game's scores have a constant sum.
    """
    player_a, player_b, *opponents = session.build_players(
        [*candidate_references, *opponent_references]
    )
    if not opponents and _has_constant_sum(session, [player_a, player_b]):
        opponents = [player_b]
    players = {Side.A: player_a, Side.B: player_b}
    candidates = {side: Candidate(player.group) for side, player in players.items()}
    lineups = [
        (side, lineup)
        for side, player in players.items()
        for lineup in _list_lineups(session, player, [player_a, player_b], opponents)
    ]
    samples: dict[tuple[str, str], _Samples] = defaultdict(lambda: defaultdict(list))
    referee = session.create_referee()
    analyses = {deal_count: 1.0} if deal_count else _ANALYSES
    for repeat in range(max(analyses)):
        for side, lineup in lineups:
            output = referee.play_game(session.create_deal(repeat), lineup)
            for role_and_metric, value in _record_game(candidates[side], output).items():
                samples[role_and_metric][side, repeat].append(value)
        on_deal_completed()
        if level_share := analyses.get(repeat + 1):
            differences = [
                _estimate_difference(session, role, metric, metric_samples, repeat + 1, level_share)
                for (role, metric), metric_samples in samples.items()
            ]
            if all(entry.better for entry in differences if entry.metric == "score"):
                break
    return Comparison(
        candidates, [opponent.group for opponent in opponents], differences, repeat + 1
    )


def _has_constant_sum(session: LocalSession, players: Sequence[BuiltPlayer]) -> bool:
    """Return whether the total score in self-play is the same for all `players` and a few deals.

    Only a game with forfeits and several teams of one role is played to find out.
    """
    game, referee = session.game, session.create_referee()
    if game.on_no_move != "forfeit" or game.has_multiple_roles:
        return False
    if len(list_teams(game, referee.params)) < 2:
        return False
    outputs = (
        referee.play_game(session.create_deal(repeat), [player])
        for repeat, player in product(range(_CONSTANT_SUM_DEAL_COUNT), players)
    )
    totals = (
        sum(seat.score for seat in output.seats)
        for output in outputs
        if all(seat.status == SeatStatus.OK and not seat.illegal for seat in output.seats)
    )
    first_total = next(totals, 0.0)
    return all(math.isclose(total, first_total, abs_tol=1e-9) for total in totals)


def _record_game(candidate: Candidate, output: GameOutput) -> dict[tuple[str, str], float]:
    """Count any fault of `candidate` in `output`, and return its values by role and metric."""
    seats = [seat for seat in output.seats if seat.group == _CANDIDATE_GROUP]
    if fault_logs := [log for log in aggregate_logs(seats) if log.kind != SeatStatus.OK]:
        candidate.faulty_game_count += 1
        if candidate.first_fault_log is None:
            candidate.first_fault_log = replace(fault_logs[0], group=candidate.group)
    return {
        (result.role, metric): value
        for result in aggregate_group_results(seats)
        for metric, value in ({"score": result.score} | result.metrics | output.metrics).items()
    }


def _list_lineups(
    session: LocalSession,
    player: BuiltPlayer,
    both_players: list[BuiltPlayer],
    opponents: list[BuiltPlayer],
) -> list[list[BuiltPlayer]]:
    """List the line-ups in which `player` plays each deal."""
    candidate, roles = BuiltPlayer(_CANDIDATE_GROUP, player.build), session.game.roles
    if not opponents:
        session.create_referee().check_lineup([player])
        return [[candidate]]
    if not session.game.has_multiple_roles:
        lineup = [candidate, *opponents]
        session.create_referee().check_lineup(lineup)
        return [lineup[offset:] + lineup[:offset] for offset in range(len(lineup))]
    lineups = [
        [candidate if role is candidate_role else opponent for role in roles]
        for candidate_role in roles
        if all(candidate_role.name in compared.build.spec.launch for compared in both_players)
        for opponent in opponents
        if all(role is candidate_role or role.name in opponent.build.spec.launch for role in roles)
    ]
    if not lineups:
        raise UserError(
            "A and B must have a role in common, and an --against player must play all other roles"
        )
    return lineups


def _estimate_difference(
    session: LocalSession,
    role: str,
    metric: str,
    samples: _Samples,
    deal_count: int,
    level_share: float,
) -> MetricDifference:
    means_a, means_b = (
        np.array([fmean(samples[side, repeat]) for repeat in range(deal_count)]) for side in Side
    )
    difference, ci_low, ci_high = estimate_paired_difference(means_a - means_b, level_share)
    better_side = None
    if ci_low is not None and ci_high is not None and (ci_low > 0 or ci_high < 0):
        is_a_better = (difference < 0) == is_lower_better(session.game, role, metric)
        better_side = Side.A if is_a_better else Side.B
    mean_a, mean_b = float(means_a.mean()), float(means_b.mean())
    return MetricDifference(role, metric, mean_a, mean_b, difference, ci_low, ci_high, better_side)
