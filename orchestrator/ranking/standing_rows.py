"""Turn estimated means into rows of standings, with intervals, ranks and rank ranges."""

from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct

from engines.api import Game
from orchestrator.model.schedule import Configuration
from orchestrator.model.standing import Standing
from orchestrator.ranking import sequential, statistics
from orchestrator.ranking.statistics import Estimate, Floats

OVERALL = "overall"
_UNRANKED_NOTE = "Not ranked, by staff's choice."
_UNIDENTIFIABLE_NOTE = "No rank: there are too few pairings to adjust the means for opponents."


class GroupUsage(Struct, frozen=True):
    """A group's totals in one role."""

    game_count: int
    seat_count: int
    cpu_seconds: float
    faults: dict[str, int]  # game counts, by fault type: a `SeatStatus` or "illegal"


class RowSource(Protocol):
    """The part of a `ResultAggregator` that `build_rows` reads."""

    game: Game[Any]
    configuration: Configuration
    bias_note: str | None

    @property
    def deal_count(self) -> int: ...
    def list_groups(self, role: str) -> list[str]: ...
    def is_raw(self, role: str) -> bool: ...
    def compute_usage(self, role: str) -> dict[str, GroupUsage]: ...


def is_lower_better(game: Game[Any], role: str, metric: str) -> bool:
    is_lower_by_metric = {
        declaration.name: declaration.lower_is_better for declaration in game.metrics
    }
    return is_lower_by_metric.get(metric, game.get_role(role).lower_is_better)


def build_rows(
    aggregators: Sequence[RowSource],
    name: str,
    role: str,
    metric: str,
    estimate: Estimate,
    raw_means: Floats,
) -> list[Standing]:
    """Return the rows of the configuration `name`, which may be `OVERALL`, best first."""
    first = aggregators[0]
    lower_is_better, groups = is_lower_better(first.game, role, metric), first.list_groups(role)
    entrants = [first.configuration.entrants[group] for group in groups]
    ranked = [i for i, entrant in enumerate(entrants) if entrant.ranked and not entrant.fixed]
    notes = dict.fromkeys(range(len(groups)), _UNRANKED_NOTE)
    ranks: dict[int, int] = {}
    best_ranks: dict[int, int] = {}
    worst_ranks: dict[int, int] = {}
    deal_counts = [(each.configuration, each.deal_count) for each in aggregators]
    level_share = (
        sequential.get_overall_share(deal_counts)
        if name == OVERALL
        else sequential.get_level_share(*deal_counts[0])
    )
    if any(aggregator.is_raw(role) for aggregator in aggregators):
        notes |= dict.fromkeys(ranked, _UNIDENTIFIABLE_NOTE)
    elif ranked:
        bias_note = next(filter(None, (aggregator.bias_note for aggregator in aggregators)), None)
        notes |= dict.fromkeys(ranked, bias_note or "")
        subset = statistics.select_groups(estimate, ranked)
        ranks = dict(
            zip(ranked, statistics.compute_ranks(subset, lower_is_better).tolist(), strict=True)
        )
        if not bias_note and (
            ranges := statistics.compute_rank_ranges(subset, lower_is_better, level_share)
        ):
            best_ranks, worst_ranks = (
                dict(zip(ranked, bounds.tolist(), strict=True)) for bounds in ranges
            )
    means, margins = estimate.means, statistics.compute_margins(estimate, level_share)
    usages = [aggregator.compute_usage(role) for aggregator in aggregators]
    return [
        Standing(
            tournament=first.configuration.tournament,
            configuration=name,
            role=role,
            metric=metric,
            group=groups[i],
            games=sum(usage[groups[i]].game_count for usage in usages),
            mean=_round_value(means[i]),
            ci_low=None if margins is None else _round_value(means[i] - margins[i]),
            ci_high=None if margins is None else _round_value(means[i] + margins[i]),
            rank=ranks.get(i),
            rank_best=best_ranks.get(i),
            rank_worst=worst_ranks.get(i),
            faults=sum(sum(usage[groups[i]].faults.values()) for usage in usages),
            raw_mean=_round_value(raw_means[i]),
            note=notes[i],
        )
        for i in statistics.compute_ranks(estimate, lower_is_better).argsort(kind="stable").tolist()
    ]


def _round_value(value: float) -> float:
    """Round to 12 significant digits, because the rest depend on the summation order."""
    return float(f"{value:.12g}")
