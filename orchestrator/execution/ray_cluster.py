"""All Ray calls: starting or joining a cluster, listing its nodes, and calling workers."""

import contextlib
import logging
import os
import secrets
import signal
import socket
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from orchestrator.errors import RunError, UserError
from orchestrator.execution.cluster import (
    CLOSE_TIMEOUT_SECONDS,
    Call,
    ClusterNode,
    WorkerError,
    WorkerHandle,
)
from orchestrator.execution.messages import ConfigurationMessage, ObjectReference
from orchestrator.execution.ray_support import describe_missing_ray
from orchestrator.execution.worker import Worker
from sandbox.errors import SandboxError
from sandbox.host.resources import count_cores, read_memory_limit
from sandbox.host.workspace import LOG_DIRECTORY_NAME, Workspace
from sandbox.limits import MB

# Ray reads these variables at import time, and its processes inherit them.
_ENVIRONMENT = {
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # otherwise `uv run` uploads the working directory
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_IGNORE_UNHANDLED_ERRORS": "1",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}
_LOCAL_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # binds every port to loopback
    "RAY_AUTH_MODE": "token",
    # Disable Ray's memory monitor: it would kill a worker because of a player's memory use.
    "RAY_memory_monitor_refresh_ms": "0",
    # Only Ray's dashboard reads the metrics and the task events.
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_worker_niceness": "0",  # at the default of 15, any busy process starves the workers
}
# These methods of Ray's `Node` start the autoscaler, the dashboard's server and the log forwarder.
_UNUSED_SERVICE_METHODS = "start_monitor", "start_api_server", "start_log_monitor"
_OBJECT_STORE_BYTES = 256 * MB
_RESERVED_BYTES = 1024 * MB  # of a memory limit, for Ray and the dispatcher
_MAX_START_ATTEMPTS = 3
_CONNECT_TIMEOUT_SECONDS = 10
_CLEANUP_TIMEOUT_SECONDS = 10

_logger = logging.getLogger(__name__)


class RayCluster:
    """Implements `Cluster`."""

    def __init__(self, ray: Any, is_local: bool) -> None:
        self._ray, self.is_local = ray, is_local
        self._actor_class = ray.remote(num_cpus=1)(Worker)
        self.has_requested_cores = False
        self._open_calls: set[Call] = set()
        self.workspace_paths: list[Path] = []  # of all workers that have opened

    def list_nodes(self) -> list[ClusterNode]:
        try:
            nodes = self._ray.nodes()
        except self._ray.exceptions.RayError as error:
            raise RunError(f"the Ray head node is unreachable: {_get_first_line(error)}") from None
        return [
            ClusterNode(
                node["NodeID"],
                node["NodeManagerHostname"],
                int(node["Resources"].get("CPU", 0)),
                node["Resources"].get("memory", 0) / MB,
            )
            for node in nodes
            if node["Alive"]
        ]

    def request_cores(self, core_count: int) -> None:
        if not self.is_local:
            from ray.autoscaler.sdk import request_resources

            request_resources(num_cpus=core_count)
            self.has_requested_cores = core_count > 0

    def put_object(self, value: object) -> ObjectReference:
        return self._ray.put(value)

    def start_worker(
        self, node: ClusterNode, requirements: ObjectReference, skip_checks: bool
    ) -> tuple[WorkerHandle, Call]:
        strategies = self._ray.util.scheduling_strategies
        strategy = strategies.NodeAffinitySchedulingStrategy(node.id, soft=False)
        worker = self._actor_class.options(scheduling_strategy=strategy).remote(_fetch_object)
        call = worker.open.remote(requirements, skip_checks)
        self._open_calls.add(call)
        return worker, call

    def submit_batch(
        self,
        worker: WorkerHandle,
        configuration_id: int,
        message: ConfigurationMessage | None,
        encoded_games: bytes,
    ) -> Call:
        call: Call = worker.play_batch.remote(configuration_id, message, encoded_games)
        return call

    def wait_for_calls(self, calls: Collection[Call], timeout_seconds: float) -> list[Call]:
        if not calls:
            time.sleep(timeout_seconds)
            return []
        finished, pending = self._ray.wait(list(calls), timeout=timeout_seconds)
        if finished and pending:
            finished += self._ray.wait(pending, num_returns=len(pending), timeout=0)[0]
        return list(finished)

    def get_result(self, call: Call) -> Any:
        is_open_call = call in self._open_calls
        self._open_calls.discard(call)
        try:
            result = self._ray.get(call)
        except self._ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, SandboxError):
                raise WorkerError(str(error.cause)) from None
            raise WorkerError(f"a worker raised an exception: {error}") from None
        except self._ray.exceptions.RayError as error:
            raise WorkerError(f"a worker was lost: {_get_first_line(error)}") from None
        if is_open_call:
            self.workspace_paths.append(Path(result))
        return result

    def kill_worker(self, worker: WorkerHandle) -> None:
        self._ray.kill(worker)

    def close_workers(self, workers: Collection[WorkerHandle]) -> None:
        # The results are ignored: after a failure, the worker's cleanup process takes over.
        if calls := [worker.close.remote() for worker in workers]:
            self._ray.wait(calls, num_returns=len(calls), timeout=CLOSE_TIMEOUT_SECONDS)


