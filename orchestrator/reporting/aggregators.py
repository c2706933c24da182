"""Create the result aggregators from which every output reads its standings."""

from msgspec.structs import replace

from orchestrator.model.schedule import Schedule
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.storage.store import Store


def create_aggregators(store: Store, schedule: Schedule) -> list[ResultAggregator]:
    """Return an empty aggregator per configuration. A frozen one reports its stored standings."""
    game_names = {configuration.setup.game for configuration in schedule.configurations}
    games = {name: store.load_game(name) for name in game_names}
    publications = store.read_publications()
    aggregators = []
    for configuration in schedule.configurations:
        game = games[configuration.setup.game]
        if publication := publications.get(configuration.tournament):
            aggregator = ResultAggregator(replace(game, metrics=publication.metrics), configuration)
            aggregator.published_standings = publication.standings
        else:
            aggregator = ResultAggregator(game, configuration)
        aggregators.append(aggregator)
    return aggregators
