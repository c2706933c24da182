"""The dispatcher's state for one core of a node."""

import time
from collections import deque

from orchestrator.execution.cluster import Call, ClusterNode, WorkerHandle
from orchestrator.execution.progress import WorkerStatus
from orchestrator.execution.protocols import Batch

_MAX_RESTART_DELAY_SECONDS = 30.0
_MAX_BACKOFF_EXPONENT = 10


class WorkerSlot:
    """A core keeps its slot when its worker is replaced."""

    def __init__(self, node: ClusterNode) -> None:
        self.node = node
        self.worker: WorkerHandle | None = None
        self.open_call: Call | None = None  # set while the worker is starting
        self.batches: deque[tuple[Call, Batch]] = deque()  # the first one is running
        self.sent_configuration_ids: set[int] = set()
        self.removed_configuration_ids: list[int] = []  # sent with the next configuration
        self.activity_start_time = time.monotonic()
        self.error_message: str | None = None  # of the last worker, until the next one is ready
        self.consecutive_failure_count = 0
        self.restart_time = 0.0
        self.was_ever_ready = False

    @property
    def is_ready(self) -> bool:
        return self.worker is not None and self.open_call is None

    @property
    def is_rejected(self) -> bool:
        """Whether a worker failed to start here, and none ever succeeded."""
        return self.error_message is not None and not self.was_ever_ready

    @property
    def current_call(self) -> Call | None:
        return self.batches[0][0] if self.batches else self.open_call

    @property
    def memory_mb(self) -> float:
        return max((batch.memory_mb for _, batch in self.batches), default=0)

    def record_failure(self, error_message: str) -> None:
        """Discard the worker's state, and schedule a restart with exponential backoff."""
        self.worker, self.open_call, self.error_message = None, None, error_message
        self.batches.clear()
        self.sent_configuration_ids.clear()
        self.activity_start_time = time.monotonic()
        delay = 2.0 ** min(self.consecutive_failure_count, _MAX_BACKOFF_EXPONENT) - 1
        self.restart_time = self.activity_start_time + min(delay, _MAX_RESTART_DELAY_SECONDS)
        self.consecutive_failure_count += 1

    def get_status(self) -> WorkerStatus:
        description = self.error_message or ("idle" if self.is_ready else "starting")
        if self.batches:
            configuration = self.batches[0][1].configuration
            description = f"{configuration.tournament} {configuration.name}"
        return WorkerStatus(
            self.node.host, description, bool(self.batches), self.activity_start_time
        )
