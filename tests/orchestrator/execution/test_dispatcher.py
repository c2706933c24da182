"""Tests the dispatcher, the worker pool and the retry policy on a cluster with a virtual clock."""

from collections import Counter
from itertools import count
from types import SimpleNamespace

import pytest
from msgspec.msgpack import decode, encode

from orchestrator.errors import RunError
from orchestrator.execution import dispatcher, worker_pool, worker_slot
from orchestrator.execution.cluster import ClusterNode, WorkerError
from orchestrator.execution.dispatcher import Dispatcher
from orchestrator.execution.game_queue import GameQueue
from orchestrator.execution.messages import BatchResult
from orchestrator.execution.retries import MAX_ATTEMPTS
from orchestrator.execution.worker_pool import NO_WORKER_TIMEOUT_SECONDS, WorkerPool
from orchestrator.model.schedule import ScheduledGame
from orchestrator.model.stored_game import EncodedGame


def create_node(host, core_count=1, memory_mb=10_000):
    return ClusterNode(host, host, core_count, memory_mb)


def create_result(games, **fields):
    encoded_games = [EncodedGame(game.id, b"", b"", b"", b"", []) for game in games]
    return BatchResult(encoded_games, 0.05 * len(games), **fields)


class FakeCluster:
    """Finishes every awaited call at once, except on nodes that have left."""

    is_local = False

    def __init__(self):
        self.nodes, self.now = [create_node("a")], 0.0
        self.play_batch = lambda node, games: create_result(games)
        self.open_errors = {}  # by host
        self.workers, self.submitted_builds, self.concurrent_call_counts = [], set(), []
        self._calls, self._call_ids = {}, count()

    def list_nodes(self):
        return self.nodes

    def put_object(self, value):
        return value

    def start_worker(self, node, requirements, skip_checks):
        worker = SimpleNamespace(node=node, configuration_ids=set(), start_time=self.now)
        self.workers.append(worker)
        return worker, self._add_call(worker, None)

    def submit_batch(self, worker, configuration_id, message, encoded_games):
        assert (message is None) == (configuration_id in worker.configuration_ids)
        worker.configuration_ids.add(configuration_id)
        self.submitted_builds.update(message.builds.values() if message else ())
        return self._add_call(worker, decode(encoded_games, type=list[ScheduledGame]))

    def _add_call(self, worker, games):
        self._calls[call := next(self._call_ids)] = worker, games
        return call

    def wait_for_calls(self, calls, timeout_seconds):
        self.now += timeout_seconds
        assert self.now < 1000, "the dispatcher does not terminate"
        self.concurrent_call_counts.append(len(calls))
        return [call for call in calls if self._calls[call][0].node in self.nodes]

    def get_result(self, call):
        worker, games = self._calls.pop(call)
        if games is not None:
            return encode(self.play_batch(worker.node, games))
        if worker.node.host in self.open_errors:
            raise WorkerError(self.open_errors[worker.node.host])
        return None

    def kill_worker(self, worker):
        self._calls = {call: entry for call, entry in self._calls.items() if entry[0] is not worker}

    def close_workers(self, workers):
        self.closed_workers = workers


class RecordingSink:
    def __init__(self):
        self.repeats, self.failures, self.worker_errors = [], [], []

    def store_games(self, games):
        self.stored_games = games

    def add_games(self, batch, games, seconds):
        assert all(game in self.stored_games for game in games)
        self.repeats += [game.repeat for game in batch.games[: len(games)]]

    def add_failure(self, batch, game, error_message):
        self.failures.append((game.repeat, error_message))

    def add_worker_error(self, host, error_message):
        self.worker_errors.append((host, error_message))


@pytest.fixture
def cluster(monkeypatch):
    cluster = FakeCluster()
    for module in dispatcher, worker_pool, worker_slot:
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: cluster.now))
    return cluster


@pytest.fixture
def run_dispatcher(cluster, create_queue):
    def run_dispatcher(game_count, on_iteration=lambda dispatcher: None, max_workers=None):
        pool = WorkerPool(cluster, None, max_workers)
        pool.add_builds({("skittles", "code of a"): "build of a"})
        instance = Dispatcher(pool, GameQueue([create_queue(0, game_count)]), RecordingSink())
        instance.run(lambda: on_iteration(instance))
        assert instance.source.peek_memory_mb() is None
        instance.sink.repeats.sort()
        return instance.sink

    return run_dispatcher


@pytest.mark.parametrize(("max_workers", "expected"), [(None, "abaa"), (2, "ab")])
def test_dispatcher_plays_each_game_once_on_all_nodes(
    cluster, run_dispatcher, max_workers, expected
):
    cluster.nodes = [create_node("a", 3), create_node("b")]
    sink = run_dispatcher(200, max_workers=max_workers)
    assert (sink.repeats, sink.failures, sink.worker_errors) == (list(range(200)), [], [])
    assert "".join(worker.node.host for worker in cluster.workers) == expected


