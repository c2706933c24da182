from contextlib import closing

import pytest

from orchestrator.model.game_ids import GameSequence
from orchestrator.model.results import SeatLog
from orchestrator.model.server import GameDetails
from tests.harness.scripted_games import create_configuration, play_scheduled_game
from tests.harness.server import ThreadedServer, create_player, write_server_course


@pytest.fixture
def server(tmp_path):
    with closing(ThreadedServer(write_server_course(tmp_path, ["g1", "g2", "g3"]))) as server:
        yield server


@pytest.fixture(scope="module")
def populated_server(tmp_path_factory):
    """Return a server on which `owner` has a version, an upload and a game with `opponent`."""
    groups = ["owner", "opponent", "outsider", "revoked"]
    course_path = write_server_course(tmp_path_factory.mktemp("course"), groups, "pseudonyms: true")
    with closing(ThreadedServer(course_path)) as server:
        report = server.submit_player("owner", create_player("print('owner-secret')"))
        assert "owner-secret" in report["log"]
        params = {"players": 2, "packet": 10, "colors": 3}
        configuration = create_configuration("skittles", params, groups[:2])
        scheduled_game = next(iter(GameSequence("seed", configuration)))
        encoded = play_scheduled_game(configuration, scheduled_game, lambda *_: None)
        logs = [SeatLog(group, "friend", "ok", 0, 1, "", f"{group}-secret") for group in groups[:2]]
        details = GameDetails(configuration.setup.version, params, encoded.record, groups[:2], logs)
        server.context.games.add_game(configuration, encoded, details, {"owner": 1}, None)
        server.game_id = encoded.id
        yield server
