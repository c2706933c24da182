"""Freezes tournaments with the standings that the groups are given.

`run` keeps a frozen tournament's part of the `Schedule`, and every output shows its stored
standings instead of computing them again.
"""

from collections.abc import Sequence

from orchestrator.model.publication import Publication
from orchestrator.model.schedule import Schedule
from orchestrator.ranking.overall import compute_overall_standings
from orchestrator.ranking.standings import ResultAggregator, group_by_tournament
from orchestrator.services.revealed_deals import list_revealed_tournaments, mark_deals_revealed
from orchestrator.storage.store import Store


def list_unrecorded_tournaments(store: Store) -> list[str]:
    """Return the tournaments that tourney 0.1.0 published, until they have a `Publication`."""
    if store.has_recorded_publications() or not (schedule := store.find_schedule()):
        return []
    return list_revealed_tournaments(store, schedule)


def list_published_tournaments(store: Store) -> list[str]:
    return [*store.read_publications(), *list_unrecorded_tournaments(store)]


def create_publication(aggregators: Sequence[ResultAggregator]) -> Publication:
    """Take a snapshot of the standings of one tournament."""
    rows = [row for aggregator in aggregators for row in aggregator.compute_standings()]
    return Publication(
        standings=rows + compute_overall_standings(aggregators),
        metrics=list(aggregators[0].game.metrics),
        complete_deal_count=sum(aggregator.deal_count for aggregator in aggregators),
        scheduled_deal_count=sum(aggregator.configuration.repeats for aggregator in aggregators),
    )


def freeze_tournaments(
    store: Store, schedule: Schedule, aggregators: Sequence[ResultAggregator]
) -> dict[str, Publication]:
    """Freeze each tournament that has a complete deal, and return all publications.

    Call this before writing any group's directory: even a partial one reveals deals.
    """
    publications = store.read_publications()
    for name, tournament_aggregators in group_by_tournament(aggregators).items():
        if name not in publications and any(each.deal_count for each in tournament_aggregators):
            publications[name] = create_publication(tournament_aggregators)
    with store.transaction():
        store.write_publications(publications)
        mark_deals_revealed(store, schedule)
    return publications
