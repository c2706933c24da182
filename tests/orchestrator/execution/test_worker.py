"""Tests a `Worker` in this process, with the native sandbox and no Ray."""

import os
import time

import pytest
from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from engines import catalog
from orchestrator.errors import EngineError
from orchestrator.execution.messages import (
    BatchResult,
    ConfigurationMessage,
    NodeRequirements,
    compute_code_hash,
)
from orchestrator.execution.worker import Worker
from orchestrator.gameplay.referee import Referee
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.results import GameResult
from orchestrator.scaffolding.example_course import find_example_submissions
from orchestrator.submissions.builder import build_submission, get_dependency_versions
from orchestrator.submissions.loader import read_submission_files
from sandbox.backends.selection import select_backend
from sandbox.errors import SandboxError
from sandbox.instances.pool import InstancePool


@pytest.fixture(scope="module")
def backend():
    return select_backend("native", None)[0]


@pytest.fixture(scope="module")
def build(backend):
    files = read_submission_files(find_example_submissions("skittles")["taster"])
    with InstancePool(backend) as pool:
        return build_submission(pool, catalog.load("skittles"), files)


@pytest.fixture
def requirements(backend):
    return NodeRequirements(compute_code_hash(), "native", None, backend.identity, [], [], {})


@pytest.fixture
def worker():
    affinity, worker = os.sched_getaffinity(0), Worker(fetch_object=lambda build: build)
    yield worker
    worker.close()
    os.sched_setaffinity(0, affinity)


@pytest.fixture
def play_batch(worker, requirements, backend, build, configure):
    """Return a function that plays one game. Only its first call sends the configuration."""
    worker.open(requirements, skip_checks=False)
    configuration = configure()
    games = iter(GameSequence("seed", configuration))
    versions = get_dependency_versions(backend, build.spec)

    def play_batch(runtime=versions):
        game, message = next(games), None
        if game.repeat == 0:
            entrant = replace(configuration.entrants["a"], runtime=runtime)
            message = ConfigurationMessage(
                replace(configuration, entrants={"a": entrant}), {entrant.submission: build}
            )
        return game, decode(worker.play_batch(0, message, encode([game])), type=BatchResult)

    return play_batch


def test_play_batch_returns_timestamped_results(play_batch):
    start_time = int(time.time())
    for _ in range(2):
        game, result = play_batch()
        [encoded_game] = result.games
        [group_result] = decode(encoded_game.result, type=GameResult).group_results
        assert (encoded_game.id, result.error_message) == (game.id, None)
        assert (group_result.group, group_result.status) == ("a", "ok")
        assert start_time <= encoded_game.played_at <= time.time()


@pytest.mark.parametrize("error_type", [EngineError, SandboxError])
def test_play_batch_classifies_errors(play_batch, monkeypatch, error_type):
    def raise_error(*arguments):
        raise error_type("failure")

    monkeypatch.setattr(Referee, "play_game", raise_error)
    assert play_batch()[1] == BatchResult([], 0, 0, "failure", error_type is EngineError)


def test_play_batch_checks_the_dependencies_of_a_build_added_later(play_batch):
    _, result = play_batch(runtime="numpy 0.1")
    assert (result.games, result.is_engine_error) == ([], False)
    assert "dependencies mismatch" in result.error_message


@pytest.mark.parametrize("field", ["code_hash", "runtime"])
def test_open_rejects_a_node_that_differs(worker, requirements, field):
    with pytest.raises(SandboxError, match=f"{field} mismatch on node .*: expected other, got "):
        worker.open(replace(requirements, **{field: "other"}), skip_checks=False)


def test_play_batch_evicts_removed_configurations_and_their_builds(worker, play_batch, configure):
    play_batch()
    assert worker._builds
    worker.play_batch(1, ConfigurationMessage(configure(), {}, [0]), encode([]))
    assert (list(worker._configurations), worker._builds) == ([1], {})
