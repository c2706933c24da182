"""Combine the configurations of a tournament. `docs/results.md` explains the method."""

from collections.abc import Sequence

from orchestrator.model.standing import Standing
from orchestrator.ranking import statistics
from orchestrator.ranking.standing_rows import OVERALL, build_rows
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.ranking.statistics import Estimate


def compute_overall_standings(aggregators: Sequence[ResultAggregator]) -> list[Standing]:
    """Average one tournament's standard scores over the configurations with a complete deal."""
    rows: list[Standing] = []
    if not aggregators:
        return rows
    first = aggregators[0]
    if first.published_standings is not None:
        return [row for row in first.published_standings if row.configuration == OVERALL]
    for role in first.list_ranked_roles():
        for metric in first.metrics:
            if contributing := [
                aggregator
                for aggregator in aggregators
                if len(aggregator.get_deal_values(role, metric))
            ]:
                estimate = _average_standard_scores(contributing, role, metric, adjusted=True)
                raw = _average_standard_scores(contributing, role, metric, adjusted=False)
                rows += build_rows(contributing, OVERALL, role, metric, estimate, raw.means)
    return rows


def _average_standard_scores(
    aggregators: Sequence[ResultAggregator], role: str, metric: str, adjusted: bool
) -> Estimate:
    estimates = [
        statistics.estimate_standard_scores(
            aggregator.get_deal_values(role, metric, adjusted),
            aggregator.compute_score_step(role, metric),
        )
        for aggregator in aggregators
    ]
    return statistics.average_estimates(
        estimates, [aggregator.list_complete_deals() for aggregator in aggregators]
    )
