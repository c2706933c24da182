"""The number of cores that one runner can feed, from its CPU time per game.

`tourney run` is real, including Ray's driver, the store and the dashboard. One Ray actor answers
for all workers with copies of recorded Gossip games. Each wait returns a batch of every worker,
as it does when the runner is saturated.
"""

import time
from collections.abc import Collection, Iterator
from unittest import mock

import msgspec
from msgspec.structs import replace

from benchmarks.instrumented_run import profile_run
from benchmarks.measurement import BenchmarkContext, Measurement, format_duration
from orchestrator.execution import ray_cluster
from orchestrator.execution.cluster import Call, ClusterNode
from orchestrator.execution.worker import Worker
from orchestrator.model.stored_game import GameProvenance
from tests.harness import course

_GAME_SECONDS = 0.5
_NODE_COUNT, _CORES_PER_NODE = 20, 50
_CORE_COUNT = _NODE_COUNT * _CORES_PER_NODE
_GAMES_PER_CORE = 20


class SimulatedWorker(Worker):
    """Plays each line-up once, and copies its result for every later game."""

    def __init__(self, fetch_object) -> None:
        super().__init__(fetch_object)
        self._games_by_lineup = {}

    def _play_game(self, state, game, batch_result) -> None:
        if (lineup := frozenset(game.groups)) not in self._games_by_lineup:
            super()._play_game(state, game, batch_result)
            self._games_by_lineup[lineup] = batch_result.games.pop()
        played_game = self._games_by_lineup[lineup]
        provenance = msgspec.msgpack.decode(played_game.provenance, type=GameProvenance)
        encoded_provenance = msgspec.msgpack.encode(replace(provenance, scheduled_game=game))
        batch_result.games.append(replace(played_game, id=game.id, provenance=encoded_provenance))
        batch_result.seconds = _GAME_SECONDS * len(batch_result.games)


class SimulatedCluster(ray_cluster.RayCluster):
    """Presents one actor as `_CORE_COUNT` workers."""

    def __init__(self, ray, is_local: bool, samples: list[tuple[float, int]]) -> None:
        super().__init__(ray, is_local)
        self._samples = samples  # (CPU time, number of submitted games) after each wait
        self._worker, self._has_configuration = None, False
        self._game_count = 0

    def list_nodes(self) -> list[ClusterNode]:
        return [ClusterNode(str(i), f"node{i}", _CORES_PER_NODE, 1e6) for i in range(_NODE_COUNT)]

    def start_worker(self, node, requirements, skip_checks):
        if self._worker is None:
            local_node = super().list_nodes()[0]
            self._worker, call = super().start_worker(local_node, requirements, skip_checks)
            self.get_result(call)
        return self._worker, self.put_object(None)

    def submit_batch(self, worker, configuration_id, message, encoded_games) -> Call:
        message, self._has_configuration = None if self._has_configuration else message, True
        self._game_count += len(msgspec.msgpack.decode(encoded_games, type=list[msgspec.Raw]))
        return super().submit_batch(worker, configuration_id, message, encoded_games)

    def wait_for_calls(self, calls: Collection[Call], timeout_seconds: float) -> list[Call]:
        self._ray.wait(list(calls), num_returns=len(calls))
        finished_calls = super().wait_for_calls(calls, timeout_seconds)
        self._samples.append((time.process_time(), self._game_count))
        return finished_calls

    def close_workers(self, workers) -> None:
        super().close_workers([self._worker])


def measure_runner_capacity(context: BenchmarkContext) -> Iterator[Measurement]:
    tournament = {
        "game": "gossip",
        "params": {"turns": 120},
        "groups_per_game": 2,
        "groups": list(course.SIMPLE_GROUPS["gossip"])[:2],
        "rotate": False,
        "repeats": _CORE_COUNT * _GAMES_PER_CORE,
    }
    course_path = course.write_course(context.directory, {"gossip": tournament})
    samples: list[tuple[float, int]] = []
    with mock.patch.multiple(
        ray_cluster,
        Worker=SimulatedWorker,
        RayCluster=lambda ray, is_local: SimulatedCluster(ray, is_local, samples),
    ):
        profile = profile_run(course_path, context.directory / "results")
    assert profile.game_count == tournament["repeats"]
    # The interval starts and ends with one batch per worker that is not stored yet.
    start_seconds, start_count = samples[1]
    end_seconds, end_count = next(each for each in samples if each[1] == profile.game_count)
    cpu_seconds = (end_seconds - start_seconds) / (end_count - start_count)
    yield Measurement(
        "Cores that one core of a runner feeds with games of half a second",
        _GAME_SECONDS / cpu_seconds,
        "cores",
        f"{format_duration(cpu_seconds)} of CPU per game, with {_CORE_COUNT:,} simulated workers",
        minimum=1000,
    )
