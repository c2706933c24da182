"""The interface of a cluster that runs `Worker` processes. `ray_cluster` implements it."""

from collections.abc import Collection, Hashable
from typing import Any, Protocol

from msgspec import Struct

from orchestrator.execution.messages import ConfigurationMessage, ObjectReference

Call = Hashable  # identifies a pending method call on a worker
WorkerHandle = Any
CLOSE_TIMEOUT_SECONDS = 30


class ClusterNode(Struct, frozen=True):
    id: str
    host: str
    core_count: int
    memory_mb: float


class WorkerError(Exception):
    """A call failed: the worker raised an exception, or its process or node terminated."""


class Cluster(Protocol):
    is_local: bool  # whether the only node is this machine

    def list_nodes(self) -> list[ClusterNode]:
        """Return the nodes that are alive."""

    def request_cores(self, core_count: int) -> None:
        """Ask the autoscaler, if there is one, for `core_count` cores in total."""

    def put_object(self, value: object) -> ObjectReference:
        """Make `value` available to the workers of every node."""

    def start_worker(
        self, node: ClusterNode, requirements: ObjectReference, skip_checks: bool
    ) -> tuple[WorkerHandle, Call]:
        """Start a worker on `node`, and call `Worker.open`."""

    def submit_batch(
        self,
        worker: WorkerHandle,
        configuration_id: int,
        message: ConfigurationMessage | None,
        encoded_games: bytes,
    ) -> Call:
        """Call `Worker.play_batch`. A worker runs its calls in order."""

    def wait_for_calls(self, calls: Collection[Call], timeout_seconds: float) -> list[Call]:
        """Wait until one of `calls` has finished, and return all that have."""

    def get_result(self, call: Call) -> Any:
        """Return the result of a finished call, or raise `WorkerError`."""

    def kill_worker(self, worker: WorkerHandle) -> None: ...

    def close_workers(self, workers: Collection[WorkerHandle]) -> None:
        """Call `Worker.close` on all `workers`, and wait up to `CLOSE_TIMEOUT_SECONDS`."""
