"""Maintains one worker per core as nodes join and leave, and tracks the workers' calls."""

import math
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

import msgspec
from msgspec import Struct

from orchestrator.errors import RunError
from orchestrator.execution.cluster import Call, Cluster, ClusterNode, WorkerError
from orchestrator.execution.messages import (
    BatchResult,
    ConfigurationMessage,
    NodeRequirements,
    ObjectReference,
)
from orchestrator.execution.placement import Placement
from orchestrator.execution.progress import WorkerStatus
from orchestrator.execution.protocols import Batch
from orchestrator.execution.worker_slot import WorkerSlot
from orchestrator.submissions.builder import Build

NO_WORKER_TIMEOUT_SECONDS = 90
_decode_batch_result = msgspec.msgpack.Decoder(BatchResult).decode


class BatchCompletion(Struct, frozen=True):
    batch: Batch
    result: BatchResult


class WorkerFailure(Struct, frozen=True):
    """A worker was removed. Its batches have no results."""

    host: str
    error_message: str
    running_batch: Batch | None
    queued_batches: list[Batch]


class WorkerPool:
    def __init__(
        self, cluster: Cluster, requirements: NodeRequirements, max_workers: int | None = None
    ) -> None:
        self._cluster = cluster
        self._requirements = cluster.put_object(requirements)
        self._max_workers = max_workers or math.inf
        self._builds: dict[tuple[str, str], ObjectReference] = {}
        self._slots: list[WorkerSlot] = []
        self._slots_by_call: dict[Call, WorkerSlot] = {}  # each slot's `current_call`
        self._placement = Placement()
        self._last_ready_time = time.monotonic()

    def add_builds(self, builds: Mapping[tuple[str, str], Build]) -> None:
        """Add builds by (game name, submission hash), before any configuration that uses them."""
        self._builds |= {key: self._cluster.put_object(build) for key, build in builds.items()}

    def replace_builds(self, builds: Mapping[tuple[str, str], Build]) -> None:
        """Add the new `builds`, and release all others. Submitted batches keep theirs."""
        self._builds = {key: value for key, value in self._builds.items() if key in builds}
        self.add_builds({key: build for key, build in builds.items() if key not in self._builds})

    def retain_configurations(self, configuration_ids: Collection[int]) -> None:
        """Let the workers evict all other configurations, which get no further batch."""
        for slot in self._slots:
            removed_ids = slot.sent_configuration_ids.difference(configuration_ids)
            slot.sent_configuration_ids -= removed_ids
            slot.removed_configuration_ids += removed_ids

    def count_ready_workers(self) -> int:
        return sum(slot.is_ready for slot in self._slots)

    def list_statuses(self) -> list[WorkerStatus]:
        return [slot.get_status() for slot in self._slots]

    def reconcile_workers(self) -> list[WorkerFailure]:
        """Remove the workers of departed nodes, and start one on each core that has none."""
        nodes = self._cluster.list_nodes()
        node_ids = {node.id for node in nodes}
        failures = [
            self._remove_worker(slot, f"the node {slot.node.host} left the cluster")
            for slot in self._slots
            if slot.node.id not in node_ids
        ]
        self._slots = [slot for slot in self._slots if slot.node.id in node_ids]
        self._add_slots(nodes)
        now = time.monotonic()
        for slot in self._slots:
            if slot.worker is None and now >= slot.restart_time:
                # Submission validation has already exercised this machine's sandbox.
                skip_checks = self._cluster.is_local and slot.error_message is None
                slot.worker, slot.open_call = self._cluster.start_worker(
                    slot.node, self._requirements, skip_checks
                )
                self._index_slot(slot)
        return failures

    def _add_slots(self, nodes: list[ClusterNode]) -> None:
        """Add slots round-robin over the nodes. Rejected slots do not count as `max_workers`."""
        slot_counts = Counter(slot.node.id for slot in self._slots)
        usable_count = sum(not slot.is_rejected for slot in self._slots)
        for core_index in range(max((node.core_count for node in nodes), default=0)):
            for node in nodes:
                if usable_count >= self._max_workers:
                    return
                if slot_counts[node.id] <= core_index < node.core_count:
                    self._slots.append(WorkerSlot(node))
                    usable_count += 1

    def check_availability(self) -> None:
        """Raise `RunError` if all slots are rejected, or none was ready within the timeout."""
        now = time.monotonic()
        if any(slot.is_ready for slot in self._slots):
            self._last_ready_time = now
        are_all_rejected = self._slots and all(slot.is_rejected for slot in self._slots)
        if are_all_rejected or now - self._last_ready_time > NO_WORKER_TIMEOUT_SECONDS:
            reasons = {
                f"\n  {s.node.host}: {s.error_message or 'no free CPU'}" for s in self._slots
            }
            details = "".join(sorted(reasons)) or " The cluster has no node with a CPU."
            raise RunError(f"no node can play games.{details}")

    def select_slot(self, memory_mb: float) -> WorkerSlot | None:
        """Return a slot that can accept a batch which needs `memory_mb`."""
        return self._placement.select_slot(memory_mb)

    def submit_batch(self, slot: WorkerSlot, batch: Batch) -> None:
        message = None
        if batch.configuration_id not in slot.sent_configuration_ids:
            slot.sent_configuration_ids.add(batch.configuration_id)
            game_name, entrants = batch.configuration.setup.game, batch.configuration.entrants
            builds = {
                e.submission: self._builds[game_name, e.submission] for e in entrants.values()
            }
            message = ConfigurationMessage(
                batch.configuration, builds, slot.removed_configuration_ids
            )
            slot.removed_configuration_ids = []
        if not slot.batches:
            slot.activity_start_time = time.monotonic()
        call = self._cluster.submit_batch(
            slot.worker, batch.configuration_id, message, msgspec.msgpack.encode(batch.games)
        )
        slot.batches.append((call, batch))
        self._index_slot(slot)

    def poll_events(self, timeout_seconds: float) -> Iterator[BatchCompletion | WorkerFailure]:
        """Wait up to `timeout_seconds` for a call to finish, and process all finished calls."""
        for call in self._cluster.wait_for_calls(self._slots_by_call.keys(), timeout_seconds):
            slot = self._slots_by_call.pop(call)
            try:
                reply = self._cluster.get_result(call)
            except WorkerError as error:
                yield self._remove_worker(slot, str(error))
                continue
            if slot.is_ready:
                yield from self._complete_batch(slot, _decode_batch_result(reply))
            else:
                slot.open_call, slot.error_message, slot.was_ever_ready = None, None, True
                self._index_slot(slot)

    def _complete_batch(
        self, slot: WorkerSlot, result: BatchResult
    ) -> Iterator[BatchCompletion | WorkerFailure]:
        _, batch = slot.batches.popleft()
        slot.activity_start_time = time.monotonic()
        if result.games:
            slot.consecutive_failure_count = 0
        self._index_slot(slot)
        yield BatchCompletion(batch, result)
        if result.error_message is not None and not result.is_engine_error:
            yield self._remove_worker(slot, result.error_message, was_running=False)

    def _remove_worker(
        self, slot: WorkerSlot, error_message: str, *, was_running: bool = True
    ) -> WorkerFailure:
        batches = [batch for _, batch in slot.batches]
        running_batch = batches.pop(0) if was_running and batches else None
        self._slots_by_call.pop(slot.current_call, None)
        if slot.worker is not None:
            self._cluster.kill_worker(slot.worker)
        slot.record_failure(error_message)
        self._index_slot(slot)
        return WorkerFailure(slot.node.host, error_message, running_batch, batches)

    def _index_slot(self, slot: WorkerSlot) -> None:
        if (call := slot.current_call) is not None:
            self._slots_by_call[call] = slot
        self._placement.update_slot(slot)

    def close(self) -> None:
        """Close the idle workers. Kill the busy ones, whose results nobody will read."""
        for slot in self._slots:
            if slot.batches:
                self._cluster.kill_worker(slot.worker)
        idle_slots = (slot for slot in self._slots if slot.is_ready and not slot.batches)
        self._cluster.close_workers([slot.worker for slot in idle_slots])
