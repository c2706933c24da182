import pytest

from orchestrator.execution.game_queue import ConfigurationQueue
from orchestrator.model.game_ids import GameSequence


@pytest.fixture
def create_queue(configure):
    """Return a factory of queues with one game per deal."""

    def create_queue(configuration_id, game_count, played_indexes=(), group="a", priority=0):
        flags = bytearray(index in played_indexes for index in range(game_count))
        configuration = configure([group], repeats=game_count, packet=configuration_id + 1)
        games = GameSequence("seed", configuration)
        return ConfigurationQueue(configuration_id, games, flags, 2, priority)

    return create_queue