def _fetch_object(reference: ObjectReference) -> Any:
    import ray

    return ray.get(reference)


def _get_first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def _check_address(address: str) -> None:
    """Fail fast: Ray retries an unreachable address for minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    if "://" in address or not (port.isdecimal() and int(port) < 1 << 16):
        raise UserError(f"--address {address}: expected the head node's HOST:PORT, or `auto`")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_TIMEOUT_SECONDS).close()
    except OSError as error:
        raise RunError(f"cannot connect to a Ray cluster at {address}: {error}") from None


@contextlib.contextmanager
def connect_cluster(address: str | None, worker_count: int | None) -> Iterator[RayCluster]:
    """Join the cluster at `address`, or start a local one. Call this in the main thread."""
    if error_message := describe_missing_ray():
        raise RunError(error_message)
    os.environ.update(_ENVIRONMENT)
    if address:
        _check_address(address)
    else:
        os.environ.update(_LOCAL_ENVIRONMENT, RAY_AUTH_TOKEN=secrets.token_hex(32))
    import ray

    if not address:
        _disable_unused_services(ray)
    # Ray allows a local node a fixed 30 s to start, which a loaded machine can exceed.
    for remaining_attempts in reversed(range(1 if address else _MAX_START_ATTEMPTS)):
        with contextlib.ExitStack() as attempt:
            options: dict[str, Any] = (
                {"address": address} if address else _prepare_node(attempt, worker_count)
            )
            # Ray adds the working directory to the workers' `sys.path`, except for a client's job.
            # A file there could replace a module, and would run outside any sandbox.
            options["job_config"] = ray.job_config.JobConfig(_client_job=True)
            after_shutdown = attempt.enter_context(contextlib.ExitStack())
            attempt.callback(ray.shutdown)
            try:
                ray.init(**options, log_to_driver=False, logging_level=logging.CRITICAL)
            except Exception as error:
                if not remaining_attempts:
                    raise RunError(f"Ray failed to start: {error}") from None
                _logger.warning("Ray failed to start; retrying. %s", _get_first_line(error))
            else:
                stack = attempt.pop_all()
                break
    with stack:
        # Replace Ray's SIGTERM handler, which prints a stack dump.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        cluster = RayCluster(ray, is_local=not address)
        if cluster.is_local:
            after_shutdown.callback(_wait_for_cleanup, cluster.workspace_paths)
        stack.callback(_withdraw_request, cluster)
        yield cluster


def _disable_unused_services(ray: Any) -> None:
    """Omit three Python processes from a local node's start. `ray.init` has no option for them.

    If Ray renames a method, its process starts again, which costs only time.
    """
    for method_name in _UNUSED_SERVICE_METHODS:
        setattr(ray._private.node.Node, method_name, lambda *_, **__: None)


def _withdraw_request(cluster: RayCluster) -> None:
    """Let the cluster shrink: a request outlives its driver."""
    if cluster.has_requested_cores:
        with contextlib.suppress(Exception):  # the head node may be gone
            cluster.request_cores(0)


def _prepare_node(stack: contextlib.ExitStack, worker_count: int | None) -> dict[str, Any]:
    """Return the options of a local node. Ray itself ignores CPU affinity and nested cgroups."""
    workspace = Workspace("/tmp")  # Ray's socket paths are limited to 107 bytes
    stack.callback(workspace.close)
    memory_limit = read_memory_limit()
    return {
        "address": "local",
        "num_cpus": worker_count or count_cores(),
        "num_gpus": 0,
        "include_dashboard": False,
        "object_store_memory": _OBJECT_STORE_BYTES,
        "_memory": memory_limit and max(memory_limit - _RESERVED_BYTES, memory_limit // 2),
        "_temp_dir": str(workspace.path / LOG_DIRECTORY_NAME),
    }


def _wait_for_cleanup(workspace_paths: list[Path]) -> None:
    """Wait for the workers' cleanup processes, whose last step removes the workspace."""
    deadline = time.monotonic() + _CLEANUP_TIMEOUT_SECONDS
    while any(path.exists() for path in workspace_paths) and time.monotonic() < deadline:
        time.sleep(0.05)