@pytest.mark.parametrize("is_reported", [False, True])
def test_dispatcher_fails_only_the_game_that_breaks_workers(cluster, run_dispatcher, is_reported):
    batch_sizes = []

    def play_batch(node, games):
        repeats = [game.repeat for game in games]
        if 7 not in repeats:
            return create_result(games)
        batch_sizes.append(len(games))
        if is_reported:
            return create_result(games[: repeats.index(7)], error_message="broken")
        raise WorkerError("broken")

    cluster.play_batch = play_batch
    sink = run_dispatcher(50)
    assert sink.repeats == [repeat for repeat in range(50) if repeat != 7]
    assert sink.failures == [(7, "The game failed after 3 attempts. Last error: broken")]
    assert batch_sizes[0] > 1 and batch_sizes[1:] == [1] * (MAX_ATTEMPTS - 1)
    assert sink.worker_errors == [("a", "broken")] * MAX_ATTEMPTS


def test_dispatcher_does_not_retry_an_engine_error(cluster, run_dispatcher):
    def play_batch(node, games):
        if games[0].repeat == 3:
            return create_result([], error_message="rules raised", is_engine_error=True)
        return create_result(games[:1])  # a worker may stop before the end of its batch

    cluster.play_batch = play_batch
    sink = run_dispatcher(6)
    assert (sink.repeats, sink.failures) == ([0, 1, 2, 4, 5], [(3, "rules raised")])
    assert len(cluster.workers) == 1


def test_dispatcher_moves_games_from_a_lost_node_to_a_new_one(cluster, run_dispatcher):
    def replace_node(dispatcher):
        if len(dispatcher.sink.repeats) > 20:
            cluster.nodes = [create_node("b")]

    sink = run_dispatcher(100, replace_node)
    assert (sink.repeats, sink.failures) == (list(range(100)), [])
    assert sink.worker_errors == [("a", "the node a left the cluster")]


def test_dispatcher_accepts_configurations_and_builds_during_a_run(
    cluster, run_dispatcher, create_queue
):
    def add_work(dispatcher):
        queue = dispatcher.source
        queue.is_open = queue.game_count == 2
        if queue.is_open and cluster.now > 2 * NO_WORKER_TIMEOUT_SECONDS:
            dispatcher.pool.add_builds({("skittles", "code of b"): "build of b"})
            queue.add_configuration(create_queue(1, 1, group="b"))
            queue.add_deals(0, 2)

    assert run_dispatcher(2, add_work).repeats == [0, 0, 1, 2, 3]
    assert cluster.submitted_builds == {"build of a", "build of b"}


@pytest.mark.parametrize(("memory_mb", "expected"), [(500, 1), (2000, 1), (4000, 2), (9000, 4)])
def test_placement_limits_concurrent_games_to_node_memory(
    cluster, run_dispatcher, memory_mb, expected
):
    cluster.nodes = [create_node("a", 4, memory_mb)]
    cluster.play_batch = lambda node, games: create_result(games, memory_mb=1000)
    assert run_dispatcher(300).repeats == list(range(300))
    # The first wait is for the workers to open, and the second precedes any measurement.
    assert max(cluster.concurrent_call_counts[2:]) == expected


def test_worker_pool_replaces_a_rejected_node_and_backs_off(cluster, run_dispatcher):
    cluster.nodes, cluster.open_errors = [create_node("a"), create_node("b")], {"a": "mismatch"}
    sink = run_dispatcher(1000, max_workers=1)
    assert (sink.repeats, set(sink.worker_errors)) == (list(range(1000)), {("a", "mismatch")})
    assert 3 <= Counter(worker.node.host for worker in cluster.workers)["a"] <= 6


def test_worker_pool_raises_if_every_node_is_rejected(cluster, run_dispatcher):
    cluster.open_errors = {"a": "mismatch"}
    with pytest.raises(RunError, match=r"no node can play games.\n  a: mismatch"):
        run_dispatcher(1)
    assert cluster.now < 5


def test_worker_pool_times_out_without_nodes(cluster, run_dispatcher):
    cluster.nodes = []
    with pytest.raises(RunError, match="no node with a CPU"):
        run_dispatcher(1)
    assert cluster.now > NO_WORKER_TIMEOUT_SECONDS


def test_close_kills_busy_workers_and_closes_idle_ones(cluster, create_queue):
    cluster.nodes = [create_node("a", 2)]
    pool, queue = WorkerPool(cluster, None), GameQueue([create_queue(0, 1)])
    pool.add_builds({("skittles", "code of a"): "build of a"})
    pool.reconcile_workers()
    while pool.count_ready_workers() < 2:
        list(pool.poll_events(1))
    busy_slot = pool.select_slot(0)
    pool.submit_batch(busy_slot, queue.take_batch())
    pool.close()
    assert len(cluster.closed_workers) == 1 and cluster.closed_workers[0] is not busy_slot.worker
    assert not cluster._calls
